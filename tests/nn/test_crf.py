from itertools import pairwise, product

import pytest
import torch

from syntaxre import CRF

TAGS = ["O", "B-R-ARGM-LOC", "I-R-ARGM-LOC", "B-ARGM-LOC", "I-ARGM-LOC"]
MASK = torch.arange(4) < torch.tensor([[4], [1], [3]])


def enumerate_paths(crf, emissions):
    """Every valid sequence with its score. An even id is an ``I-``, whose ``B-`` is one below."""
    paths = [
        path
        for path in product(range(len(TAGS)), repeat=len(emissions))
        if all(b not in (2, 4) or a in (b - 1, b) for a, b in pairwise((0, *path)))
    ]
    scores = [
        crf.start[path[0]]
        + sum(emissions[t, tag] for t, tag in enumerate(path))
        + sum(crf.transitions[a, b] for a, b in pairwise(path))
        + crf.end[path[-1]]
        for path in paths
    ]
    return torch.tensor(paths), torch.stack(scores)


@pytest.mark.parametrize("learned", [True, False])
@pytest.mark.parametrize("size", [1, 5, 80])
def test_against_enumeration(size, learned):
    torch.manual_seed(size)
    crf = CRF(TAGS, learned=learned).double()
    for parameter in crf.parameters():
        parameter.data.normal_()
    emissions = (size * torch.randn(3, 4, len(TAGS), dtype=torch.double)).requires_grad_()
    log_z, best = crf.log_partition(emissions, MASK), crf.decode(emissions, MASK)
    marginals, loss = crf.marginals(emissions, MASK), crf(emissions, best, MASK)
    inputs = [emissions, *crf.parameters()]

    for b, n in enumerate(MASK.sum(1)):
        paths, scores = enumerate_paths(crf, emissions[b, :n])
        torch.testing.assert_close(log_z[b], scores.logsumexp(0))
        assert best[b, :n].tolist() == paths[scores.argmax()].tolist()
        expected = -scores.log_softmax(0).max()
        torch.testing.assert_close(loss[b], expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(
            torch.autograd.grad(loss[b], inputs, retain_graph=True),
            torch.autograd.grad(expected, inputs, allow_unused=True, materialize_grads=True),
            atol=1e-6,
            rtol=0,
        )
        chances = scores.softmax(0)[:, None, None] * torch.nn.functional.one_hot(paths, len(TAGS))
        torch.testing.assert_close(marginals[b, :n], chances.sum(0).float())


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_a_long_sentence_in_half_precision_stays_finite(device):
    crf, mask = CRF(TAGS).to(device), torch.ones(1, 2000, dtype=torch.bool, device=device)
    emissions = (30 * torch.randn(1, 2000, 5, device=device)).half().requires_grad_()
    with torch.autocast(device, torch.float16):
        loss = crf(emissions, torch.zeros_like(mask).long(), mask)
    loss.backward()
    assert loss.isfinite()
    assert emissions.grad.isfinite().all()


def test_no_step_reads_a_value_back():
    crf, mask = CRF(TAGS).to("meta"), MASK.to("meta")
    emissions = torch.empty(3, 4, 5, device="meta")
    assert crf(emissions, crf.decode(emissions, mask), mask).shape == (3,)
    assert crf.marginals(emissions, mask).shape == emissions.shape
