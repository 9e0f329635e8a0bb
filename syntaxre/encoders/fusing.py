"""A graph layer inside the user's own Hugging Face model."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import cache, partial
from inspect import Parameter, Signature, signature
from typing import Any, Literal, TypeVar

import torch
from safetensors import safe_open
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import SAFE_WEIGHTS_INDEX_NAME, SAFE_WEIGHTS_NAME, cached_file
from transformers.utils.hub import get_checkpoint_shard_files

from syntaxre.encoders.adapters import has_adapters, is_peft_model, trains_adapters
from syntaxre.encoders.attention import mask_without_waiting
from syntaxre.encoders.backbone import check_not_generating, check_width, is_decoder
from syntaxre.encoders.base import on_trial
from syntaxre.encoders.description import built_layer, check_layer, describe_layer
from syntaxre.encoders.joint_fusion import attach_projections, into_attention, placed_embeddings
from syntaxre.encoders.late_fusion import gated, zero_projection
from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph
from syntaxre.nn.lifting import lift_graph, lifted_sizes

Model = TypeVar("Model", bound=nn.Module)
Inputs = dict[str, Any]
_OUR_INPUTS = "graph", "word_ids", "word_mask", "piece_counts"
# Ten times JointFusion's. Our tasks give new weights a higher rate, and Trainer has one for all.
_JOINT_LENGTH = 20
# How this call runs its backbone. Some heads, such as DeBERTa's, pass no keyword on to theirs.
_FUSION: ContextVar[Callable[..., Any] | None] = ContextVar("fusion", default=None)


def fuse(
    model: Model, layer: nn.Module | None = None, how: Literal["joint", "late"] | None = None
) -> Model:
    """Change a Hugging Face model in place, so that it reads the graph of a `GraphCollator`.

    The model keeps its head and its loss, and at first gives the answers that it gave before. The
    new weights are its module ``fusion``, which ``save_pretrained`` saves with the rest.

    Args:
        model: One that classifies texts or words, picks a span or a choice, or fills masks; or a
            backbone with no head. If it was saved after `fuse`, it gets its trained layer back.
        layer: Any module that is called as ``layer(x, graph)``, over wordpieces. A saved model
            needs it only if it is of a class of your own.
        how: ``joint``, the default, feeds the layer's states into every attention layer, as
            `JointFusion` does. ``late`` adds them to the last states, as `LateFusion` does with
            ``zero_init``, and gives a special token the mean of its text's.

    Examples:
        >>> from transformers import AutoModelForSequenceClassification, AutoTokenizer
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> stock = AutoModelForSequenceClassification.from_pretrained(backbone, num_labels=3)
        >>> model = fuse(stock, SyntaxGNN(384))
        >>> collator = GraphCollator(AutoTokenizer.from_pretrained(backbone), ())
        >>> model(**collator([Document(["Mia", "runs", "Zorbo"], [1, None, 1])])).logits.shape
        torch.Size([1, 3])
    """
    stock = _checked(model)
    saved = getattr(stock.config, "syntaxre_fusion", None)
    how = how or (saved["how"] if saved else "joint")
    if how not in _FUSIONS:
        raise InputError(f"how must be 'joint' or 'late', got {how!r}")
    if saved:
        layer = built_layer(saved) if layer is None else layer
        if how != saved["how"]:
            raise InputError(f"the model was saved with {saved['how']} fusion; leave how out")
    if layer is None:
        raise InputError("fuse needs a layer, such as SyntaxGNN(dim), or the one that was trained")
    check_width(layer, stock.config.hidden_size)
    if saved:
        check_layer(saved, layer)

    backbone = stock.base_model
    mask_without_waiting(backbone)
    with on_trial(backbone):
        fusion = _FUSIONS[how](backbone, layer)
    if saved:
        fusion.load_state_dict(_saved_weights(stock))
    stock.fusion = fusion.to(stock.device, stock.dtype).train(stock.training)
    stock.config.syntaxre_fusion = {"how": how, **describe_layer(layer)}
    for part in {stock, backbone}:
        part.__class__ = _subclass(part.__class__, part is stock, part is backbone)
    return model


class _Fusion(nn.Module):
    """The new weights. They are one module, so that PEFT can be told to train and save them."""

    def __init__(self, backbone: Any, gnn: nn.Module) -> None:
        super().__init__()
        self.gnn, self.reads_last_pieces = gnn, is_decoder(backbone)

    def piece_graph(self, inputs: Inputs, trees: Inputs) -> tuple[Graph, Tensor]:
        """The graph over pieces, and the word of each. Each choice is a row."""
        graph, word_ids = trees["graph"], trees["word_ids"].flatten(0, -2)
        if (real := inputs.get("attention_mask")) is None:
            real = torch.ones_like(word_ids)
        if real.shape != word_ids.shape:
            shapes = f"attention_mask is {[*real.shape]}, and word_ids {[*word_ids.shape]}"
            raise InputError(f"{shapes}; take both from one batch of a GraphCollator")
        sizes = lifted_sizes(graph, trees["piece_counts"])
        return lift_graph(graph, word_ids, real, sizes, last=self.reads_last_pieces), word_ids


class _Joint(_Fusion):
    def __init__(self, backbone: Any, gnn: nn.Module) -> None:
        super().__init__(backbone, gnn)
        self.projections = attach_projections(backbone, zero_init=True)

    def forward(self, trees: Inputs, backbone: Any, run: Callable[..., Any], inputs: Inputs) -> Any:
        graph, _ = self.piece_graph(inputs, trees)
        if (embeddings := inputs.get("inputs_embeds")) is None:
            embeddings = backbone.get_input_embeddings()(inputs["input_ids"])
        segments = inputs.get("token_type_ids")
        places = {} if segments is None else {"token_type_ids": segments}
        h = self.gnn(placed_embeddings(backbone, embeddings, places), graph)
        added = into_attention(backbone, self.projections, h, graph.mask, _JOINT_LENGTH)
        return run(**inputs, fuse=added)


class _Late(_Fusion):
    def __init__(self, backbone: Any, gnn: nn.Module) -> None:
        super().__init__(backbone, gnn)
        dim = backbone.config.hidden_size
        self.gate, self.projection = nn.Linear(dim, dim), zero_projection(dim)

    def forward(self, trees: Inputs, backbone: Any, run: Callable[..., Any], inputs: Inputs) -> Any:
        graph, word_ids = self.piece_graph(inputs, trees)
        output = run(**inputs | {"return_dict": True})
        v, in_words = output.last_hidden_state, (word_ids >= 0)[..., None]
        h = self.gnn(v, graph)
        # A special token has no arcs, so a head that reads it alone would never see the tree.
        mean = (h * in_words).sum(1, keepdim=True) / in_words.sum(1, keepdim=True).clamp_min(1)
        states = gated(self.gate, self.projection, v, h.where(in_words, mean))
        output.last_hidden_state = states
        if output.get("pooler_output") is not None:
            output.pooler_output = _pooled(backbone, states)
        return output.to_tuple() if inputs.get("return_dict") is False else output


_FUSIONS = {"joint": _Joint, "late": _Late}


def _run_model(model: Any, stock: Callable[..., Any], /, **inputs: Any) -> Any:
    trees = {name: inputs.pop(name, None) for name in _OUR_INPUTS}
    if trees["graph"] is None or trees["word_ids"] is None:
        raise InputError("a fused model needs graph and word_ids; use a GraphCollator's batch")
    if getattr(model, "_is_replica", False):
        raise InputError("DataParallel cannot split a graph; for several GPUs, start with torchrun")
    if trains_adapters(model) and not hasattr(model.fusion, "modules_to_save"):
        raise InputError(
            "PEFT would neither train the graph layer nor save it with the adapter; add "
            'modules_to_save=["fusion"] to its config'
        )
    token = _FUSION.set(partial(model.fusion, trees))
    try:
        return stock(**inputs)
    finally:
        _FUSION.reset(token)


def _run_backbone(backbone: Any, stock: Callable[..., Any], /, **inputs: Any) -> Any:
    fusion = _FUSION.get()
    return stock(**inputs) if fusion is None else fusion(backbone, stock, inputs)


@cache
def _subclass(stock: Any, is_model: bool, is_backbone: bool) -> type:
    """The class with a ``forward`` of ours, for the user's model, for its backbone, or for both.

    Hooks would not do: PEFT calls ``forward`` directly, and Trainer drops what that does not name.
    """
    parameters = [*signature(stock.forward).parameters.values()]
    names = [parameter.name for parameter in parameters[1:]]
    if is_model:
        parameters += [Parameter(key, Parameter.KEYWORD_ONLY, default=None) for key in _OUR_INPUTS]

    def forward(self: Any, *args: Any, **inputs: Any) -> Any:
        run = partial(stock.forward, self)
        run = partial(_run_backbone, self, run) if is_backbone else run
        run = partial(_run_model, self, run) if is_model else run
        return run(**dict(zip(names, args, strict=False)), **inputs)

    def for_pickle(self: Any, _: int) -> tuple[Any, ...]:
        return _blank, (stock, is_model, is_backbone), self.__getstate__()

    vars(forward)["__signature__"] = Signature(sorted(parameters, key=lambda given: given.kind))
    members = {"forward": forward, "__reduce_ex__": for_pickle, "__module__": stock.__module__}
    return type(stock.__name__, (stock,), members)  # transformers goes by a class's name


def _blank(*recipe: Any) -> object:
    return object.__new__(_subclass(*recipe))


def _checked(model: Any) -> Any:
    if is_peft_model(model) or (isinstance(model, nn.Module) and has_adapters(model)):
        raise InputError(
            "PEFT would not save a layer that comes after its adapters; call fuse first, and then "
            'get_peft_model with modules_to_save=["fusion"]'
        )
    if not isinstance(model, PreTrainedModel):
        raise InputError(f"fuse needs a transformers model, got {type(model).__name__}")
    check_not_generating(model)
    if model.config.is_encoder_decoder:
        raise InputError(f"{type(model).__name__} has a decoder too; fuse its encoder alone")
    if hasattr(model, "fusion"):
        raise InputError("the model is fused already; load it anew for another layer")
    if "forward" in vars(model) | vars(model.base_model):
        raise InputError("the model's forward was replaced, as by Accelerate; fuse it before that")
    return model


def _pooled(backbone: Any, states: Tensor) -> Tensor:
    if hasattr(backbone, "pooler_activation"):  # ALBERT's pooler is a bare linear layer
        return backbone.pooler_activation(backbone.pooler(states[:, 0]))
    return backbone.pooler(states)


def _saved_weights(model: PreTrainedModel) -> dict[str, Tensor]:
    """The weights of ``fusion``, which ``from_pretrained`` had no place for."""
    name, revision = model.name_or_path or "", getattr(model.config, "_commit_hash", None)
    find = partial(
        cached_file, name, revision=revision, _raise_exceptions_for_missing_entries=False
    )
    if not name or not (found := find(SAFE_WEIGHTS_NAME) or find(SAFE_WEIGHTS_INDEX_NAME)):
        raise InputError("the config is of a fused model; load it from a folder with its weights")
    paths = [found]
    if found.endswith(SAFE_WEIGHTS_INDEX_NAME):
        paths, _ = get_checkpoint_shard_files(name, found, revision=revision)
    weights: dict[str, Tensor] = {}
    for path in paths:
        with safe_open(path, "pt") as file:
            keys = [key for key in file.keys() if key.startswith("fusion.")]  # noqa: SIM118
            weights |= {key.removeprefix("fusion."): file.get_tensor(key) for key in keys}
    if not weights:
        problem = "has the config of a fused model, but not its weights; fuse a model after loading"
        raise InputError(f"{problem} it, and then save it", name)
    return weights
