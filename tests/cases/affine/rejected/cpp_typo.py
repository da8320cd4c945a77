"""A name is misspelt inside the C++ source."""
# verdict: compile_error
# says: 'scael' was not declared
# says: return x * scael;

from torch import nn
from torch.utils.cpp_extension import load_inline

CPP = f"""
float times(float x) {{
    const float scale = {2};
    return x * scael;  // # place: here
}}
"""
load_inline("typo", CPP, no_implicit_headers=True)


class ModelNew(nn.Module):
    def forward(self, x):
        return 2 * x + 1
