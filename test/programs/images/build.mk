# Real compiler output for the image readers' unit tests, which skip a sample whose compiler is missing.
IMAGE_SAMPLES := $(BUILD)/test/programs/images
NVCC ?= $(wildcard $(CUDA_HOME)/bin/nvcc)
CLANG ?= $(shell command -v clang)

IMAGE_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard test/unit/image*_test.c test/unit/symbols*_test.c))

SAMPLE_TARGETS := -gencode 'arch=compute_80,code=[sm_80,compute_80,lto_80]' \
	-gencode 'arch=compute_90a,code=[sm_90a,compute_90a]' -gencode arch=compute_100f,code=sm_100f
SAMPLE_FLAGS_sample.ptx := -ptx -arch=sm_90a
SAMPLE_FLAGS_sm_80.cubin := -cubin -arch=sm_80
SAMPLE_FLAGS_sm_100a.cubin := -cubin -arch=sm_100a
SAMPLE_FLAGS_relocatable.cubin := -cubin -arch=sm_90 -rdc=true
SAMPLE_FLAGS_plain.fatbin := -fatbin $(SAMPLE_TARGETS) --no-compress
SAMPLE_FLAGS_lz4.fatbin := -fatbin $(SAMPLE_TARGETS) -Xfatbin -compress-all --compress-mode=speed
SAMPLE_FLAGS_zstd.fatbin := -fatbin $(SAMPLE_TARGETS) -Xfatbin -compress-all --compress-mode=balance
CUDA_SAMPLES := $(addprefix $(IMAGE_SAMPLES)/,sample.ptx sm_80.cubin sm_100a.cubin relocatable.cubin \
	plain.fatbin lz4.fatbin zstd.fatbin)

$(CUDA_SAMPLES): test/programs/images/sample.cu
	@mkdir -p $(@D)
	$(NVCC) $(SAMPLE_FLAGS_$(@F)) -o $@ $<

# Clang makes HIP device code by itself when told to use neither ROCm's headers nor its libraries.
$(IMAGE_SAMPLES)/sample.hipfb: test/programs/images/sample.cu
	@mkdir -p $(@D)
	$(CLANG) -x hip -O2 --cuda-device-only -nogpuinc -nogpulib --offload-arch=gfx1030 --offload-arch=gfx90a:xnack- \
		-o $@ $<

$(IMAGE_TESTS): | $(if $(NVCC),$(CUDA_SAMPLES)) $(if $(CLANG),$(IMAGE_SAMPLES)/sample.hipfb)
