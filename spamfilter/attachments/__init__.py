"""Reads attachments and pictures as the recipient would open them, in a helper process."""
