// The host half of the `paged` cache. docs/internals/paged.md describes the protocol, and paged/state.h the
// parts.
//
// A device has one pager, which owns the frames. Each run has a view: the tables through which its lanes
// reach frames. Only the run's own thread uses it. A function that fails records why in the run.
#pragma once

#include "cache/request.h"
#include "libofl/abi/layout.h"

struct view_buffers {
    cl_mem table;
    cl_mem frames;
    cl_mem spill;
};

// The least in each of a view's two tables, and what this kernel's have. Both are powers of two.
uint32_t pager_table_entries(const struct device *device, const struct run_settings *settings);
uint32_t view_table_entries(const struct device *device, const struct kernel *kernel, uint32_t least);
// Keeps the cache from growing while a kernel gets its buffers and is enqueued. Returns how often it has
// grown.
uint32_t pager_pin_frames(const struct device *device);
void pager_unpin_frames(const struct device *device);
// For before and after a run that does not go through the pager, but straight to host memory.
void pager_step_aside(struct cache_request *request);

// What has come back from devices outside any run, when the host touched it.
uint64_t cache_bytes_returned_late(void);
// The nanoseconds that this has taken.
uint64_t cache_time_returning_late(void);
// What a host call must call in place of this function, if some of the memory that it is given may be held
// back.
void *cache_redirect_call(void *target);
// For the start and the end of each run, on any device and under any cache.
void cache_count_runs(int change);
bool cache_has_one_run(void);

// Whether a kernel's lanes may ask the host to perform an atomic or volatile access; whether that holds for
// their locals too; and whether a device's lanes count themselves in and out of those that they make.
bool shares_words(const struct kernel *kernel);
bool shares_locals(const struct kernel *kernel);
bool counts_lanes_in_gate(const struct device *device);
// If its only such accesses are additions that the host can merge afterwards, the size of their words; else
// 0.
uint32_t mergeable_bytes(const struct kernel *kernel);

// Null on failure.
struct view *view_open(struct cache_request *request, uint32_t lanes);
// Writes back. The kernel must have ended.
void view_close(struct view *view);
struct view_buffers view_buffers(const struct view *view);

// Sends the kernel's ranges ahead, before the first slice. Returns a bit for each that is preloaded, and
// gives its distance as in struct ofl_window. Both hold until view_make_room evicts them.
uint32_t view_preload(struct view *view, uint64_t *distances);
// Fills in at most OFL_WINDOWS, and returns how many.
uint32_t view_windows(struct view *view, struct ofl_window *windows);

// Gives an answer for each miss. They should be in order of address.
void view_serve(struct view *view, struct ofl_request *const *misses, uint32_t *answers, uint32_t count);
// Performs OFL_REQUEST_WORDs, which should be in order of address. Returns false, having done nothing, if the
// lanes may now do that themselves.
bool view_serve_words(struct view *view, struct ofl_request *const *requests, size_t count);
// For signals and polls, the run's thread must call this every few milliseconds, or after each burst.
void view_attend(struct view *view, int64_t now);
// Whether that call chooses when deferred signals are handled. The view may be null.
bool view_admits_signals(const struct view *view);
// Fetches what the last misses suggest, while their lanes run on.
void view_read_ahead(struct view *view);

// Fetches these lines, as far as there is room and the host has them.
void view_prefetch(struct view *view, uint64_t address, uint32_t lines);

// Whether the slice should end, so that view_make_room can evict.
bool view_is_crowded(const struct view *view);
// Returns whether it did. Lanes that have suspended may hold addresses in the windows, which stay, and in the
// preloaded ranges.
bool view_make_room(struct view *view, bool keeps_preloaded_ranges);

// Brings the host the writes of every lane that is waiting for an answer. So many host calls are to follow.
void view_release(struct view *view, uint32_t calls);
// Brings the lanes the host's writes, after so many have returned. A lane on its own must not have run since
// view_release.
void view_acquire(struct view *view, uint32_t calls);
// The same for a block that the allocator has just given out, by the end of view_finish_renewals.
void view_renew(struct view *view, uint64_t address, uint64_t bytes);
void view_finish_renewals(struct view *view);
