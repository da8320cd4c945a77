"""Habits that a GPU tolerates: a warp that rejoins after a branch, a short mask, wide alignment, __CUDA_ARCH__."""
# device: emulated

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__host__ __device__ int threads() {
#ifdef __CUDA_ARCH__
    return blockDim.x;
#else
    return 48;
#endif
}

struct __align__(32) Eight { float values[8]; };
extern __shared__ float part[];
extern __shared__ float part[];

__global__ void both(const float x[], const float* scale, float* sums, float* y, int length) {
    __shared__ volatile int largest[48];
    volatile float* sum = part;
    const int i = threadIdx.x, row = blockIdx.x;
    sum[i] = 0, largest[i] = i * 7 % 32;
    for (int k = i; k < length; k += threads()) sum[i] += x[row * length + k];
    __syncthreads();
    int count = i < 8;
    if (i < 32) {
        if (i + 32 < threads()) sum[i] += sum[i + 32];
        for (int step = 16; step; step /= 2) sum[i] += sum[i + step];
        for (int step = 16; step; step /= 2) if (largest[i + step] > largest[i]) largest[i] = largest[i + step];
        for (int step = 4; step; step /= 2) count += __shfl_down_sync(0xff, count, step);
    }
    if (i == 0 && largest[0] == 31 && count == 8) sums[row] = sum[0];
    const Eight first = *reinterpret_cast<const Eight*>(x);
    for (int k = row * length + i; k < (row + 1) * length; k += 48) y[k] = *scale * (k < 8 ? first.values[k] : x[k]);
}

std::tuple<torch::Tensor, torch::Tensor> solve(torch::Tensor x, torch::Tensor scale) {
    auto sums = x.new_empty({x.size(0)}), y = torch::empty_like(x);
#if __CUDA_ARCH__ >= 700
    TORCH_CHECK(false, "the host never sees this");
#endif
    both<<<x.size(0), threads(), 48 * sizeof(float)>>>(x.data_ptr<float>(), scale.data_ptr<float>(),
                                                       sums.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
    return {sums, y};
}
"""
DECLARATION = "std::tuple<torch::Tensor, torch::Tensor> solve(torch::Tensor x, torch::Tensor scale);"
solve = load_inline("habits", DECLARATION, CUDA, functions=["solve"]).solve


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        assert x.data_ptr() % 256 == 0
        return solve(x, self.scale)
