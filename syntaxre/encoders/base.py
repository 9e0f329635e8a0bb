"""What every encoder shares: the backbone, its markers, and the batch."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from syntaxre.alignment.aligner import NO_WORD, Alignment
from syntaxre.encoders.adapters import is_left_out, trains_adapters
from syntaxre.encoders.attention import check_reached, reach_attention
from syntaxre.encoders.backbone import (
    Backbone,
    Tokenizer,
    check_not_generating,
    check_width,
    is_decoder,
    load_backbone,
    position_limit,
)
from syntaxre.encoders.packing import packed_inputs, places_by_position
from syntaxre.encoders.tensors import TensorBatch, WordAligner, as_tensors, without_torch
from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph
from syntaxre.nn.layer import GraphLayer
from syntaxre.nn.lifting import lift_graph, lifted_sizes
from syntaxre.nn.pooling import check_pooling, counted_on, leading_pieces, pool_words
from syntaxre.processing.collator import UNNAMED_DEPRELS, Collator
from syntaxre.processing.markings import Marking
from syntaxre.text.annotations import Json
from syntaxre.text.document import Document


class EncoderOutput(NamedTuple):
    """``words`` is ``[batch, words, dim]``, and ``pieces`` is ``[batch, pieces, dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> encoder = WordEncoder(backbone)
        >>> words, pieces = encoder(encoder.collate([Document(["Zorbo"])]))
        >>> words.shape, pieces.shape
        (torch.Size([1, 1, 384]), torch.Size([1, 5, 384]))
    """

    words: Tensor
    pieces: Tensor


class Encoder(nn.Module):
    """A backbone that gives one state a word. Subclasses write ``forward(batch)``.

    Args:
        backbone: A Hub name, a folder, or a loaded model. The encoder trains that model's
            weights, and changes nothing else about it.
        gnn: Any module that is called as ``gnn(x, graph)``. If it has a list ``deprels``, the
            graph's label ids follow that list.
        pooling: How a word's pieces become its state: ``first``, ``last``, ``mean``, ``sum`` or
            ``max``. By default the first, or in a decoder such as GPT-2 the last.
        tokenizer: A tokenizer or its name; by default the backbone's.
        max_pieces: The longest input, by default all that the backbone takes.

    Attributes:
        backbone: The transformers model.
        tokenizer: Its tokenizer.
        aligner: The `WordAligner` of that.
        gnn: The graph layer, or None.
        dim: Width of the states.
        options: The keyword arguments from which a saved model rebuilds the encoder.

    Shape:
        - Input: a batch from `collate` or a `GraphCollator`, of ``[batch, pieces]`` tensors.
        - Output: ``words`` is ``[batch, words, dim]``, and ``pieces`` is ``[batch, pieces, dim]``.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> class Doubled(Encoder):
        ...     def forward(self, batch):
        ...         pieces = 2 * self.run_backbone(self.embed(batch), batch)
        ...         return EncoderOutput(self.pool(pieces, batch), pieces)
        >>> encoder = Doubled(backbone)
        >>> encoder(encoder.collate([Document(["Mia", "runs"])])).words.shape
        torch.Size([1, 2, 384])
    """

    default_pooling = "first"
    is_watched = False
    _takes_biases = False

    def __init__(
        self,
        backbone: Backbone,
        gnn: nn.Module | None = None,
        *,
        pooling: str | None = None,
        tokenizer: Tokenizer | None = None,
        max_pieces: int | None = None,
    ) -> None:
        super().__init__()
        check_pooling(self.default_pooling if pooling is None else pooling)
        if gnn is not None:
            check_not_generating(backbone)
        self.backbone, self.tokenizer = load_backbone(backbone, tokenizer)
        pooling = pooling or ("last" if is_decoder(self.backbone) else self.default_pooling)
        self.dim: int = self.backbone.config.hidden_size
        check_width(gnn, self.dim)
        limit = position_limit(self.backbone)
        self.max_pieces = limit if max_pieces is None else max_pieces
        if not 16 <= self.max_pieces <= limit:
            raise InputError(f"max_pieces must be from 16 to {limit}, got {self.max_pieces}")
        self.gnn, self.pooling = gnn, pooling
        self.options: dict[str, Json] = {"pooling": pooling, "max_pieces": max_pieces}
        self.aligner = WordAligner(self.tokenizer, max_word_pieces=min(64, self.max_pieces // 8))
        self.marker_names: list[str] = []
        self.register_parameter("markers", None)

    @property
    def needs_trees(self) -> bool:
        return self.gnn is not None

    @property
    def deprels(self) -> Sequence[str]:
        """The dependency labels that the layer knows."""
        names = getattr(self.gnn, "deprels", ())
        if names is None:
            raise InputError(UNNAMED_DEPRELS)
        return names

    @property
    def budget(self) -> int:
        """The pieces that words and markers may fill."""
        return self.max_pieces - len(self.aligner.prefix) - len(self.aligner.suffix)

    @property
    def collator(self) -> Collator:
        """What makes this encoder's batches, for a `Processor`."""
        named = getattr(self.gnn, "deprels", ()) is not None
        limits = self.max_pieces, self.budget, self.needs_trees
        return Collator(without_torch(self.aligner), *limits, self.deprels if named else None)

    def add_markers(self, names: Iterable[str]) -> list[int]:
        """Ids for tokens of our own, which follow the vocabulary's. Call it before training.

        Their embeddings are apart from the backbone's, so they learn at the rate of new weights,
        and also when the backbone is frozen. No text can spell them.
        """
        names = list(names)
        table = self.backbone.get_input_embeddings().weight.detach()
        if new := [name for name in dict.fromkeys(names) if name not in self.marker_names]:
            rows = torch.randn(len(new), table.shape[1]).to(table) * table[:5000].std()
            old = [self.markers.detach()] if self.marker_names else []
            self.markers: Tensor = nn.Parameter(torch.cat([*old, rows]))
            self.marker_names += new
        return [len(table) + self.marker_names.index(name) for name in names]

    def attach(self, marking: Marking) -> Marking:
        """A copy of the marking for this encoder, which gains its tokens."""
        if marking.appends_markers:
            self.check_packing()
        return marking.attached(without_torch(self.aligner), self.add_markers)

    def collate(
        self,
        documents: Sequence[Document],
        alignments: Sequence[Alignment] | None = None,
        rows: Sequence[int] | None = None,
    ) -> TensorBatch:
        """The batch that ``forward`` takes.

        It has ``input_ids``, ``attention_mask`` and ``word_ids``, each ``[batch, pieces]``,
        ``word_mask``, ``[batch, words]``, and the word ``graph`` if there are trees.

        Args:
            documents: Documents that fit the backbone.
            alignments: Their pieces, if they are to hold markers.
            rows: The alignment of each document, if some share one and differ only in their graphs.
        """
        return as_tensors(self.collator.collate(documents, alignments, rows))

    def check_backbone(self) -> None:
        """Raise unless the backbone runs on embeddings alone."""
        pieces = self.aligner.pad([self.aligner.align(["a"] * 8)])
        batch = cast(TensorBatch, {k: v.to(self.backbone.device) for k, v in pieces.items()})
        try:
            with on_trial(self.backbone), torch.no_grad():
                self.run_backbone(self.embed(batch), batch)
        except Exception as error:
            raise InputError(
                f"this {self.backbone.config.model_type} backbone does not run on embeddings and a "
                f"mask alone ({str(error).strip():.100}); choose an encoder such as BERT"
            ) from error

    def check_packing(self) -> None:
        """Raise unless the backbone can place appended markers."""
        with on_trial(self.backbone), torch.no_grad():
            if not places_by_position(self.backbone, self.aligner.align([*"abcdefgh"]).ids):
                raise InputError(
                    f"this {self.backbone.config.model_type} backbone does not place pieces by "
                    "their position ids, as packed markers need; choose the marking punctuation, "
                    "or a backbone such as BERT or RoBERTa"
                )

    def watch_attention(self) -> None:
        """From now on, leave the queries and keys of the backbone's last layer in each batch, as
        ``attention_states``, if it uses transformers' attention interface. The backbone's
        attention then has no dropout.
        """
        with on_trial(self.backbone):
            is_like_bert = hasattr(self.backbone, "embeddings")
            self.is_watched = is_like_bert and bool(reach_attention(self.backbone))

    def attention_weights(self, batch: TensorBatch) -> Tensor:
        """The layer's weights between words, ``[layers, batch, i, j]``.

        Of a layer over pieces, they are those between first pieces, so a row may sum to below 1.
        """
        if not isinstance(self.gnn, GraphLayer):
            raise InputError("attention weights need a GraphLayer, and this encoder has none")
        calls: list[tuple[Tensor, Graph]] = []
        with self.gnn.register_forward_pre_hook(lambda _, arguments: calls.append(arguments)):
            self(batch)
        x, graph = calls[0]
        weights = self.gnn.attention_weights(x, graph)
        if graph is batch["graph"]:
            return weights
        words = torch.arange(batch["graph"].mask.shape[1], device=weights.device)
        ids = counted_on(batch["word_ids"])
        firsts = ids.masked_fill(~leading_pieces(ids, self.pooling == "last"), NO_WORD)
        select = (firsts[:, None] == words[:, None]).to(weights.dtype)  # [batch, words, pieces]
        return select @ weights @ select.mT

    def embed(self, batch: TensorBatch) -> Tensor:
        """The pieces' embeddings, without positions.

        Where the optional ``batch["added_ids"]`` holds a marker's id, that marker is added.
        """
        require(batch, "input_ids", "attention_mask", "word_ids")
        table, ids = self.backbone.get_input_embeddings(), batch["input_ids"]
        if not self.marker_names:
            return table(ids)
        size = len(table.weight)

        def markers_at(ids: Tensor) -> Tensor:
            rows = nn.functional.embedding((ids - size).clamp_min(0), self.markers)
            return rows * (ids >= size)[..., None]

        embeddings = table(ids.clamp_max(size - 1)) * (ids < size)[..., None] + markers_at(ids)
        return embeddings + markers_at(batch["added_ids"]) if "added_ids" in batch else embeddings

    def piece_graph(self, batch: TensorBatch) -> Graph:
        """The batch's graph over wordpieces; see `lift_graph`."""
        require(batch, "graph", "word_ids", "attention_mask")
        sizes = lifted_sizes(batch["graph"], batch.get("piece_counts"))
        parts = batch["graph"], batch["word_ids"], batch["attention_mask"]
        return lift_graph(*parts, sizes, last=self.pooling == "last")

    def run_backbone(
        self,
        embeddings: Tensor,
        batch: TensorBatch,
        *,
        mask: Tensor | None = None,
        bias: Tensor | None = None,
        **options: object,
    ) -> Tensor:
        """The backbone's last states, ``[batch, pieces, dim]``.

        Args:
            embeddings: From `embed`.
            batch: Its padding stays masked, and so does a decoder's future.
            mask: True where piece ``i`` may attend to piece ``j``, in every layer. It is
                ``[batch, i, j]`` or ``[batch, heads, i, j]``.
            bias: In that shape, a term of the attention scores.
        """
        self._check_learning()
        inputs = {"attention_mask": batch["attention_mask"]}
        if "groups" in batch:
            inputs = packed_inputs(self.backbone, batch["groups"], batch["positions"])
        if self.is_watched:
            options["watch"] = lambda _, *states: batch.update({"attention_states": states})
        if mask is not None or bias is not None:
            self._check_takes_biases()
            terms = None if mask is None else mask.bool(), None if bias is None else bias.float()
            options["biases"] = [term for term in terms if term is not None]
        return self.backbone(inputs_embeds=embeddings, **inputs, **segments(batch), **options)[0]

    def pool(self, pieces: Tensor, batch: TensorBatch) -> Tensor:
        """``[batch, pieces, dim]`` to ``[batch, words, dim]``."""
        mask = batch["graph"].mask if "graph" in batch else None
        width = None if (mask := batch.get("word_mask", mask)) is None else mask.shape[1]
        words = pool_words(pieces, batch["word_ids"], self.pooling, num_words=width)
        return words.index_select(0, batch["rows"]) if "rows" in batch else words

    def _check_learning(self) -> None:
        if trains_adapters(self.backbone):
            for name, part in self.named_children():
                if name != "backbone" and is_left_out(part):
                    raise InputError(
                        f"PEFT has frozen the encoder's {name}, which would never learn the trees; "
                        "call get_peft_model on the backbone alone, and give that to the encoder"
                    )

    def _check_takes_biases(self) -> None:
        if not self._takes_biases:
            with on_trial(self.backbone):
                self._takes_biases = bool(reach_attention(self.backbone))
        if not self._takes_biases:
            raise InputError(
                f"the attention of this {self.backbone.config.model_type} backbone takes no mask "
                "or bias from us; choose a backbone such as BERT or RoBERTa"
            )
        check_reached(self.backbone, "a mask or a bias")


def require(batch: TensorBatch, *names: str) -> None:
    for name in names:
        if name not in batch:
            raise InputError(f"the batch has no {name}; make it with a GraphCollator")


def segments(batch: TensorBatch) -> dict[str, Tensor]:
    """The backbone's argument that tells the two texts of a pair apart, if the batch has it."""
    return {"token_type_ids": batch["token_type_ids"]} if "token_type_ids" in batch else {}


@contextmanager
def on_trial(model: nn.Module) -> Iterator[None]:
    """Without dropout, and without a trace in the modes or the random numbers."""
    modes = [(module, module.training) for module in model.modules()]
    try:
        with torch.random.fork_rng([]):
            model.eval()
            yield
    finally:
        for module, training in modes:
            module.training = training
