"""Usage: simulate.py SOLVER ADDRESS_LIBRARY [OTHER_LIBRARY...]. Drives an OpenACC library through ctypes."""

import ctypes
import sys

solver, addresses, *others = (ctypes.CDLL(path) for path in sys.argv[1:])
solver.solver_upload.restype = addresses.device_address.restype = ctypes.c_void_p
solver.solver_attach.argtypes = addresses.device_address.argtypes = [ctypes.c_void_p]
solver.solver_last_voltage.restype = ctypes.c_double

voltages = solver.solver_upload()
solver.solver_count_step()
solver.solver_attach(addresses.device_address(voltages))
solver.solver_advance()
print("last voltage", solver.solver_last_voltage())
