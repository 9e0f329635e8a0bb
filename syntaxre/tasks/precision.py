"""Where half precision is the default."""

from contextlib import AbstractContextManager, nullcontext

import torch

from syntaxre.errors import InputError

FULL, HALF = "32-true", "bf16-mixed"
_DTYPES = {FULL: None, HALF: torch.bfloat16, "16-mixed": torch.float16}
_WIDE_ENOUGH = 256


def default_precision(device: torch.device, dim: int) -> str:
    """``bf16-mixed`` on a GPU whose tensor cores have bfloat16, and on a processor that has it if
    the backbone is wide enough to gain.
    """
    if device.type == "cuda":
        return HALF if torch.cuda.get_device_capability(device)[0] >= 8 else FULL
    return HALF if device.type == "cpu" and dim >= _WIDE_ENOUGH and _cpu_has_bfloat16() else FULL


def _cpu_has_bfloat16() -> bool:
    return torch.cpu._is_avx512_bf16_supported() and torch.backends.mkldnn.is_available()


def autocast_for(precision: str, device: torch.device) -> AbstractContextManager[object]:
    if precision not in _DTYPES:
        raise InputError(f"prediction runs in {', '.join(_DTYPES)}; got {precision!r}")
    dtype = _DTYPES[precision]
    return nullcontext() if dtype is None else torch.autocast(device.type, dtype)


def best_device() -> str:
    """An accelerator of any kind, or else the CPU."""
    found = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if found is None else found.type
