# make bench and make hpec: each program beside its peers.

# An OpenCL driver compiles for the processor that it finds, so the peers do too.
BENCH_FLAGS ?= -O3 -march=native
ISPC ?= ispc
ISPC_FLAGS ?= -O3
NVCC ?= nvcc
NVCC_FLAGS ?= -O3 -arch=native
TARGET_FLAGS ?= -foffload=nvptx-none -foffload-options=-misa=sm_80 -foffload-options=-lm

ARRAY_WORKLOADS := saxpy black_scholes mandelbrot n_body fir matrix_product transpose sparse_product
ALL_WORKLOADS := $(ARRAY_WORKLOADS) tree_walk path_tracer skirmish
ISPC_WORKLOADS := black_scholes mandelbrot n_body fir matrix_product
HOST_COMPILE = $(CXX) -std=gnu++17 $(BENCH_FLAGS) $(EXAMPLE_OPTIONS)

build/obj/bench/flags: always
	$(call remember,'$(CXX) $(BENCH_FLAGS) $(ISPC_FLAGS) $(NVCC_FLAGS) $(TARGET_FLAGS)')

# A peer's name, its workloads, its file in peers/, its compiler and its libraries.
define peer
build/obj/bench/$(1)/%.o: examples/bench/% build/obj/bench/flags $(if $(filter ofl,$(1)),build/ofl.so)
	@mkdir -p $$(@D)
	$$(call step,CXX) $(4) -DPEER_$(1) $(if $(filter cuda,$(1)),-x cu) -c $$< -o $$@

build/bench/$(1): $(patsubst %,build/obj/bench/$(1)/workloads/%.cpp.o,$(2)) build/obj/bench/$(1)/peers/$(3).o \
        build/obj/bench/openmp/main.cpp.o
	@mkdir -p $$(@D)
	$$(call step,LINK) $(4) $$^ $(5) -o $$@
endef

$(eval $(call peer,ofl,$(ALL_WORKLOADS),ofl.cpp,$$(HOST_COMPILE) $$(WITH_OFL),$$(LINK_OFL)))
$(eval $(call peer,openmp,$(ALL_WORKLOADS),host.cpp,$$(HOST_COMPILE) -fopenmp))
$(eval $(call peer,ispc,$(ISPC_WORKLOADS),host.cpp,$$(HOST_COMPILE) -fopenmp -Ibuild/obj/bench))
$(eval $(call peer,target,$(ARRAY_WORKLOADS),target.cpp,$$(HOST_COMPILE) -fopenmp $$(TARGET_FLAGS) -no-pie))
$(eval $(call peer,cuda,$(ARRAY_WORKLOADS),cuda.cu,$$(NVCC) $$(NVCC_FLAGS) -std=c++17 --extended-lambda -I. -MMD -MP))

build/bench/ofl: | build/libofl.so
build/bench/ispc: build/obj/bench/kernels.o
$(ISPC_WORKLOADS:%=build/obj/bench/ispc/workloads/%.cpp.o): build/obj/bench/kernels.o

build/obj/bench/kernels.o: examples/bench/kernels.ispc build/obj/bench/flags
	$(call step,ISPC) $(ISPC) $(ISPC_FLAGS) --pic --wno-perf $< -h $(@D)/kernels.h -o $@

build/bench/launch: build/obj/examples/bench/launch.c.o | build/libofl.so
	@mkdir -p $(@D)
	$(call step,LINK) $(CC) $< $(LINK_OFL) -o $@

build/bench/launch-plain: examples/bench/launch.c
	@mkdir -p $(@D)
	$(call step,CC) $(CC) -O2 -I. $< -lm -pthread -o $@

ALGORITHMS := examples/bench/algorithms/main.cpp examples/bench/algorithms/peer.h build/obj/bench/flags

build/bench/algorithms/ofl: $(ALGORITHMS) $(call find,libofl/include,*.h*) build/ofl.so | build/libofl.so
	@mkdir -p $(@D)
	$(call step,CXX) $(CXX) -std=gnu++17 $(BENCH_FLAGS) -I. $(WITH_OFL) $(call stdpar_flags,libofl/include) $< $(LINK_OFL) -o $@

build/bench/algorithms/tbb: $(ALGORITHMS)
	@mkdir -p $(@D)
	$(call step,CXX) $(CXX) -std=gnu++17 $(BENCH_FLAGS) $(INCLUDES) $< -ltbb -o $@

build/bench/algorithms/thrust: $(ALGORITHMS)
	@mkdir -p $(@D)
	$(call step,NVCC) $(NVCC) $(NVCC_FLAGS) -std=c++17 -I. -x cu $< -o $@

# With these, build/bench and build/hpec run on another machine too.
build/bench/run build/bench/report build/bench/algorithms/run build/hpec/table: build/%: examples/%
	$(call step,COPY) install -D $< $@
build/%/Figures.pm: examples/support/Figures.pm
	$(call step,COPY) install -D -m 644 $< $@
build/%/lib/$(SONAME): build/$(SONAME)
	$(call step,COPY) install -D $< $@

INSTALLED_PEERS = $(if $(shell command -v $(ISPC)),ispc) $(if $(shell command -v $(NVCC)),cuda) \
    $(if $(wildcard $(shell $(CC) -print-file-name=accel/nvptx-none/mkoffload 2>/dev/null)),target)

bench-programs: $(addprefix build/bench/,ofl openmp $(INSTALLED_PEERS) launch launch-plain run report \
    Figures.pm lib/$(SONAME) $(addprefix algorithms/,ofl tbb $(if $(shell command -v $(NVCC)),thrust) run))

# The algorithms count as one workload.
bench:
	$(call set_up_and_build,examples,bench-programs)
	$(if $(filter-out algorithms,$(or $(WORKLOADS),all)),build/bench/run $(filter-out algorithms,$(WORKLOADS)))
	$(if $(filter algorithms,$(or $(WORKLOADS),algorithms)),build/bench/algorithms/run)

# A build's name and its flags.
define hpec_build
build/obj/hpec/$(1)/%.o: examples/hpec/%.c build/obj/bench/flags $(if $(filter offload,$(1)),build/ofl.so)
	@mkdir -p $$(@D)
	$$(call step,CC) $$(CC) $$(BENCH_FLAGS) $$(EXAMPLE_OPTIONS) -Wno-unknown-pragmas $(2) -c $$< -o $$@

build/hpec/$(1): $(patsubst examples/hpec/%.c,build/obj/hpec/$(1)/%.o,$(wildcard examples/hpec/*.c))
	@mkdir -p $$(@D)
	$$(call step,LINK) $$(CC) $$^ $(3) -o $$@
endef

$(eval $(call hpec_build,serial,$$(INCLUDES),-lm))
$(eval $(call hpec_build,openmp,$$(INCLUDES) -fopenmp,-fopenmp -lm))
$(eval $(call hpec_build,offload,$$(WITH_OFL),$$(LINK_OFL)))
build/hpec/offload: | build/libofl.so

hpec-programs: $(addprefix build/hpec/,serial openmp offload table Figures.pm lib/$(SONAME))

hpec:
	$(call set_up_and_build,examples,hpec-programs)
	build/hpec/table $(KERNELS)

.PHONY: bench-programs bench hpec-programs hpec
