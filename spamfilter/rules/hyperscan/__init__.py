"""A rule's pattern, translated for Hyperscan and compiled."""
