// Reads the program headers and dynamic sections that the linker has mapped.
#include "libofl/base/loaded_objects.h"

#include "libofl/base/prefixes.h"
#include "libofl/base/sizes.h"

#include <string.h>

struct object_search {
    uintptr_t address;
    struct dl_phdr_info *found;
};

static int visit_object(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    const struct object_search *search = argument;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD &&
            search->address - object->dlpi_addr - segment->p_vaddr < segment->p_memsz) {
            *search->found = *object;
            return 1;
        }
    }
    return 0;
}

bool object_at(const void *address, struct dl_phdr_info *object) {
    return dl_iterate_phdr(visit_object, &(struct object_search){(uintptr_t)address, object});
}

struct image_search {
    uintptr_t variable;
    uintptr_t image;
    uint64_t bytes_left;
};

static int visit_thread_locals(struct dl_phdr_info *object, size_t size, void *argument) {
    (void)size;
    struct image_search *search = argument;
    uint64_t offset = search->variable - (uintptr_t)object->dlpi_tls_data;
    for (size_t i = 0; i < object->dlpi_phnum && object->dlpi_tls_data; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_TLS && offset < segment->p_filesz) {
            search->image = object->dlpi_addr + segment->p_vaddr + offset;
            search->bytes_left = segment->p_filesz - offset;
            return 1;
        }
    }
    return 0;
}

const void *thread_local_image(const void *variable, uint64_t size, uint64_t *image_bytes) {
    struct image_search search = {.variable = (uintptr_t)variable};
    dl_iterate_phdr(visit_thread_locals, &search);
    *image_bytes = search.bytes_left < size ? search.bytes_left : size;
    return (const void *)search.image;
}

uintptr_t dynamic_entry(const ElfW(Dyn) * section, ElfW(Sxword) tag) {
    for (const ElfW(Dyn) *entry = section; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

static const ElfW(Dyn) * dynamic_section(const struct dl_phdr_info *object) {
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_DYNAMIC)
            return (const void *)(object->dlpi_addr + object->dlpi_phdr[i].p_vaddr);
    return NULL;
}

// The head of a DT_GNU_HASH table. After the filter come the buckets, each the number of its first symbol,
// and then a word for each symbol, which is odd at the end of a bucket.
struct gnu_hash {
    uint32_t bucket_count;
    uint32_t first_symbol;
    uint32_t filter_words;
    uint32_t filter_shift;
    uint64_t filter[];
};

bool object_exports(const struct dl_phdr_info *object, const char *name) {
    const ElfW(Dyn) *section = dynamic_section(object);
    const struct gnu_hash *table = (const void *)dynamic_entry(section, DT_GNU_HASH);
    const ElfW(Sym) *symbols = (const void *)dynamic_entry(section, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(section, DT_STRTAB);
    if (!symbols || !names || (uintptr_t)table <= object->dlpi_addr || table->bucket_count == 0)
        return false;
    uint32_t hash = 5381;
    for (const char *next = name; *next; next++)
        hash = hash * 33 + (unsigned char)*next;
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    const uint32_t *words = buckets + table->bucket_count;
    for (uint32_t number = buckets[hash % table->bucket_count]; number >= table->first_symbol; number++) {
        if (strcmp(names + symbols[number].st_name, name) == 0)
            return true;
        if (words[number - table->first_symbol] & 1)
            break;
    }
    return false;
}

static uint32_t end_of_symbols_in(const ElfW(Dyn) * section, ElfW(Sxword) tag, ElfW(Sxword) size_tag) {
    const ElfW(Rela) *relocations = (const void *)dynamic_entry(section, tag);
    uint32_t end = 0;
    for (size_t k = relocations ? dynamic_entry(section, size_tag) / sizeof *relocations : 0; k-- > 0;)
        end = larger(end, ELF64_R_SYM(relocations[k].r_info) + 1);
    return end;
}

// The undefined symbols come before those of the hash table. But an empty table does not say where it starts,
// and that of an executable at a fixed address has those with stubs too. The relocations, which are many
// more, then tell.
bool object_imports(const struct dl_phdr_info *object, const char *name) {
    const ElfW(Dyn) *section = dynamic_section(object);
    const struct gnu_hash *table = (const void *)dynamic_entry(section, DT_GNU_HASH);
    const ElfW(Sym) *symbols = (const void *)dynamic_entry(section, DT_SYMTAB);
    const char *names = (const char *)dynamic_entry(section, DT_STRTAB);
    if (!names || (uintptr_t)symbols <= object->dlpi_addr)
        return false;
    uint32_t end = (uintptr_t)table > object->dlpi_addr && object->dlpi_addr && table->first_symbol > 1
                       ? table->first_symbol
                       : larger(end_of_symbols_in(section, DT_JMPREL, DT_PLTRELSZ),
                                end_of_symbols_in(section, DT_RELA, DT_RELASZ));
    for (uint32_t number = 1; number < end; number++)
        if (symbols[number].st_shndx == SHN_UNDEF && strcmp(names + symbols[number].st_name, name) == 0)
            return true;
    return false;
}

bool is_system_object(const struct dl_phdr_info *object) {
    static const char *const libraries[] = {
        "libc.so",      "libm.so",     "libpthread.so", "libdl.so",      "libstdc++.so",
        "libatomic.so", "libgcc_s.so", "libofl.so",     "linux-vdso.so", NULL};
    return starts_with_any(basename(object->dlpi_name), libraries);
}

static int exports_from_system(struct dl_phdr_info *object, size_t size, void *name) {
    (void)size;
    return is_system_object(object) && object_exports(object, name);
}

// The prefixes cover what is linked statically.
bool is_system_symbol(const char *name) {
    static const char *const prefixes[] = {"__",   "ofl_", "_ZSt", "_ZNSt",    "_ZNKSt", "_Znw",
                                           "_Zna", "_Zdl", "_Zda", "_Unwind_", "atexit", NULL};
    return starts_with_any(name, prefixes) || dl_iterate_phdr(exports_from_system, (void *)name);
}
