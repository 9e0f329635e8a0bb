"""Parsers by name; recording the parser of training, and finding it again."""

import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from syntaxre.data.trees import Parser
from syntaxre.errors import InputError, InputWarning
from syntaxre.parsing import SpacyParser
from syntaxre.tasks.folder import is_model
from syntaxre.text.controls import CONTROLS, TreeControl

DEFAULT_PARSER = "en_core_web_sm"


def load_parser(name: str, soft_heads: int | None = None, seed: int = 0) -> Parser:
    """A folder of ``syntaxre train parsing``, a `TreeControl`, or else a spaCy pipeline."""
    if is_model(Path(name)):
        # That parser is a task, and tasks import this module.
        module = import_module("syntaxre.tasks.trained_parser")
        return module.BiaffineParser(name, soft_heads=soft_heads or 0)
    if soft_heads:
        raise InputError(f"{name} gives no soft heads; use a folder of syntaxre train parsing")
    if name.partition(":")[0] in CONTROLS and not Path(name).exists():
        return TreeControl(name, seed=seed)
    return SpacyParser(name)


def parser_record(parser: Parser | None, *, used: bool) -> dict[str, Any] | None:
    """A parser's name, version and options. A callable without a name cannot be found again."""
    if parser is None:
        return None
    # Asking for the version would load a parser that had nothing to do.
    version = getattr(parser, "version", None) if used else None
    options = {
        name: value for name in ("soft_heads", "seed") if (value := getattr(parser, name, 0))
    }
    return {"name": getattr(parser, "name", None), "version": version, "used": used, **options}


def recorded_parser(record: dict[str, Any]) -> Parser:
    """The parser of a `parser_record`."""
    if not record["name"]:
        raise InputError("the model was trained with a parser of your own; pass it as parser=")
    try:
        parser = load_parser(record["name"], record.get("soft_heads"), record.get("seed", 0))
        version = getattr(parser, "version", None)
    except InputError as error:
        problem = f"the parser of training did not load, so give it or another as parser: {error}"
        raise InputError(problem) from error
    if record.get("version") not in (None, version):
        warnings.warn(
            f"the model was trained with {record['name']} {record['version']}, but this is "
            f"version {version}, whose trees may differ",
            InputWarning,
            stacklevel=2,
        )
    return parser
