// Asks the dynamic linker for functions by name and by address, and finds the executable's stubs.
#include "libofl/base/symbols.h"

#include "libofl/base/loaded_objects.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unwind.h>

typedef char *demangler(const char *name, char *buffer, size_t *size, int *status);

static struct symbol_stubs stubs;

static void *find_in_loaded(const char *library, const char *name) {
    void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return NULL;
    void *address = dlsym(handle, name);
    dlclose(handle);
    return address;
}

void *symbol_find(const char *name) {
    void *address = dlsym(RTLD_DEFAULT, name);
    if (!address)
        address = find_in_loaded("libstdc++.so.6", name);
    // A miss here is not the program's, and must not show in its next dlerror.
    dlerror();
    return address;
}

void *symbol_require(const char *name) {
    void *address = symbol_find(name);
    if (address)
        return address;
    bool is_cxx = strncmp(name, "_Z", strlen("_Z")) == 0 || strncmp(name, "__cxa_", strlen("__cxa_")) == 0;
    void *library = dlopen(is_cxx ? "libstdc++.so.6" : "libm.so.6", RTLD_LAZY | RTLD_NODELETE);
    address = library ? dlsym(library, name) : NULL;
    dlerror();
    return address;
}

const char *symbol_at(const void *address) {
    Dl_info found;
    return dladdr(address, &found) && found.dli_saddr == address ? found.dli_sname : NULL;
}

void symbol_demangle(const char *name, char *to, size_t size) {
    demangler *demangle = strncmp(name, "_Z", 2) == 0 ? (demangler *)symbol_find("__cxa_demangle") : NULL;
    char *plain = demangle ? demangle(name, NULL, NULL, NULL) : NULL;
    snprintf(to, size, "%s", plain ? plain : name);
    free(plain);
}

bool object_keep_loaded(const void *address) {
    struct dl_phdr_info object;
    return object_at(address, &object) && dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

struct caller_search {
    bool has_met_linker;
    bool is_inside;
};

// The linker also runs constructors at start-up, without its lock, but then nothing has called it.
static _Unwind_Reason_Code visit_caller(struct _Unwind_Context *frame, void *argument) {
    struct caller_search *search = argument;
    struct dl_phdr_info object;
    if (!object_at((void *)_Unwind_GetIP(frame), &object))
        return _URC_NO_REASON;
    bool is_linker = object.dlpi_addr == getauxval(AT_BASE);
    search->is_inside = search->has_met_linker && !is_linker;
    search->has_met_linker |= is_linker;
    return search->is_inside ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool is_inside_dlopen(void) {
    struct caller_search search = {0};
    _Unwind_Backtrace(visit_caller, &search);
    return search.is_inside;
}

// The first library in the order of loading that defines `name` itself, which is the one that the PLT binds.
static const void *find_definition(const struct link_map *executable, const char *name) {
    for (const struct link_map *library = executable->l_next; library; library = library->l_next) {
        void *address = find_in_loaded(library->l_name, name);
        struct dl_phdr_info object;
        if (address && object_at(address, &object) && object.dlpi_addr == library->l_addr)
            return address;
    }
    return NULL;
}

// A stub that stands for its function is an undefined symbol with a value.
static void list_stubs(const struct link_map *executable) {
    const ElfW(Rela) *slots = (const ElfW(Rela) *)dynamic_entry(executable->l_ld, DT_JMPREL);
    const ElfW(Sym) *symbols = (const ElfW(Sym) *)dynamic_entry(executable->l_ld, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(executable->l_ld, DT_STRTAB);
    size_t slot_count = dynamic_entry(executable->l_ld, DT_PLTRELSZ) / sizeof *slots;
    stubs.items = slot_count ? calloc(slot_count, sizeof *stubs.items) : NULL;
    for (size_t i = 0; stubs.items && i < slot_count; i++) {
        const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(slots[i].r_info)];
        if (symbol->st_shndx != SHN_UNDEF || !symbol->st_value)
            continue;
        const void *target = find_definition(executable, names + symbol->st_name);
        if (target)
            stubs.items[stubs.count++] = (struct symbol_stub){(const void *)symbol->st_value, target};
    }
}

static void find_stubs(void) {
    void *handle = dlopen(NULL, RTLD_LAZY);
    struct link_map *executable;
    if (handle && dlinfo(handle, RTLD_DI_LINKMAP, (void *)&executable) == 0 && executable->l_addr == 0 &&
        executable->l_ld)
        list_stubs(executable);
    dlerror();
}

struct symbol_stubs symbol_stubs(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_stubs);
    return stubs;
}
