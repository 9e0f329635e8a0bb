"""Building what a model folder describes, without trusting the description."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path

from safetensors import SafetensorError, safe_open
from torch import nn

from syntaxre.errors import InputError
from syntaxre.files import current_file
from syntaxre.storage.model_folder import CONFIG, WEIGHTS, damaged

_SPARE_WEIGHTS = 2_000_000  # with twice the saved ones: room for a pooler, and for tied tables


@contextmanager
def sized_by_its_weights(folder: Path) -> Iterator[None]:
    """Stop modules from growing far beyond the folder's weights, before their memory is touched.

    Any other failure to build them is the description's fault too.
    """
    try:
        with safe_open(current_file(folder, WEIGHTS), "pt") as file:
            names = file.keys()
            saved = sum(prod(file.get_slice(name).get_shape()) for name in names)
    except (OSError, SafetensorError) as error:
        raise damaged(folder / WEIGHTS, error) from error
    sizes: dict[int, int] = {}
    builder = threading.get_ident()

    def count(module: nn.Module, name: str, weights: nn.Parameter) -> None:
        if threading.get_ident() == builder:
            sizes[weights.data_ptr()] = weights.numel()
            if sum(sizes.values()) > 2 * saved + _SPARE_WEIGHTS or len(sizes) > 200 + 2 * len(
                names
            ):
                raise ValueError(
                    f"its description needs far more than the {saved:,} weights in {WEIGHTS}"
                )

    try:
        with nn.modules.module.register_module_parameter_registration_hook(count):
            yield
    except InputError:
        raise
    except Exception as error:
        raise damaged(folder / CONFIG, f"{' '.join(str(error).split()):.200}") from error
