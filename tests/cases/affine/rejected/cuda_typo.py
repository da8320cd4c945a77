"""A name is misspelt inside the CUDA source."""
# verdict: compile_error
# device: cuda
# says: "scael" is undefined
# says: y[threadIdx.x] *= scael;

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = f"""
__global__ void times(float* y) {{
    const float scale = {2};
    y[threadIdx.x] *= scael;  // # place: here
}}
"""
load_inline("typo", "", CUDA, no_implicit_headers=True)


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
