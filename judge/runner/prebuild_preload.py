"""Imports in a fork server what each call on tensors without data would otherwise import, which takes seconds."""

import torch

# Without a GPU no such call is made.
if torch.version.cuda:
    import torch._dynamo

    import judge.runner.triton_preload  # noqa: F401
