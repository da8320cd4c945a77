"""S1/swiglu, tuned: the input is read as a stream, which leaves more of the L2 cache to the output."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
constexpr int THREADS = 512;
constexpr int LOADS = 1;

__device__ float gated(float gate, float value) { return value * gate / (1 + __expf(-gate)); }

// `fours` is the length of an output row.
__global__ void __launch_bounds__(THREADS) swiglu_rows(const float4* x, float4* y, int fours) {
    const int first = blockIdx.y * THREADS * LOADS + threadIdx.x;
    x += 2l * blockIdx.x * fours, y += 1l * blockIdx.x * fours;
    float4 gate[LOADS] = {}, value[LOADS] = {};
    for (int k = 0; k < LOADS; k++)
        if (const int i = first + k * THREADS; i < fours) gate[k] = __ldcs(x + i), value[k] = __ldcs(x + fours + i);
    for (int k = 0; k < LOADS; k++) {
        const float4 g = gate[k], v = value[k];
        const float4 result = make_float4(gated(g.x, v.x), gated(g.y, v.y), gated(g.z, v.z), gated(g.w, v.w));
        if (first + k * THREADS < fours) __stwb(y + first + k * THREADS, result);
    }
}

torch::Tensor run(torch::Tensor x) {
    TORCH_CHECK(x.dim() == 2 && x.size(1) % 8 == 0, "each half of a row is read four floats at a time");
    auto y = torch::empty({x.size(0), x.size(1) / 2}, x.options());
    const int fours = y.size(1) / 4;
    swiglu_rows<<<dim3(x.size(0), (fours + THREADS * LOADS - 1) / (THREADS * LOADS)), THREADS>>>(
        (const float4*)x.data_ptr<float>(), (float4*)y.data_ptr<float>(), fours);
    return y;
}
"""

extension = load_inline(
    name="swiglu_tuned",
    cpp_sources="torch::Tensor run(torch::Tensor x);",
    cuda_sources=CUDA,
    functions=["run"],
    extra_cuda_cflags=["--use_fast_math"],
)


class ModelNew(nn.Module):
    def forward(self, x):
        return extension.run(x.contiguous())
