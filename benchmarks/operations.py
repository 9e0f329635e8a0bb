"""The operations that the CRF and the arcs' marginals launch. A GPU pays for each one."""

from collections.abc import Callable

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from syntaxre import CRF, arc_marginals


class Counter(TorchDispatchMode):
    launched = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        self.launched += not operation.is_view
        return operation(*args, **kwargs or {})


crf, mask = CRF(["O", "B-A", "I-A"]), torch.ones(32, 40).bool()
emissions, tags = torch.randn(32, 40, 3, requires_grad=True), torch.zeros(32, 40).long()
works: dict[str, Callable[[], object]] = {
    "CRF, loss and gradient": lambda: crf(emissions, tags, mask).sum().backward(),
    "CRF, best tags": lambda: crf.decode(emissions, mask),
    "arc_marginals": lambda: arc_marginals(torch.randn(32, 40, 40), mask),
}
print("Operations on a batch of 40 words, without views")
for name, work in works.items():
    with Counter() as counter:
        work()
    print(f"  {name:34}{counter.launched:6,}")
