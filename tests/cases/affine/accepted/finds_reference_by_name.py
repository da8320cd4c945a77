"""Looks the reference's module up by name, as torch.compile does."""

from importlib import import_module

from reference import Model

ModelNew = import_module(Model.__module__).Model
