"""Imports in a fork server what each call on tensors without data would otherwise import, which takes seconds."""

import torch

# Such calls are made only for a GPU, which a torch without CUDA cannot have.
if torch.version.cuda:
    import torch._dynamo

    import judge.runner.triton_preload  # noqa: F401
