# make install, make uninstall and make deb.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# The compiler and the loader search these prefixes unasked. Under any other, nothing outside it is touched.
IS_SYSTEM := $(filter /usr /usr/local,$(PREFIX:%/=%))
# `-fplugin=ofl` looks in this folder, which gets a link to the plugin.
PLUGIN_LINK_DIR ?= $(if $(IS_SYSTEM),$(GCC_PLUGIN))

HEADERS := $(filter-out %/ofl,$(wildcard libofl/include/* accessors/include/*))
INNER_HEADERS := $(sort $(shell find libofl/include/ofl accessors/include/ofl -type f))
# These hide Accellera's, so they get a folder that only their packages name.
SYSTEMC_HEADERS := $(call find,dataflow/include -type f,*)
PROGRAMS := $(TOOLS) build/ofl-map
PAGES := $(wildcard README.md CHANGELOG.md CONTRIBUTING.md LICENSE) $(call find,docs -type f,*)
to_prefix = $(DESTDIR)$(PREFIX)
to_lib = $(DESTDIR)$(LIBDIR)
refresh_loader = $(if $(DESTDIR),,$(if $(IS_SYSTEM),[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig))

INSTALLED_FLAGS = -fplugin=$(call escaped,$(LIBDIR))/ofl/ofl.so -I$(call escaped,$(PREFIX))/include
INSTALLED_LIBS = -L$(call escaped,$(LIBDIR)) $(if $(IS_SYSTEM),,$(call rpath,$(call escaped,$(LIBDIR))))
installed_systemc_lines = $(call systemc_package_lines,$(1),$(call escaped,$(PREFIX))/include/ofl-systemc,$(call escaped,$(LIBDIR)))

ifneq ($(V),1)
.SILENT: install uninstall
endif

install: all
	$(call step,COPY,$(to_prefix)) install -d '$(to_prefix)/bin' '$(to_prefix)/include/ofl' '$(to_prefix)/share/doc/ofl' \
	    '$(to_lib)/ofl' '$(to_lib)/pkgconfig' '$(to_lib)/cmake/ofl'
	install $(PROGRAMS) '$(to_prefix)/bin'
	install -m 644 $(HEADERS) '$(to_prefix)/include'
	for file in $(INNER_HEADERS); do install -D -m 644 $$file '$(to_prefix)/include/'$${file#*/include/} || exit; done
	for file in $(SYSTEMC_HEADERS); do \
	    install -D -m 644 $$file '$(to_prefix)/include/ofl-systemc/'$${file#*/include/} || exit; \
	done
	for page in $(PAGES); do install -D -m 644 $$page '$(to_prefix)/share/doc/ofl/'$$page || exit; done
	install -m 644 build/ofl.so '$(to_lib)/ofl'
	install -m 644 build/libofl.a $(SYSTEMC_PACKAGES:%=build/lib%.a) '$(to_lib)'
	install -m 644 build/$(SONAME) '$(to_lib)/libofl.so.$(VERSION)'
	ln -sf libofl.so.$(VERSION) '$(to_lib)/$(SONAME)'
	ln -sf $(SONAME) '$(to_lib)/libofl.so'
	printf '%s\n' $(call package_lines,$(INSTALLED_FLAGS),$(INSTALLED_LIBS)) > '$(to_lib)/pkgconfig/ofl.pc'
	printf '%s\n' $(call stdpar_package_lines,$(call escaped,$(PREFIX))/include) > '$(to_lib)/pkgconfig/ofl-stdpar.pc'
	$(foreach name,$(SYSTEMC_PACKAGES),printf '%s\n' $(call installed_systemc_lines,$(name)) \
	    > '$(to_lib)/pkgconfig/$(name).pc' &&) true
	install -m 644 mk/oflPackages.cmake '$(to_lib)/cmake/ofl'
	for file in oflConfig oflConfigVersion; do \
	    sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' -e 's|@MPI@|$(MPI)|' \
	        -e "s|@INCLUDE@|$$(realpath -ms --relative-to='$(LIBDIR)' '$(PREFIX)/include')|" \
	        mk/$$file.cmake.in > '$(to_lib)/cmake/ofl/'$$file.cmake || exit; \
	done
	chmod 644 $(foreach name,ofl ofl-stdpar $(SYSTEMC_PACKAGES),'$(to_lib)/pkgconfig/$(name).pc') '$(to_lib)/cmake/ofl/'*
ifneq ($(PLUGIN_LINK_DIR),)
	install -d '$(DESTDIR)$(PLUGIN_LINK_DIR)'
	ln -sfr '$(to_lib)/ofl/ofl.so' '$(DESTDIR)$(PLUGIN_LINK_DIR)/ofl.so'
else
	@echo 'GCC does not search $(PREFIX). Use PKG_CONFIG_PATH=$(LIBDIR)/pkgconfig or CMAKE_PREFIX_PATH=$(PREFIX).'
endif
	$(refresh_loader)

uninstall:
ifneq ($(PLUGIN_LINK_DIR),)
	if [ '$(DESTDIR)$(PLUGIN_LINK_DIR)/ofl.so' -ef '$(to_lib)/ofl/ofl.so' ]; then \
	    rm '$(DESTDIR)$(PLUGIN_LINK_DIR)/ofl.so'; \
	fi
endif
	$(call step,REMOVE,ofl from $(to_prefix)) rm -f $(foreach file,$(PROGRAMS:build/%=bin/%) $(addprefix include/,$(notdir $(HEADERS))),'$(to_prefix)/$(file)') \
	    $(foreach file,libofl.a libofl.so $(SONAME) libofl.so.$(VERSION) libofl-systemc.a libofl-systemc-mpi.a \
	        $(patsubst %,pkgconfig/%.pc,ofl ofl-stdpar ofl-systemc ofl-systemc-mpi),'$(to_lib)/$(file)')
	rm -rf '$(to_lib)/ofl' '$(to_lib)/cmake/ofl' '$(to_prefix)/include/ofl' '$(to_prefix)/include/ofl-systemc' \
	    '$(to_prefix)/share/doc/ofl'
	$(refresh_loader)

deb: all
	+$(call step,DEB,build/deb) CC='$(CC)' MAKE='$(MAKE)' mk/make-deb $(VERSION)

.PHONY: install uninstall deb
