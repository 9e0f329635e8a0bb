"""Telling what PEFT has done to a model, without importing it."""

import torch
from torch import nn


def is_peft_model(model: object) -> bool:
    return hasattr(model, "get_base_model")


def has_adapters(model: nn.Module) -> bool:
    return any("base_layer" in module._modules for module in model.modules())


def trains_adapters(model: nn.Module) -> bool:
    """Whether this call of the model is a step of training under PEFT."""
    return model.training and torch.is_grad_enabled() and has_adapters(model)


def is_left_out(module: nn.Module) -> bool:
    """Whether the module's own weights would be neither trained nor saved with an adapter."""
    learning = [weights.requires_grad for weights in module.parameters()]
    return has_adapters(module) or (bool(learning) and not any(learning))
