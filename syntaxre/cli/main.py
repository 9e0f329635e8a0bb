"""The ``syntaxre`` command: results on stdout, the rest on stderr, and 2 for a user's mistake."""

import logging
import os
import sys
import warnings
from typing import Annotated

import typer

from syntaxre import __version__
from syntaxre.cli import (
    check,
    compare,
    corpora,
    demo,
    export,
    jackknife,
    kg,
    models,
    show,
    suggest,
    train,
)
from syntaxre.errors import InputError, InputWarning
from syntaxre.escaping import printable

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    demo.demo,
    check.check,
    corpora.convert,
    train.train,
    models.evaluate,
    models.predict,
    suggest.suggest,
    kg.kg,
    export.export,
    show.show,
    compare.compare,
    jackknife.jackknife,
):
    app.command()(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Transformers that read dependency trees, for relations, semantic roles and entities."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit."""
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.disable(logging.INFO)  # Lightning's banners
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _Warnings()
            app(arguments, prog_name="syntaxre")
    except InputError as error:
        print(printable(f"error: {error}"), file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(printable(f"error: {error}; check the path and the free space"), file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:  # an export may be served with few of our requirements
        remedy = "install that package, or syntaxre with all its requirements"
        print(printable(f"error: {error}; {remedy}"), file=sys.stderr)
        sys.exit(2)
    finally:
        logging.disable(logging.NOTSET)


class _Warnings:
    """Prints a warning as one line, without the place in our code, and never twice."""

    def __init__(self) -> None:
        self.shown: set[str] = set()

    def __call__(
        self, message: Warning | str, category: type[Warning], *_: object, **__: object
    ) -> None:
        repeats_rank_zero = category is InputWarning and os.environ.get("LOCAL_RANK", "0") != "0"
        if str(message) not in self.shown and not repeats_rank_zero:
            self.shown.add(str(message))
            print(printable(f"warning: {message}"), file=sys.stderr)
