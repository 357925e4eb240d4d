# A fake of NVIDIA's driver folder, with the same file names: each library has the driver's version, and its soname
# is a link to it.
FAKE_DRIVER_VERSION := $(shell sed -n 's/.*FAKE_DRIVER_VERSION "\(.*\)"/\1/p' test/fake/opencl/icd.h)
FAKE_NVIDIA := $(BUILD)/test/fake/nvidia
FAKE_CUDA := $(FAKE_NVIDIA)/libcuda.so.1
FAKE_NVIDIA_DRIVER := $(FAKE_CUDA) $(addprefix $(FAKE_NVIDIA)/libnvidia-,opencl.so.1 ptxjitcompiler.so.1 nvvm.so.4)
TEST_PROGRAMS += $(FAKE_NVIDIA_DRIVER)

$(FAKE_CUDA): $(call objects,test/fake/cuda/*.c base/array.c base/map.c format/image/*.c)
$(FAKE_NVIDIA)/libnvidia-opencl.so.1: $(call objects,test/fake/opencl/*.c)
$(FAKE_NVIDIA)/libnvidia-ptxjitcompiler.so.1: $(call objects,test/fake/compilers/ptxjitcompiler.c)
$(FAKE_NVIDIA)/libnvidia-nvvm.so.4: $(call objects,test/fake/compilers/nvvm.c)

# -Bsymbolic keeps a driver's calls to itself out of its import table, where the shim would see them.
$(FAKE_NVIDIA_DRIVER):
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -o $(basename $@).$(FAKE_DRIVER_VERSION) $^ \
		-Wl,-soname,$(@F),-Bsymbolic,-z,defs -ldl -lpthread
	ln -sf $(basename $(@F)).$(FAKE_DRIVER_VERSION) $@
