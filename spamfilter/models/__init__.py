"""The classifiers and the default model that combines them."""
