"""A spam filter for people who run their own mail server."""

__version__ = "0.2.0"
