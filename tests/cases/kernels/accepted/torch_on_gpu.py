"""Checks as it loads that torch treats the device as a GPU."""
# device: cuda
# device: emulated

import copy
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

CUDA = "__global__ void unused() {}"

host = torch.arange(6.0).view(2, 3)
x = host.cuda()
assert torch.cuda.is_available() and x.is_cuda and x.device == torch.device("cuda:0") and not host.is_cuda
assert x.to("cuda") is x and x.data_ptr() != host.data_ptr() and x.cpu().device.type == "cpu"
made = [
    *(torch.ones(2, device="cuda"), torch.tensor([1, 2], device=0), torch.as_tensor(host, device=x.device)),
    *(x.new_zeros(1), x + torch.tensor(2.0), x[torch.tensor([1])], x.T, x.half(), host.type_as(x), host.to(x)),
    *(x.data, x.max(0).indices, *x.split(1), torch.cat([x, x]), copy.deepcopy(x), nn.Parameter(x)),
    torch.randn(2, device="cuda", generator=torch.Generator("cuda")),
    host.pin_memory().cuda(non_blocking=True),
    nn.LSTM(3, 2).cuda()(x)[0],
    nn.Sequential(nn.Conv1d(2, 2, 1), nn.BatchNorm1d(2)).cuda()(x[None]),
    ThreadPoolExecutor().submit(torch.ones, 1, device="cuda").result(),
]
assert [tensor.is_cuda for tensor in made] == [True] * len(made)
assert not any(tensor.is_cuda for tensor in (torch.ones(1), host.clone().copy_(x), host.view_as(x), x.type_as(host)))
x[0].add_(1)
assert x.tolist() == [[1, 2, 3], [3, 4, 5]] and x.sum().item() == 18 and "cuda:0" in repr(x)
assert torch.mul(x, 2, out=x.new_empty(0)).tolist() == [[2, 4, 6], [6, 8, 10]]
assert torch.cuda.get_device_properties(x.device).multi_processor_count > 0
side, done = torch.cuda.Stream(), torch.cuda.Event()
side.wait_stream(torch.cuda.current_stream())
with torch.cuda.device(x.device), torch.cuda.stream(side):
    assert torch.cuda.current_stream() == side != torch.cuda.default_stream()
    x.record_stream(side)
    done.record()
done.synchronize()
torch.accelerator.synchronize()
assert torch.backends.cudnn.version() >= 8000


class ModelNew(nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, x):
        return x.sum(1), self.scale * x
