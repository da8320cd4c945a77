"""S2/rms_norm in CUDA. Each thread keeps to eight columns, so the backward pass reads its tensors only once."""

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <cuda_bf16.h>
using torch::Tensor;

struct alignas(16) Pack { __nv_bfloat16 values[8]; };

__device__ void load(const Pack* from, bool is_inside, float* to) {
    Pack pack;
    if (is_inside) pack = *from;
    for (int i = 0; i < 8; i++) to[i] = is_inside ? __bfloat162float(pack.values[i]) : 0.f;
}

__device__ float block_sum(float value) {
    __shared__ float of_warps[32];
    for (int step = 16; step; step /= 2) value += __shfl_xor_sync(~0u, value, step);
    __syncthreads();
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
    __syncthreads();
    value = threadIdx.x % 32 < blockDim.x / 32 ? of_warps[threadIdx.x % 32] : 0.f;
    for (int step = 16; step; step /= 2) value += __shfl_xor_sync(~0u, value, step);
    return value;
}

__global__ void __launch_bounds__(1024) normalise(const Pack* x, const Pack* weight, Pack* y, float* scales,
                                                  int packs) {
    const bool is_inside = threadIdx.x < packs;
    const int64_t at = int64_t(blockIdx.x) * packs + threadIdx.x;
    float values[8], weights[8], squares = 0;
    load(x + at, is_inside, values);
    load(weight + threadIdx.x, is_inside, weights);
    for (int i = 0; i < 8; i++) squares += values[i] * values[i];
    const float scale = rsqrtf(block_sum(squares) / (8 * packs) + 1e-6f);
    Pack out;
    for (int i = 0; i < 8; i++) out.values[i] = __float2bfloat16(values[i] * scale * weights[i]);
    if (is_inside) y[at] = out;
    if (threadIdx.x == 0) scales[blockIdx.x] = scale;
}

// Each block takes every gridDim.x-th row, and leaves its share of the weight's gradient in a row of `shares`.
__global__ void __launch_bounds__(1024) differentiate(const Pack* upstream, const Pack* x, const Pack* weight,
                                                      const float* scales, Pack* of_x, float* shares, int rows,
                                                      int packs) {
    const bool is_inside = threadIdx.x < packs;
    float weights[8], share[8] = {};
    load(weight + threadIdx.x, is_inside, weights);
    for (int row = blockIdx.x; row < rows; row += gridDim.x) {
        const int64_t at = int64_t(row) * packs + threadIdx.x;
        const float scale = scales[row];
        float values[8], gradients[8], product = 0;
        load(x + at, is_inside, values);
        load(upstream + at, is_inside, gradients);
        for (int i = 0; i < 8; i++) {
            values[i] *= scale;
            share[i] += gradients[i] * values[i];
            gradients[i] *= weights[i];
            product += gradients[i] * values[i];
        }
        const float mean = block_sum(product) / (8 * packs);
        Pack out;
        for (int i = 0; i < 8; i++) out.values[i] = __float2bfloat16(scale * (gradients[i] - values[i] * mean));
        if (is_inside) of_x[at] = out;
    }
    if (is_inside)
        for (int i = 0; i < 8; i++) shares[(int64_t(blockIdx.x) * packs + threadIdx.x) * 8 + i] = share[i];
}

// A block of 8 x 64 threads adds up eight columns.
__global__ void add_shares(const float* shares, __nv_bfloat16* of_weight, int count, int columns) {
    __shared__ float sums[64][8];
    const int column = blockIdx.x * 8 + threadIdx.x;
    float sum = 0;
    for (int row = threadIdx.y; row < count; row += 64) sum += shares[int64_t(row) * columns + column];
    sums[threadIdx.y][threadIdx.x] = sum;
    __syncthreads();
    if (threadIdx.y) return;
    for (int row = 1; row < 64; row++) sum += sums[row][threadIdx.x];
    of_weight[column] = __float2bfloat16(sum);
}

static Pack* packs_of(const Tensor& tensor) { return static_cast<Pack*>(tensor.data_ptr()); }
static int threads_for(int packs) { return (packs + 31) / 32 * 32; }

std::vector<Tensor> forwards(Tensor x, Tensor weight) {
    const int rows = x.size(0), packs = x.size(1) / 8;
    auto y = torch::empty_like(x), scales = torch::empty({rows}, x.options().dtype(torch::kFloat32));
    normalise<<<rows, threads_for(packs)>>>(packs_of(x), packs_of(weight), packs_of(y), scales.data_ptr<float>(),
                                            packs);
    return {y, scales};
}

std::vector<Tensor> backwards(Tensor upstream, Tensor x, Tensor weight, Tensor scales) {
    const int rows = x.size(0), packs = x.size(1) / 8, threads = threads_for(packs);
    const int blocks = std::min(rows, 132 * std::min(1024 / threads, 8));
    auto of_x = torch::empty_like(x), of_weight = torch::empty_like(weight);
    auto shares = torch::empty({blocks, 8 * packs}, scales.options());
    differentiate<<<blocks, threads>>>(packs_of(upstream), packs_of(x), packs_of(weight), scales.data_ptr<float>(),
                                       packs_of(of_x), shares.data_ptr<float>(), rows, packs);
    add_shares<<<packs, dim3(8, 64)>>>(shares.data_ptr<float>(), packs_of(of_weight)->values, blocks, 8 * packs);
    return {of_x, of_weight};
}
"""
DECLARATIONS = """
std::vector<torch::Tensor> forwards(torch::Tensor x, torch::Tensor weight);
std::vector<torch::Tensor> backwards(torch::Tensor upstream, torch::Tensor x, torch::Tensor weight,
                                     torch::Tensor scales);
"""

extension = load_inline("rms_norm", DECLARATIONS, CUDA, functions=["forwards", "backwards"])


class RmsNorm(torch.autograd.Function):
    @staticmethod
    def forward(context, x, weight):
        y, scales = extension.forwards(x, weight)
        context.save_for_backward(x, weight, scales)
        return y

    @staticmethod
    def backward(context, upstream):
        return tuple(extension.backwards(upstream.contiguous(), *context.saved_tensors))


class ModelNew(nn.Module):
    def __init__(self, columns):
        super().__init__()
        self.weight = nn.Parameter(torch.empty(columns, dtype=torch.bfloat16))

    def forward(self, x):
        return RmsNorm.apply(x.contiguous(), self.weight)
