"""This machine's Postfix: reading its settings, checking them, and the lines that connect it."""
