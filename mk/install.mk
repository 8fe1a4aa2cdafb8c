# make install, make uninstall and make deb.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
# The compiler and the loader search these prefixes unasked. Under any other, nothing outside it is touched.
IS_SYSTEM := $(filter /usr /usr/local,$(PREFIX:%/=%))
# `-fplugin=ofl` looks in this folder, which gets a link to the plugin.
PLUGIN_LINK_DIR ?= $(if $(IS_SYSTEM),$(GCC_PLUGIN))

HEADERS := $(filter-out %/ofl,$(wildcard libofl/include/* accessors/include/*))
INNER_HEADERS := $(sort $(shell find libofl/include/ofl accessors/include/ofl -type f))
PAGES := $(wildcard README.md LICENSE docs/*.md docs/images/*)
to_prefix = $(DESTDIR)$(PREFIX)
to_lib = $(DESTDIR)$(LIBDIR)
refresh_loader = $(if $(DESTDIR),,$(if $(IS_SYSTEM),[ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" ldconfig))

INSTALLED_FLAGS = -fplugin=$(call escaped,$(LIBDIR))/ofl/ofl.so -I$(call escaped,$(PREFIX))/include
INSTALLED_LIBS = -L$(call escaped,$(LIBDIR)) $(if $(IS_SYSTEM),,$(call rpath,$(call escaped,$(LIBDIR))))

install: all
	install -d '$(to_prefix)/bin' '$(to_prefix)/include/ofl' '$(to_prefix)/share/doc/ofl' \
	    '$(to_lib)/ofl' '$(to_lib)/pkgconfig' '$(to_lib)/cmake/ofl'
	install $(TOOLS) '$(to_prefix)/bin'
	install -m 644 $(HEADERS) '$(to_prefix)/include'
	for file in $(INNER_HEADERS); do install -D -m 644 $$file '$(to_prefix)/include/'$${file#*/include/} || exit; done
	for page in $(PAGES); do install -D -m 644 $$page '$(to_prefix)/share/doc/ofl/'$$page || exit; done
	install -m 644 build/ofl.so '$(to_lib)/ofl'
	install -m 644 build/libofl.a '$(to_lib)'
	install -m 644 build/$(SONAME) '$(to_lib)/libofl.so.$(VERSION)'
	ln -sf libofl.so.$(VERSION) '$(to_lib)/$(SONAME)'
	ln -sf $(SONAME) '$(to_lib)/libofl.so'
	printf '%s\n' $(call package_lines,$(INSTALLED_FLAGS),$(INSTALLED_LIBS)) > '$(to_lib)/pkgconfig/ofl.pc'
	for file in oflConfig oflConfigVersion; do \
	    sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' \
	        -e "s|@INCLUDE@|$$(realpath -ms --relative-to='$(LIBDIR)' '$(PREFIX)/include')|" \
	        mk/$$file.cmake.in > '$(to_lib)/cmake/ofl/'$$file.cmake || exit; \
	done
	chmod 644 '$(to_lib)/pkgconfig/ofl.pc' '$(to_lib)/cmake/ofl/'*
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
	rm -f $(foreach file,$(TOOLS:build/%=bin/%) $(addprefix include/,$(notdir $(HEADERS))),'$(to_prefix)/$(file)') \
	    $(foreach file,libofl.a libofl.so $(SONAME) libofl.so.$(VERSION) pkgconfig/ofl.pc,'$(to_lib)/$(file)')
	rm -rf '$(to_lib)/ofl' '$(to_lib)/cmake/ofl' '$(to_prefix)/include/ofl' '$(to_prefix)/share/doc/ofl'
	$(refresh_loader)

deb: all
	+CC='$(CC)' MAKE='$(MAKE)' mk/make-deb $(VERSION)

.PHONY: install uninstall deb
