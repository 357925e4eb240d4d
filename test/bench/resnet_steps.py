"""Trains ResNet-18 for as many steps as each line of its input says, and prints the seconds that they took."""

import sys
import time

import torch
import torchvision

model = torchvision.models.resnet18(num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
images, labels = torch.randn(8, 3, 64, 64).cuda(), torch.arange(8).cuda()
for line in sys.stdin:
    start = time.perf_counter()
    for _ in range(int(line)):
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
    torch.cuda.synchronize()
    print(time.perf_counter() - start, flush=True)
