"""What is kept on disk: the ledger, the model file and the history."""
