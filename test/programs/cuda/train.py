"""One training step of a small convolutional network on the GPU: cuDNN, cuBLAS and PyTorch's own kernels."""

import torch
from torch import nn

torch.manual_seed(0)
network = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.Flatten(), nn.Linear(8 * 14 * 14, 10))
network.cuda()
images, labels = torch.randn(8, 3, 16, 16).cuda(), torch.arange(8).cuda()

before = nn.functional.cross_entropy(network(images), labels)
before.backward()
with torch.no_grad():
    for parameter in network.parameters():
        parameter -= 0.01 * parameter.grad
after = nn.functional.cross_entropy(network(images), labels)
print("the loss", "fell" if after < before else "did not fall")
