"""Flags from a YAML file, and ``--set NAME=VALUE``."""

import json
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

import typer
import yaml

from syntaxre.errors import InputError
from syntaxre.text.annotations import Json

# YAML would make `NO` false and `1.10` a number.
_LABELS = ("negative", "symmetric", "type_pairs", "entity_types", "pos_tags")


def _keep_labels(name: str, node: yaml.Node, inside: bool = False) -> None:
    """Have a setting that holds labels read as the text that was typed. Only null is none."""
    if name.replace("-", "_") not in _LABELS:
        return
    if not isinstance(node, yaml.ScalarNode):
        for child in node.value:
            for part in child if isinstance(child, tuple) else [child]:
                _keep_labels(name, part, inside=True)
    elif node.value not in ("", "~") and (inside or node.value != "null"):
        node.tag = _Loader.DEFAULT_SCALAR_TAG


class _Loader(yaml.SafeLoader):
    """Keys stay as they are spelled, and one that occurs twice is a fault."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Json, Json]:
        seen = set()
        for key, value in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    problem = f"{key.value!r} occurs twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
                key.tag = self.DEFAULT_SCALAR_TAG
                _keep_labels(key.value, value)
        return super().construct_mapping(node, deep)


def apply_config(context: typer.Context, path: Path | None) -> Path | None:
    """Make the file's values the defaults of the command's flags."""
    if path is None:
        return None
    try:
        values = yaml.load(path.read_bytes(), _Loader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        problem = f"is not valid YAML ({getattr(error, 'problem', error)}); mend it"
        raise InputError(problem, f"{path}:{mark.line + 1}" if mark else str(path)) from error
    if not isinstance(values, dict):
        raise InputError("must map flags to values, such as 'epochs: 3'", str(path))
    flags = {opt.lstrip("-"): p for p in context.command.params for opt in p.opts}
    defaults = {}
    for key, value in values.items():
        flag = flags.get(str(key).replace("_", "-"))
        if flag is None or flag.name == "config":
            near = get_close_matches(str(key), flags.keys() - {"config"}, 1, 0.8)
            remedy = f"write {near[0]!r}, or put" if near else "put"
            raise InputError(
                f"{key!r} is not a flag; {remedy} other arguments under 'set'", str(path)
            )
        if flag.name == "type_pairs":
            value = _pairs_as_flags(value)
        elif isinstance(value, dict):
            value = [f"{name}={json.dumps(setting)}" for name, setting in value.items()]
        if flag.multiple and value is not None:
            value = [*map(str, value if isinstance(value, list) else [value])]
        defaults[str(flag.name)] = value
    context.default_map = defaults
    context.meta["config"] = values
    return path


def _pairs_as_flags(value: Json) -> Json:
    """``[PER: ORG]``, ``{PER: ORG}`` and ``[[PER, ORG]]`` all mean ``PER:ORG``."""
    if not isinstance(value, dict | list):
        return value
    flags = []
    for item in [value] if isinstance(value, dict) else value:
        pairs = item.items() if isinstance(item, dict) else [item]
        flags += [pair if isinstance(pair, str) else ":".join(map(str, pair)) for pair in pairs]
    return flags


def configured(context: typer.Context, flag: str) -> Json:
    """The file's value for a flag, as YAML gave it."""
    return context.meta.get("config", {}).get(flag)


def parse_settings(context: typer.Context, settings: Iterable[str]) -> dict[str, Json]:
    """The file's and then the command line's settings, with each value read as YAML."""
    parsed = {}
    from_file = (context.default_map or {}).get("settings") or ()
    for setting in [*from_file, *settings]:
        name, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, such as types=false; got {setting!r}")
        parsed[name.replace("-", "_")] = parse_value(text, name)
    if clash := sorted(parsed.keys() & context.params.keys()):
        raise InputError(f"{clash[0]} has a flag of its own; use --{clash[0].replace('_', '-')}")
    return parsed


def parse_value(text: str, name: str = "") -> Json:
    """The value of a setting as YAML reads it, with dashes in names as in flags."""

    def settled(value: Json, name: str) -> Json:
        if isinstance(value, dict):
            return {k.replace("-", "_"): settled(item, k) for k, item in value.items()}
        is_label = name.replace("-", "_") in _LABELS
        return number_or_text(value) if isinstance(value, str) and not is_label else value

    try:
        loader = _Loader(text)
        if (node := loader.get_single_node()) is None:
            return None
        _keep_labels(name, node)
        return settled(loader.construct_document(node), name)
    except yaml.YAMLError as error:
        raise InputError(f"cannot read {text!r} as a value; write it as in YAML") from error


def number_or_text(text: str) -> float | str:
    """A number if ``text`` is one. YAML itself takes ``1e-4`` for text."""
    try:
        return float(text)
    except ValueError:
        return text
