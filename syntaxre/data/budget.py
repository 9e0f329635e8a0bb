"""The batch size and the epochs that suit a number of training examples."""

# The number of examples below which each batch size holds.
_BATCH_SIZES = {2000: 4, 5000: 8, 20_000: 16}
LARGEST_BATCH = 32
_EPOCH_SCALE, _FEWEST_EPOCHS, _MOST_EPOCHS = 400, 2, 30


def batch_size_for(examples: int, batches_a_step: int = 1, least: int = 1) -> int:
    """Small corpora need many steps, and get them from small batches.

    A task with cheap examples asks for at ``least`` so many, and gets them if ten steps remain.
    """
    whole = next((size for most, size in _BATCH_SIZES.items() if examples < most), LARGEST_BATCH)
    return max(max(whole, min(least, examples // 10)) // batches_a_step, 1)


def epochs_for(examples: float) -> int:
    return min(max(round(_EPOCH_SCALE / max(examples, 1) ** 0.5), _FEWEST_EPOCHS), _MOST_EPOCHS)
