"""The shape of ``syntaxre.json``. It may come from anyone."""

from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from syntaxre.text.annotations import Json

_OWN_ATTENTION = (None, "eager", "sdpa")


class RunRecord(TypedDict):
    """Each owner's settings in a run of `train`, and the names of those that were ``given``."""

    data: dict[str, Json]
    processor: dict[str, Json]
    encoder: dict[str, Json]
    task: dict[str, Json]
    trainer: dict[str, Json]
    given: list[str]


class Provenance(TypedDict, total=False):
    """A model's history. No prediction depends on it.

    Attributes:
        data: The names of each split's files.
        texts: The digest by which `recall` finds the checksums of the training texts.
        held_out: The same for the validation texts.
        run: The settings of `train`.
        curve: Each epoch's losses and validation score.
        seconds: The time of training, in a study.
        failure: Why it has learnt nothing.
    """

    data: dict[str, str | None]
    texts: str
    held_out: str
    run: RunRecord
    curve: list[dict[str, float]]
    seconds: float
    failure: str


class _Parser(BaseModel):
    name: str | None
    version: str | None = None
    soft_heads: int = 0
    seed: int = 0


class _Curve(BaseModel):
    slope: float
    intercept: float
    answers: int
    error: float
    error_before: float


class _Preparation(BaseModel, extra="forbid"):
    parser: _Parser | None
    reparse: bool
    fine_words: bool
    enhanced: bool
    soft_heads: bool
    deprels: list[str]
    entity_types: list[str]


class _Part(BaseModel):
    cls: str = Field(alias="class")
    options: dict[str, Json] = {}


class _Backbone(BaseModel):
    name: str
    wrapper: str | None
    config: dict[str, Json]


class _Encoder(_Part):
    gnn: _Part | None
    deprels: list[str]
    markers: list[str]
    backbone: _Backbone
    special_tokens: dict[str, str]


class _Config(BaseModel):
    task: str
    cls: str | None = Field(alias="class")
    subclass: str | None
    provenance: Provenance
    preparation: _Preparation
    calibration: dict[str, _Curve] | None
    arguments: dict[str, Json]
    own_arguments: dict[str, Json]
    processor: dict[str, Json]
    encoder: _Encoder
    checksums: dict[Literal["tokenizer.json", "model.onnx.data", "later.onnx"], str] = {}
    scores: dict[str, dict[str, Json]] = {}


def first_fault(config: dict[str, Json]) -> str | None:
    """What is wrong with a model folder's JSON, if anything."""
    try:
        _Config.model_validate(config, strict=True)
    except ValidationError as error:
        fault = error.errors()[0]
        return f"{'.'.join(map(str, fault['loc']))}: {fault['msg'].lower()}"
    return None


def named_code(config: Json) -> str | None:
    """A setting in a backbone's config that has transformers fetch or import a kernel."""
    for key, value in config.items() if isinstance(config, dict) else ():
        if key.endswith(("_implementation", "_implementation_internal")):
            if value not in _OWN_ATTENTION:
                return f"{key}={value!r:.60}"
        elif found := named_code(value):
            return found
    return None
