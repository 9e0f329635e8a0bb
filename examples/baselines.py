"""Three published baselines, on a pretrained backbone, from syntaxre's public names alone.

Each function at the end is a model: ``--model examples.baselines:gate``, in a clone's root.
``studies/baselines.yaml`` compares them. The papers of C-GCN and GATE have embeddings and heads of
their own; here the backbone's words and the task's head stand in for those.
"""

from functools import partial

import torch
from torch import nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from syntaxre import Encoder, EncoderOutput, InputError, WordEncoder, edge_sum


class ContextualizedGCN(nn.Module):
    """C-GCN (Zhang, Qi and Manning 2018): a BiLSTM, then ``h_i <- relu(W mean_j h_j + b)``.

    The paper prunes the tree, as ``graph="path+1"`` does.
    """

    def __init__(self, dim, num_layers=2):
        super().__init__()
        self.lstm = nn.LSTM(dim, dim // 2, bidirectional=True, batch_first=True)
        self.layers = nn.ModuleList(nn.Linear(dim, dim) for _ in range(num_layers))

    def forward(self, x, graph):
        lengths = graph.mask.sum(1).cpu()
        states, _ = self.lstm(pack_padded_sequence(x, lengths, True, enforce_sorted=False))
        h = graph.pack(pad_packed_sequence(states, True, total_length=x.shape[1])[0])
        ones = h.new_ones(len(graph.types))
        degrees = edge_sum(ones, h.new_ones(len(h), 1), graph)
        for linear in self.layers:
            h = linear(edge_sum(ones, h, graph) / degrees).relu()
        return graph.unpack(h)


class GATE(nn.Module):
    """GATE (Ahmad, Peng and Chang 2021): a transformer layer that attends by distance in the tree.

    Head ``k`` sees the words within ``reaches[k]`` arcs. Each weight is divided by its distance,
    and the weights are normalised again; that is a softmax of ``score - log(distance)``.
    """

    def __init__(self, dim, reaches=(1, 1, 2, 2, *[torch.inf] * 4), dropout=0.1):
        super().__init__()
        self.register_buffer("reaches", torch.tensor(reaches)[:, None, None])
        self.query_key_value, self.output = nn.Linear(dim, 3 * dim), nn.Linear(dim, dim)
        self.feedforward = nn.Sequential(
            nn.Linear(dim, 4 * dim), nn.ReLU(), nn.Linear(4 * dim, dim)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(dim) for _ in range(2))
        self.dropout = nn.Dropout(dropout)

    def attention(self, x, graph):
        distances = graph.distances().clamp_min(1)[:, None]  # [batch, 1, i, j]
        bias = (-distances.log()).masked_fill(distances > self.reaches, -torch.inf)
        bias = bias.where(graph.mask[:, None, :, None], 0)  # the padding's rows stay finite
        projected = self.query_key_value(x).unflatten(2, (3, len(self.reaches), -1))
        q, k, v = projected.permute(2, 0, 3, 1, 4)  # [batch, heads, words, width] each
        mixed = nn.functional.scaled_dot_product_attention(q, k, v, bias.to(q.dtype))
        return mixed.transpose(1, 2).flatten(2)

    def forward(self, x, graph):
        x = self.norms[0](x + self.dropout(self.output(self.attention(x, graph))))
        return self.norms[1](x + self.dropout(self.feedforward(x))) * graph.mask[..., None]


class LocalAttention(Encoder):
    """Syntax-aware local attention (Li, Zhou, Li, Xu and Cao 2021), inside BERT or RoBERTa.

    In every layer, a gate for each piece mixes the usual attention with a local one. That sees the
    words within ``reach`` arcs of the piece's word or of its two neighbours, and special tokens.
    """

    needs_trees = True

    def __init__(self, backbone, reach=3, **options):
        super().__init__(backbone, **options)
        self.reach = self.options["reach"] = reach
        attentions = [module for module in self.backbone.modules() if hasattr(module, "query")]
        if not attentions:
            raise InputError("local attention needs a backbone such as BERT or RoBERTa")
        self.gates = nn.ModuleList(nn.Linear(self.dim, 1) for _ in attentions)
        for attention, gate in zip(attentions, self.gates, strict=True):
            attention.register_forward_hook(partial(self.mix, gate), with_kwargs=True)

    @staticmethod
    def mix(gate, attention, arguments, keywords, output):
        h, (local, weights) = arguments[0], output
        usual, _ = attention.forward(h, attention_mask=keywords["attention_mask"])
        share = gate(h).sigmoid()
        return share * local + (1 - share) * usual, weights

    def local_mask(self, batch):
        """``[batch, pieces, pieces]``, true where one piece may attend to another."""
        near = batch["graph"].distances(self.reach) <= self.reach
        near = nn.functional.pad(near, (0, 0, 1, 1))
        near = near[:, :-2] | near[:, 1:-1] | near[:, 2:]
        ids = batch["word_ids"]
        rows, special = torch.arange(len(ids), device=ids.device), ids < 0
        near = near[rows[:, None, None], ids[:, :, None], ids[:, None]]
        return near | special[:, :, None] | special[:, None]

    def forward(self, batch):
        pieces = self.run_backbone(self.embed(batch), batch, mask=self.local_mask(batch))
        return EncoderOutput(self.pool(pieces, batch), pieces)


def on_words(backbone, layer, **options):
    plain = WordEncoder(backbone, **options)
    return WordEncoder(plain.backbone, layer(plain.dim), tokenizer=plain.tokenizer)


def c_gcn(backbone, deprels, num_layers=2, tokenizer=None):
    layer = partial(ContextualizedGCN, num_layers=num_layers)
    return on_words(backbone, layer, tokenizer=tokenizer)


def gate(backbone, deprels, tokenizer=None):
    return on_words(backbone, GATE, tokenizer=tokenizer)


def local_attention(backbone, deprels, reach=3, tokenizer=None):
    return LocalAttention(backbone, reach, tokenizer=tokenizer)
