"""The history: the verdicts of the last weeks, with their reasons."""
