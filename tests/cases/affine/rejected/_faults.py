"""Faulty kernels, in one extension so that they are built once."""

from torch.utils.cpp_extension import load_inline

CUDA = r"""
__global__ void affine(const float* x, float* y) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = 2 * x[i] + 1;
}

__global__ void spin(volatile float* x) { while (x[0] != 12345.f) {} }

torch::Tensor run(torch::Tensor x, int fault) {
    auto y = torch::empty_like(x);
    float *in = x.data_ptr<float>(), *out = y.data_ptr<float>();
    if (fault == 0) affine<<<64, 96>>>(in, nullptr);
    if (fault == 1) affine<<<1, 64 * 96>>>(in, out);
    if (fault == 2) spin<<<1, 1>>>(in);
    if (fault == 3) cudaMalloc(&out, 1L << 45);
    return y;
}
"""
ILLEGAL_ADDRESS, TOO_MANY_THREADS, ENDLESS_KERNEL, HUGE_MALLOC = range(4)

run = load_inline("faults", "torch::Tensor run(torch::Tensor x, int fault);", CUDA, functions=["run"]).run
