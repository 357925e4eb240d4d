"""How long the verdict on a job of 1,000 ranks takes, and how much memory. Usage: ranks.py [RANKS], or `make bench`.

Each rank is a traced run of its own on the fake CUDA driver. Two of them fail.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from costs import BUILD, ROOT, seconds_and_memory, shim, size_of

LAUNCHES = 5000
MOST_SECONDS, MOST_MEMORY = 10, 10**9
PROGRAM = f"""
from cuda_calls import *
start()
found, arguments = kernel(), (c_void_p * 2)(*[ctypes.addressof(value := c_uint64())] * 2)
for _ in range({LAUNCHES}):
    must(cuda.cuLaunchKernel(found, 1, 1, 1, 32, 1, 1, 0, None, arguments, None))
must(cuda.cuCtxSynchronize())
must(launch(found, block=(int(os.environ["OMP_NUM_THREADS"]), 1, 1)))
"""


def record(rank: int, fails: bool, folder: Path) -> None:
    variables = {
        "PYTHONPATH": str(ROOT / "test/programs/causes"),
        "LD_LIBRARY_PATH": str(BUILD / "test/fake/nvidia"),
        "SLURM_PROCID": str(rank),
        "OMP_NUM_THREADS": "2048" if fails else "64",
    }
    environment = {**os.environ, **shim(folder), **variables}
    subprocess.run([sys.executable, "-BS", "-c", PROGRAM], env=environment, stdout=subprocess.DEVNULL, check=not fails)


def main(ranks: int) -> None:
    failing = (3, ranks - 1)
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(scratch)
        list(pool.map(lambda rank: record(rank, rank in failing, folder), range(ranks)))
        command: list[str | Path] = [BUILD / "cltrace-report", folder]
        seconds, kilobytes = seconds_and_memory(command, {})
        verdict = subprocess.run(command, capture_output=True, text=True, check=False).stdout
        print(f"Verdict on {ranks} ranks of {LAUNCHES} launches ({size_of(folder) / 1e6:.1f} MB of traces): ", end="")
    print(f"{seconds:.2f} s, {kilobytes * 1024 / 1e6:.0f} MB")
    if verdict.count("error[") != 1 or f"in ranks {failing[0]} and {failing[1]}," not in verdict:
        sys.exit(f"the verdict is wrong:\n{verdict}")
    if ranks <= 1000 and (seconds >= MOST_SECONDS or kilobytes * 1024 >= MOST_MEMORY):
        sys.exit(f"that is over the budget of {MOST_SECONDS} s and 1 GB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
