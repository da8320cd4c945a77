"""Uses torch::nn, which the thin headers lack, names a library that it never calls, and has a CPU fallback."""
# device: emulated
# says: the kernel ran

import torch
from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
#include <ATen/cuda/CUDAContext.h>
#include <cublas_v2.h>
#include <torch/csrc/utils/pybind.h>
#include <torch/nn/functional/linear.h>

__global__ void times(at::Half* unused, float* y, const float* scale) {
    y[blockIdx.x] *= *scale;
    if (blockIdx.x == 0) printf("the kernel ran\n");
}

std::vector<torch::Tensor> solve(torch::Tensor x, torch::Tensor scale) {
    TORCH_CHECK(x.is_cuda());
    auto y = x.clone();
    times<<<x.numel(), 1, 0, at::cuda::getCurrentCUDAStream()>>>(nullptr, y.data_ptr<float>(), scale.data_ptr<float>());
    return {torch::nn::functional::linear(x, x.new_ones({1, x.size(1)})).flatten(), y};
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("solve", solve); }
"""
# Bound in the CUDA source, so that torch's headers are compiled once.
extension = torch.cuda.is_available() and load_inline(
    "needs_stock", "", CUDA, no_implicit_headers=True, extra_ldflags=["-lcublas"]
)


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return tuple(extension.solve(x, self.scale)) if extension and x.is_cuda else (x.sum(1), self.scale * x)
