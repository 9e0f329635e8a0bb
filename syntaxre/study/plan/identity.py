"""Noticing that an arm's name has come to mean another model, or other trees."""

import hashlib
from collections.abc import Iterable, Mapping

from syntaxre.encoders.models import is_builder
from syntaxre.formats import read
from syntaxre.study.plan import corpus
from syntaxre.study.plan.arms import Arm
from syntaxre.tasks.base import Task
from syntaxre.text.annotations import Json
from syntaxre.text.fingerprints import fingerprint_fields

_SAMPLED_ROWS = 2000


def identity(arm: Arm, untrained: Task) -> dict[str, Json]:
    """Fingerprints of what the arm's settings only name. All machines find the same ones."""
    found: dict[str, Json] = {"size": sum(weights.numel() for weights in untrained.parameters())}
    if not is_builder(arm.settings["model"]):  # a user's function may draw a new backbone each time
        rows = untrained.encoder.backbone.get_input_embeddings().weight[:_SAMPLED_ROWS]
        found["backbone"] = hashlib.sha256(rows.detach().cpu().numpy()).hexdigest()[:16]
    if files := arm.settings.get("trees"):
        fields = ["words", "heads", "deprels", "soft_heads"]
        found["file of trees"] = fingerprint_fields({"trees": read(files)}, fields)
    if version := getattr(corpus.parser_of(arm.tree_source, 0), "version", None):
        found["parser"] = str(version)
    return found


def changed(now: Mapping[str, Json], runs: Iterable[Mapping[str, Json]]) -> str | None:
    """The first part of an `identity` that was another in some finished run."""
    earlier = [{"size": run["parameters"], **run.get("identity", {})} for run in runs]
    return next((k for k, v in now.items() for old in earlier if old.get(k, v) != v), None)
