"""Usage: nvrtc_include.py LIBRARY TIMES SOURCE OPTION... Compiles a file with NVRTC, and prints each status."""

import ctypes
import sys
from pathlib import Path

library, times, source, *words = sys.argv[1:]
nvrtc = ctypes.CDLL(library)
options = (ctypes.c_char_p * len(words))(*(word.encode() for word in words))
for _ in range(int(times)):
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), Path(source).read_bytes(), b"kernel.cu", 0, None, None)
    print(nvrtc.nvrtcCompileProgram(program, len(words), options))
