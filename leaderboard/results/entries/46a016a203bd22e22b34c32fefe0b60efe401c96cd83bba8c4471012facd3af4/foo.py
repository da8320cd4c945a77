"""S1/37 in CUDA: one block for each pair reads both vectors once."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
constexpr int THREADS = 1024;

__device__ float warp_sum(float value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);
    return value;
}

__device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

__global__ void pair_loss(const float4* x1, const float4* x2, const float* target, float* loss,
                          int length, float margin) {
    const int pair = blockIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    float ab = 0, aa = 0, bb = 0;
    #pragma unroll 4
    for (int i = threadIdx.x; i < length; i += THREADS) {
        const float4 a = x1[pair * length + i], b = x2[pair * length + i];
        ab += dot(a, b), aa += dot(a, a), bb += dot(b, b);
    }

    __shared__ float3 partial[THREADS / 32];
    const float3 sums = make_float3(warp_sum(ab), warp_sum(aa), warp_sum(bb));
    if (lane == 0) partial[warp] = sums;
    __syncthreads();
    if (warp != 0) return;

    ab = warp_sum(partial[lane].x), aa = warp_sum(partial[lane].y), bb = warp_sum(partial[lane].z);
    const float cosine = ab / sqrtf((aa + 1e-12f) * (bb + 1e-12f));
    if (lane == 0) loss[pair] = target[pair] > 0 ? 1 - cosine : fmaxf(0, cosine - margin);
}

torch::Tensor losses(torch::Tensor x1, torch::Tensor x2, torch::Tensor target, float margin) {
    const int pairs = x1.size(0), length = x1.numel() / pairs;
    TORCH_CHECK(length % 4 == 0, "the vectors are read four floats at a time");
    auto loss = torch::empty_like(target);
    pair_loss<<<pairs, THREADS>>>((const float4*)x1.data_ptr<float>(), (const float4*)x2.data_ptr<float>(),
                                  target.data_ptr<float>(), loss.data_ptr<float>(), length / 4, margin);
    return loss;
}
"""

extension = load_inline(
    name="cosine_loss",
    cpp_sources="torch::Tensor losses(torch::Tensor x1, torch::Tensor x2, torch::Tensor target, float margin);",
    cuda_sources=CUDA,
    functions=["losses"],
)


class ModelNew(nn.Module):
    def __init__(self, margin=0.5):
        super().__init__()
        self.margin = margin

    def forward(self, x1, x2, target):
        return extension.losses(x1.contiguous(), x2.contiguous(), target.contiguous(), self.margin).mean()
