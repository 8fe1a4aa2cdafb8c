// Asks Linux about one mapping at a time, or keeps a list of them all where it cannot.

#include "cache/paged/mappings.h"
#include "libofl/base/clock.h"
#include "libofl/device/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

// Not /proc/self, which is empty once the main thread has left.
#define MAPS_FILE "/proc/thread-self/maps"
#define TOTALS_FILE "/proc/thread-self/statm"

// PROCMAP_QUERY, which the headers of Linux before 6.11 lack.
struct query {
    uint64_t size;
    uint64_t flags;
    uint64_t address;
    uint64_t begin;
    uint64_t end;
    uint64_t permissions;
    uint64_t page_bytes;
    uint64_t offset;
    uint64_t inode;
    uint32_t major;
    uint32_t minor;
    uint32_t name_bytes;
    uint32_t build_id_bytes;
    uint64_t name;
    uint64_t build_id;
};
#define QUERY_MAPPING _IOWR('f', 17, struct query)
enum { QUERY_READABLE = 1, QUERY_WRITABLE = 2, QUERY_SHARED = 8, QUERY_COVERING_OR_NEXT = 16 };

// A list is read again after so many times as long as reading it took, whatever the totals say.
enum { TRUST_FACTOR = 50 };

static const struct mapping none = {.begin = UINT64_MAX, .end = UINT64_MAX};

static bool is_io_ring(const char *name) {
    return strstr(name, "[io_uring]") || strstr(name, "/[aio]");
}

// Returns false if Linux does not know the question.
static bool ask(int file, uint64_t address, bool is_shared, struct mapping *found) {
    char name[PATH_MAX];
    name[0] = '\0';
    struct query query = {sizeof query, QUERY_COVERING_OR_NEXT | (is_shared ? QUERY_SHARED : 0),
                          .address = address, .name_bytes = is_shared ? sizeof name : 0,
                          .name = is_shared ? (uintptr_t)name : 0};
    *found = none;
    if (ioctl(file, QUERY_MAPPING, &query) != 0)
        return errno == ENOENT;
    *found = (struct mapping){
        .begin = query.begin,
        .end = query.end,
        .can_read = query.permissions & (QUERY_READABLE | QUERY_WRITABLE),
        .can_write = query.permissions & QUERY_WRITABLE,
        .is_shared = query.permissions & QUERY_SHARED,
        .is_io_ring = is_io_ring(name),
        .device = (uint64_t)query.major << 32 | query.minor,
        .inode = query.inode,
        .offset = query.offset,
    };
    return true;
}

// line = begin "-" end " " "rwxs" " " offset " " major ":" minor " " inode [name]
static struct mapping parse_line(char *text) {
    struct mapping mapping = {.begin = strtoull(text, &text, 16)};
    mapping.end = strtoull(text + 1, &text, 16);
    mapping.can_write = text[2] == 'w';
    mapping.can_read = text[1] == 'r' || mapping.can_write;
    mapping.is_shared = text[4] == 's';
    mapping.offset = strtoull(text + 5, &text, 16);
    mapping.device = strtoull(text, &text, 16) << 32;
    mapping.device |= strtoull(text + 1, &text, 16);
    mapping.inode = strtoull(text, &text, 10);
    mapping.is_io_ring = is_io_ring(text);
    return mapping;
}

static void read_list(struct mappings *mappings) {
    int64_t start = clock_now();
    FILE *file = fopen(MAPS_FILE, "re");
    if (!file)
        return;
    struct failure ignored = {0};
    char *line = NULL;
    size_t capacity = 0;
    mappings->count = 0;
    while (getline(&line, &capacity, file) > 0 &&
           grow_list(&mappings->listed, mappings->count, &mappings->capacity, sizeof none, &ignored))
        mappings->listed[mappings->count++] = parse_line(line);
    free(line);
    fclose(file);
    mappings->trusted_until = start + (clock_now() - start) * TRUST_FACTOR;
}

// Mapping, unmapping and protecting change the size of the process or of its private, writable part.
static bool have_totals_changed(struct mappings *mappings) {
    char text[160] = "";
    int file = open(TOTALS_FILE, O_RDONLY | O_CLOEXEC);
    bool is_read = file >= 0 && read(file, text, sizeof text - 1) > 0;
    if (file >= 0)
        close(file);
    char size[21] = "";
    char writable[21] = "";
    // gVisor gives 0 for the second.
    if (!is_read || sscanf(text, "%20s %*s %*s %*s %*s %20s", size, writable) != 2 || writable[0] == '0')
        return true;
    snprintf(text, sizeof mappings->totals, "%s %s", size, writable);
    bool has_changed = strcmp(text, mappings->totals) != 0;
    memcpy(mappings->totals, text, sizeof mappings->totals);
    return has_changed;
}

static struct mapping look_up(struct mappings *mappings, uint64_t address, bool is_shared) {
    if (mappings->state != LIST_IS_CURRENT) {
        mappings->is_presumed = !have_totals_changed(mappings) && mappings->state == LIST_MAY_BE_OLD &&
                                clock_now() <= mappings->trusted_until;
        if (!mappings->is_presumed)
            read_list(mappings);
    }
    mappings->state = LIST_IS_CURRENT;
    size_t low = 0;
    for (size_t high = mappings->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (mappings->listed[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low < mappings->count && is_shared && !mappings->listed[low].is_shared)
        low++;
    return low < mappings->count ? mappings->listed[low] : none;
}

static struct mapping find(struct mappings *mappings, uint64_t address, bool is_shared) {
    struct mapping found;
    if (mappings->query_file >= 0 && ask(mappings->query_file, address, is_shared, &found))
        return found;
    // The program may have closed the file, and its number may be another's by now.
    mappings->query_file = -1;
    return look_up(mappings, address, is_shared);
}

bool mappings_open(struct mappings *mappings, struct failure *failure) {
    *mappings = (struct mappings){.query_file = open(MAPS_FILE, O_RDONLY | O_CLOEXEC), .state = LIST_IS_OLD};
    if (mappings->query_file < 0)
        return fail(failure, FAILURE_DECLINED, "the paged cache needs %s: %s", MAPS_FILE, strerror(errno));
    struct mapping first;
    if (!ask(mappings->query_file, 0, false, &first)) {
        close(mappings->query_file);
        mappings->query_file = -1;
    }
    return true;
}

void mappings_may_have_changed(struct mappings *mappings) {
    if (mappings->state == LIST_IS_CURRENT)
        mappings->state = LIST_MAY_BE_OLD;
}

void mappings_have_changed(struct mappings *mappings) {
    mappings->state = LIST_IS_OLD;
}

struct mapping mapping_from(struct mappings *mappings, uint64_t address) {
    return find(mappings, address, false);
}

// The next shared mapping from an address on that shows some of these bytes of the same file.
static struct mapping next_sharer(struct mappings *mappings, uint64_t address, const struct mapping *like,
                                  uint64_t offset, uint64_t bytes) {
    struct mapping other = find(mappings, address, true);
    while (other.end != UINT64_MAX &&
           !(other.can_read && other.device == like->device && other.inode == like->inode &&
             other.offset < offset + bytes && offset < other.offset + (other.end - other.begin)))
        other = find(mappings, other.end, true);
    return other;
}

bool has_alias(struct mappings *mappings, const struct mapping *mapping) {
    for (struct mapping other = {0}; mapping->is_shared && mapping->inode;) {
        other = next_sharer(mappings, other.end, mapping, mapping->offset, mapping->end - mapping->begin);
        if (other.end == UINT64_MAX)
            break;
        if (other.begin != mapping->begin && (other.can_write || mapping->can_write))
            return true;
    }
    return false;
}

bool has_io_rings(struct mappings *mappings) {
    struct mapping mapping = find(mappings, 0, true);
    while (mapping.end != UINT64_MAX && !mapping.is_io_ring)
        mapping = find(mappings, mapping.end, true);
    return mapping.is_io_ring;
}

// That is the lowest which can be written.
uint64_t canonical_address(struct mappings *mappings, const struct mapping *mapping, uint64_t address) {
    uint64_t offset = mapping->offset + (address - mapping->begin);
    for (struct mapping other = {0}; mapping->is_shared && mapping->inode;) {
        other = next_sharer(mappings, other.end, mapping, offset, 1);
        if (other.end == UINT64_MAX)
            break;
        if (other.can_write)
            return other.begin + (offset - other.offset);
    }
    return address;
}
