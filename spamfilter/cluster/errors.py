"""What can keep a node from sharing. None of it stops a scan or loses a learned message."""

from spamfilter.errors import SpamfilterError


class ClusterError(SpamfilterError):
    """Redis cannot be used at present."""


class Invalid(ValueError):
    """Something read from Redis is not what a node would have written."""
