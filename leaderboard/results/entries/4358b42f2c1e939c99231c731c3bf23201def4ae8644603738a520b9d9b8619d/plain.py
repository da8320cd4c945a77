"""S1/fmhca in CUDA: each query walks over the keys with a running softmax, so the scores are never stored."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <cuda_fp16.h>

// A thread holds PART columns of one query in registers, so a larger head takes two or four neighbouring threads.
constexpr int THREADS = 128, PART = 64, TILE = 16;

__global__ void attend(const half* q, const half* kv, half* out, int seq_q, int seq_kv, int heads, int d) {
    const int parts = d / PART, row = (blockIdx.x * THREADS + threadIdx.x) / parts, head = blockIdx.y;
    const int column = threadIdx.x % parts * PART;
    // A thread past the last query must stay for the tiles and the shuffles, so it repeats that query.
    const long batch = blockIdx.z, start = ((batch * seq_q + min(row, seq_q - 1)) * heads + head) * d + column;
    float query[PART], weighted[PART] = {}, highest = -INFINITY, total = 0;
    for (int i = 0; i < PART; i++) query[i] = __half2float(q[start + i]);

    extern __shared__ float tile[];  // TILE rows, each a key and then its value.
    for (int first = 0; first < seq_kv; first += TILE) {
        const int keys = min(TILE, seq_kv - first);
        for (int j = 0; j < keys; j++) {
            const half* packed = kv + ((batch * seq_kv + first + j) * heads + head) * 2 * d;
            for (int i = threadIdx.x; i < 2 * d; i += THREADS) tile[j * 2 * d + i] = __half2float(packed[i]);
        }
        __syncthreads();
        for (int j = 0; j < keys; j++) {
            const float *key = tile + j * 2 * d + column, *value = key + d;
            float score = 0;
            for (int i = 0; i < PART; i++) score += query[i] * key[i];
            for (int step = 1; step < parts; step *= 2) score += __shfl_xor_sync(0xffffffff, score, step);
            score *= rsqrtf(d);
            // Weights are relative to the highest score so far, so that exp cannot overflow.
            if (score > highest) {
                const float shrink = __expf(highest - score);
                for (int i = 0; i < PART; i++) weighted[i] *= shrink;
                total *= shrink;
                highest = score;
            }
            const float weight = __expf(score - highest);
            for (int i = 0; i < PART; i++) weighted[i] += weight * value[i];
            total += weight;
        }
        __syncthreads();
    }
    if (row >= seq_q) return;
    const float share = 1 / total;
    for (int i = 0; i < PART; i++) out[start + i] = __float2half(weighted[i] * share);
}

torch::Tensor run(torch::Tensor q, torch::Tensor kv, int heads) {
    const int seq_q = q.size(1), d = q.size(2) / heads;
    TORCH_CHECK(d == 64 || d == 128 || d == 256, "the head size must be 64, 128 or 256");
    auto out = torch::empty_like(q);
    const dim3 blocks((seq_q * d / PART + THREADS - 1) / THREADS, heads, q.size(0));
    attend<<<blocks, THREADS, TILE * 2 * d * sizeof(float)>>>(
        (const half*)q.data_ptr(), (const half*)kv.data_ptr(), (half*)out.data_ptr(), seq_q, kv.size(1), heads, d);
    return out;
}
"""

extension = load_inline(
    name="fmhca",
    cpp_sources="torch::Tensor run(torch::Tensor q, torch::Tensor kv, int heads);",
    cuda_sources=CUDA,
    functions=["run"],
)


class ModelNew(nn.Module):
    def __init__(self, heads=10):
        super().__init__()
        self.heads = heads

    def forward(self, q, kv):
        return extension.run(q.contiguous(), kv.contiguous(), self.heads)
