"""The bridge to Hugging Face, against the tokenizer's own alignment."""

import copy

import pytest
import torch
from datasets import Dataset
from tokenizers import processors

import syntaxre
from syntaxre import (
    AGCN,
    Graph,
    GraphCollator,
    InputError,
    JointFusion,
    LateFusion,
    SyntaxGNN,
    WordEncoder,
    lift_graph,
    pool_words,
)
from tests import support
from tests.support import DEPRELS, DIM, backbone, corpus, sentence

FIRST, SECOND = sentence("Ravi", padding=1), sentence("Ode", "owns", "Quill", padding=4)


@pytest.fixture(scope="module")
def tokenizer():
    own = copy.deepcopy(support.tokenizer())
    own.backend_tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    own.model_input_names = ["input_ids", "token_type_ids", "attention_mask"]
    return own


def theirs(tokenizer):
    """A pair as the tokenizer gives it, whose word ids start again in the second text."""
    found = tokenizer([[*FIRST.words]], [[*SECOND.words]], is_split_into_words=True)
    batch = {name: torch.tensor(value) for name, value in found.items()}
    batch["word_ids"] = torch.tensor([[-1 if i is None else i for i in found.word_ids()]])
    return batch, found


@pytest.mark.parametrize("pooling", ["first", "last", "mean"])
def test_a_pairs_words_are_those_of_the_tokenizers_own_alignment(tokenizer, pooling):
    ours, (batch, found) = GraphCollator(tokenizer, DEPRELS)([(FIRST, SECOND)]), theirs(tokenizer)
    for name in ("input_ids", "token_type_ids", "attention_mask"):
        assert torch.equal(ours[name], batch[name])
    states = torch.randn(1, ours["input_ids"].shape[1], 3)
    pieces = [
        states[0, slice(*found.word_to_tokens(0, word, text))]
        for text, document in enumerate([FIRST, SECOND])
        for word in range(len(document.words))
    ]
    wanted = [{"first": p[0], "last": p[-1], "mean": p.mean(0)}[pooling] for p in pieces]
    for ids in (ours["word_ids"], batch["word_ids"]):
        torch.testing.assert_close(pool_words(states, ids, pooling)[0], torch.stack(wanted))
    trees = (Graph.from_documents([d], DEPRELS) for d in (FIRST, SECOND))
    blocks = torch.block_diag(*(tree.to_dense(tree.types)[0] for tree in trees))
    assert torch.equal(ours["graph"].to_dense(ours["graph"].types)[0], blocks)


def test_joint_fusion_reads_a_pair_as_its_backbone_does(tokenizer):
    model = backbone().eval()
    encoder = JointFusion(model, SyntaxGNN(DIM), tokenizer=tokenizer).eval()
    ours, (batch, _) = GraphCollator(tokenizer, DEPRELS)([(FIRST, SECOND)]), theirs(tokenizer)
    found = encoder(batch | {"graph": ours["graph"]})  # with no word_mask
    del batch["word_ids"]
    torch.testing.assert_close(found.pieces, model(**batch)[0], atol=1e-5, rtol=1e-5)
    torch.testing.assert_close(found.words, encoder(ours).words)
    with pytest.raises(InputError, match="has no graph; make it with a GraphCollator"):
        encoder(batch)


@pytest.mark.parametrize("length", range(16, 26))
def test_pieces_words_and_arcs_are_cut_together(tokenizer, length):
    long = sentence("Mia", firm="Zo", padding=30)
    batch = GraphCollator(tokenizer, DEPRELS, max_length=length)([(long, sentence(firm="Zo"))])
    assert (batch["input_ids"].shape[1], batch["input_ids"][0, -1]) == (length, 2)
    kept = length - 3 - 5  # the short text is whole, and the long one has lost its verb
    assert batch["word_ids"].max() + 1 == batch["word_mask"].sum() == kept + 4
    assert batch["graph"].to_edge_index()[0].min() == kept


def test_rows_survive_arrow_with_their_labels(tokenizer, tmp_path):
    documents, collator = (
        [syntaxre.Document(["Hi"], [None]), *corpus(3)],
        GraphCollator(tokenizer, DEPRELS),
    )
    rows = Dataset.from_dict({"label": [0, 1, 2, 3], "note": [*"abcd"]})
    rows.map(lambda row: collator.encode(documents[row["label"]])).save_to_disk(str(tmp_path))
    stored, direct = Dataset.load_from_disk(str(tmp_path)), collator(documents)
    for dataset in (stored, stored.with_format("numpy")):
        batch = collator([*dataset])
        assert batch.pop("labels").tolist() == [0, 1, 2, 3]
        torch.testing.assert_close(batch, direct)


def test_word_labels_lie_on_first_pieces_and_are_cut_with_their_words(tokenizer):
    collator, count = GraphCollator(tokenizer, DEPRELS, max_length=16), len(FIRST.words)
    labels = [*range(count + len(SECOND.words))]
    rows = [
        collator.encode(FIRST, SECOND, word_labels=labels),
        collator.encode(sentence(firm="Zo"), word_labels=[5, 6, 7, 8]),
    ]
    cut, short = collator(rows)["labels"].tolist()
    assert [label for label in cut if label != -100] == labels[: count - 1] + labels[count:-1]
    assert short == [-100, 5, 6, 7, 8, *[-100] * (len(cut) - 5)]
    with pytest.raises(InputError, match="5 words have 1 word_labels"):
        collator.encode(FIRST, word_labels=[0])


def test_a_number_for_each_word_is_padded_and_other_lists_are_not(tokenizer):
    collator = GraphCollator(tokenizer, DEPRELS)
    batch = collator([collator.encode(d) | {"tags": [1] * len(d.words)} for d in (FIRST, SECOND)])
    assert torch.equal(batch["tags"], torch.where(batch["word_mask"], 1, -100))
    with pytest.raises(InputError, match="tags differ in shape"):
        collator([collator.encode(FIRST) | {"tags": [1] * size} for size in (1, 2)])


def test_choices_are_the_pairs_in_another_shape(tokenizer):
    collator = GraphCollator(tokenizer, DEPRELS)
    choices = collator([(FIRST, [FIRST, SECOND]), (SECOND, [FIRST, SECOND])])
    pairs = collator([(a, b) for a in (FIRST, SECOND) for b in (FIRST, SECOND)])
    torch.testing.assert_close(choices["graph"], pairs["graph"])
    for name in ("input_ids", "attention_mask", "token_type_ids", "word_ids"):
        assert torch.equal(choices[name], pairs[name].view(2, 2, -1))
    with pytest.raises(InputError, match=r"\[1, 2\] choices"):
        collator([(FIRST, [FIRST]), (FIRST, [FIRST, SECOND])])


def test_a_mask_token_stays_whole_only_if_asked(tokenizer):
    masking, document = copy.deepcopy(tokenizer), sentence(verb="[MASK]")
    masking.add_special_tokens({"mask_token": "[MASK]"})
    kept, spelled = (GraphCollator(masking, (), keep_mask=k).encode(document) for k in (1, 0))
    assert kept["input_ids"][2] == masking.mask_token_id not in spelled["input_ids"]
    assert kept["word_ids"].count(1) == 1


@pytest.mark.parametrize("family", ["gpt2", "llama"])
def test_a_decoders_word_is_its_last_piece(family):
    encoder = WordEncoder(backbone(family), tokenizer=support.tokenizer()).eval()
    one, other = (
        encoder(encoder.collate([sentence(firm=f)])).words[0, -1] for f in ("Zorbo", "Zorba")
    )
    assert not torch.allclose(one, other)
    assert (
        LateFusion(backbone(family), SyntaxGNN(DIM), tokenizer=encoder.tokenizer).pooling == "last"
    )


def test_arcs_can_join_last_pieces():
    graph, ids = Graph.from_heads(torch.tensor([[1, -1]])), torch.tensor([[0, 0, 1, 1, 1]])
    edges = lift_graph(graph, ids, torch.ones_like(ids), last=True).to_edge_index()[0]
    assert {frozenset(e) for e in edges.T.tolist()} == {
        *map(frozenset, [(1, 4), (0, 1), (2, 4), (3, 4)])
    }


@pytest.mark.parametrize("model", ["plain", "joint"])
def test_the_callers_model_works_as_it_did_and_is_trained(model):
    own, ids = backbone(attn_implementation="eager").eval(), torch.tensor([[0, 9, 2]])
    before = own(ids, output_attentions=True)
    encoder = syntaxre.build_encoder(model, own, tokenizer=support.tokenizer())
    torch.testing.assert_close({**own(ids, output_attentions=True)}, {**before})
    assert {"pooler_output", "attentions"} <= before.keys()
    assert {*map(id, encoder.backbone.parameters())} < {*map(id, own.parameters())}


def test_another_encoder_does_not_load_though_the_weights_fit(tmp_path):
    class Doubling(WordEncoder):
        def forward(self, batch):
            return syntaxre.EncoderOutput(*(2 * part for part in super().forward(batch)))

    def build(cls=WordEncoder, pooling="first", **options):
        layer = AGCN(DIM, DEPRELS, **options)
        return cls(backbone(), layer, pooling=pooling, tokenizer=support.tokenizer())

    for name, cls in (("ours", WordEncoder), ("own", Doubling)):
        syntaxre.NERTask(build(cls), ["PER"]).save_pretrained(tmp_path / name)
        syntaxre.load(tmp_path / name, encoder=build(cls, dropout=0.3))
    for name, encoder, message in [
        ("ours", build(Doubling), "encoder was WordEncoder, and this one is Doubling"),
        ("own", build(), "encoder was Doubling"),
        ("own", build(Doubling, "mean"), "had pooling='first'"),
        ("ours", build(scale=1), "graph layer had scale=None"),
    ]:
        with pytest.raises(InputError, match=message):
            syntaxre.load(tmp_path / name, encoder=encoder)
