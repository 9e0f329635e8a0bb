"""The files of a model folder, as far as they can be read without torch."""

import json
import os
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.files import current_file
from syntaxre.text.annotations import Json

FORMAT = 1
FILES = "syntaxre.json", "model.safetensors", "tokenizer.json", "README.md"
CONFIG, WEIGHTS, TOKENIZER, CARD = FILES


def is_model(folder: Path) -> bool:
    return current_file(folder, CONFIG).is_file()


def check_free(folder: Path, remedy: str) -> None:
    """Raise if saving would replace a file."""
    for name in FILES:
        if current_file(folder, name).exists():
            held = "a model" if name == CONFIG else f"a {name}"
            raise InputError(
                f"holds {held} already; choose another folder, or {remedy}", str(folder)
            )


def read_config(folder: str | os.PathLike[str]) -> dict[str, Json]:
    """The JSON of a model folder."""
    path = Path(folder)
    if not is_model(path):
        raise InputError(
            f"is no model folder, as it has no {CONFIG}; give a folder that training or "
            "save_pretrained wrote",
            str(path),
        )
    config = read_json(path, CONFIG)
    check_format(config, str(path))
    if missing := {"task", "subclass", "provenance", "arguments", "encoder"} - config.keys():
        raise damaged(path / CONFIG, f"it lacks {min(missing)}")
    return config


def read_tokenizer(folder: Path) -> str:
    tokenizer = read_json(folder, TOKENIZER)
    if not isinstance(tokenizer, dict) or "model" not in tokenizer:
        raise damaged(folder / TOKENIZER, "it holds no tokenizer")
    return json.dumps(tokenizer)


def check_format(header: Json, where: str) -> None:
    number = header.get("format") if isinstance(header, dict) else None
    if type(number) is not int:
        raise InputError("has no format number, so syntaxre did not write it", where)
    if number > FORMAT:
        raise InputError(
            f"is of format {number}, and this syntaxre reads up to {FORMAT}; upgrade syntaxre",
            where,
        )


def read_json(folder: Path, name: str) -> Json:
    try:
        return json.loads(current_file(folder, name).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise damaged(folder / name, error) from error


def damaged(path: Path, reason: object) -> InputError:
    return InputError(f"is missing, cut short or damaged ({reason}); copy it again", str(path))
