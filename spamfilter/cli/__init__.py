"""The command line. Each command is the `command` of the module of its name, loaded when used."""

import importlib
import os
import sys
from pathlib import Path

import click

from spamfilter import __version__
from spamfilter.cli._processor import check_processor
from spamfilter.errors import SpamfilterError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = Path(__file__).parent.glob("[a-z]*.py")
        return sorted(module.stem.replace("_", "-") for module in modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{__name__}.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="The settings. Default: $SPAMFILTER_CONFIG, then /etc/spamfilter/config.yaml.",
)
@click.version_option(__version__, prog_name="spamfilter")
@click.pass_context
def group(context: click.Context, config: Path | None) -> None:
    """A spam filter for your own mail server."""
    context.obj = config


def main() -> None:
    # No matrix here is large enough for threads, and an idle BLAS pool costs start-up and CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        check_processor()
        sys.exit(group.main(prog_name="spamfilter", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except click.Abort:
        _fail("interrupted", 130)
    except SpamfilterError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 1)


def _fail(cause: str, status: int) -> None:
    click.echo(f"spamfilter: {' '.join(cause.split())}", err=True)
    sys.exit(status)
