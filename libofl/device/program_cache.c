// One file a program: a header, the kernel's tables and the driver's binary. A file is written under another
// name and then renamed, so processes can share a folder.
#include "libofl/device/program_cache.h"

#include "libofl/base/files.h"
#include "libofl/base/loaded_objects.h"
#include "plugin/compiler/ir/forms.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define MAGIC UINT64_C(0x676f72702d6c666f) // "ofl-prog"
#define SUFFIX ".ofl-program"

enum {
    STORES_FOR_EACH_PRUNING = 32,
    DAY = 24 * 60 * 60,
    UNUSED_LIFETIME = 30 * DAY,
};

struct header {
    uint64_t magic;
    uint64_t key;
    uint64_t kernel_size;
    uint64_t binary_size;
    uint64_t hash; // of what follows
};

static const void *segment_start(const struct dl_phdr_info *object, const ElfW(Phdr) * segment) {
    return (const void *)(object->dlpi_addr + segment->p_vaddr);
}

static bool is_build_id(const struct dl_phdr_info *object, const ElfW(Phdr) * segment) {
    const ElfW(Nhdr) *first = segment_start(object, segment);
    return segment->p_type == PT_NOTE && segment->p_filesz >= sizeof *first &&
           first->n_type == NT_GNU_BUILD_ID;
}

// Adds the linker's build id to the key, or if it left none, everything that is read-only.
static uint64_t key_in_this_build(uint64_t key) {
    struct dl_phdr_info own;
    if (!object_at(key_in_this_build, &own))
        return key;
    const ElfW(Phdr) *end = own.dlpi_phdr + own.dlpi_phnum;
    for (const ElfW(Phdr) *segment = own.dlpi_phdr; segment < end; segment++)
        if (is_build_id(&own, segment))
            return ir_hash(key, segment_start(&own, segment), segment->p_filesz);
    for (const ElfW(Phdr) *segment = own.dlpi_phdr; segment < end; segment++)
        if (segment->p_type == PT_LOAD && (segment->p_flags & (PF_R | PF_W)) == PF_R)
            key = ir_hash(key, segment_start(&own, segment), segment->p_filesz);
    return key;
}

static bool name_file(char path[PATH_MAX], const char *folder, uint64_t key) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 SUFFIX, folder, key) < PATH_MAX;
}

static uint64_t hash_contents(const struct stored_program *program) {
    return ir_hash(ir_hash(0, program->kernel, program->kernel_size), program->binary, program->binary_size);
}

static bool unpack(const char *bytes, size_t size, uint64_t key, struct stored_program *program) {
    struct header header;
    if (size < sizeof header)
        return false;
    memcpy(&header, bytes, sizeof header);
    size_t rest = size - sizeof header;
    if (header.magic != MAGIC || header.key != key || header.kernel_size > rest ||
        header.binary_size != rest - header.kernel_size)
        return false;
    *program = (struct stored_program){
        .kernel = bytes + sizeof header,
        .kernel_size = header.kernel_size,
        .binary = bytes + sizeof header + header.kernel_size,
        .binary_size = header.binary_size,
    };
    return hash_contents(program) == header.hash;
}

bool program_cache_load(struct arena *arena, const char *folder, uint64_t key,
                        struct stored_program *program) {
    key = key_in_this_build(key);
    char path[PATH_MAX];
    struct stat status;
    if (!name_file(path, folder, key) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    size_t size = (size_t)status.st_size;
    char *bytes = arena_allocate(arena, size);
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    bool is_whole = fread(bytes, 1, size, file) == size;
    // The time of modification stands for that of the last use.
    if (time(NULL) - status.st_mtime > DAY)
        futimens(fileno(file), NULL);
    fclose(file);
    return is_whole && unpack(bytes, size, key, program);
}

static void remove_unused(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        struct stat status;
        if (strstr(entry->d_name, SUFFIX) && fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
            time(NULL) - status.st_mtime > UNUSED_LIFETIME)
            unlinkat(dirfd(listing), entry->d_name, 0);
    }
    closedir(listing);
}

void program_cache_store(const char *folder, uint64_t key, const struct stored_program *program) {
    key = key_in_this_build(key);
    char path[PATH_MAX];
    if (!name_file(path, folder, key) || !make_folder(folder))
        return;
    struct header header = {MAGIC, key, program->kernel_size, program->binary_size, hash_contents(program)};
    const struct iovec pieces[] = {{&header, sizeof header},
                                   {(void *)program->kernel, program->kernel_size},
                                   {(void *)program->binary, program->binary_size}};
    replace_file(path, pieces, sizeof pieces / sizeof *pieces);
    if (key % STORES_FOR_EACH_PRUNING == 0)
        remove_unused(folder);
}
