# SystemC models: the scheduler's libraries, and ofl-map.
#
# The libraries are C, and need no SystemC to build. The one for ranks is built only where there is an MPI.

# From the top layer down, as RUNTIME_LAYERS.
DATAFLOW_LAYERS := $(addprefix dataflow/,program ranks watch model scheduler mapper base)
DATAFLOW_MAIN := $(call objects,dataflow/program/main.c)
DATAFLOW := $(filter-out $(DATAFLOW_MAIN),$(call objects,$(call find,$(DATAFLOW_LAYERS),*.c)))
MAPPER := $(call objects,$(call find,dataflow/mapper dataflow/base,*.c))
MPI_TRANSPORT := $(call objects,dataflow/transports/mpi.c)

# The pkg-config package of the MPI.
MPI ?= mpi-c
MPI_LIBRARIES := $(shell pkg-config --libs $(MPI) 2>/dev/null)
SYSTEMC_PACKAGES := ofl-systemc $(if $(MPI_LIBRARIES),ofl-systemc-mpi)

all: build/ofl-map $(SYSTEMC_PACKAGES:%=build/lib%.a) $(SYSTEMC_PACKAGES:%=build/%-uninstalled.pc)

# A model's exceptions pass through the scheduler, and its threads switch stacks, which a shadow stack forbids.
build/obj/dataflow/%.c.o: private C_OPTIONS += -Idataflow/include -fexceptions -fcf-protection=none
# A switch is quick only as a tail call.
$(filter build/obj/dataflow/scheduler/%,$(DATAFLOW)): private override CFLAGS += -O2
$(MPI_TRANSPORT): private C_OPTIONS += $(patsubst -I%,-isystem%,$(shell pkg-config --cflags $(MPI) 2>/dev/null))

# All but main are one object whose internal names are local, so that they cannot clash with a model's.
build/libofl-systemc.a: $(DATAFLOW) $(call objects,dataflow/transports/none.c)
build/libofl-systemc-mpi.a: $(DATAFLOW) $(MPI_TRANSPORT)
build/libofl-systemc.a build/libofl-systemc-mpi.a: build/lib%.a: $(DATAFLOW_MAIN)
	$(call step,AR) $(CC) -r -nostdlib -Wl,--force-group-allocation $(filter-out $<,$^) -o build/obj/$*.o
	$(Q)$(OBJCOPY) --localize-hidden build/obj/$*.o
	$(Q)rm -f $@ && $(AR) rcs $@ $< build/obj/$*.o

build/ofl-map: $(call objects,dataflow/commands/ofl-map.c) $(MAPPER)
	$(call step,LINK) $(CC) $(LDFLAGS) $^ -lm -o $@

# The lines of the .pc file of the package $(1), for headers in $(2) and a library in $(3). Its own flags come before
# those that it requires, and so its <systemc> before Accellera's.
systemc_package_lines = 'Name: $(1)' 'Description: SystemC models on the scheduler of ofl$(if $(filter %-mpi,$(1)), and MPI)' \
    'Version: $(VERSION)' 'Requires: ofl systemc$(if $(filter %-mpi,$(1)), $(MPI))' 'Cflags: -I$(2)' \
    'Libs: -L$(3) -l$(1) -pthread -ldl -lm'

build/ofl-systemc-uninstalled.pc build/ofl-systemc-mpi-uninstalled.pc: build/%-uninstalled.pc: always
	$(call remember,$(call systemc_package_lines,$*,$(ROOT)/dataflow/include,$(ROOT)/build))
