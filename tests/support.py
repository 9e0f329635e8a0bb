"""Tiny random backbones, and small corpora for every task."""

import random
from functools import cache, partial

import pytest
import torch
from pytorch_lightning import Callback, Trainer
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

from examples.aspect_sentiment import AspectTask
from syntaxre import (
    Document,
    ExtractionTask,
    Fact,
    FactTask,
    Frame,
    NERTask,
    ParsingTask,
    Relation,
    RelationTask,
    Span,
    SpanNERTask,
    SRLTask,
    build_encoder,
)

DIM = 16
FAMILIES = ["bert", "roberta", "xlm-roberta", "distilbert", "electra", "modernbert"]
MODELS = ["plain", "gcn", "gat", "agcn", "agcn+", "late", "joint"]
DEPRELS = ["det", "nsubj", "obj", "root"]
TASKS = {
    "relation": (RelationTask, ["leads", "no_relation", "owns"]),
    "srl": (SRLTask, ["ARG0", "ARG1"]),
    "ner": (NERTask, ["ORG", "PER"]),
}
# The model battery takes these too. A parser reads no trees, so its one model is the plain one.
MORE_TASKS = {"parsing": (ParsingTask, DEPRELS), "aspect": (AspectTask, ["bad", "good"])}
MORE_TASKS["span-ner"] = SpanNERTask, ["ORG", "PER"]
MORE_TASKS["extraction"] = partial(ExtractionTask, entity_types=["ORG", "PER"]), ["leads", "owns"]
MORE_TASKS["facts"] = partial(FactTask, entity_types=["ORG", "PER"]), ["leads", "owns"]
PEOPLE, FIRMS = ["Mia", "Ode", "Ravi", "Una", "Lev"], ["Zorbo", "Quill", "Hexa", "Brill"]


@cache
def tokenizer():
    letters = "abcdefghijklmnopqrstuvwxyz0123456789"
    vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", *".,@*#^", *letters]
    vocabulary += [*(f"##{c}" for c in letters), "very", "the", "runs", "owns", "sees", "mia"]
    backend = Tokenizer(
        models.WordPiece({t: i for i, t in enumerate(vocabulary)}, unk_token="[UNK]")
    )
    backend.normalizer = normalizers.BertNormalizer()
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    backend.decoder = decoders.WordPiece()
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "pad", "sep", "unk")}
    return PreTrainedTokenizerFast(tokenizer_object=backend, **special)


def backbone(family="bert", **settings):
    sizes = {"hidden_size": DIM, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {"hidden_dim" if family == "distilbert" else "intermediate_size": 2 * DIM}
    if family in ("electra", "albert"):
        sizes["embedding_size"] = DIM // 2
    if family in ("gpt2", "llama"):
        sizes |= {"bos_token_id": 0, "eos_token_id": 2}
    if family == "modernbert":
        sizes |= {"local_attention": 8, "bos_token_id": 0, "cls_token_id": 0}
        sizes |= {"eos_token_id": 2, "sep_token_id": 2}
    defaults = {"vocab_size": len(tokenizer()), "pad_token_id": 1, "initializer_range": 0.2}
    config = AutoConfig.for_model(
        family, **defaults | sizes | {"max_position_embeddings": 130} | settings
    )
    return AutoModel.from_config(config)


def save_backbone(folder, **settings):
    torch.manual_seed(0)
    backbone(**settings).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder


def encoder(model="agcn", family="bert", **options):
    torch.manual_seed(0)
    if model == "joint":
        options.setdefault("zero_init", False)
    return build_encoder(model, backbone(family), DEPRELS, tokenizer=tokenizer(), **options)


def task(name="relation", model="agcn", family="bert", **options):
    cls, labels = (TASKS | MORE_TASKS)[name]
    return cls(encoder(model, family), options.pop("labels", labels), **options).eval()


def sentence(person="Mia", verb="runs", firm="Zorbo", padding=0, **changes):
    """``Mia very ... runs the Zorbo``, annotated for every task."""
    v = 1 + padding
    label = {"runs": "leads", "owns": "owns"}.get(verb, "no_relation")
    return Document(
        [person, *["very"] * padding, verb, "the", firm],
        [*[v] * v, None, v + 2, v],
        ["nsubj", *["det"] * padding, "root", "det", "obj"],
        [Span(0, 1, "PER"), Span(v + 2, v + 3, "ORG")],
        [Relation(0, 1, label)],
        [Frame(v, [Span(0, 1, "ARG0"), Span(v + 1, v + 3, "ARG1")])],
    ).replace(**changes)


def review(document):
    """A `sentence` with its firm as the one target, which is good if it is run."""
    label = "good" if "runs" in document.words else "bad"
    return document.replace(entities=document.entities[1:], relations=(), meta={"label": label})


def story(*parts):
    """`sentence`s as one document, in which a name is a concept and each relation a fact."""
    words, heads, deprels, entities, facts = [], [], [], [], {}
    for part in parts:
        n, (person, firm) = len(words), map(part.span_text, part.entities)
        heads += [None if head is None else head + n for head in part.heads]
        entities += [
            Span(s.start + n, s.end + n, s.label, None, [part.span_text(s)]) for s in part.entities
        ]
        facts |= {
            Fact(person, firm, r.label): None for r in part.relations if r.label != "no_relation"
        }
        words, deprels = [*words, *part.words], [*deprels, *part.deprels]
    return Document(words, heads, deprels, entities, facts=[*facts])


def stories(size, seed=0):
    parts = corpus(2 * size, seed)
    return [story(*parts[2 * i : 2 * i + 2]).replace(id=str(i)) for i in range(size)]


def corpus(size, seed=0):
    rng = random.Random(seed)
    columns = PEOPLE, ["runs", "owns", "sees"], FIRMS, range(4)
    return [sentence(*map(rng.choice, columns), id=str(i)) for i in range(size)]


def random_heads(size, rng):
    order = rng.sample(range(size), size)
    heads = [None] * size
    for i in range(1, size):
        heads[order[i]] = rng.choice(order[:i])
    return heads


def random_documents(sizes, seed=0):
    rng = random.Random(seed)
    return [Document(["w"] * n, random_heads(n, rng), rng.choices(DEPRELS, k=n)) for n in sizes]


def assert_alike(found, expected, margin=1e-3):
    if isinstance(expected, dict):
        assert found.keys() == expected.keys()
        found, expected = [*found.values()], [*expected.values()]
    if isinstance(expected, list | tuple):
        for own, other in zip(found, expected, strict=True):
            assert_alike(own, other, margin)
    else:
        assert found == pytest.approx(expected, abs=margin)


def trainer(**options):
    quiet = dict.fromkeys(["logger", "enable_checkpointing", "enable_progress_bar"], False)
    return Trainer(**quiet | {"accelerator": "cpu", "enable_model_summary": False} | options)


class Kill(Callback):
    def __init__(self, epoch, batch):
        self.at = epoch, batch

    def on_train_batch_start(self, trainer, pl_module, batch, batch_idx):
        if (trainer.current_epoch, batch_idx) == self.at:
            raise InterruptedError
