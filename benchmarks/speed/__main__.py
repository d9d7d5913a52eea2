"""Measures speed, and prints the tables of docs/speed.md.

python -m benchmarks.speed [SECTION ...] [--quick] [--no-peers] [--write]
"""

import argparse
import compileall
import re
import signal
from pathlib import Path

import spamfilter
from benchmarks.speed import commands, dkim, growth, interfaces, learning, parse, race, relay
from benchmarks.speed.rig import Effort, Rows

PAGE = Path(__file__).parents[2] / "docs" / "speed.md"
SECTIONS = {
    "rspamd": race.beside_rspamd,
    "one-at-a-time": race.one_at_a_time,
    "spamd": race.beside_spamassassin,
    "interfaces": interfaces.rows,
    "message-size": growth.message_size,
    "model-size": growth.model_size,
    "commands": commands.rows,
    "learning": learning.rows,
    "dkim": dkim.rows,
    "parse": parse.rows,
    "relay": relay.rows,
}


def markdown(rows: Rows) -> str:
    """A table whose heading is the first row."""
    heading, *body = (f"| {' | '.join(row)} |\n" for row in rows)
    return heading + "|---" * heading.count("| ") + "|\n" + "".join(body)


def with_table(page: str, section: str, table: str) -> str:
    """`page` with `table` in place of the one below the comment that names `section`."""
    before, mark, after = page.partition(f"<!-- {section} -->\n")
    if not mark:
        raise SystemExit(f"{PAGE} has no line <!-- {section} -->")
    return before + mark + table + re.sub(r"\A(\|.*\n)*", "", after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--no-peers", action="store_true", help="leave the other filters out")
    use = parser.add_mutually_exclusive_group()
    use.add_argument("--quick", action="store_true", help="check that it runs, on little mail")
    use.add_argument("--write", action="store_true", help="put the tables into docs/speed.md")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is named {min(unknown)}. Choose from {', '.join(SECTIONS)}.")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # stop the servers on the way out
    compileall.compile_dir(Path(spamfilter.__file__).parent, quiet=2)  # as installing does
    effort = Effort(options.quick, peers=not (options.quick or options.no_peers))
    if options.quick:
        print("A quick run: these figures mean nothing.\n")
    for section in options.sections or SECTIONS:
        table = markdown(SECTIONS[section](effort))
        print(f"<!-- {section} -->\n{table}", flush=True)
        if options.write:
            PAGE.write_text(with_table(PAGE.read_text(), section, table))


if __name__ == "__main__":
    main()
