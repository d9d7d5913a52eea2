"""Helper processes, for libraries that may crash, hang or be taken over by what they read."""
