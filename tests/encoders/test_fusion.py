from copy import deepcopy

import pytest
import torch

from syntaxre import (
    GCN,
    InputError,
    JointFusion,
    LateFusion,
    RelationTask,
    SyntaxGNN,
    WordEncoder,
    lift_graph,
)
from tests.support import DIM, FAMILIES, backbone, encoder, sentence, tokenizer

DOCUMENTS = [sentence(padding=6), sentence("Ode")]


def lifted(batch):
    return lift_graph(batch["graph"], batch["word_ids"], batch["attention_mask"])


def stock_states(model, batch):
    return model(input_ids=batch["input_ids"], attention_mask=batch["attention_mask"])[0]


def test_late_fusion_is_a_highway_gate_summed_over_pieces():
    model = encoder("late").eval()
    batch = model.collate(DOCUMENTS)
    v = stock_states(model.backbone, batch)
    g = torch.sigmoid(v @ model.gate.weight.T + model.gate.bias)
    expected = g * v + (1 - g) * model.gnn(v, lifted(batch))
    words, pieces = model(batch)
    torch.testing.assert_close(pieces, expected)
    torch.testing.assert_close(words[1, 0], expected[1, 1:4].sum(0))


@pytest.mark.parametrize("family", FAMILIES)
def test_zero_projections_leave_the_backbone_untouched(family):
    untouched = backbone(family).eval()
    model = JointFusion(deepcopy(untouched), SyntaxGNN(DIM), zero_init=True, tokenizer=tokenizer())
    batch = model.eval().collate(DOCUMENTS)
    real = batch["attention_mask"].bool()
    torch.testing.assert_close(model(batch).pieces[real], stock_states(untouched, batch)[real])


def test_joint_fusion_equals_attention_written_by_hand():
    model = encoder("joint").eval()
    batch, bert = model.collate(DOCUMENTS), model.backbone
    x = bert.embeddings(batch["input_ids"])
    h, lengths = model.gnn(x, lifted(batch)), batch["attention_mask"].sum(1)
    z = torch.stack([rows - rows[:length].mean(0) for rows, length in zip(h, lengths, strict=True)])
    z = z - z.mean(2, keepdim=True)
    z = 2 * z / (z.square().sum(2, keepdim=True) + DIM * 1e-5).sqrt()
    padding = batch["attention_mask"][:, None] == 0
    for layer, projection in zip(bert.encoder.layer, model.projections, strict=True):
        own, (p_k, p_v) = layer.attention.self, projection.weight.chunk(2)
        q, k, v = own.query(x), own.key(x) + z @ p_k.T, own.value(x) + z @ p_v.T
        heads = [
            (q @ k.mT / (DIM / 2) ** 0.5).masked_fill(padding, -torch.inf).softmax(2) @ v
            for q, k, v in zip(q.chunk(2, 2), k.chunk(2, 2), v.chunk(2, 2), strict=True)
        ]
        x = layer.attention.output(torch.cat(heads, 2), x)
        x = layer.output(layer.intermediate(x), x)
    torch.testing.assert_close(model(batch).pieces, x)


@pytest.mark.parametrize(
    ("name", "family"), [*(("joint", f) for f in FAMILIES), ("late", "bert"), ("agcn", "bert")]
)
def test_checkpointing_leaves_gradients_as_they_are_after_two_forwards(name, family):
    def gradients(checkpointing):
        model = encoder(name, family)
        if checkpointing:
            model.backbone.gradient_checkpointing_enable()
        torch.manual_seed(1)
        first, second = (model(model.collate([document])).words for document in DOCUMENTS)
        (first.sin().sum() + second.cos().sum()).backward()
        return {name: parameter.grad for name, parameter in model.named_parameters()}

    torch.testing.assert_close(gradients(True), gradients(False))


def test_reentrant_checkpointing_is_refused():
    model = encoder("joint")
    model.backbone.gradient_checkpointing_enable({"use_reentrant": True})
    with pytest.raises(InputError, match="use_reentrant"):
        model(model.collate(DOCUMENTS))


@pytest.mark.parametrize("family", ["deberta-v2", "mpnet", "albert"])
def test_a_backbone_that_cannot_be_fused_is_refused(family):
    with pytest.raises(InputError, match=f"this {family} backbone; use LateFusion"):
        JointFusion(backbone(family), SyntaxGNN(DIM), tokenizer=tokenizer())
    model = LateFusion(backbone(family), SyntaxGNN(DIM), tokenizer=tokenizer())
    assert model(model.collate(DOCUMENTS)).words.shape == (2, 10, DIM)


def test_fusion_cannot_be_switched_off_in_silence():
    model = encoder("joint")
    model.backbone.set_attn_implementation("eager")
    with pytest.raises(InputError, match="switches Joint Fusion off"):
        model(model.collate(DOCUMENTS))


class Neighbours(torch.nn.Module):
    def forward(self, x, graph):
        return graph.to_dense() @ x


@pytest.mark.parametrize("cls", [WordEncoder, LateFusion, JointFusion])
@pytest.mark.parametrize("layer", [Neighbours, lambda: GCN(DIM)])
def test_any_layer_fits_any_encoder(cls, layer):
    options = {"zero_init": False} if cls is JointFusion else {}
    model = cls(backbone(), layer(), tokenizer=tokenizer(), **options).eval()
    words = model(
        model.collate(
            [
                sentence(),
                sentence(heads=[3, 3, 3, None]),
            ]
        )
    ).words
    assert not torch.allclose(words[0], words[1], atol=1e-3)


def test_a_layer_of_the_users_gets_the_whole_tree_unless_it_asks():
    def graph(layer, **options):
        model = WordEncoder(backbone(), layer, tokenizer=tokenizer())
        return RelationTask(model, ["leads", "no_relation"], **options).processor.graph

    assert [graph(Neighbours()), graph(GCN(DIM))] == ["full", "local+global"]
    assert graph(Neighbours(), graph="path+1") == "path+1"
