"""The optional encoder: a neural network that turns a text into a vector of its meaning."""
