"""An encoder as plain data, from which it is rebuilt offline and without pickle."""

import json

import torch
from tokenizers import Tokenizer
from transformers import AutoConfig, PreTrainedTokenizerFast

from syntaxre.encoders.backbone import auto_class
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.models import MODELS
from syntaxre.errors import InputError
from syntaxre.storage.schema import named_code
from syntaxre.text.annotations import Json

Description = dict[str, Json]
_CLASSES: dict[str, type] = {
    cls.__name__: cls for row in MODELS.values() for cls in row[:2] if cls is not None
}
_FREE = {"dropout", "zero_init", "max_pieces", "deprels"}  # these do not change what weights mean
_AS_TRAINED = "build the encoder as for training"


def describe_encoder(encoder: Encoder) -> Description:
    """Everything about ``encoder`` but its weights."""
    backbone, tokenizer = encoder.backbone, encoder.tokenizer
    stock = type(backbone).__module__.startswith("transformers.")
    if stock:  # and no part of a model, such as BART's encoder, that its config would not give
        classes = auto_class(backbone.config)._model_mapping.get(type(backbone.config), ())
        stock = type(backbone) in (classes if isinstance(classes, tuple) else (classes,))
    description = {
        **_part(encoder),
        **describe_layer(encoder.gnn),
        "markers": encoder.marker_names,
        "backbone": {
            "name": backbone.config.name_or_path,
            "wrapper": None if stock else type(backbone).__name__,
            "config": json.loads(backbone.config.to_json_string(use_diff=False)),
        },
        "special_tokens": {k: v for k, v in tokenizer.special_tokens_map.items() if type(v) is str},
    }
    # One level down, or LightningCLI would parse the text when it reads a checkpoint.
    serialized = {"json": encoder.aligner.backend.to_str()}
    return {**json.loads(json.dumps(description)), "tokenizer": serialized}


def rebuild_encoder(description: Description, given: Encoder | None = None) -> Encoder:
    """The described encoder with untrained weights, or ``given`` made ready for the saved ones."""
    encoder = _build(description) if given is None else given
    if given is not None:
        _check_same(description, given, "encoder")
    check_layer(description, encoder.gnn)
    encoder.add_markers(description["markers"])
    return encoder


def describe_layer(gnn: torch.nn.Module | None) -> Description:
    deprels = list(getattr(gnn, "deprels", None) or ())
    return {"gnn": None if gnn is None else _part(gnn), "deprels": deprels}


def check_layer(description: Description, gnn: torch.nn.Module | None) -> None:
    """Raise unless the described layer's weights mean the same in ``gnn``."""
    if describe_layer(gnn)["deprels"] != description["deprels"]:
        raise InputError(f"the encoder must be built with the deprels {description['deprels']}")
    _check_same(description["gnn"], gnn, "graph layer")


def built_layer(description: Description) -> torch.nn.Module | None:
    """The described layer with untrained weights, if it is one of ours."""
    gnn = description["gnn"]
    return _CLASSES[gnn["class"]](**gnn["options"]) if gnn and gnn["class"] in _CLASSES else None


def _part(module: torch.nn.Module) -> Description:
    cls = type(module)
    if _CLASSES.get(cls.__name__) is cls:
        return {"class": cls.__name__, "options": module.options}
    options = getattr(module, "options", None) or {}
    simple = {k: v for k, v in options.items() if isinstance(v, str | float | int | None)}
    return {"class": f"{cls.__module__}.{cls.__qualname__}", "settings": simple}


def _check_same(saved: Description | None, module: torch.nn.Module | None, what: str) -> None:
    """Another class, or other settings, may take the same weights and answer differently."""
    given = None if module is None else _part(module)
    # A class is in another module when its script is run than when it is imported.
    then, now = (own["class"].rpartition(".")[2] if own else "none" for own in (saved, given))
    if then != now:
        raise InputError(f"the model's {what} was {then}, and this one is {now}; {_AS_TRAINED}")
    before, after = (
        (own or {}).get("options") or (own or {}).get("settings") or {} for own in (saved, given)
    )
    for name in sorted(before.keys() & after.keys() - _FREE):
        if before[name] != after[name]:
            change = f"{name}={before[name]!r}, and this one has {after[name]!r}"
            raise InputError(f"the model's {what} had {change}; {_AS_TRAINED}")


def _build(description: Description) -> Encoder:
    gnn, backbone = description["gnn"], description["backbone"]
    names = [description["class"], gnn and gnn["class"], backbone["wrapper"]]
    if foreign := [name for name in names if name and name not in _CLASSES]:
        raise InputError(
            f"the model was built with {foreign[0]}, which syntaxre cannot rebuild; build the "
            "encoder as for training, and pass it as encoder="
        )
    if setting := named_code(backbone["config"]):
        raise InputError(f"the saved backbone names code to load, as {setting}; remove that")
    config = AutoConfig.for_model(**backbone["config"])
    config.name_or_path = backbone["name"]
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(description["tokenizer"]["json"]),
        **description["special_tokens"],
    )
    return _CLASSES[description["class"]](
        auto_class(config).from_config(config, dtype=torch.float32, trust_remote_code=False),
        built_layer(description),
        tokenizer=tokenizer,
        **description["options"],
    )
