// Protects pages with userfaultfd, and reads their state with PAGEMAP_SCAN.

#include "cache/paged/tracking.h"
#include "libofl/abi/layout.h"
#include "libofl/base/sizes.h"
#include "libofl/device/buffer.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// What the headers of Linux before 6.8 lack.
struct scan {
    uint64_t size;
    uint64_t flags;
    uint64_t begin;
    uint64_t end;
    uint64_t walk_end;
    uint64_t regions;
    uint64_t region_count;
    uint64_t most_pages;
    uint64_t inverted;
    uint64_t required;
    uint64_t any_of;
    uint64_t returned;
};
struct region {
    uint64_t begin;
    uint64_t end;
    uint64_t categories;
};
#define SCAN_PAGES _IOWR('f', 16, struct scan)
enum { CAN_BE_PROTECTED = 1, IS_WRITTEN = 2, IS_PRESENT = 8 };
enum { FAILS_UNLESS_PROTECTABLE = 2 };
enum { PROTECTS_UNPOPULATED = 1 << 13, PROTECTS_ASYNCHRONOUSLY = 1 << 15, MOVES_PAGES = 1 << 16 };
#ifndef USERFAULTFD_IOC_NEW
#define USERFAULTFD_IOC_NEW _IO(0xaa, 0)
#endif

enum { REGIONS_A_SCAN = 128 };
#define PAGE_TABLE_REACH (2 * MIB)

// Linux has a much quicker loop for just this question. Returns 1 or 0, or -1 for an error.
static int has_unprotected_page(const struct tracker *tracker, uint64_t begin, uint64_t end) {
    struct region region;
    struct scan scan = {sizeof scan,
                        FAILS_UNLESS_PROTECTABLE,
                        begin,
                        end,
                        .regions = (uintptr_t)&region,
                        .region_count = 1,
                        .most_pages = 1,
                        .required = IS_WRITTEN,
                        .returned = IS_WRITTEN};
    return ioctl(tracker->pagemap, SCAN_PAGES, &scan);
}

// That loop counts a page that has been dropped as written, which the manual does not promise. The two pages
// stay mapped, since munmap could wait for a holder that has yet to start.
static bool lists_absent_pages(const struct tracker *tracker) {
    struct failure ignored = {0};
    char *pages = reserve_memory(2 * OFL_PAGE_BYTES, &ignored);
    struct mapping mapping = {(uintptr_t)pages, .end = (uintptr_t)pages + 2 * OFL_PAGE_BYTES};
    uint64_t second = mapping.begin + OFL_PAGE_BYTES;
    return pages && tracker_add(tracker, &mapping) && tracker_protect(tracker, mapping.begin, second) &&
           has_unprotected_page(tracker, second, mapping.end) == 1;
}

static bool open_with(struct tracker *tracker, int faults, uint64_t features) {
    struct uffdio_api api = {UFFD_API, .features = PROTECTS_UNPOPULATED | PROTECTS_ASYNCHRONOUSLY | features};
    int pagemap = faults < 0 ? -1 : open("/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC);
    if (pagemap >= 0 && ioctl(faults, UFFDIO_API, &api) == 0) {
        *tracker = (struct tracker){.is_on = true, .faults = faults, .pagemap = pagemap};
        tracker->has_quick_scan = lists_absent_pages(tracker);
        return true;
    }
    if (faults >= 0)
        close(faults);
    if (pagemap >= 0)
        close(pagemap);
    return false;
}

static int create_file(int flags) {
    return (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | flags);
}

void tracker_open(struct tracker *tracker) {
    open_with(tracker, create_file(UFFD_USER_MODE_ONLY), 0);
}

// An administrator grants the privilege with a capability or a setting, or with access to the device.
static int create_privileged_file(void) {
    int faults = create_file(0);
    int device = faults < 0 ? open("/dev/userfaultfd", O_RDWR | O_CLOEXEC) : -1;
    if (device < 0)
        return faults;
    faults = ioctl(device, USERFAULTFD_IOC_NEW, O_CLOEXEC | O_NONBLOCK);
    close(device);
    return faults;
}

bool tracker_open_for_holding(struct tracker *tracker) {
    uint64_t features =
        MOVES_PAGES | UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE | UFFD_FEATURE_EVENT_REMAP;
    tracker->serves_system_calls = open_with(tracker, create_privileged_file(), features);
    return tracker->is_on || open_with(tracker, create_file(UFFD_USER_MODE_ONLY), features);
}

bool tracker_has(const struct tracker *tracker, uint64_t address) {
    struct region region;
    struct scan scan = {sizeof scan,
                        .begin = address,
                        .end = address + OFL_PAGE_BYTES,
                        .regions = (uintptr_t)&region,
                        .region_count = 1,
                        .required = CAN_BE_PROTECTED,
                        .returned = CAN_BE_PROTECTED};
    return ioctl(tracker->pagemap, SCAN_PAGES, &scan) == 1;
}

bool tracker_add(const struct tracker *tracker, const struct mapping *mapping) {
    struct uffdio_register range = {{mapping->begin, mapping->end - mapping->begin},
                                    .mode = UFFDIO_REGISTER_MODE_WP};
    return ioctl(tracker->faults, UFFDIO_REGISTER, &range) == 0;
}

// Adding a page again changes nothing, and fails only for another owner.
bool tracker_has_rival(const struct tracker *tracker, uint64_t address) {
    return tracker_has(tracker, address) &&
           !tracker_add(tracker, &(struct mapping){address, .end = address + OFL_PAGE_BYTES});
}

bool tracker_protect(const struct tracker *tracker, uint64_t begin, uint64_t end) {
    struct uffdio_writeprotect range = {{begin, end - begin}, UFFDIO_WRITEPROTECT_MODE_WP};
    return ioctl(tracker->faults, UFFDIO_WRITEPROTECT, &range) == 0;
}

// It asks for the pages that are there and protected, so a hole or an error counts as a change.
static int list_unchanged(const struct tracker *tracker, uint64_t begin, uint64_t end, struct region *regions,
                          uint64_t room) {
    struct scan scan = {sizeof scan,
                        .begin = begin,
                        .end = end,
                        .regions = (uintptr_t)regions,
                        .region_count = room,
                        .inverted = IS_WRITTEN,
                        .required = CAN_BE_PROTECTED | IS_PRESENT | IS_WRITTEN,
                        .returned = IS_PRESENT};
    return ioctl(tracker->pagemap, SCAN_PAGES, &scan);
}

// The quick loop passes over addresses that have no page table. A page that is still protected afterwards
// shows that its table was there all along, and two at a boundary show it for both tables.
bool tracker_is_unchanged(const struct tracker *tracker, uint64_t begin, uint64_t end) {
    if (!tracker->has_quick_scan || has_unprotected_page(tracker, begin, end) != 0)
        return false;
    for (uint64_t edge = round_up(begin + 1, PAGE_TABLE_REACH); edge - PAGE_TABLE_REACH < end;
         edge += 2 * PAGE_TABLE_REACH) {
        uint64_t first = smaller(edge, end) - OFL_PAGE_BYTES;
        uint64_t last = smaller(edge + OFL_PAGE_BYTES, end);
        struct region region;
        if (list_unchanged(tracker, first, last, &region, 1) != 1 ||
            region.end - region.begin != last - first)
            return false;
    }
    return true;
}

void tracker_visit_unchanged(const struct tracker *tracker, uint64_t begin, uint64_t end,
                             void (*visit)(void *context, uint64_t begin, uint64_t end), void *context) {
    struct region regions[REGIONS_A_SCAN];
    for (int count = REGIONS_A_SCAN; count == REGIONS_A_SCAN && begin < end;) {
        count = list_unchanged(tracker, begin, end, regions, REGIONS_A_SCAN);
        for (int k = 0; k < count; k++) {
            visit(context, regions[k].begin, regions[k].end);
            begin = regions[k].end;
        }
    }
}
