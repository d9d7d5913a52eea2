"""`spamfilter block`."""

from spamfilter.cli._lists import list_command

command = list_command("block", "Treat all mail from a sender as spam.")
