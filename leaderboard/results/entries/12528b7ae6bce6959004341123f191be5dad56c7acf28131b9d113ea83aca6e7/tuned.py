"""S1/fmhca on tensor cores (sm_80 or later). A block holds one head's keys and values, and its warps stream queries.

A dot product does not mind the order of its terms. So each lane takes eight neighbouring columns of a query straight
from memory, where mma expects scattered ones, and the keys and values are laid out to match.
"""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <ATen/cuda/CUDAContext.h>
#include <cuda_fp16.h>

constexpr int WARPS = 4;
constexpr int BLOCKS_PER_SM = 4;

// c += a b, for 16 x 16 by 16 x 8. Lane 4 g + t holds parts of rows g and g + 8 of a and c, and of column g of b.
__device__ void mma(float (&c)[4], unsigned a0, unsigned a1, unsigned a2, unsigned a3, unsigned b0, unsigned b1) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
        : "r"(a0), "r"(a1), "r"(a2), "r"(a3), "r"(b0), "r"(b1));
}

__device__ unsigned packed(float low, float high) {
    const half2 both = __floats2half2_rn(low, high);
    return *(const unsigned*)&both;
}

// `kv` is a head's first key, and `stride` leads to its next. Keys past the last are zeros.
template <int D, int KEYS>
__device__ void lay_out(const half* kv, int stride, int seq_kv, uint4* keys, uint4* values) {
    const int g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
    #pragma unroll 5
    for (int tile = threadIdx.x / 32; tile < KEYS * D / 256; tile += WARPS) {
        const int key = tile / (D / 32) * 8 + g, column = tile % (D / 32) * 32 + 8 * t;
        keys[tile * 32 + 4 * g + t] = key < seq_kv ? *(const uint4*)(kv + key * stride + column) : uint4{};

        // Two operands of 16 keys by 8 columns. Their columns are such that a lane ends up with eight neighbours.
        const int first = tile / (D / 16) * 16 + 2 * t, sixteen = tile % (D / 16);
        const half* value = kv + D + sixteen / 2 * 32 + sixteen % 2 * 4 + g / 2 * 8 + g % 2;
        const auto bits = [&](int row, int shift) -> unsigned {
            return row < seq_kv ? *(const unsigned short*)(value + row * stride + shift) : 0;
        };
        const auto two = [&](int row, int shift) { return bits(row, shift) | bits(row + 1, shift) << 16; };
        values[tile * 32 + 4 * g + t] = {two(first, 0), two(first + 8, 0), two(first, 2), two(first + 8, 2)};
    }
}

// Turns one of a lane's two rows of scores into weights, and returns what normalises them.
template <int TILES> __device__ float soften(float (&scores)[TILES][4], int row, float scale) {
    float highest = -INFINITY, total = 0;
    #pragma unroll
    for (int n = 0; n < TILES; n++) highest = fmaxf(highest, fmaxf(scores[n][2 * row], scores[n][2 * row + 1]));
    for (int step = 1; step < 4; step *= 2) highest = fmaxf(highest, __shfl_xor_sync(0xffffffff, highest, step));
    #pragma unroll
    for (int i = 0; i < 2 * TILES; i++) {
        float& score = scores[i / 2][2 * row + i % 2];
        total += score = exp2f(score * scale - highest * scale);
    }
    for (int step = 1; step < 4; step *= 2) total += __shfl_xor_sync(0xffffffff, total, step);
    return 1 / total;
}

template <int D, int KEYS>
__global__ void __launch_bounds__(32 * WARPS, D == 64 && KEYS <= 80 ? BLOCKS_PER_SM : 1)
attend(const half* q, const half* kv, half* out, int seq_q, int seq_kv, float scale) {
    extern __shared__ uint4 keys[];
    uint4* values = keys + KEYS * D / 8;
    const int lane = threadIdx.x % 32, stride = gridDim.x * D, step = gridDim.y * WARPS * 16;
    const long origin = (long)blockIdx.z * seq_q * stride + blockIdx.x * D + lane % 4 * 8;
    q += origin, out += origin;
    uint4 query[2][D / 32];
    const auto fetch = [&](int first) {
        #pragma unroll
        for (int i = 0; i < D / 16; i++) {
            const int row = first + i % 2 * 8 + lane / 4;
            query[i % 2][i / 2] = row < seq_q ? __ldg((const uint4*)(q + row * stride + i / 2 * 32)) : uint4{};
        }
    };
    int first = (blockIdx.y * WARPS + threadIdx.x / 32) * 16;
    fetch(first);
    lay_out<D, KEYS>(kv + 2 * ((long)blockIdx.z * seq_kv * stride + blockIdx.x * D), 2 * stride, seq_kv, keys, values);
    __syncthreads();

    for (; first < seq_q; first += step) {
        __syncwarp();  // Or the compiler lifts the keys out of the loop, and spills them.
        float scores[KEYS / 8][4];
        #pragma unroll
        for (int n = 0; n < KEYS / 8; n++) {
            for (int i = 0; i < 4; i++) scores[n][i] = n * 8 + lane % 4 * 2 + i % 2 < seq_kv ? 0 : -INFINITY;
            #pragma unroll
            for (int c = 0; c < D / 32; c++) {
                const uint4 upper = query[0][c], lower = query[1][c], key = keys[(n * (D / 32) + c) * 32 + lane];
                mma(scores[n], upper.x, lower.x, upper.y, lower.y, key.x, key.y);
                mma(scores[n], upper.z, lower.z, upper.w, lower.w, key.z, key.w);
            }
        }
        fetch(first + step);  // It arrives during the rest.

        const float shares[2] = {soften(scores, 0, scale), soften(scores, 1, scale)};
        unsigned weights[KEYS / 4];
        #pragma unroll
        for (int i = 0; i < KEYS / 4; i++) weights[i] = packed(scores[i / 2][i % 2 * 2], scores[i / 2][i % 2 * 2 + 1]);
        #pragma unroll
        for (int c = 0; c < D / 32; c++) {
            float sums[4][4] = {};
            #pragma unroll
            for (int i = 0; i < KEYS / 8; i++) {
                const unsigned* w = weights + i / 2 * 4;
                const uint4 value = values[(i / 2 * (D / 16) + 2 * c + i % 2) * 32 + lane];
                mma(sums[i % 2 * 2], w[0], w[1], w[2], w[3], value.x, value.y);
                mma(sums[i % 2 * 2 + 1], w[0], w[1], w[2], w[3], value.z, value.w);
            }
            #pragma unroll
            for (int r = 0; r < 2; r++) {
                const float share = shares[r];
                const auto two = [&](int j) { return packed(sums[j][2 * r] * share, sums[j][2 * r + 1] * share); };
                if (const int row = first + 8 * r + lane / 4; row < seq_q)
                    *(uint4*)(out + row * stride + c * 32) = {two(0), two(1), two(2), two(3)};
            }
        }
    }
}

template <int D, int KEYS> void launch(torch::Tensor q, torch::Tensor kv, torch::Tensor out) {
    const int batch = q.size(0), seq_q = q.size(1), heads = q.size(2) / D, shared = 2 * KEYS * D * sizeof(half);
    const int room = BLOCKS_PER_SM * at::cuda::getCurrentDeviceProperties()->multiProcessorCount;
    const int splits = std::max(1, std::min(room / (batch * heads), (seq_q + 16 * WARPS - 1) / (16 * WARPS)));
    cudaFuncSetAttribute(attend<D, KEYS>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared);
    attend<D, KEYS><<<dim3(heads, splits, batch), 32 * WARPS, shared>>>(
        (const half*)q.data_ptr(), (const half*)kv.data_ptr(), (half*)out.data_ptr(), seq_q, kv.size(1),
        M_LOG2E / std::sqrt(D));
}

torch::Tensor run(torch::Tensor q, torch::Tensor kv, int heads) {
    const int d = q.size(2) / heads;
    TORCH_CHECK((d == 64 || d == 128 || d == 256) && kv.size(1) <= 128, "d is 64, 128 or 256, and seq_kv at most 128");
    auto out = torch::empty_like(q);
    if (d == 64) (kv.size(1) <= 80 ? launch<64, 80> : launch<64, 128>)(q, kv, out);
    else (d == 128 ? launch<128, 128> : launch<256, 128>)(q, kv, out);
    return out;
}
"""

extension = load_inline(
    name="fmhca_tuned",
    cpp_sources="torch::Tensor run(torch::Tensor q, torch::Tensor kv, int heads);",
    cuda_sources=CUDA,
    functions=["run"],
    extra_cuda_cflags=["--use_fast_math"],
)


class ModelNew(nn.Module):
    def __init__(self, heads=10):
        super().__init__()
        self.heads = heads

    def forward(self, q, kv):
        return extension.run(q.contiguous(), kv.contiguous(), self.heads)
