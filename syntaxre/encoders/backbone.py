"""Loading a Hugging Face backbone: in 32 bits, in training mode, and without its pooler."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from inspect import signature
from typing import Any

import torch
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForTextEncoding,
    AutoTokenizer,
    PretrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import logging

from syntaxre.encoders.adapters import is_peft_model
from syntaxre.encoders.attention import mask_without_waiting
from syntaxre.errors import InputError

DEFAULT_BACKBONE = "FacebookAI/roberta-base"

Backbone = str | os.PathLike[str] | torch.nn.Module
Tokenizer = str | os.PathLike[str] | PreTrainedTokenizerBase


def load_backbone(
    backbone: Backbone, tokenizer: Tokenizer | None = None
) -> tuple[Any, PreTrainedTokenizerBase]:
    """The model, in training mode and without its pooler, and its tokenizer."""
    model: Any = backbone if isinstance(backbone, torch.nn.Module) else _complete(backbone)
    if isinstance(backbone, torch.nn.Module):
        model = _on_the_same_weights(model)
    model = _without_head(model)
    mask_without_waiting(model)
    if is_decoder(model):
        model.config.use_cache = False
    for module in list(model.modules()):
        # Weights that get no gradient stop distributed training.
        if getattr(module, "pooler", None) is not None:
            optional = "add_pooling_layer" in signature(type(module)).parameters
            module.pooler = None if optional else torch.nn.Identity()
    if tokenizer is None or isinstance(tokenizer, str | os.PathLike):
        tokenizer = _tokenizer(os.fspath(tokenizer or model.config.name_or_path))
    if len(tokenizer) > model.get_input_embeddings().num_embeddings:
        raise InputError(
            f"the tokenizer has {len(tokenizer)} tokens, more than the backbone has embeddings; "
            "pass the backbone's own tokenizer"
        )
    return model.train(), tokenizer


def check_not_generating(model: Any) -> None:
    """Raise for a model that predicts the next word, to which a tree would give the answer."""
    model = model.get_base_model() if is_peft_model(model) else model
    generates = isinstance(model, PreTrainedModel) and model.can_generate()
    if generates and not model.config.is_encoder_decoder:
        raise InputError(
            f"{type(model).__name__} predicts the next word, and a tree is made from the whole "
            "sentence, so each word would see later ones; to classify with a decoder, load it "
            "with AutoModel or with a classification head"
        )


def check_width(gnn: torch.nn.Module | None, dim: int) -> None:
    if (width := getattr(gnn, "dim", dim)) != dim:
        raise InputError(f"the layer is {width} wide; the backbone needs one of {dim}")


def auto_class(config: PretrainedConfig) -> type[AutoModel | AutoModelForTextEncoding]:
    """Of T5 and its kin, a backbone is the encoder alone."""
    return AutoModelForTextEncoding if "t5" in config.model_type else AutoModel


def is_decoder(model: torch.nn.Module) -> bool:
    """Whether a piece sees only those before it, as in GPT-2 and Llama."""
    return any(getattr(module, "is_causal", False) is True for module in model.modules())


def position_limit(model: PreTrainedModel) -> int:
    """The most pieces that the model takes."""
    limit = getattr(model.config, "max_position_embeddings", 0)
    return (limit if limit > 0 else 512) - skipped_positions(model)  # XLNet and T5 state none


def skipped_positions(model: PreTrainedModel) -> int:
    """RoBERTa and its kin do not count from 0."""
    positions = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(positions, "padding_idx", None)
    return 0 if padding is None else padding + 1


def _on_the_same_weights(model: torch.nn.Module) -> torch.nn.Module:
    """Modules and a config of our own to change, so that the caller's model works as it did."""
    modules = [*model.modules()]
    tables = [table for module in modules for table in (module._parameters, module._buffers)]
    shared = [*tables, *model.parameters(), *model.buffers()]
    return deepcopy(model, {id(part): part for part in shared})


def _without_head(model: Any) -> Any:
    """The part that gives one state a piece. A PEFT model keeps its wrapper and its adapters."""
    if is_peft_model(model):
        if model.active_peft_config.is_prompt_learning:
            raise InputError("a learnt prompt adds pieces that are in no word; choose LoRA instead")
        model.base_model.model = _without_head(model.get_base_model())
        return model
    model = model.base_model if isinstance(model, PreTrainedModel) else model
    if not getattr(model.config, "is_encoder_decoder", False):
        return model
    if auto_class(model.config) is AutoModel:
        raise InputError(f"{model.config.model_type} has a decoder; choose an encoder such as BERT")
    with torch.device("meta"):
        encoder = AutoModelForTextEncoding.from_config(model.config)
    encoder.shared, encoder.encoder = model.shared, model.encoder
    return encoder


def pretrained(name: str | os.PathLike[str], kind: Any = None) -> tuple[Any, set[str]]:
    """A checkpoint as a backbone or as this kind of model, and the weights that it lacks."""
    try:
        with _quietly():
            kind = kind or auto_class(AutoConfig.from_pretrained(os.fspath(name)))
            # A checkpoint's own half precision would not survive AdamW.
            model, report = kind.from_pretrained(
                os.fspath(name), dtype=torch.float32, output_loading_info=True
            )
    except Exception as error:  # from the files, the name, or the Hub's HTTP library
        raise InputError(
            f"cannot load the backbone {os.fspath(name)!r}; give a Hub name that can be reached, "
            f"or a folder with a config, weights and a tokenizer ({_first_line(error)})"
        ) from error
    return model, {*report["missing_keys"]}


def _complete(name: str | os.PathLike[str]) -> PreTrainedModel:
    model, lacking = pretrained(name)
    if missing := sorted(key for key in lacking if "pooler" not in key):
        raise InputError(
            f"the backbone {os.fspath(name)!r} lacks {len(missing)} of its weights, such as "
            f"{missing[0]}; save or download it again"
        )
    return model


def _tokenizer(name: str) -> PreTrainedTokenizerBase:
    problem = f"found no tokenizer for the backbone {name!r}; save one, or --set tokenizer=NAME"
    if not name:
        raise InputError(problem)
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
    except Exception as error:
        raise InputError(f"{problem} ({_first_line(error)})") from error
    # Without tokenizer files, transformers makes one that knows only the special tokens.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(problem)
    return tokenizer


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]


@contextmanager
def _quietly() -> Iterator[None]:
    """Without the table of unused weights; the ones that matter are checked."""
    level = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(level)
