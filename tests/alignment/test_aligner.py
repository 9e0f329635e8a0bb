import pytest
from transformers import AutoTokenizer

from syntaxre import InputWarning, WordAligner

NAMES = [
    "sentence-transformers/all-MiniLM-L6-v2",
    "distilbert/distilroberta-base",
    "FacebookAI/xlm-roberta-base",
    "answerdotai/ModernBERT-base",
]


@pytest.fixture(scope="module", params=NAMES)
def pair(request):
    tokenizer = AutoTokenizer.from_pretrained(request.param)
    return tokenizer, WordAligner(tokenizer)


def test_pieces_are_those_of_running_text(pair):
    tokenizer, aligner = pair
    words = ["Mia", "lives", "near", "Zorbo", "unquestionably"]
    ids, word_ids = aligner.align(words)
    assert ids == tokenizer(" " + " ".join(words)).input_ids
    for i, word in enumerate(words):
        own = [piece for piece, owner in zip(ids, word_ids, strict=True) if owner == i]
        assert tokenizer.decode(own).strip().lower() == word.lower()


def test_every_word_gets_a_piece(pair):
    words = ["Mia", "\u200b", "runs", "\u00ad", "\ufffd", "\u0301", " ", "\ud800", "Zorbo"]
    assert set(pair[1].align(words).word_ids) == {-1, *range(len(words))}


def test_special_tokens_in_the_text_stay_text(pair):
    tokenizer, aligner = pair
    special = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    words = [*tokenizer.convert_ids_to_tokens(special), "a</s>b", "x[SEP]"]
    assert special.isdisjoint(aligner.align(words).ids[1:-1])


def test_markers_and_masks_are_spliced_in(pair):
    tokenizer, aligner = pair
    ids, word_ids = aligner.align(["the", 7], before={0: [8]}, after={0: [9, 9]})
    assert ids == [
        tokenizer.cls_token_id,
        8,
        *aligner.pieces("the"),
        9,
        9,
        7,
        tokenizer.sep_token_id,
    ]
    assert word_ids == [-1, -1, 0, -1, -1, 1, -1]


def test_the_tokenizers_own_truncation_is_ignored(pair):
    aligner = pair[1]
    batch = aligner.pad([aligner.align(["the"] * 200), aligner.align(["the"])])
    assert batch["attention_mask"].sum(1).tolist() == [202, 3]


def test_an_endless_word_is_cut_aloud(pair):
    with pytest.warns(InputWarning, match="first 64 pieces"):
        assert len(pair[1].pieces("a/" * 500)) == 64
