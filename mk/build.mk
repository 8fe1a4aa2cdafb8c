# The plugin, the runtime and ofl-info. A new source file needs no change here.

ifeq ($(origin CC),default)
CC := gcc
endif
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O1
OBJCOPY ?= objcopy
GCC_PLUGIN := $(shell $(CC) -print-file-name=plugin 2>/dev/null)
INCLUDES := -I. -Ilibofl/include -Iaccessors/include
WARNINGS := -Wall -Wextra
COMMON := $(INCLUDES) -fPIC -fvisibility=hidden -MMD -MP $(WARNINGS)
C_OPTIONS := -std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $(COMMON)
CXX_OPTIONS := -std=gnu++17 -fno-rtti -fno-exceptions -isystem $(GCC_PLUGIN)/include $(COMMON) -fpch-preprocess
RUNTIME_LIBRARIES := -lOpenCL -lffi -lpthread -ldl -lm
SONAME := libofl.so.$(ABI_VERSION)

# Starts a recipe: prints the step $(1) and its target, or $(2), in one line, in place of the command unless V=1.
step = $(if $(filter 1,$(V)),,@printf '  %-6s %s\n' $(1) '$(or $(2),$(patsubst build/obj/%.o,%,$@))';)
# Starts its further lines.
Q := $(if $(filter 1,$(V)),,@)

objects = $(patsubst %,build/obj/%.o,$(1))

COMPILER := $(call objects,$(call find,plugin/compiler,*.c) $(call find,plugin/compiler,*.cl))
# The plugin has a copy of the portable <math.h> too, to fold constants with.
PORTABLE_MATH := $(call find,libofl/device_library/portable_math,*.c)
PLUGIN := $(call objects,$(call find,plugin/gcc,*.cc) $(PORTABLE_MATH:%=plain/%))
# The plugin compiles these, so that their IR is in libofl.
DEVICE_LIBRARY := $(call objects,$(call find,libofl/device_library accessors/device,*.c) \
    libofl/algorithms/scan.c libofl/algorithms/sort.c)
# From the top layer down. A folder may use only those after it; mk/check-layers holds the code to that.
RUNTIME_LAYERS := accessors $(addprefix libofl/,algorithms stream launch report build link ffi execute kernel) cache \
    $(addprefix libofl/,device base abi)
# The same for the compiler, which is below all of those but libofl/abi. Its interface is in compile.h.
COMPILER_LAYERS := $(addprefix plugin/compiler/,compile.c dry_run emit passes emit/library utilities analysis compile.h ir)
# The device library calls launch/ and link/, as a program does. They know it only by these headers.
LIBRARY_HEADERS := $(addprefix libofl/device_library/,replacements.h launch_answers.h libstdcxx.h memory_resource.h)
CHECKED_LAYERS := $(patsubst libofl/launch,libofl/device_library libofl/launch, \
    $(patsubst libofl/link,libofl/link $(LIBRARY_HEADERS),$(filter-out libofl/abi,$(RUNTIME_LAYERS))))
RUNTIME := $(filter-out $(DEVICE_LIBRARY),$(call objects,$(call find,$(RUNTIME_LAYERS),*.c) \
    $(call find,$(RUNTIME_LAYERS),*.cl) $(call find,libofl/abi,*layout.h)))
TOOLS := $(patsubst tools/%.c,build/%,$(wildcard tools/*.c))

all: build/ofl.so build/libofl.so build/libofl.a build/libinternal.a build/ofl-uninstalled.pc \
    build/ofl-stdpar-uninstalled.pc $(TOOLS)

# Rewrites the target only if its text, $(1), has changed, so that what depends on it is rebuilt only then.
define remember
	@mkdir -p $(@D)
	@printf '%s\n' $(1) | cmp -s - $@ || printf '%s\n' $(1) > $@
endef

build/obj/toolchain: always
	@test -f '$(GCC_PLUGIN)/include/gcc-plugin.h' || \
	    { echo '$(CC) has no plugin headers. On Debian, "make setup" installs what is missing.' >&2; exit 1; }
	$(call remember,"$$($(CC) --version | head -n 1)" '$(CXX) $(CFLAGS) $(CXXFLAGS) $(CPPFLAGS) $(LDFLAGS)')

build/obj/%.c.o: %.c build/obj/toolchain
	@mkdir -p $(@D)
	$(call step,CC) $(LAUNCHER) $(CC) $(C_OPTIONS) $(CPPFLAGS) $(CFLAGS) -c $< -o $@

$(DEVICE_LIBRARY): build/obj/%.o: % build/ofl.so
	@mkdir -p $(@D)
	$(call step,OFL) $(CC) -fplugin=build/ofl.so $(C_OPTIONS) -O2 -fno-builtin -fno-strict-aliasing -fexceptions \
	    -fno-stack-protector -U_FORTIFY_SOURCE -c $< -o $@

$(call objects,$(PORTABLE_MATH) $(PORTABLE_MATH:%=plain/%)): private C_OPTIONS += -ffp-contract=off -fno-math-errno

build/obj/plain/%.c.o: %.c build/obj/toolchain
	@mkdir -p $(@D)
	$(call step,CC) $(LAUNCHER) $(CC) $(C_OPTIONS) -O2 -fno-builtin -c $< -o $@

# GCC's headers take most of the time of each of the plugin's files, so they are precompiled.
PRECOMPILED := build/obj/precompiled/plugin/gcc/gcc.h.gch
export CCACHE_SLOPPINESS := pch_defines,time_macros,include_file_mtime,include_file_ctime

$(PRECOMPILED): plugin/gcc/gcc.h build/obj/toolchain
	@mkdir -p $(@D)
	$(Q)cp $< $(@D)
	$(call step,CXX) $(LAUNCHER) $(CXX) $(CXX_OPTIONS) $(CPPFLAGS) $(CXXFLAGS) -xc++-header -c $< -o $@

build/obj/%.cc.o: %.cc $(PRECOMPILED)
	@mkdir -p $(@D)
	$(call step,CXX) $(LAUNCHER) $(CXX) -Ibuild/obj/precompiled $(CXX_OPTIONS) $(CPPFLAGS) $(CXXFLAGS) -c $< -o $@

# cache/paged/paged.cl becomes `const char embedded_cache_paged_paged_cl[]`.
define embed
	@mkdir -p $(@D)
	$(call step,EMBED) { echo 'const char embedded_$(subst /,_,$(subst .,_,$<))[] = {'; \
	    od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; echo '0};'; } | $(CC) -fPIC -fvisibility=hidden -xc -c - -o $@
endef
build/obj/%.cl.o: %.cl
	$(embed)
build/obj/%.h.o: %.h
	$(embed)

build/libcompiler.a: $(COMPILER)
	$(call step,AR) rm -f $@ && $(AR) rcsT $@ $^

# Another release of GCC lacks some of this one's symbols. They are made weak, so that the plugin still loads
# there and can say what is wrong. A first link shows which they are: those that no library gives a version.
build/ofl.so: $(PLUGIN) build/libcompiler.a
	$(call step,LINK) $(CXX) -r -nostdlib $^ -o build/obj/plugin.o
	$(Q)$(CXX) -shared $(LDFLAGS) build/obj/plugin.o -o build/obj/plugin.so
	$(Q)nm -D -u build/obj/plugin.so | awk '$$2 !~ /@/ { print $$2 }' > build/obj/plugin.symbols
	$(Q)$(OBJCOPY) --weaken-symbols=build/obj/plugin.symbols build/obj/plugin.o
	$(Q)$(CXX) -shared $(LDFLAGS) build/obj/plugin.o -o $@

# It has threads and fork handlers, so dlclose must not unmap it.
build/$(SONAME): $(RUNTIME) $(DEVICE_LIBRARY) build/libcompiler.a mk/libofl.map
	$(call step,LINK) $(CC) -shared -Wl,-soname,$(SONAME),--version-script,mk/libofl.map,-z,nodelete,--build-id $(LDFLAGS) \
	    $(filter-out %.map,$^) $(RUNTIME_LIBRARIES) -o $@

build/libofl.so: build/$(SONAME)
	$(Q)ln -sf $(SONAME) $@

# One object whose internal names are local, so that they cannot clash with a program's.
build/libofl.a: $(RUNTIME) $(DEVICE_LIBRARY) $(COMPILER)
	$(call step,AR) $(CC) -r -nostdlib -Wl,--force-group-allocation,--strip-debug $^ -o build/obj/libofl.o
	$(Q)$(OBJCOPY) --localize-hidden build/obj/libofl.o
	$(Q)rm -f $@ && $(AR) rcs $@ build/obj/libofl.o

# For the unit tests, which call what libofl hides.
build/libinternal.a: $(RUNTIME) $(DEVICE_LIBRARY) $(COMPILER)
	$(call step,AR) rm -f $@ && $(AR) rcsT $@ $^

$(call objects,$(wildcard tools/*.c)): build/obj/%.o: % build/ofl.so
	@mkdir -p $(@D)
	$(call step,OFL) $(CC) -fplugin=build/ofl.so $(C_OPTIONS) -DOFL_VERSION='"$(VERSION)"' $(CPPFLAGS) $(CFLAGS) -c $< -o $@

# A tool finds libofl beside it, or in the lib folder next to its own once it is installed.
$(TOOLS): build/%: build/obj/tools/%.c.o build/libofl.so
	$(call step,LINK) $(CC) $(LDFLAGS) $< -Lbuild -Wl,-rpath,'$$ORIGIN:$$ORIGIN/../lib' -lofl $(RUNTIME_LIBRARIES) -o $@

# pkg-config wants a backslash before each space of a path.
space := $() $()
escaped = $(subst $(space),\$(space),$(1))
ROOT := $(call escaped,$(CURDIR))
# The lines of a .pc file with the flags $(1) and the libraries $(2).
package_lines = 'Name: ofl' 'Description: Offload C and C++ to OpenCL devices' 'Version: $(VERSION)' \
    'Cflags: $(1)' 'Libs: $(2) -lofl' 'Libs.private: $(RUNTIME_LIBRARIES)'
rpath = -Wl,-rpath,$(1)

build/ofl-uninstalled.pc: always
	$(call remember,$(call package_lines,-fplugin=$(ROOT)/build/ofl.so -I$(ROOT)/libofl/include \
	    -I$(ROOT)/accessors/include,-L$(ROOT)/build $(call rpath,$(ROOT)/build)))

# ofl-stdpar's flags and the lines of its .pc file, for headers under $(1). What stays on the host needs no oneTBB.
stdpar_flags = -I$(1)/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0
stdpar_package_lines = 'Name: ofl-stdpar' 'Description: The parallel algorithms of C++17 on OpenCL devices' \
    'Version: $(VERSION)' 'Requires: ofl' 'Cflags: $(call stdpar_flags,$(1))'

build/ofl-stdpar-uninstalled.pc: always
	$(call remember,$(call stdpar_package_lines,$(ROOT)/libofl/include))

setup:
	@CC='$(CC)' mk/install-packages build

.PHONY: all always setup
