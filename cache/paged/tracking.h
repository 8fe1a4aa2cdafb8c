// Has Linux note which pages the process writes, with no signal and no privilege. It needs Linux 6.7.
//
// A page is protected through userfaultfd, in the mode in which Linux itself lifts the protection at the
// first store, a system call's too. So a page that is still there and still protected has not changed.
#pragma once

#include "cache/paged/mappings.h"

struct tracker {
    bool is_on;
    bool serves_system_calls; // which needs privilege; else they fail on a page that is missing
    bool has_quick_scan;
    int faults; // the userfaultfd
    int pagemap;
};

// Leaves it off where Linux is too old, or refuses.
void tracker_open(struct tracker *tracker);

// The same with the means to move pages, of Linux 6.8. Reports must then be read, for munmap waits for that.
// Returns false, and leaves the tracker zeroed, if there are none.
bool tracker_open_for_holding(struct tracker *tracker);

// Whether the mapping at this address has been added, and has not been replaced or moved since.
bool tracker_has(const struct tracker *tracker, uint64_t address);
// It takes a whole mapping, since one that was split could no longer be given to mremap.
bool tracker_add(const struct tracker *tracker, const struct mapping *mapping);
// Whether another userfaultfd has the mapping at this address: the program's, or another device's. The scans
// cannot tell its protection from this tracker's, and the mapping may have been replaced since it was added.
bool tracker_has_rival(const struct tracker *tracker, uint64_t address);
// For whole pages of a mapping that has been added. They must be read after this, not before.
bool tracker_protect(const struct tracker *tracker, uint64_t begin, uint64_t end);

// Whether no page here has changed since it was protected, as far as a quick look can tell. It passes over
// addresses that are not mapped.
bool tracker_is_unchanged(const struct tracker *tracker, uint64_t begin, uint64_t end);
// Calls `visit`, in order, for the runs of pages that certainly have not changed since they were protected.
void tracker_visit_unchanged(const struct tracker *tracker, uint64_t begin, uint64_t end,
                             void (*visit)(void *context, uint64_t begin, uint64_t end), void *context);
