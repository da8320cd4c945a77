"""S1/sequence_expand_grad, tuned: one launch, in which every block reads an equal share of grad.

Each block sums the offsets up for itself, which is quicker than waiting for a kernel that does it once.
"""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <ATen/cuda/CUDAContext.h>

constexpr int THREADS = 1024;
constexpr int BLOCKS_PER_SM = 1;
constexpr int LOADS = 8;
constexpr int PREFETCHED_LINES = 256;

template <typename T, int N> struct alignas(N * sizeof(T)) Pack { T values[N]; };

template <typename P> __device__ P read_once(const P* address) {
    if constexpr (sizeof(P) != sizeof(int4)) return *address;
    else {
        const int4 bits = __ldcs((const int4*)address);
        P pack;
        memcpy(&pack, &bits, sizeof pack);
        return pack;
    }
}

__device__ int warp_prefix_sum(int value) {
    for (int step = 1; step < 32; step *= 2) {
        const int below = __shfl_up_sync(0xffffffff, value, step);
        if (threadIdx.x % 32 >= step) value += below;
    }
    return value;
}

// Row r of a sequence counts as lying at start + r * repeats in grad. How many of its rows lie before `place`?
__device__ int rows_before(int place, int start, int length, int repeats) {
    return place <= start ? 0 : repeats ? min((place - start + repeats - 1) / repeats, length) : length;
}

// `width` counts packs. A block takes the rows that lie in its `share` of grad's rows.
template <typename T, int N>
__global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
sum_copies(const Pack<T, N>* grad, const int64_t* x_lod, const int64_t* ref_lod, Pack<T, N>* out, int sequences,
           int width, int grad_rows, int share) {
    __shared__ int4 table[THREADS];  // For each sequence: its first row in grad and in out, its length, its repeats.
    __shared__ int of_warps[32], first_sequence, first_row, end_row;
    const int low = blockIdx.x * share, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    for (int base = 0, rows_so_far = 0; base < sequences; base += THREADS) {
        const int own = min(base + (int)threadIdx.x, sequences), next = min(own + 1, sequences);
        const int row = x_lod[own], length = x_lod[next] - row, repeats = ref_lod[next] - ref_lod[own];
        // Keeps the memory busy while the offsets are summed.
        for (int line = threadIdx.x; base == 0 && line < PREFETCHED_LINES; line += THREADS)
            if (const long i = (long)low * width + line * (128 / sizeof *grad); i < (long)grad_rows * width)
                asm volatile("prefetch.global.L2 [%0];" ::"l"(grad + i));

        const int in_warp = warp_prefix_sum(length * repeats);
        if (lane == 31) of_warps[warp] = in_warp;
        if (threadIdx.x == 0) first_sequence = THREADS, first_row = INT_MAX, end_row = 0;
        __syncthreads();
        const int through = warp_prefix_sum(lane < THREADS / 32 ? of_warps[lane] : 0);
        const int start = rows_so_far + __shfl_sync(0xffffffff, through, warp) - of_warps[warp] + in_warp -
                          length * repeats;
        rows_so_far += __shfl_sync(0xffffffff, through, 31);
        table[threadIdx.x] = make_int4(start, row, length, repeats);
        const int from = rows_before(low, start, length, repeats);
        const int to = rows_before(low + share, start, length, repeats);
        if (from < to) {
            atomicMin(&first_sequence, (int)threadIdx.x);
            atomicMin(&first_row, row + from);
            atomicMax(&end_row, row + to);
        }
        __syncthreads();

        const int end = end_row * width;
        for (int i = end ? first_row * width + threadIdx.x : 0, place = first_sequence; i < end; i += THREADS) {
            while (i >= (table[place].y + table[place].z) * width) place++;
            const int4 sequence = table[place];
            const Pack<T, N>* copies = grad + (sequence.x - sequence.y) * width + i;
            Pack<T, N> sum = {};
            for (int first = 0; first < sequence.w; first += LOADS) {
                Pack<T, N> read[LOADS] = {};
                for (int k = 0; k < LOADS; k++)
                    if (first + k < sequence.w) read[k] = read_once(copies + (first + k) * sequence.z * width);
                for (int k = 0; k < LOADS; k++)
                    for (int j = 0; j < N; j++) sum.values[j] += read[k].values[j];
            }
            out[i] = sum;
        }
        if (base + THREADS < sequences) __syncthreads();
    }
}

template <typename T, int N>
void launch(torch::Tensor grad, torch::Tensor x_lod, torch::Tensor ref_lod, torch::Tensor out) {
    const int blocks = BLOCKS_PER_SM * at::cuda::getCurrentDeviceProperties()->multiProcessorCount;
    sum_copies<T, N><<<blocks, THREADS>>>(
        (const Pack<T, N>*)grad.data_ptr<T>(), x_lod.data_ptr<int64_t>(), ref_lod.data_ptr<int64_t>(),
        (Pack<T, N>*)out.data_ptr<T>(), x_lod.size(0) - 1, grad.size(1) / N, grad.size(0), grad.size(0) / blocks + 1);
}

template <typename T> void pack_and_launch(torch::Tensor grad, torch::Tensor x_lod, torch::Tensor ref_lod,
                                           torch::Tensor out) {
    constexpr int N = 16 / sizeof(T);
    (grad.size(1) % N ? launch<T, 1> : launch<T, N>)(grad, x_lod, ref_lod, out);
}

void run(torch::Tensor grad, torch::Tensor x_lod, torch::Tensor ref_lod, torch::Tensor out) {
    TORCH_CHECK(grad.numel() < 1 << 30 && out.numel() < 1 << 30, "indices have 32 bits");
    switch (grad.scalar_type()) {
        case torch::kFloat32: return pack_and_launch<float>(grad, x_lod, ref_lod, out);
        case torch::kFloat64: return pack_and_launch<double>(grad, x_lod, ref_lod, out);
        case torch::kInt32: return pack_and_launch<int32_t>(grad, x_lod, ref_lod, out);
        default: return pack_and_launch<int64_t>(grad, x_lod, ref_lod, out);
    }
}
"""

extension = load_inline(
    name="sequence_expand_grad_tuned",
    cpp_sources="void run(torch::Tensor, torch::Tensor, torch::Tensor, torch::Tensor);",
    cuda_sources=CUDA,
    functions=["run"],
)


class ModelNew(nn.Module):
    def forward(self, grad, x_lod, ref_lod, rows):
        out = grad.new_empty(rows, grad.size(1))
        extension.run(grad.contiguous(), x_lod.contiguous(), ref_lod.contiguous(), out)
        return out
