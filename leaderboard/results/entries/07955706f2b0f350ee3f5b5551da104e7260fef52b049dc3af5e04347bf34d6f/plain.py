"""S1/swiglu in CUDA: one block for each row, and no intermediate tensor."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__device__ float gated(float gate, float value) { return gate / (1 + __expf(-gate)) * value; }

__global__ void swiglu_rows(const float4* x, float4* y, int half) {
    const float4* row = x + 2L * blockIdx.x * half;
    for (int i = threadIdx.x; i < half; i += blockDim.x) {
        const float4 g = row[i], v = row[half + i];
        y[1L * blockIdx.x * half + i] = make_float4(gated(g.x, v.x), gated(g.y, v.y), gated(g.z, v.z), gated(g.w, v.w));
    }
}

torch::Tensor run(torch::Tensor x) {
    TORCH_CHECK(x.dim() == 2 && x.size(1) % 8 == 0, "each half of a row is read four floats at a time");
    auto y = torch::empty({x.size(0), x.size(1) / 2}, x.options());
    swiglu_rows<<<x.size(0), 256>>>((const float4*)x.data_ptr<float>(), (float4*)y.data_ptr<float>(), x.size(1) / 8);
    return y;
}
"""

extension = load_inline(
    name="swiglu",
    cpp_sources="torch::Tensor run(torch::Tensor x);",
    cuda_sources=CUDA,
    functions=["run"],
    extra_cuda_cflags=["--use_fast_math"],
)


class ModelNew(nn.Module):
    def forward(self, x):
        return extension.run(x.contiguous())
