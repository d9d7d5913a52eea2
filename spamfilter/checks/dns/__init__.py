"""The resolver, and DNS block and allow lists."""
