// The memory of a run whose kernel is lookup-free. It needs no view, since it cannot miss.
//
// Ranges that overlap make one piece. The lines of a piece have frames in a row, which stay where they are
// for as long as the run lasts.
#pragma once

#include "cache/request.h"

struct piece {
    uint64_t begin;
    uint64_t end;
    uint64_t written_begin; // both 0 if the run only reads it
    uint64_t written_end;
    uint64_t sure_begin; // the run touches every page between these
    uint64_t sure_end;
    bool is_read;
    bool is_overwritten; // each byte between the two bounds above
    bool is_resident;    // wholly inside one range, so nothing crosses
    bool may_be_blank;   // its whole overwritten pages need no twins, nor any sending unless they are read
};

struct footprint {
    struct cache_request *request;
    struct pager *pager;
    struct footprint *next; // among those that are open
    struct piece pieces[KERNEL_MOST_RANGES];
    uint32_t piece_count;
    uint32_t merged_bytes; // as in the pager, if it adds to words that host threads may share
    uint64_t returns;      // the pager's, before it looked at what is held
    bool has_results;      // it writes something that is neither resident nor held
};

// Places all of the kernel's ranges, and gives their distances as in struct ofl_window. Returns false if the
// run has failed, or if some range cannot be preloaded or is not worth it.
bool footprint_open(struct footprint *footprint, struct cache_request *request, uint64_t *distances);
// Whether it is likely to have nothing to write back, so that its kernel is worth queueing.
bool footprint_may_be_left(const struct footprint *footprint);
// Writes back. The kernel must have ended, or been queued.
void footprint_close(struct footprint *footprint);
// How many iterations come before the first whose store is likely to start a line of a GPU's own cache.
uint32_t footprint_rotation(const struct footprint *footprint);
cl_mem footprint_frames(const struct footprint *footprint);
