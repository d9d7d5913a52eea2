"""Signals: named facts about a message that no pattern can express."""
