"""Where half precision is the default."""

from contextlib import AbstractContextManager, nullcontext

import torch

from syntaxre.errors import InputError

FULL, HALF = "32-true", "bf16-mixed"
_DTYPES = {FULL: None, HALF: torch.bfloat16, "16-mixed": torch.float16}


def default_precision(device: torch.device) -> str:
    """``bf16-mixed`` on a GPU whose tensor cores have bfloat16."""
    native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
    return HALF if native else FULL


def autocast_for(precision: str | None, device: torch.device) -> AbstractContextManager[object]:
    if precision is not None and precision not in _DTYPES:
        raise InputError(f"prediction runs in {', '.join(_DTYPES)}; got {precision!r}")
    dtype = _DTYPES[precision or default_precision(device)]
    return nullcontext() if dtype is None else torch.autocast(device.type, dtype)


def best_device() -> str:
    """An accelerator of any kind, or else the CPU."""
    found = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if found is None else found.type
