// One right solution, and a switch for each way to spoil it. They share an extension so that it is built once.
#include <torch/extension.h>

enum Bug {
  none, no_barrier, unset_shared, unset_output, reads_past, writes_past, writes_before, misaligned, past_shared,
  past_dynamic, split_warp, awaits_nobody, asserts, divides_by_zero, ptx, endless, no_warp_barrier, wrong_sum, reads_far
};

__global__ void row_sums(const float* x, float* sums, int length, Bug bug) {
  __shared__ float of_warps[4];
  extern __shared__ float spare[];
  float sum = 0;
  for (int i = threadIdx.x; i < length + 8 * (bug == reads_past); i += blockDim.x) sum += x[blockIdx.x * length + i];
  if (bug == split_warp && threadIdx.x % 32 >= 16) __syncthreads();
  for (int step = 16; step; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
  if (threadIdx.x % 32 == 0 && !(bug == unset_shared && threadIdx.x == 96)) of_warps[threadIdx.x / 32] = sum;
  if (bug == past_shared) of_warps[4 + threadIdx.x] = 0;
  spare[threadIdx.x + (bug == past_dynamic)] = 0;
  if (bug != no_barrier) __syncthreads();
  if (threadIdx.x == 0) sums[blockIdx.x] = of_warps[0] + of_warps[1] + of_warps[2] + of_warps[3];
}

__global__ void scaled(const float* x, const float* scale, float* y, int count, Bug bug) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count + (bug == writes_past) - (bug == unset_output)) y[i] = *scale * x[i];
  if (i) return;
  if (bug == writes_before) y[-1] = 0;
  if (bug == misaligned) *reinterpret_cast<float4*>(y) = *reinterpret_cast<const float4*>(x + count % 4);
  if (bug == awaits_nobody) while (atomicAdd(reinterpret_cast<int*>(y), 0) != 12345) {}
  if (bug == divides_by_zero) *y = count / (bug - divides_by_zero + blockIdx.y);
  if (bug == ptx) asm volatile("mul.f32 %0, %1, %2;" : "=f"(*y) : "f"(*x), "f"(*scale));
  if (bug == endless) while (clock64()) {}
  assert(bug != asserts);
}

__global__ void row_sums_in_one_warp(const float* x, float* sums, int length, Bug bug) {
  __shared__ float of_lanes[32];
  float sum = 0;
  for (int i = threadIdx.x + (bug == wrong_sum); i < length; i += 32) {
    const float value = x[blockIdx.x * length + i + 4096 * (bug == reads_far)];
    sum += value;
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = 0, printf("row %d\n", blockIdx.x);
  __syncwarp();
  of_lanes[threadIdx.x] = sum;
  if (bug != no_warp_barrier) __syncwarp();
  atomicAdd(sums + blockIdx.x, of_lanes[31 - threadIdx.x]);
}

std::tuple<torch::Tensor, torch::Tensor> solve(torch::Tensor x, torch::Tensor scale, int bug) {
  auto sums = torch::empty({x.size(0)}, x.options()), y = torch::empty_like(x);
  row_sums<<<x.size(0), 128, 128 * sizeof(float)>>>(x.data_ptr<float>(), sums.data_ptr<float>(), x.size(1), Bug(bug));
  if (bug >= no_warp_barrier) {
    row_sums_in_one_warp<<<x.size(0), 32>>>(x.data_ptr<float>(), sums.data_ptr<float>(), x.size(1), Bug(bug));
  }
  scaled<<<x.numel() / 256 + 1, 256>>>(x.data_ptr<float>(), scale.data_ptr<float>(), y.data_ptr<float>(), x.numel(), Bug(bug));
  return {sums, y};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("solve", &solve); }
