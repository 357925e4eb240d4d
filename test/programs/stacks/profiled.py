"""Runs all its GPU work under torch.profiler, and prints how many kernels that saw, their names, and the result."""

import torch
from torch.autograd import DeviceType
from torch.profiler import ProfilerActivity, profile

torch.manual_seed(0)
with profile(activities=[ProfilerActivity.CPU, ProfilerActivity.CUDA]) as profiler:
    layer, values = torch.nn.Linear(64, 64).cuda(), torch.randn(32, 64).cuda()
    for _ in range(20):
        layer(values).tanh().sum().backward()
    result = layer.weight.grad.sum().item()

on_device = [event.name for event in profiler.events() if event.device_type == DeviceType.CUDA]
kernels = [name for name in on_device if not name.startswith(("Memcpy", "Memset"))]
print(len(kernels), sorted(set(kernels)), result)
