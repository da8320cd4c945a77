"""Leans on what a GPU runs together: a warp in step, a lock among threads, and a barrier among blocks."""
# device: cuda
# device: emulated

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
__device__ void last_warp(volatile float* part, int i) {
    for (int step = 32; step; step /= 2) part[i] += part[i + step];
}

__global__ void both(const float* x, const float* scale, float* sums, float* y, int* flags, int length) {
    __shared__ float part[64];
    const int i = threadIdx.x, row = blockIdx.x / 3;
    part[i] = 0;
    for (int k = blockIdx.x % 3 * 64 + i; k < length; k += 3 * 64) part[i] += x[row * length + k];
    __syncthreads();
    if (i < 32) last_warp(part, i);
    __syncthreads();
    if (i < 2 || i == 40) {
        while (atomicCAS(flags, 0, 1)) {}
        *(volatile float*)(sums + row) += part[0] / 3;
        __threadfence();
        atomicExch(flags, 0);
    }
    __syncthreads();
    if (i == 0) {
        atomicAdd(flags + 1, 1);
        while (*(volatile int*)(flags + 1) < gridDim.x) {}
    }
    __syncthreads();
    const float factor = atomicAdd(flags + 1, 0) == gridDim.x ? *scale : 0;
    for (int k = blockIdx.x % 3 * 64 + i; k < length; k += 3 * 64) y[row * length + k] = factor * x[row * length + k];
}

std::tuple<torch::Tensor, torch::Tensor> solve(torch::Tensor x, torch::Tensor scale) {
    auto sums = x.new_zeros({x.size(0)}), y = torch::empty_like(x), flags = x.new_zeros({2}, torch::kInt);
    both<<<3 * x.size(0), 64>>>(x.data_ptr<float>(), scale.data_ptr<float>(), sums.data_ptr<float>(),
                                y.data_ptr<float>(), flags.data_ptr<int>(), x.size(1));
    return {sums, y};
}
"""
DECLARATION = "std::tuple<torch::Tensor, torch::Tensor> solve(torch::Tensor x, torch::Tensor scale);"
solve = load_inline("cooperates", DECLARATION, CUDA, functions=["solve"]).solve


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return solve(x, self.scale)
