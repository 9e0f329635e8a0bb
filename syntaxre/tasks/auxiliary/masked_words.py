"""The control for a treebank: its sentences without their trees."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import MODEL_FOR_MASKED_LM_MAPPING, AutoModelForMaskedLM
from transformers.modeling_outputs import BaseModelOutputWithPoolingAndCrossAttentions

from syntaxre.alignment.aligner import NO_WORD
from syntaxre.encoders.backbone import pretrained
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.tensors import TensorBatch
from syntaxre.tasks.auxiliary.treebank import Treebank

_ASKED, _MASKED, _REPLACED = 0.15, 0.8, 0.1  # of all pieces; of those asked; of those asked


class MaskedWords(Treebank):
    """Trains the backbone to guess masked words, in the batches that a `Treebank` would parse.

    The loss is BERT's (Devlin et al. 2019), through the backbone's pretrained head if it has one.
    """

    head: nn.Module

    def build_head(self, encoder: Encoder) -> None:
        config = encoder.backbone.config
        if config.name_or_path and type(config) in MODEL_FOR_MASKED_LM_MAPPING:
            self.head = _PretrainedHead(config.name_or_path)
        else:
            self.head = nn.Linear(encoder.dim, len(encoder.tokenizer))

    def loss(self, encoder: Encoder, batch: TensorBatch) -> Tensor:
        ids, in_words = batch["input_ids"], batch["word_ids"] != NO_WORD
        order, fate = torch.rand(2, *ids.shape, device=ids.device)
        count = max(round(_ASKED * batch["piece_counts"].shape[1]), 1)
        asked = (order + in_words).flatten().topk(count).indices
        others = torch.where(
            fate > 1 - _REPLACED, torch.randint_like(ids, len(encoder.tokenizer)), ids
        )
        mask = encoder.tokenizer.mask_token_id
        changed = others.masked_fill(
            fate < _MASKED, encoder.aligner.unknown_id if mask is None else mask
        )
        # Not `put`, which has no deterministic kernel.
        is_asked = torch.zeros_like(in_words).flatten().index_fill(0, asked, True).view_as(ids)
        shown = batch | {"input_ids": changed.where(is_asked, ids)}
        states = encoder.run_backbone(encoder.embed(shown), shown).flatten(0, 1)[asked]
        return functional.cross_entropy(self.head(states), ids.take(asked))


class _PretrainedHead(nn.Module):
    """A checkpoint's head for masked words, frozen. Only what the checkpoint lacks is learnt."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model, missing = pretrained(name, AutoModelForMaskedLM)
        for key, weights in self.model.named_parameters():
            weights.requires_grad = key in missing
        setattr(self.model, self.model.base_model_prefix, _GivenStates())
        self.train()

    def forward(self, states: Tensor) -> Tensor:
        return self.model(inputs_embeds=states[None]).logits[0]


class _GivenStates(nn.Module):
    """Stands in for a masked language model's backbone, so that its head runs alone."""

    def forward(self, *_: object, inputs_embeds: Any, **__: object) -> Any:
        return BaseModelOutputWithPoolingAndCrossAttentions(inputs_embeds)
