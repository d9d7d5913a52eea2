"""Viruses, and attachment types that the operator refuses."""
