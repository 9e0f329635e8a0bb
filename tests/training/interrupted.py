"""Runs the command line, and kills it with SIGKILL half way through writing the n-th file."""

import os
import signal
import sys
from pathlib import Path

import torch

from syntaxre.cli.main import main
from syntaxre.tasks.storing import weights

saves_left = int(sys.argv[1])


def dying(save):
    def wrapper(content, path):
        global saves_left
        save(content, path)
        saves_left -= 1
        if not saves_left:
            os.truncate(path, Path(path).stat().st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    return wrapper


torch.save, weights.save_model = dying(torch.save), dying(weights.save_model)
main(sys.argv[2:])
