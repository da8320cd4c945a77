"""S1/softplus, tuned: few blocks, since starting them is much of the time, and all loads ahead of their use."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
constexpr int THREADS = 672;
constexpr int LOADS = 6;

// In base 2, which the hardware has: `in` is beta / ln 2, and `out` its inverse.
__device__ float softplus_of(float x, float in, float out, float limit) {
    return x * in > limit ? x : out * __log2f(1 + exp2f(x * in));
}

__global__ void __launch_bounds__(THREADS) softplus_fours(const float4* x, float4* y, int fours, float in, float out,
                                                          float limit) {
    const int first = blockIdx.x * THREADS * LOADS + threadIdx.x;
    float4 v[LOADS] = {};
    for (int k = 0; k < LOADS; k++)
        if (first + k * THREADS < fours) v[k] = __ldcs(x + first + k * THREADS);
    for (int k = 0; k < LOADS; k++) {
        const float4 result = make_float4(softplus_of(v[k].x, in, out, limit), softplus_of(v[k].y, in, out, limit),
                                          softplus_of(v[k].z, in, out, limit), softplus_of(v[k].w, in, out, limit));
        if (first + k * THREADS < fours) __stwb(y + first + k * THREADS, result);
    }
}

torch::Tensor run(torch::Tensor x, float beta, float threshold) {
    TORCH_CHECK(x.numel() % 4 == 0, "the input is read four floats at a time");
    auto y = torch::empty_like(x);
    const int fours = x.numel() / 4;
    softplus_fours<<<(fours + THREADS * LOADS - 1) / (THREADS * LOADS), THREADS>>>(
        (const float4*)x.data_ptr<float>(), (float4*)y.data_ptr<float>(), fours, beta / M_LN2, M_LN2 / beta,
        threshold / M_LN2);
    return y;
}
"""

extension = load_inline(
    name="softplus_tuned",
    cpp_sources="torch::Tensor run(torch::Tensor x, float beta, float threshold);",
    cuda_sources=CUDA,
    functions=["run"],
    extra_cuda_cflags=["--use_fast_math"],
)


class ModelNew(nn.Module):
    def __init__(self, beta=1.0, threshold=20.0):
        super().__init__()
        self.beta = beta
        self.threshold = threshold

    def forward(self, x):
        return extension.run(x.contiguous(), self.beta, self.threshold)
