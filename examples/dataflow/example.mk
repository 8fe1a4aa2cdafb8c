# make dataflow and make bench-dataflow. These models need SystemC and MPI, and so `make examples` leaves them out.

MODELS := $(addprefix build/examples/dataflow/,producer_consumer cdma saliency)
LINK_SYSTEMC := build/libofl-systemc-mpi.a -lsystemc $(MPI_LIBRARIES) $(LINK_OFL)

build/obj/examples/dataflow/%.o: private OWN_FLAGS := -Idataflow/include

$(MODELS): build/%: build/obj/%.cpp.o build/libofl-systemc-mpi.a | build/libofl.so
	@mkdir -p $(@D)
	$(call step,LINK) $(CXX) $< $(LINK_SYSTEMC) -o $@

models: $(MODELS)

dataflow:
	$(call set_up_and_build,dataflow,all models)
	build/examples/dataflow/producer_consumer
	build/examples/dataflow/cdma
	OFL_MODEL_PROFILE=build/saliency.profile build/examples/dataflow/saliency build/saliency.ppm
	build/ofl-map --dot build/saliency.dot build/saliency.profile 2 > build/saliency.map
	@cat build/saliency.map
	OFL_MAP=build/saliency.map mk/run-ranks 2 build/examples/dataflow/saliency build/saliency.ppm

MODEL_BENCH := build/bench-dataflow
vpath %.cpp examples/dataflow examples/dataflow/bench
COMPILE_MODEL = $(CXX) -std=gnu++17 $(MODEL_FLAGS) $(EXAMPLE_OPTIONS) -MF build/obj/$(@F).d -MT $@
# The baseline of the saliency model is its own host code, and so that gets the flags of the other benchmarks.
MODEL_FLAGS := -O2
$(MODEL_BENCH)/saliency: MODEL_FLAGS = $(BENCH_FLAGS)

$(addprefix $(MODEL_BENCH)/,activations producer_consumer cdma pipeline saliency): $(MODEL_BENCH)/%: %.cpp \
        build/ofl.so build/libofl-systemc-mpi.a | build/libofl.so
	@mkdir -p $(@D)
	$(call step,OFL) $(COMPILE_MODEL) -Idataflow/include $(WITH_OFL) $< $(LINK_SYSTEMC) -o $@

$(MODEL_BENCH)/%-accellera: %.cpp
	@mkdir -p $(@D)
	$(call step,CXX) $(COMPILE_MODEL) $< -lsystemc -o $@

$(MODEL_BENCH)/run: examples/dataflow/bench/run
$(MODEL_BENCH)/run-ranks: mk/run-ranks
$(MODEL_BENCH)/ofl-map: build/ofl-map
$(addprefix $(MODEL_BENCH)/,run run-ranks ofl-map):
	$(call step,COPY) install -D $^ $@

bench-dataflow-programs: $(addprefix $(MODEL_BENCH)/,pipeline saliency run run-ranks ofl-map Figures.pm lib/$(SONAME) \
    $(foreach name,activations producer_consumer cdma,$(name) $(name)-accellera))

bench-dataflow:
	$(call set_up_and_build,dataflow,bench-dataflow-programs)
	$(MODEL_BENCH)/run $(PARTS)

.PHONY: models dataflow bench-dataflow-programs bench-dataflow
