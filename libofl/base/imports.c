// Rewrites the slots that the dynamic linker filled in, as listed by each object's relocations.
#include "libofl/base/imports.h"

#include "libofl/base/loaded_objects.h"
#include "libofl/base/locks.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE_BYTES = 4096 };

struct redirection {
    const struct import *imports;
    size_t count;
    uintptr_t spared;
    bool has_failed;
    uint64_t loads; // of objects, all of which are known to be relocated
};

// A program that is not position-independent may stand for a function with a stub of its own, which would
// come back to the replacement.
static bool find_originals(struct import *imports, size_t count) {
    for (struct import *import = imports; import < imports + count; import++) {
        Dl_info object;
        const ElfW(Sym) *symbol = NULL;
        void *found = import->original ? NULL : dlsym(RTLD_DEFAULT, import->name);
        if (found && dladdr1(found, &object, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
            symbol->st_shndx == SHN_UNDEF)
            found = dlsym(RTLD_NEXT, import->name);
        if (found)
            import->original = found;
    }
    return imports[0].original;
}

static const ElfW(Phdr) * segment_of(const struct dl_phdr_info *object, ElfW(Word) type) {
    for (ElfW(Half) k = 0; k < object->dlpi_phnum; k++)
        if (object->dlpi_phdr[k].p_type == type)
            return &object->dlpi_phdr[k];
    return NULL;
}

static bool write_slot_alone(const struct dl_phdr_info *object, void **slot, void *value) {
    const ElfW(Phdr) *sealed = segment_of(object, PT_GNU_RELRO);
    uintptr_t page = (uintptr_t)slot & -PAGE_BYTES;
    uintptr_t begin = sealed ? object->dlpi_addr + sealed->p_vaddr : 0;
    bool is_sealed =
        sealed && page >= (begin & -PAGE_BYTES) && page < ((begin + sealed->p_memsz) & -PAGE_BYTES);
    if (is_sealed && mprotect((void *)page, PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    return !is_sealed || mprotect((void *)page, PAGE_BYTES, PROT_READ) == 0;
}

// Another thread must not protect the page again meanwhile.
static bool write_slot(const struct dl_phdr_info *object, void **slot, void *value) {
    lock(LOCK_IMPORTS);
    bool is_written = write_slot_alone(object, slot, value);
    unlock(LOCK_IMPORTS);
    return is_written;
}

bool redirect_pointer(void *place, void *replacement) {
    struct dl_phdr_info object;
    if (object_at(place, &object))
        return write_slot(&object, place, replacement);
    __atomic_store_n((void **)place, replacement, __ATOMIC_RELEASE);
    return true;
}

// glibc has added the object's place to the addresses of most dynamic sections.
static const void *table_of(const struct dl_phdr_info *object, const ElfW(Dyn) * section, ElfW(Sxword) tag) {
    uintptr_t address = dynamic_entry(section, tag);
    return (const void *)(address && address < object->dlpi_addr ? address + object->dlpi_addr : address);
}

// A pointer in the object's data is changed only while it has its first value.
static void redirect_table(struct redirection *redirection, const struct dl_phdr_info *object,
                           const ElfW(Dyn) * section, ElfW(Sxword) tag, ElfW(Sxword) size_tag) {
    const ElfW(Rela) *first = table_of(object, section, tag);
    const ElfW(Sym) *symbols = table_of(object, section, DT_SYMTAB);
    const char *names = table_of(object, section, DT_STRTAB);
    size_t count = first ? dynamic_entry(section, size_tag) / sizeof *first : 0;
    for (const ElfW(Rela) *entry = first; count; entry++, count--) {
        uint32_t type = ELF64_R_TYPE(entry->r_info);
        if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT && type != R_X86_64_64)
            continue;
        const char *name = names + symbols[ELF64_R_SYM(entry->r_info)].st_name;
        void **slot = (void **)(object->dlpi_addr + entry->r_offset);
        for (const struct import *import = redirection->imports;
             import < redirection->imports + redirection->count; import++)
            if (import->original && *name == *import->name && strcmp(name, import->name) == 0 &&
                *slot != import->replacement &&
                (type != R_X86_64_64 || (*slot == import->original && !import->spares_pointers &&
                                         !dynamic_entry(section, DT_TEXTREL))))
                redirection->has_failed |= !write_slot(object, slot, import->replacement);
    }
}

static int redirect_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct redirection *redirection = context;
    const ElfW(Phdr) *dynamic = segment_of(object, PT_DYNAMIC);
    if (!dynamic || (uintptr_t)object->dlpi_phdr == redirection->spared)
        return 0;
    const ElfW(Dyn) *section = (const ElfW(Dyn) *)(object->dlpi_addr + dynamic->p_vaddr);
    redirect_table(redirection, object, section, DT_JMPREL, DT_PLTRELSZ);
    redirect_table(redirection, object, section, DT_RELA, DT_RELASZ);
    return 0;
}

// No object is added during a walk, so one that is stopped has changed nothing.
static int redirect_if_all_relocated(struct dl_phdr_info *object, size_t size, void *context) {
    const struct redirection *redirection = context;
    return object->dlpi_adds != redirection->loads || redirect_object(object, size, context);
}

static int count_loads(struct dl_phdr_info *object, size_t size, void *loads) {
    (void)size;
    *(uint64_t *)loads = object->dlpi_adds;
    return 1;
}

bool redirect_imports(struct import *imports, size_t count, const void *spared, uint64_t *loads) {
    uint64_t before = *loads;
    dl_iterate_phdr(count_loads, loads);
    if (*loads == before)
        return true;
    struct dl_phdr_info object;
    struct redirection redirection = {
        .imports = imports,
        .count = count,
        .spared = spared && object_at(spared, &object) ? (uintptr_t)object.dlpi_phdr : 0};
    // An object is listed before it has been relocated. Asking for a symbol waits until dlopen has done that,
    // but another may begin straight afterwards.
    do {
        dl_iterate_phdr(count_loads, &redirection.loads);
        redirection.has_failed = !dlsym(RTLD_DEFAULT, imports[0].name) || !find_originals(imports, count);
    } while (!redirection.has_failed && dl_iterate_phdr(redirect_if_all_relocated, &redirection));
    *loads = redirection.has_failed ? 0 : redirection.loads;
    return !redirection.has_failed;
}

bool redirect_imports_of(const void *address, struct import *imports, size_t count) {
    struct dl_phdr_info object;
    struct redirection redirection = {.imports = imports,
                                      .count = count,
                                      .has_failed =
                                          !object_at(address, &object) || !find_originals(imports, count)};
    if (!redirection.has_failed)
        redirect_object(&object, sizeof object, &redirection);
    return !redirection.has_failed;
}
