"""Small, deterministic jobs on each Python stack. Each prints a digest of its results."""

import hashlib
import os
import sys

os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"


def resnet(steps=3):
    import torch
    import torchvision

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    model = torchvision.models.resnet18(num_classes=10).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01, momentum=0.9)
    images, labels = torch.randn(8, 3, 64, 64).cuda(), torch.arange(8).cuda()
    for _ in range(int(steps)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
    return model.fc.weight.detach().cpu().numpy()


def torch_compile():
    import torch

    torch._inductor.config.triton.autotune_pointwise = False
    compiled = torch.compile(lambda x: (x.sin() + 1).relu() * x)
    return compiled(compiled(torch.linspace(0, 9, 4096).cuda())).cpu().numpy()


def cuda_graph():
    import torch

    torch.manual_seed(0)
    layer, values = torch.nn.Linear(64, 64).cuda(), torch.randn(32, 64).cuda()
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        layer(values)
        with torch.cuda.graph(graph):
            values.copy_(layer(values).tanh())
    for _ in range(5):
        graph.replay()
    return values.cpu().numpy()


def triton_kernel():
    import torch
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def square(source, target, count, block: tl.constexpr):
        at = tl.program_id(0) * block + tl.arange(0, block)
        value = tl.load(source + at, mask=at < count)
        tl.store(target + at, value * value, mask=at < count)

    source = torch.arange(1000.0).cuda()
    target = torch.empty_like(source)
    square[(4,)](source, target, 1000, block=256)
    return target.cpu().numpy()


def jax_job():
    import jax
    import jax.numpy as jnp
    import numpy

    weights, inputs = jax.random.normal(jax.random.key(0), (64, 64)), jnp.ones((8, 64))
    step = jax.jit(lambda w: w - 0.01 * jax.grad(lambda w: jnp.tanh(jnp.tanh(inputs @ w) @ w).sum())(w))
    for _ in range(4):
        weights = step(weights)
    return numpy.asarray(weights)


def cupy_job():
    import cupy

    values = cupy.arange(4096, dtype=cupy.float32)
    source = 'extern "C" __global__ void halve(float *v) { v[blockIdx.x * 256 + threadIdx.x] /= 2; }'
    cupy.RawKernel(source, "halve")((16,), (256,), (values,))
    square = cupy.sqrt(values).reshape(64, 64)
    return (square @ square.T - abs(cupy.fft.fft(square))).get()


if __name__ == "__main__":
    print(hashlib.sha256(globals()[sys.argv[1]](*sys.argv[2:]).tobytes()).hexdigest())
