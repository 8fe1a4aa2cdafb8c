# make            the plugin, the runtime, ofl-info and build/ofl-uninstalled.pc   (mk/build.mk)
# make demo       a game frame, offloaded; also examples and picture               (mk/examples.mk)
# make dataflow   three SystemC models; also bench-dataflow                        (mk/dataflow.mk)
# make bench      eleven workloads beside their peers; also hpec                   (mk/benchmarks.mk)
# make test       the test suite; also quick-test, lint                            (mk/check.mk)
# make install    with PREFIX and DESTDIR; also uninstall and deb                  (mk/install.mk)
#
# CC and CXX name the GCC that will load the plugin. docs/building.md has the other variables.

VERSION := 0.2.0
ABI_VERSION := 0

find = $(sort $(shell find $(1) -name '$(2)' 2>/dev/null))

# Installs the missing packages of the sets $(1), then builds $(2) on all cores. The second make finds the new
# compiler.
define set_up_and_build
	@CC='$(CC)' mk/install-packages build $(1)
	+@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(2)
endef

include mk/build.mk
include mk/kernel_compiler.mk
include mk/dataflow.mk
include mk/examples.mk
include mk/benchmarks.mk
include mk/check.mk
include mk/install.mk

clean:
	rm -rf build

.PHONY: clean
.DELETE_ON_ERROR:
-include $(call find,build/obj,*.d)
