"""The processes of one run, and its claim to its folder."""

import multiprocessing
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import torch
from pytorch_lightning.plugins.environments import (
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)

from syntaxre.errors import InputError, InputWarning
from syntaxre.files import claiming

ALONE = "each of the SLURM job's tasks trains alone"
_RANKS = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")

Result = TypeVar("Result")


def under_slurm() -> bool:
    return SLURMEnvironment.detect()


def check_slurm(devices: int, nodes: int) -> None:
    """SLURM starts the processes, so the flags must count them rightly."""
    if not under_slurm() or TorchElasticEnvironment.detect():
        return
    tasks, machines = int(os.environ["SLURM_NTASKS"]), int(os.environ.get("SLURM_NNODES", nodes))
    flags = f"--devices {max(tasks // machines, 1)} --nodes {machines}"
    if devices * nodes == 1 < tasks:
        message = f"{ALONE}; for one model from all {tasks}, give {flags}"
        warnings.warn(message, InputWarning, stacklevel=3)
    elif devices * nodes > 1:
        launch = f"start it with --ntasks-per-node={devices} --nodes={nodes}"
        if (devices * nodes, nodes) != (tasks, machines):
            asked = f"--devices {devices} --nodes {nodes}"
            raise InputError(f"{asked} is not what the SLURM job has; give {flags}, or {launch}")
        if os.environ.get("SLURM_NTASKS_PER_NODE") != str(devices):
            raise InputError(f"the SLURM job may spread its tasks unevenly; {launch}")


def environment(processes: int) -> list[LightningEnvironment]:
    """The plugin that keeps a lone process apart from the other tasks of its SLURM job."""
    alone = processes == 1 and under_slurm() and os.environ["SLURM_NTASKS"] != "1"
    return [LightningEnvironment()] if alone else []


def forks_for_gpus(device: torch.device, devices: int) -> bool:
    """Whether Lightning will fork, as in a notebook. It cannot once this process has used CUDA."""
    is_interactive = hasattr(sys, "ps1") or bool(sys.flags.interactive)
    return is_interactive and device.type == "cuda" and devices > 1


def in_a_fork(function: Callable[[], Result]) -> Result:
    """Its result, from a process of its own. If that fails, it runs here, and so raises here."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    child.start()
    child.join()
    return receiver.recv() if receiver.poll() else function()


@contextmanager
def claiming_run(folder: Path, processes: int) -> Iterator[None]:
    """Refuse a folder that a living run trains into. A run's first process holds the claim."""
    if processes > 1 and any(os.environ.get(name, "0") != "0" for name in _RANKS):
        yield
        return
    is_new = not folder.exists()
    busy = "another run is training into it; wait for that, stop it, or choose another folder"
    try:
        with claiming(folder / ".lock", busy, folder):
            yield
    finally:
        if is_new:
            with suppress(OSError):  # unless it is empty
                folder.rmdir()
