"""Processors on a tokenizer of whole words. Nothing here needs torch."""

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from syntaxre import Collator
from syntaxre.alignment.aligner import Aligner

WORDS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "Mia", "runs", "Zorbo", "and", "Hexa", ".", "very"]


@pytest.fixture
def collator():
    backend = Tokenizer(models.WordLevel({w: i for i, w in enumerate(WORDS)}, unk_token="[UNK]"))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    return Collator(Aligner(backend, range(4), 1, 3, 4), 32, 30, False, ())


@pytest.fixture
def attach(collator):
    """A marking's tokens get the ids from 100."""
    return lambda marking: marking.attached(
        collator.aligner, lambda new: [*range(100, 100 + len(new))]
    )
