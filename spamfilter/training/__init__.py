"""Turning labelled mail into samples."""
