# The examples.

EXAMPLE_OPTIONS := -I. -MMD -MP $(WARNINGS)
WITH_OFL := -fplugin=build/ofl.so -Ilibofl/include -Iaccessors/include
LINK_OFL := -Lbuild $(call rpath,'$(CURDIR)/build') -lofl -lm -pthread

# A small example is one file, and a large one a folder with a main.cpp. A folder's example.mk may set
# OWN_FLAGS and OWN_LIBRARIES for its programs.
SMALL_EXAMPLES := $(wildcard examples/*.c examples/*.cpp examples/streams/*.cpp)
LARGE_EXAMPLES := $(filter-out bench,$(patsubst examples/%/main.cpp,%,$(wildcard examples/*/main.cpp)))

build/obj/examples/%.c.o: examples/%.c build/ofl.so
	@mkdir -p $(@D)
	$(call step,CC) $(CC) -O2 $(EXAMPLE_OPTIONS) $(WITH_OFL) $(OWN_FLAGS) -c $< -o $@

build/obj/examples/%.cpp.o: examples/%.cpp build/ofl.so
	@mkdir -p $(@D)
	$(call step,CXX) $(CXX) -std=gnu++17 -O2 $(EXAMPLE_OPTIONS) $(WITH_OFL) $(OWN_FLAGS) -c $< -o $@

$(foreach source,$(SMALL_EXAMPLES),$(eval build/$(basename $(source)): build/obj/$(source).o))
$(foreach name,$(LARGE_EXAMPLES),$(eval build/examples/$(name): build/obj/examples/$(name)/main.cpp.o))
EXAMPLES := $(addprefix build/,$(basename $(SMALL_EXAMPLES))) $(LARGE_EXAMPLES:%=build/examples/%)

$(EXAMPLES): | build/libofl.so
	@mkdir -p $(@D)
	$(call step,LINK) $(CXX) $^ $(OWN_LIBRARIES) $(LINK_OFL) -o $@

include $(wildcard examples/*/example.mk)

examples: $(EXAMPLES)

demo:
	$(call set_up_and_build,examples,all build/examples/demo)
	build/examples/demo

picture:
	$(call set_up_and_build,,build/examples/path_tracer)
	build/examples/path_tracer build/picture.ppm

.PHONY: examples demo picture
