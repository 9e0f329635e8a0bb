"""Recording the parser of training, and finding it again."""

import warnings
from typing import Any

from syntaxre.data.trees import Parser
from syntaxre.errors import InputError, InputWarning
from syntaxre.parsing import SpacyParser

DEFAULT_PARSER = "en_core_web_sm"


def load_parser(name: str) -> Parser:
    """The parser that a name or a path stands for."""
    return SpacyParser(name)


def parser_record(parser: Parser | None, *, used: bool) -> dict[str, str | None] | None:
    """A parser's name and version. A callable without a name cannot be found again."""
    if parser is None:
        return None
    # Asking for the version would load a parser that had nothing to do.
    version = getattr(parser, "version", None) if used else None
    return {"name": getattr(parser, "name", None), "version": version}


def recorded_parser(record: dict[str, Any] | None) -> Parser:
    """The parser of a `parser_record`, or the default for None."""
    if record is None:
        return load_parser(DEFAULT_PARSER)
    if not record["name"]:
        raise InputError("the model was trained with a parser of your own; pass it as parser=")
    parser = load_parser(record["name"])
    if record["version"] not in (None, version := getattr(parser, "version", None)):
        warnings.warn(
            f"the model was trained with {record['name']} {record['version']}, but this is "
            f"version {version}, whose trees may differ",
            InputWarning,
            stacklevel=2,
        )
    return parser
