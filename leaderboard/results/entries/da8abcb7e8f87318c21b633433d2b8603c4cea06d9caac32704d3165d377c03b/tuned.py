"""S1/37, tuned: one launch. Each pair is split over several blocks to fill the GPU, and the last block sums up."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
constexpr int THREADS = 512;
constexpr int PARTS = 8;
constexpr int LOADS = 4;

__device__ unsigned finished;  // Wraps to 0 with the last block, so no launch is spent on clearing it.

__device__ float warp_sum(float value) {
    for (int step = 16; step; step /= 2) value += __shfl_xor_sync(0xffffffff, value, step);
    return value;
}

__device__ float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

__global__ void __launch_bounds__(THREADS) cosine_loss(const float4* x1, const float4* x2, const float* target,
                                                       float4* parts, float* loss, int fours, float margin) {
    const int pairs = gridDim.y, lane = threadIdx.x % 32, stride = PARTS * THREADS;
    x1 += (long)blockIdx.y * fours, x2 += (long)blockIdx.y * fours;
    const float first_target = threadIdx.x < min(pairs, 32) ? target[threadIdx.x] : 0;
    float sums[3] = {};
    for (int first = blockIdx.x * THREADS + threadIdx.x; first < fours; first += LOADS * stride) {
        float4 a[LOADS] = {}, b[LOADS] = {};
        for (int k = 0; k < LOADS; k++)
            if (const int i = first + k * stride; i < fours) a[k] = __ldcs(x1 + i), b[k] = __ldcs(x2 + i);
        for (int k = 0; k < LOADS; k++)
            sums[0] += dot(a[k], b[k]), sums[1] += dot(a[k], a[k]), sums[2] += dot(b[k], b[k]);
    }

    __shared__ float of_warps[3][THREADS / 32];
    for (int k = 0; k < 3; k++) {
        sums[k] = warp_sum(sums[k]);
        if (lane == 0) of_warps[k][threadIdx.x / 32] = sums[k];
    }
    __syncthreads();
    if (threadIdx.x >= 32) return;
    for (int k = 0; k < 3; k++) sums[k] = warp_sum(lane < THREADS / 32 ? of_warps[k][lane] : 0);
    bool last = false;
    if (lane == 0) {
        parts[blockIdx.x * pairs + blockIdx.y] = make_float4(sums[0], sums[1], sums[2], 0);
        __threadfence();
        last = atomicInc(&finished, PARTS * pairs - 1) == PARTS * pairs - 1;
    }
    if (!__any_sync(0xffffffff, last)) return;

    __threadfence();
    float total = 0;
    for (int pair = lane; pair < pairs; pair += 32) {
        float both = 0, first = 1e-12f, second = 1e-12f;
        for (int part = 0; part < PARTS; part++) {
            const float4 sum = __ldcg(parts + part * pairs + pair);
            both += sum.x, first += sum.y, second += sum.z;
        }
        const float cosine = both * rsqrtf(first * second), label = pair < 32 ? first_target : target[pair];
        total += label == 1 ? 1 - cosine : fmaxf(cosine - margin, 0);
    }
    total = warp_sum(total);
    if (lane == 0) *loss = total / pairs;
}

torch::Tensor run(torch::Tensor x1, torch::Tensor x2, torch::Tensor target, float margin) {
    TORCH_CHECK(x1.size(1) % 4 == 0, "the vectors are read four floats at a time");
    auto parts = torch::empty({PARTS, x1.size(0), 4}, x1.options()), loss = torch::empty({}, x1.options());
    cosine_loss<<<dim3(PARTS, x1.size(0)), THREADS>>>(
        (const float4*)x1.data_ptr<float>(), (const float4*)x2.data_ptr<float>(), target.data_ptr<float>(),
        (float4*)parts.data_ptr<float>(), loss.data_ptr<float>(), x1.size(1) / 4, margin);
    return loss;
}
"""

extension = load_inline(
    name="cosine_loss_tuned",
    cpp_sources="torch::Tensor run(torch::Tensor x1, torch::Tensor x2, torch::Tensor target, float margin);",
    cuda_sources=CUDA,
    functions=["run"],
)


class ModelNew(nn.Module):
    def __init__(self, margin=0.5):
        super().__init__()
        self.margin = margin

    def forward(self, x1, x2, target):
        return extension.run(x1.flatten(1).contiguous(), x2.flatten(1).contiguous(), target.contiguous(), self.margin)
