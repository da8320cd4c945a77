"""S1/sequence_expand_grad in CUDA: one block for each sequence. A thread sums a value's copies, with no atomics."""

from torch import nn
from torch.utils.cpp_extension import load_inline

CUDA = r"""
template <typename T>
__global__ void sum_copies(const T* grad, const int64_t* x_lod, const int64_t* ref_lod, const int64_t* grad_ends,
                           T* out, int64_t width) {
    const int sequence = blockIdx.x;
    const int64_t size = (x_lod[sequence + 1] - x_lod[sequence]) * width;
    const int repeats = ref_lod[sequence + 1] - ref_lod[sequence];
    const T* copies = grad + grad_ends[sequence] * width - repeats * size;
    for (int64_t i = threadIdx.x; i < size; i += blockDim.x) {
        T sum = 0;
        for (int copy = 0; copy < repeats; copy++) sum += copies[copy * size + i];
        out[x_lod[sequence] * width + i] = sum;
    }
}

void run(torch::Tensor grad, torch::Tensor x_lod, torch::Tensor ref_lod, torch::Tensor grad_ends, torch::Tensor out) {
    AT_DISPATCH_ALL_TYPES(grad.scalar_type(), "sum_copies", [&] {
        sum_copies<<<grad_ends.size(0), 256>>>(
            grad.data_ptr<scalar_t>(), x_lod.data_ptr<int64_t>(), ref_lod.data_ptr<int64_t>(),
            grad_ends.data_ptr<int64_t>(), out.data_ptr<scalar_t>(), grad.size(1));
    });
}
"""

extension = load_inline(
    name="sequence_expand_grad",
    cpp_sources="void run(torch::Tensor, torch::Tensor, torch::Tensor, torch::Tensor, torch::Tensor);",
    cuda_sources=CUDA,
    functions=["run"],
)


class ModelNew(nn.Module):
    def forward(self, grad, x_lod, ref_lod, rows):
        # The offsets stay on the GPU: reading one here would make the host wait.
        grad_ends = (x_lod.diff() * ref_lod.diff()).cumsum(0)
        out = grad.new_empty(rows, grad.size(1))
        extension.run(grad.contiguous(), x_lod.contiguous(), ref_lod.contiguous(), grad_ends, out)
        return out
