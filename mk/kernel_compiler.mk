# The program in which drivers compile kernels. Its file becomes part of libofl.

KERNEL_COMPILER := $(call objects,tools/kernel_compiler/main.c libofl/device/driver_compiler.c)

build/obj/kernel_compiler: $(KERNEL_COMPILER)
	$(call step,LINK) $(CC) -s $(LDFLAGS) $^ -lOpenCL -lpthread -o $@

build/obj/kernel_compiler.o: build/obj/kernel_compiler
	$(call step,EMBED) { echo 'const char embedded_kernel_compiler[] = {'; \
	    od -An -v -td1 $< | sed 's/[0-9][0-9]*/&,/g'; \
	    echo '}; const unsigned long embedded_kernel_compiler_size = sizeof embedded_kernel_compiler;'; } | \
	    $(CC) -fPIC -fvisibility=hidden -xc -c - -o $@

build/$(SONAME) build/libofl.a build/libinternal.a: build/obj/kernel_compiler.o
