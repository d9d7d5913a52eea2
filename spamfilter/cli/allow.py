"""`spamfilter allow`."""

from spamfilter.cli._lists import list_command

command = list_command("allow", "Let a sender's authenticated mail pass as ham.")
