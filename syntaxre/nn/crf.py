"""A linear-chain conditional random field over BIO tags."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from syntaxre.processing.batch import IGNORED
from syntaxre.text.bio import OUTSIDE, may_follow


class CRF(nn.Module):
    """A distribution over the tag sequences that BIO allows (Lafferty et al. 2001).

    A sequence scores ``start[y_0] + sum_t emissions[t, y_t] + sum_t transitions[y_t-1, y_t] +
    end[y_last]``. ``emissions`` is ``[batch, words, tags]``, and ``mask`` is ``[batch, words]``,
    true for each sentence's words, which come first and number one at least.

    Args:
        tags: The names of the tags, such as ``["O", "B-PER", "I-PER"]``.
        learned: If false, only the constraints remain, and there are no parameters.

    Examples:
        >>> crf, mask = CRF(["O", "B-PER", "I-PER"], learned=False), torch.tensor([[True, True]])
        >>> emissions = torch.tensor([[[0.0, 1.0, 5.0], [0.0, 0.0, 5.0]]])
        >>> crf.decode(emissions, mask).tolist()  # I-PER cannot come first
        [[1, 2]]
    """

    transitions: Tensor
    start: Tensor
    end: Tensor
    allowed: Tensor
    may_start: Tensor

    def __init__(self, tags: Sequence[str], *, learned: bool = True) -> None:
        super().__init__()
        self.learned, n = learned, len(tags)
        for name, shape in {"transitions": (n, n), "start": (n,), "end": (n,)}.items():
            if learned:
                self.register_parameter(name, nn.Parameter(torch.zeros(shape)))
            else:
                self.register_buffer(name, torch.zeros(shape), persistent=False)
        allowed = torch.tensor([[may_follow(a, b) for b in tags] for a in [OUTSIDE, *tags]])
        self.register_buffer("may_start", allowed[0].clone(), persistent=False)
        self.register_buffer("allowed", allowed[1:].clone(), persistent=False)

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood ``[batch]`` of ``tags`` ``[batch, words]``."""
        start, transitions = self._constrained()
        tags = tags.masked_fill(~mask, 0)
        emitted = emissions.float().gather(2, tags[..., None]).squeeze(2).masked_fill(~mask, 0)
        moves = transitions.flatten().gather(0, (tags[:, :-1] * len(start) + tags[:, 1:]).flatten())
        moved = moves.view_as(mask[:, 1:]).masked_fill(~mask[:, 1:], 0)
        last = tags.gather(1, mask.sum(1, keepdim=True) - 1).squeeze(1)
        score = start[tags[:, 0]] + emitted.sum(1) + moved.sum(1) + self.end[last]
        return self.log_partition(emissions, mask) - score

    def log_partition(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The log of the summed ``exp(score)`` of all allowed sequences, ``[batch]``."""
        potentials, shifts = _potentials(emissions, mask)
        alphas, totals = self._forward_pass(potentials)
        ending = (_at_last_word(alphas, mask) * self.end.to(alphas.dtype).exp()).sum(1).log()
        log_z = (totals.log() + shifts).masked_fill(~mask, 0).sum(1) + ending
        return log_z.to(torch.promote_types(emissions.dtype, torch.float32))

    @torch.no_grad()
    def marginals(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The probability of each tag at each word, ``[batch, words, tags]``."""
        potentials, _ = _potentials(emissions, mask)
        moves = self._constrained()[1].to(potentials.dtype).exp()
        end = self.end.to(potentials.dtype).exp().expand_as(potentials[:, 0])
        betas = [end]
        for t in range(mask.shape[1] - 1, 0, -1):
            beta = (betas[-1] * potentials[:, t]) @ moves.T
            betas.append(torch.where(mask[:, t, None], beta / beta.sum(1, keepdim=True), end))
        joint = self._forward_pass(potentials)[0] * torch.stack(betas[::-1], 1)
        return (joint / joint.sum(2, keepdim=True) * mask[..., None]).float()

    @torch.no_grad()
    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The best allowed sequence ``[batch, words]``, by Viterbi; 0 in the padding."""
        start, transitions = self._constrained()
        incoming = transitions.T.contiguous()
        first, *later = emissions.float().unbind(1)
        stay = torch.arange(len(start), device=mask.device).expand_as(first)
        bests, pointers = [start + first], [stay]
        for emitted in later:
            scores, previous = (bests[-1][:, None] + incoming).max(2)
            bests.append(scores + emitted)
            pointers.append(previous)
        path = [(_at_last_word(torch.stack(bests, 1), mask) + self.end).argmax(1, keepdim=True)]
        back = torch.stack(pointers).where(mask.T[..., None], stay)
        for previous in reversed(back[1:].unbind()):
            path.append(previous.gather(1, path[-1]))
        return torch.cat(path[::-1], 1) * mask

    def tables(self) -> tuple[Tensor, Tensor, Tensor]:
        """``start``, ``transitions`` and ``end``, with minus infinity for what BIO forbids."""
        return *self._constrained(), self.end.clone()

    def _constrained(self) -> tuple[Tensor, Tensor]:
        return (
            self.start.masked_fill(~self.may_start, -torch.inf),
            self.transitions.masked_fill(~self.allowed, -torch.inf),
        )

    def _forward_pass(self, potentials: Tensor) -> tuple[Tensor, Tensor]:
        """Forward probabilities ``[batch, words, tags]``, each step normalised, and the norms."""
        reach, moves = (scores.to(potentials.dtype).exp() for scores in self._constrained())
        alphas, totals = [], []
        for potential in potentials.unbind(1):
            alpha = reach * potential
            # Any divisor cancels in the partition, so it needs no gradient.
            totals.append(alpha.detach().sum(1, keepdim=True))
            alphas.append(alpha / totals[-1])
            reach = alphas[-1] @ moves
        return torch.stack(alphas, 1), torch.cat(totals, 1)


def tagging_loss(crf: CRF, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
    """The negative log-likelihood a sentence: under the CRF if it is learned, else word by word."""
    if crf.learned:
        total = crf(emissions, tags, mask).sum()
    else:
        wanted = tags.masked_fill(~mask, IGNORED).flatten()
        total = nn.functional.cross_entropy(emissions.flatten(0, 1), wanted, reduction="sum")
    # Dividing by words would weigh a word less for being in a batch of long sentences.
    return total / len(mask)


def _at_last_word(states: Tensor, mask: Tensor) -> Tensor:
    return states[torch.arange(len(mask), device=mask.device), mask.sum(1) - 1]


def _potentials(emissions: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """``exp(emissions - shift)`` and the shift ``[batch, words]``.

    Out of log space a step is one matrix product, and no ``[batch, tags, tags]`` is built.
    Doubles keep that exact for scores up to 700 apart, and autocast leaves them alone.
    """
    dtype = torch.float32 if emissions.is_mps else torch.float64
    scores = emissions.to(dtype).masked_fill(~mask[..., None], 0)
    shifts = scores.detach().amax(2)
    return (scores - shifts[..., None]).exp(), shifts
