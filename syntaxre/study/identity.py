"""Noticing that an arm's name has come to mean another model, or other trees."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from syntaxre.encoders.models import is_own
from syntaxre.formats import read
from syntaxre.study import corpus
from syntaxre.study.arms import Arm
from syntaxre.tasks.base import Task

_SAMPLED_ROWS = 2000


def identity(arm: Arm, untrained: Task) -> dict[str, Any]:
    """Fingerprints of what the arm's settings only name. All machines find the same ones."""
    found: dict[str, Any] = {"size": sum(weights.numel() for weights in untrained.parameters())}
    if not is_own(arm.settings["model"]):  # a user's function may draw a new backbone each time
        rows = untrained.encoder.backbone.get_input_embeddings().weight[:_SAMPLED_ROWS]
        found["backbone"] = hashlib.sha256(rows.detach().cpu().numpy()).hexdigest()[:16]
    if files := arm.settings.get("trees"):
        fields = ["words", "heads", "deprels", "soft_heads"]
        found["file of trees"] = corpus.digest({"trees": read(files)}, fields)
    if version := getattr(corpus.parser_of(arm.tree_source, 0), "version", None):
        found["parser"] = str(version)
    return found


def changed(now: Mapping[str, Any], runs: Iterable[Mapping[str, Any]]) -> str | None:
    """The first part of an `identity` that was another in some finished run."""
    earlier = [{"size": run["parameters"], **run.get("identity", {})} for run in runs]
    return next((k for k, v in now.items() for old in earlier if old.get(k, v) != v), None)
