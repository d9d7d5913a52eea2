"""Sender authentication: SPF, DKIM, DMARC and ARC."""
