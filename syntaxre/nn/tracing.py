"""Whether a forward pass is being traced for an export."""

import torch


def is_exporting() -> bool:
    # Older releases of torch also say so under torch.compile. Our exports do without its tracer.
    return torch.compiler.is_exporting() and not torch.compiler.is_dynamo_compiling()
