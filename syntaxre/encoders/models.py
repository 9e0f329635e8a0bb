"""The encoders that ``--model`` names."""

from collections.abc import Callable, Iterable, Sequence
from inspect import signature
from typing import Any

from syntaxre.encoders.backbone import Backbone, check_not_generating, load_backbone
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.joint_fusion import JointFusion
from syntaxre.encoders.late_fusion import LateFusion
from syntaxre.encoders.word import WordEncoder
from syntaxre.errors import InputError
from syntaxre.introspection import import_named
from syntaxre.nn.agcn import AGCN
from syntaxre.nn.gat import GAT
from syntaxre.nn.gcn import GCN
from syntaxre.nn.layer import GraphLayer
from syntaxre.nn.syntax_gnn import SyntaxGNN

ModelChoice = str | Callable[..., Encoder]

# The encoder, its layer, and the options that make the layer this model's.
MODELS: dict[str, tuple[type[Encoder], type[GraphLayer] | None, dict[str, bool]]] = {
    "plain": (WordEncoder, None, {}),
    "gcn": (WordEncoder, GCN, {}),
    "gat": (WordEncoder, GAT, {}),
    "agcn": (WordEncoder, AGCN, {"plus": False}),
    "agcn+": (WordEncoder, AGCN, {"plus": True}),
    "late": (LateFusion, SyntaxGNN, {}),
    "joint": (JointFusion, SyntaxGNN, {}),
}
DEFAULT_MODEL = "plain"
_ENCODER_OPTIONS = ("pooling", "max_pieces", "tokenizer", "zero_init")


def options_of(model: ModelChoice) -> list[str]:
    """The options of a model's encoder and layer."""
    if isinstance(model, Encoder):
        raise InputError("the model must be a name, or a function that builds a new encoder")
    if is_builder(model):
        parameters = [*signature(_builder(model)).parameters.values()][2:]
        return [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    if not isinstance(model, str) or model not in MODELS:
        raise InputError(
            f"unknown model {model!r}; choose one of {', '.join(MODELS)}, or MODULE:FUNCTION"
        )
    is_fusion = MODELS[model][0] is not WordEncoder
    known = [name for name in _ENCODER_OPTIONS if name != "zero_init" or is_fusion]
    if layer := MODELS[model][1]:
        known += [name for name in signature(layer).parameters if name not in ("dim", "deprels")]
        known.append("layer_dropout")
    if layer is SyntaxGNN:
        known.append("types")
    return known


def is_builder(model: ModelChoice) -> bool:
    """Whether ``model`` is a user's function, or the name of one."""
    return callable(model) or ":" in str(model)


def check_model(model: ModelChoice, options: Iterable[str]) -> None:
    """Raise unless ``model`` exists and takes ``options``."""
    known = options_of(model)
    if unknown := sorted({*options} - {*known}):
        listed = ", ".join(known) or "none"
        hint = ". For a graph layer, name a model such as agcn+" if model == "plain" else ""
        raise InputError(f"the model {model} has no option {unknown[0]}; it has {listed}{hint}")


def build_encoder(
    model: ModelChoice, backbone: Backbone, deprels: Sequence[str] = (), **options: Any
) -> Encoder:
    """The encoder for a name: plain, gcn, gat, agcn, agcn+, late or joint.

    Each of ``options`` goes to the encoder or to its layer, whichever takes it. ``types=True``
    lets the Syntax-GNN of ``late`` and ``joint`` read ``deprels``. The layer's ``dropout`` may
    be given as ``layer_dropout``, as a task has a ``dropout`` too.

    ``model`` may also be a function ``(backbone, deprels, **options)`` that returns an `Encoder`,
    or its name as ``module:function``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> encoder = build_encoder("late", backbone, num_layers=1)
        >>> type(encoder).__name__, type(encoder.gnn).__name__
        ('LateFusion', 'SyntaxGNN')
    """
    check_model(model, options)
    if is_builder(model):
        return _builder(model)(backbone, deprels, **options)
    encoder, layer, preset = MODELS[str(model)]
    if layer:
        check_not_generating(backbone)
    own = {name: options.pop(name) for name in _ENCODER_OPTIONS if name in options}
    loaded, own["tokenizer"] = load_backbone(backbone, own.get("tokenizer"))
    if layer is AGCN or (layer is SyntaxGNN and options.pop("types", False)):
        options["deprels"] = deprels
    if "layer_dropout" in options:
        options["dropout"] = options.pop("layer_dropout")
    dim = loaded.config.hidden_size
    return encoder(loaded, layer(dim, **preset | options) if layer else None, **own)


def _builder(model: ModelChoice) -> Callable[..., Encoder]:
    return model if callable(model) else import_named(model, "model")
