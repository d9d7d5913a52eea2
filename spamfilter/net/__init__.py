"""Bytes on a connection, for the listeners and the relay alike."""
