// POCL's binary is an archive of the files in one folder of its cache. It unpacks those that are missing,
// keeps those that are there whatever they hold, and aborts at the first run if it cannot load the library
// among them.
//
//   archive = "poclbin\0" header folder (file | other bytes)*
//   file    = length path size bytes          the numbers have four bytes
#include "libofl/execute/pocl/archives.h"

#include "libofl/base/files.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Version 9 is POCL 3.1's.
enum { VERSION_OFFSET = 16, ENTRY_COUNT_OFFSET = 32, VERSION_WITH_KNOWN_ENTRIES = 9 };
enum { FOLDER_OFFSET = 36, FOLDER_LENGTH = 40, LONGEST_PATH = 255 };

struct archive {
    const char *next;
    const char *end;
    const char *folder;
};

struct archived_file {
    char path[LONGEST_PATH + 1];
    const char *bytes;
    uint32_t size;
};

// It has no files if it is another driver's, or of an unknown form.
static struct archive open_archive(const char *binary, size_t size) {
    const char *folder = binary + FOLDER_OFFSET;
    if (size <= FOLDER_OFFSET + FOLDER_LENGTH || memcmp(binary, "poclbin", sizeof "poclbin") != 0 ||
        folder[FOLDER_LENGTH] || folder[2] != '/' || strspn(folder, "ABCDEFGHIJKLMNOP/") != FOLDER_LENGTH)
        return (struct archive){binary, binary, NULL};
    return (struct archive){folder + FOLDER_LENGTH, binary + size, folder};
}

static uint32_t number_at(const char *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return number;
}

static bool next_file(struct archive *archive, struct archived_file *file) {
    const size_t numbers = 2 * sizeof(uint32_t);
    for (; (size_t)(archive->end - archive->next) > numbers; archive->next++) {
        size_t left = (size_t)(archive->end - archive->next) - numbers;
        uint32_t length = number_at(archive->next);
        const char *path = archive->next + sizeof length;
        if (length == 0 || length > LONGEST_PATH || length > left || *path != '/' ||
            number_at(path + length) > left - length || memchr(path, '\0', length) ||
            memmem(path, length, "..", 2))
            continue;
        *file =
            (struct archived_file){.bytes = path + length + sizeof length, .size = number_at(path + length)};
        memcpy(file->path, path, length);
        archive->next = file->bytes + file->size;
        return true;
    }
    return false;
}

static bool is_library(const struct archived_file *file) {
    const char *ending = strrchr(file->path, '.');
    return ending && strcmp(ending, ".so") == 0;
}

// The folder's own entries come first, each after its length in eight bytes. POCL may pack an empty one,
// and aborts on reading it.
static bool has_whole_entries(const char *binary, const struct archive *archive) {
    if (!archive->folder || number_at(binary + VERSION_OFFSET) != VERSION_WITH_KNOWN_ENTRIES)
        return true;
    const char *next = archive->next + 1;
    for (uint32_t left = number_at(binary + ENTRY_COUNT_OFFSET); left > 0; left--) {
        uint64_t length;
        if ((size_t)(archive->end - next) < sizeof length)
            return false;
        memcpy(&length, next, sizeof length);
        next += sizeof length;
        if (length == 0 || length > (size_t)(archive->end - next))
            return false;
        next += length;
    }
    return true;
}

// A linker writes the table of sections last.
bool archive_is_whole(const void *binary, size_t size) {
    struct archive archive = open_archive(binary, size);
    if (!has_whole_entries(binary, &archive))
        return false;
    for (struct archived_file file; next_file(&archive, &file);) {
        Elf64_Ehdr header;
        if (!is_library(&file))
            continue;
        if (file.size < sizeof header)
            return false;
        memcpy(&header, file.bytes, sizeof header);
        if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
            header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize > file.size)
            return false;
    }
    return true;
}

static bool find_unpacked(const struct archive *archive, const struct archived_file *file,
                          char path[PATH_MAX]) {
    char caches[PATH_MAX];
    const char *own = getenv("POCL_CACHE_DIR");
    return (own || find_user_caches(caches)) &&
           snprintf(path, PATH_MAX, "%s%s/%s%s", own ? own : caches, own ? "" : "/pocl/kcache",
                    archive->folder, file->path) < PATH_MAX;
}

static bool differs(const char *path, const struct archived_file *file) {
    FILE *unpacked = fopen(path, "re");
    char *bytes = unpacked ? malloc(file->size + 1UL) : NULL;
    bool is_other = bytes && (fread(bytes, 1, file->size + 1UL, unpacked) != file->size ||
                              memcmp(bytes, file->bytes, file->size) != 0);
    free(bytes);
    if (unpacked)
        fclose(unpacked);
    return is_other;
}

void repair_unpacked(const void *binary, size_t size) {
    struct archive archive = open_archive(binary, size);
    char path[PATH_MAX];
    for (struct archived_file file; next_file(&archive, &file);)
        if (find_unpacked(&archive, &file, path) && differs(path, &file))
            replace_file(path, &(struct iovec){(void *)file.bytes, file.size}, 1);
}

// A full disk leaves the library out, and a folder may be mounted so that nothing in it can run.
bool check_unpacked(const void *binary, size_t size, struct failure *failure) {
    struct archive archive = open_archive(binary, size);
    const char *keeps_files = getenv("POCL_KERNEL_CACHE");
    char path[PATH_MAX];
    for (struct archived_file file; next_file(&archive, &file);) {
        if (!is_library(&file) || (keeps_files && *keeps_files != '1') ||
            !find_unpacked(&archive, &file, path))
            continue;
        void *library = differs(path, &file) ? NULL : dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        if (!library) {
            dlerror();
            return fail(failure, FAILURE_DECLINED, "the driver cannot write or load %s", path);
        }
        dlclose(library);
    }
    return true;
}
