"""C++ with Chinese comments, asked for in every call."""
# device: cpu

from torch import nn
from torch.utils.cpp_extension import load_inline

CPP = """
torch::Tensor affine(torch::Tensor x) {
    auto y = torch::empty_like(x);  // 逐元素计算
    const float* in = x.data_ptr<float>();
    float* out = y.data_ptr<float>();
    for (int64_t i = 0; i < x.numel(); ++i) out[i] = 2 * in[i] + 1;
    return y;
}
"""


class ModelNew(nn.Module):
    def forward(self, x):
        return load_inline("affine", CPP, functions="affine", extra_cflags=["", "-O1"]).affine(x)
