"""One rank of an MPI job. Each opens an OpenCL context; one that cannot aborts the job once all have tried."""

import ctypes
from ctypes import byref, c_int, c_uint64, c_void_p

mpi, cl = ctypes.CDLL("libmpi.so.40", ctypes.RTLD_GLOBAL), ctypes.CDLL("libOpenCL.so.1")
world = byref(c_int.in_dll(mpi, "ompi_mpi_comm_world"))
mpi.MPI_Init(None, None)

platform, device, status = c_void_p(), c_void_p(), c_int()
failure = cl.clGetPlatformIDs(1, byref(platform), None)
failure = failure or cl.clGetDeviceIDs(platform, c_uint64(0xFFFFFFFF), 1, byref(device), None)
if not failure:
    cl.clCreateContext(None, 1, byref(device), None, None, byref(status))

mpi.MPI_Barrier(world)
if failure or status.value:
    mpi.MPI_Abort(world, 1)
mpi.MPI_Barrier(world)
mpi.MPI_Finalize()
