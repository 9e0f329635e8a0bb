import numpy as np
import pytest
import torch

from syntaxre import CRF, arc_marginals
from syntaxre.decoding.bio_paths import TagPaths
from syntaxre.decoding.likely_heads import head_probabilities
from syntaxre.text.bio import tag_set


@pytest.mark.parametrize("spread", [1, 60])
@pytest.mark.parametrize("words", [1, 2, 9, 120])
def test_tags_and_heads(words, spread):
    torch.manual_seed(words)
    mask, crf = torch.ones(1, words, dtype=torch.bool), CRF(tag_set("abc")).requires_grad_(False)
    for weights in crf.parameters():
        weights.normal_()
    emissions, arcs = spread * torch.randn(1, words, 7), spread * torch.randn(1, words, words)
    path, chances = TagPaths(*(t.numpy() for t in crf.tables())).best(emissions[0].numpy())
    assert [path] == crf.decode(emissions, mask).tolist()
    np.testing.assert_allclose(chances, crf.marginals(emissions, mask)[0, range(words), path], 1e-4)
    found = head_probabilities(arcs[0].numpy())
    np.testing.assert_allclose(found, arc_marginals(arcs, mask)[0], atol=1e-6)
