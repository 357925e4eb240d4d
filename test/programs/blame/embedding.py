"""An index past the end of an embedding table, among innocent kernels."""

import torch

table = torch.nn.Embedding(10, 16).cuda()
good, bad = torch.tensor([1, 2, 3]).cuda(), torch.tensor([1, 12, 3]).cuda()
total = torch.zeros(3, 16).cuda()
with torch.no_grad():
    for step in range(50):
        total += table(bad if step == 30 else good).tanh()
print(total.sum().item())
