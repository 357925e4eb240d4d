"""Usage: triton_kernel.py INSTRUCTION. Runs a Triton kernel that applies one PTX instruction to each element."""

import sys

import torch
import triton
import triton.language as tl


@triton.jit
def apply(values, assembly: tl.constexpr):
    places = values + tl.arange(0, 128)
    results = tl.inline_asm_elementwise(assembly, "=r,r", [tl.load(places)], dtype=tl.int32, is_pure=True, pack=1)
    tl.store(places, results)


numbers = torch.arange(128, dtype=torch.int32, device="cuda")
apply[(1,)](numbers, f"{sys.argv[1]} $0, $1;")
print(numbers[-1].item())
