// Each function returns what a GPU makes of some part of CUDA. language.py knows what that must be.
#include <ATen/cuda/Atomic.cuh>
#include <ATen/cuda/CUDAContext.h>
#include <c10/cuda/CUDAGuard.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <math_constants.h>
#include <torch/extension.h>

namespace cg = cooperative_groups;
using torch::Tensor;
constexpr unsigned ALL = 0xffffffff;

static Tensor zeros(int64_t rows, int64_t columns, torch::ScalarType type = torch::kInt) {
  return torch::zeros({rows, columns}, torch::device(torch::kCUDA).dtype(type));
}

__global__ void indices(int* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out += block * 5 * 3 * 4 + thread;  // Each thread has its own copy of a parameter.
  *out = 1000 * block + __shfl_sync(ALL, thread, 0) + thread;
}
Tensor three_dimensions() {
  auto out = zeros(24, 60);
  dim3 gridDim(2, 3, 4), blockDim(5, 3, 4);
  indices<<<gridDim, blockDim>>>(out.data_ptr<int>());
  return out;
}

namespace space {
template <typename T, int N> __global__ void add(T* out, T by = 1, const T* unused = NULL) { *out += N * by; }
__global__ void add(float*) { __trap(); }
}  // namespace space
template <typename T> __global__ void __launch_bounds__(64, 2) deduced(T* __restrict__ out, int2 by) { *out += by.x + by.y; }
template <typename... Parts> static __global__ void sum(int* out, Parts... parts) { *out += (parts + ...); }
extern "C" __global__ void plain(int* out) { ++*out; }
#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)
Tensor launches() {
  auto result = zeros(1, 9);
  int* out = result.data_ptr<int>();
  const c10::cuda::CUDAGuard guard(result.device());
  space::add<int, (8 >> 1)><<<1, 4 >> 2, 0, at::cuda::getCurrentCUDAStream()>>>(out);
  if (out) ::space::add<int, 2><<<dim3(1, 1), 1 < 2 ? 1 : 2>>>(out + 1, 3, 0);
  else plain<<<1, 1>>>(out);
  LAUNCH(deduced, out + 2, {3, 4});
  sum << <1, 1 >> > (out + 3, 1, 2, 5);
  void (*table[])(int*) = {plain};
  for (int i = 0; i < 9; ++i) table[0]<<<1, 1>>>(out + 4);
  (*table[0])<<<static_cast<unsigned>(1), std::max<int>(1, 0)>>>(out + 5);
  AT_DISPATCH_INTEGRAL_TYPES(result.scalar_type(), "<<<launches>>>", [&] {
    deduced<scalar_t><<<1, 1>>>(result.data_ptr<scalar_t>() + 6, make_int2(5, 6));
  });
  cudaStream_t side;
  cudaDeviceSynchronize(), cudaStreamCreate(&side);
  plain<<<1, 1, 0, side>>>(out + 7);
  cudaStreamSynchronize(side), cudaStreamDestroy(side);
  plain<<<1, 1>>>((plain<<<1, 1>>>(out + 8), out + 8));
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return result;
}

__shared__ int for_the_file[64];
extern __shared__ __align__(16) unsigned char dynamic[];
template <typename A, typename B> struct Both { A a; B b; };
__device__ __noinline__ int reversed(int value) {
  static __shared__ int own[64];
  own[threadIdx.x] = value;
  __syncthreads();
  value = own[63 - threadIdx.x];
  __syncthreads();
  return value;
}
template <int N> __global__ void sharing(int* out) {
  __shared__ alignas(16) int tile[N][N], one;
  __shared__ Both<int, float> both[N * N];
  __shared__ union { int whole; short halves[2]; } either;
  __shared__ float never_used[20000];
  extern __shared__ int words[];
  const int i = threadIdx.x, other = 63 - i;
  tile[i / N][i % N] = both[i].a = for_the_file[i] = words[20000 + i] = i + blockIdx.x;
  if (i == 40) one = 7, either.whole = 3 << 16;
  __syncthreads();
  const int found[] = {tile[0][other], both[other].a, for_the_file[other], reinterpret_cast<int*>(dynamic)[20000 + other],
                       [=] { return one + either.halves[1]; }(), reversed(reversed(i) + 1)};
  for (int k = 0; k < 6; ++k) out[(blockIdx.x * 6 + k) * 64 + i] = found[k];
}
Tensor shared_memory() {
  auto out = zeros(5 * 6, 64);
  C10_CUDA_CHECK(cudaFuncSetAttribute(sharing<8>, cudaFuncAttributeMaxDynamicSharedMemorySize, 100000));
  sharing<8><<<5, 64, 20064 * sizeof(int)>>>(out.data_ptr<int>());
  return out;
}

__global__ void barriers(int* out) {
  const int i = threadIdx.x;
  out[i] = __syncthreads_count(i % 3 == 0);
  out[100 + i] = 10 * !!__syncthreads_and(i < 100) + !!__syncthreads_and(i != 70);
  out[200 + i] = 10 * !!__syncthreads_or(i == 99) + !!__syncthreads_or(0);
  if (i >= 50) return;
  __shared__ int values[50];
  values[i] = i;
  __syncthreads();
  out[300 + i] = values[49 - i];
}
Tensor barrier_variants() {
  auto out = zeros(4, 100);
  barriers<<<1, 100>>>(out.data_ptr<int>());
  return out;
}

__global__ void exchanging(long* out) {
  const int i = threadIdx.x, lane = i % warpSize;
  const auto put = [&](long value) { out[i] = value, out += 64; };
  put(__shfl_sync(ALL, i, 35));
  put(__shfl_sync(ALL, i, -1, 8));
  put(__shfl_up_sync(ALL, float(i), 3, 16));
  put(__shfl_down_sync(ALL, double(i), 5, 8));
  put(__shfl_xor_sync(ALL, long(i) << 33, 9, 8) >> 33);
  put(__half2float(__shfl_xor_sync(ALL, __int2half_rn(i), 1)));
  put(__ballot_sync(ALL, i % 5 == 0));
  put(10 * __any_sync(ALL, i == 40) + __all_sync(ALL, i != 40));
  put(__match_any_sync(ALL, i / 4));
  put(__reduce_add_sync(ALL, i) + __reduce_max_sync(ALL, -i));
  put(lane < 8 ? __shfl_xor_sync(0xff, i, 7) : __shfl_sync(~0xffu, i, 31));
  int value = i;
  if (lane >= 16) value = __shfl_sync(0xffff0000, value, 20);
  put(__shfl_xor_sync(ALL, value, 16));
  __syncwarp();
  if (lane >= 20) return;
  put(__ballot_sync(ALL, 1));
  put(__shfl_down_sync(ALL, i + 1, 16));
}
Tensor warps() {
  auto out = zeros(14, 64, torch::kLong);
  exchanging<<<1, 64>>>(out.data_ptr<long>());
  return out;
}

__global__ void in_groups(int* out) {
  const auto block = cg::this_thread_block();
  const auto tile = cg::tiled_partition<8>(block);
  const int i = block.thread_rank();
  block.sync();
  out[i] = cg::reduce(tile, i, cg::plus<int>());
  out[64 + i] = cg::exclusive_scan(tile, 2);
  out[128 + i] = 1000 * tile.meta_group_rank() + tile.ballot(i % 2);
  if (i % 32 < 3) out[192 + i] = __activemask();
}
Tensor groups() {
  auto out = zeros(4, 64);
  in_groups<<<1, dim3(16, 4)>>>(out.data_ptr<int>());
  return out;
}

__constant__ float weights[3];
__device__ int calls;
__global__ void atomically(int* out, float* real, __half* small) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(out, 2), atomicSub(out + 1, 1), atomicMax(out + 2, i), atomicMin(out + 3, -i), atomicOr(out + 4, 1 << i % 20);
  atomicXor(out + 5, i + 1), atomicInc(reinterpret_cast<unsigned*>(out + 6), 9), atomicAdd(&calls, 1);
  for (int seen = 0, old; (old = atomicCAS(out + 7, seen, seen + 1)) != seen;) seen = old;
  atomicAdd(real, weights[i % 3]), gpuAtomicAdd(real + 1, 0.5f);
  if (i < 100) atomicAdd(small + 1, __float2half(1));
}
std::vector<Tensor> atomics_and_symbols() {
  auto out = zeros(1, 9), real = zeros(1, 2, torch::kFloat), small = zeros(1, 2, torch::kHalf);
  const float given[] = {1, 2, 4};
  int counted = 0;
  cudaMemcpyToSymbol(weights, given, sizeof given), cudaMemcpyToSymbol(calls, &counted, sizeof counted);
  atomically<<<9, 37>>>(out.data_ptr<int>(), real.data_ptr<float>(), reinterpret_cast<__half*>(small.data_ptr<at::Half>()));
  cudaMemcpyFromSymbol(&counted, calls, sizeof counted);
  out[0][8] = counted;
  return {out, real, small};
}

__global__ void computing(const float* in, float* out, int count) {
  const int i = threadIdx.x;
  const float x = __ldg(in + i), small = x / 8;
  const auto put = [&](float value) { out[i] = value, out += count; };
  put(__expf(x)), put(__logf(fabsf(x))), put(rsqrtf(abs(x))), put(erfinvf(small)), put(normcdff(x)), put(sinpif(x)), put(cospif(x));
  put(__saturatef(x)), put(__fdividef(1, x)), put(__powf(x, small)), put(max(x, 0.5) + min(i, 3u)), put(fmaxf(-CUDART_INF_F, erfcxf(x)));
  put(__float2int_rn(x)), put(__float2int_rd(x)), put(__float2int_rz(1e30f * x)), put(__popc(i) + __ffs(i) + __clz(i) + (__brev(i) >> 24));
}
Tensor mathematics(Tensor x) {
  auto out = zeros(16, x.numel(), torch::kFloat);
  computing<<<1, x.numel()>>>(x.data_ptr<float>(), out.data_ptr<float>(), x.numel());
  return out;
}

__global__ void rounding(const float4* in, __half2* halves, __nv_bfloat162* brains, at::Half* squares, float* cut) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 x = in[i];
  halves[2 * i] = __floats2half2_rn(x.x, x.y), halves[2 * i + 1] = __float22half2_rn(make_float2(x.z, x.w));
  brains[2 * i] = __floats2bfloat162_rn(x.x, x.y);
  brains[2 * i + 1] = __hadd2(__floats2bfloat162_rn(x.z, x.w), __float2bfloat162_rn(0));
  const at::Half first = __low2half(halves[2 * i]);
  squares[i] = first * first;
  cut[i] = __bfloat162float(__float2bfloat16_rz(x.x));
}
std::vector<Tensor> sixteen_bits(Tensor x) {
  const int fours = x.numel() / 4;
  auto halves = torch::empty_like(x, torch::kHalf), brains = torch::empty_like(x, torch::kBFloat16);
  auto squares = zeros(1, fours, torch::kHalf), cut = zeros(1, fours, torch::kFloat);
  rounding<<<fours / 64, 64>>>((float4*)x.data_ptr(), (__half2*)halves.data_ptr(), (__nv_bfloat162*)brains.data_ptr(),
                               squares.data_ptr<at::Half>(), cut.data_ptr<float>());
  return {halves, brains, squares, cut};
}

__global__ void transposing(torch::PackedTensorAccessor32<float, 2, torch::RestrictPtrTraits> in, float* out) {
  out[threadIdx.x * in.size(0) + blockIdx.x] = in[blockIdx.x][threadIdx.x];
}
Tensor runtime_calls(Tensor x) {
  TORCH_CHECK(x.is_cuda() && x.device().index() == 0 && !x.cpu().is_cuda() && x.cpu().to(torch::kCUDA).is_cuda());
  TORCH_CHECK(at::cuda::getCurrentDeviceProperties()->warpSize == 32);
  float* room;
  C10_CUDA_CHECK(cudaMalloc(&room, x.nbytes()));
  transposing<<<x.size(0), x.size(1)>>>(x.packed_accessor32<float, 2, torch::RestrictPtrTraits>(), room);
  cudaMemsetAsync(room, 0, sizeof(float));
  std::vector<float> host(x.numel());
  cudaMemcpy(host.data(), room, x.nbytes(), cudaMemcpyDeviceToHost);
  const auto borrowed = torch::from_blob(room, {x.size(1), x.size(0)}, x.options());
  const auto both = borrowed + torch::from_blob(host.data(), borrowed.sizes()).cuda();
  cudaDeviceSynchronize(), cudaFree(room);
  return both;
}

__global__ void __launch_bounds__(128) bounded() {}
__global__ void holding(int* out) {
  __shared__ int fixed[8192];
  fixed[threadIdx.x] = 1;
  __syncthreads();
  *out = fixed[*out];
}
std::vector<bool> refusals() {
  auto out = zeros(1, 1);
  std::vector<bool> refused;
  const auto note = [&] { refused.push_back(cudaGetLastError() != cudaSuccess); };
  const auto launch = [&](dim3 grid, dim3 block, size_t bytes) { plain<<<grid, block, bytes>>>(out.data_ptr<int>()), note(); };
  launch(1, 1024, 49152), launch({1, 65535}, 1, 0), launch(1, {1, 1, 64}, 0), note();
  launch(1, 1025, 0), launch(1, {32, 33}, 0), launch(1, {1, 1, 65}, 0), launch(0, 1, 0), launch({1, 65536}, 1, 0), launch(1, 1, 49153);
  bounded<<<1, 129>>>(), note();
  holding<<<1, 1, 20000>>>(out.zero_().data_ptr<int>()), note();
  cudaFuncSetAttribute(plain, cudaFuncAttributeMaxDynamicSharedMemorySize, 300000), note();
  return refused;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
#define BIND(name) m.def(#name, &name);
  BIND(three_dimensions) BIND(launches) BIND(shared_memory) BIND(barrier_variants) BIND(warps) BIND(groups)
  BIND(atomics_and_symbols) BIND(mathematics) BIND(sixteen_bits) BIND(runtime_calls) BIND(refusals)
}
