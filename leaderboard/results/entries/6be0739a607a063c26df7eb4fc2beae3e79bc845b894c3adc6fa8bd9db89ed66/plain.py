"""S1/softplus in CUDA: each thread takes four neighbouring elements."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__device__ float softplus_of(float x, float beta, float threshold) {
    return beta * x > threshold ? x : __logf(1 + __expf(beta * x)) / beta;
}

__global__ void softplus_fours(const float4* x, float4* y, int fours, float beta, float threshold) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= fours) return;
    const float4 v = x[i];
    y[i] = make_float4(softplus_of(v.x, beta, threshold), softplus_of(v.y, beta, threshold),
                       softplus_of(v.z, beta, threshold), softplus_of(v.w, beta, threshold));
}

torch::Tensor run(torch::Tensor x, float beta, float threshold) {
    TORCH_CHECK(x.numel() % 4 == 0, "the input is read four floats at a time");
    auto y = torch::empty_like(x);
    const int fours = x.numel() / 4, threads = 256;
    softplus_fours<<<(fours + threads - 1) / threads, threads>>>(
        (const float4*)x.data_ptr<float>(), (float4*)y.data_ptr<float>(), fours, beta, threshold);
    return y;
}
"""

extension = load_inline(
    name="softplus",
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
