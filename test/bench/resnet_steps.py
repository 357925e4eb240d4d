"""
resnet_steps.py STEPS [PAIRS] trains ResNet-18. Then, under the shim of bypass.c, it times pairs of steps, one that
bypasses the shim and one that is traced, in random order. Each line of its output has a pair's seconds.
"""

import ctypes
import random
import sys
import time

import torch
import torchvision

model = torchvision.models.resnet18(num_classes=10).cuda()
optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
images, labels = torch.randn(8, 3, 64, 64).cuda(), torch.arange(8).cuda()


def step() -> float:
    start = time.perf_counter()
    optimizer.zero_grad()
    torch.nn.functional.cross_entropy(model(images), labels).backward()
    optimizer.step()
    torch.cuda.synchronize()
    return time.perf_counter() - start


for _ in range(int(sys.argv[1])):
    step()
if sys.argv[2:]:
    bypass = ctypes.CDLL(None).bench_bypass
    for _ in range(int(sys.argv[2])):
        seconds = {}
        for bypasses in random.sample([True, False], 2):
            bypass(bypasses)
            seconds[bypasses] = step()
        print(seconds[True], seconds[False])
    bypass(False)
