// The pager's state, all of it under one lock. docs/internals/paged.md describes the protocol.
//
//   pager.c        makes the pager, and locks it
//   frames.c       which line has which frame; rows of frames; eviction
//   growth.c       adds frames
//   fetch.c        brings pages up to date, finding the host's writes through tracking.c or by comparing
//   stretches.c    passes over the tracked lines that have not changed
//   rewrites.c     finds those that have changed all over
//   write_back.c   brings the host the device's writes, which changes.c finds on the device
//   patches.c      sends the host's scattered changes together
//   spans.c        the copying itself, shared among copy_threads.c
//   views.c        a kernel's view from one run to the next; release and acquire
//   gates.c        whether lanes may perform their own atomics; host_threads.c tells
//   shared_words.c the atomics that the host performs for them
//   table.c        a view's lines, and their entries in the device's tables
//   places.c       which of two lines gets the entry that both want
//   straighten.c   moves neighbouring lines into a row of frames
//   misses.c       fetching on demand, and ahead of it
//   preload.c      fetching a run's ranges before it starts
//   lookup_free.c  the same for a kernel with no lookups, which has no view
//   windows.c      rows of a view's pages that indexed loads may use with no lookup
//   lazy/          holding writes back until the host touches them
//   resident.c     ranges that the program moves itself
//
// A line of host memory has at most one frame, which all runs share and which outlasts them. Each frame has a
// twin in host memory: the bytes as they were when host and device last agreed. What differs from the twin on
// one side is what that side has written.
#pragma once

#include "cache/paged/changes.h"
#include "cache/paged/copy_threads.h"
#include "cache/paged/host_threads.h"
#include "cache/paged/moves.h"
#include "cache/paged/pager.h"
#include "cache/paged/tracking.h"
#include "libofl/base/sizes.h"

#include <pthread.h>
#include <signal.h>

#define NO_FRAME UINT32_MAX

// A page is tracked once it has been compared so often in a row with no change. Protecting it and taking the
// fault of the next store costs about as much as that.
enum { QUIET_CHECKS = 3 };
// A device that changes a few bytes of a page is likely to do so again. Such pages lie apart, so protecting
// each is a system call that interrupts every core. They wait for between one and two spells of so many
// checks.
enum { RESTLESS_CHECKS = 32, MOST_RESTLESS_BLOCKS = BLOCKS_A_PAGE / 2 };
// A line that the host has rewritten before so many uses in a row is taken to need no twin for the next.
enum { HABITUAL_REWRITES = 2 };

struct frame {
    uint32_t number; // of its line: the address over OFL_LINE_BYTES; 0 if the frame is free
    uint32_t next;   // in its bucket, plus one
    uint64_t used_at;
    page_set present;             // frame and twin hold these
    page_set dirty;               // a run that has ended may have changed them; see also open_pages
    page_set blank;               // a run is overwriting them, and was not sent them
    page_set shadowed;            // the device's copy of the twin is right
    page_set tracked;             // the host's copy equalled the twin after it was protected
    page_set quiet[QUIET_CHECKS]; // the host's copy had not changed at the last 1, 2... checks
    page_set resident;            // wholly inside a resident range
    page_set bordering;           // partly so
    page_set written;             // the device has changed them at some time, or they have been held
    page_set restless[2];         // it has changed a little of them in this spell, and in the last
    uint8_t checks;               // how often the line has been compared
    uint8_t rewrites;             // uses in a row before which the host had changed it all over
    uint8_t dense_runs;           // for so many more, it is taken to change all over, and is not compared
    bool is_unread;               // since it was last overwritten

    // See lazy/holder.h, whose thread changes these without the pager's lock.
    _Atomic page_set held;
    _Atomic page_set lost;  // they were unmapped while they were held
    _Atomic page_set taken; // of those that were to be held
    page_set to_hold;
    _Atomic uint8_t early_returns;
    atomic_uint held_since; // both in launches
    atomic_uint holdable_from;
};

struct resident_range {
    uint64_t begin;
    uint64_t end;
    uint32_t first_frame;   // NO_FRAME unless its frames are in a row
    uint64_t last_batch[2]; // of misses that wanted it, to read and to write
    uint64_t cleanings;     // the pager's, when it was last marked dirty
    bool is_loaded;
    bool is_writable; // all of it
    bool is_written;  // some run has asked to
};

enum { REMEMBERED_RETURNS = 1 << 12 };

struct pager {
    pthread_mutex_t lock;
    struct device *device;
    bool checks_races;
    bool is_profiled;
    bool is_unsound; // a transfer has failed, so frames and twins may disagree
    struct mappings mappings;
    struct tracker tracker;
    uint64_t quiet_comparisons; // of pages that could have been tracked, since any last were
    bool may_lend_pages;        // to a device, so no more are tracked
    struct changes changes;
    atomic_uint patch_count;  // listed in its pages
    struct holder *holder;    // null unless writes are held back
    _Atomic uint64_t takings; // changes after it has taken pages
    _Atomic uint64_t returns; // counts the lines that have had pages returned or lost; these are the last
    _Atomic uint32_t returned_lines[REMEMBERED_RETURNS];

    // Frames from `device_frames` on are in the spill buffer.
    struct buffer memory;
    struct buffer spill;
    char *twins;
    struct frame *frames;
    uint32_t *buckets; // as many as table entries; each a frame plus one
    uint32_t device_frames;
    uint32_t most_device_frames; // to which it may grow
    pthread_mutex_t growth_lock; // the guard of `memory`, and of `growths`
    uint32_t growths;
    uint32_t frame_count;
    uint32_t next_free; // where the search for one goes on
    atomic_uint device_frames_used;
    uint32_t frames_used;
    uint32_t table_entries;
    uint32_t idle_frames_checked; // see evict_idle_frames
    uint64_t clock;               // counts the times that the lock was taken

    struct view *running;
    struct view *idle; // the most recently used first
    uint32_t view_count;
    struct footprint *footprints;

    struct host_threads host_threads;
    bool are_gates_open;
    int64_t next_look;     // at whether they can be
    uint32_t merged_bytes; // of the words to which the only run adds with no gate, or 0
    bool merges_with_locks;
    pthread_cond_t merged;

    struct resident_range *ranges; // in order of address
    size_t range_count;
    size_t range_capacity;
    bool has_unloaded_ranges;
    bool has_outdated_ranges; // others have used the host's copy
    uint64_t generation;      // changes when a range is loaded or let go
    uint64_t cleanings;       // changes when a resident page stops being dirty
    uint64_t batches;         // of misses

    // On whose behalf the lock is held.
    struct failure *failure;
    struct run_counters *counters;
    struct want_list wants;
    struct stretch_list stretches;
    struct span_list spans;
    struct copy_threads threads;
    char *scratch; // SCRATCH_BYTES for each of them
};

enum { SCRATCH_BYTES = 256 << 10 };

static inline char *scratch_of(const struct pager *pager, const struct channel *channel) {
    return pager->scratch + (channel - pager->threads.channels) * SCRATCH_BYTES;
}

// The last quarter is for the iterations that have started by the time that the slice can end.
static inline uint32_t crowded_frames(const struct pager *pager) {
    return pager->device_frames - pager->device_frames / 4;
}

static inline bool pager_has_runs(const struct pager *pager) {
    return pager->running || pager->footprints;
}

static inline bool may_hold(const struct pager *pager) {
    return pager->holder && !pager_has_runs(pager) && !pager->is_unsound;
}

// pager.c

// The device's pager, which is made when it is first needed, or null.
struct pager *pager_of(struct device *device, const struct run_settings *settings, struct failure *failure);
// Empties the lists of wants, stretches and spans.
void pager_lock(struct pager *pager, struct failure *failure, struct run_counters *counters);
void pager_lock_for_run(struct pager *pager, const struct cache_request *request);
// Locks the pager of the run's device, and makes it ready for a new run. Null on failure.
struct pager *pager_enter(struct cache_request *request);
// Finishes every transfer first.
void pager_unlock(struct pager *pager);

// frames.c

// The line's frame, or NO_FRAME.
uint32_t find_frame(const struct pager *pager, uint32_t number);
// The same, but it takes one below `limit` for a line that has none. It is then safe from eviction for as
// long as the lock is held.
uint32_t frame_for(struct pager *pager, uint32_t number, uint32_t limit);
// Gives the lines from `first` up to `end` frames in a row, and returns the first of them, or NO_FRAME.
uint32_t line_up(struct pager *pager, uint32_t first, uint32_t end);
// The same, if that needs no other line to move or go.
void line_up_if_room(struct pager *pager, uint32_t first, uint32_t end);
// As the first, for a resident range.
uint32_t line_up_for_good(struct pager *pager, uint32_t first, uint32_t end);
// How many of these lines have no frame. The others are then safe from eviction, as above.
uint64_t keep_lines(struct pager *pager, uint32_t first, uint32_t end);
// Evicts what no run is using, the oldest first, until so many more lines would not crowd the cache. Returns
// whether they can be added.
bool make_room(struct pager *pager, uint64_t lines);
// Evicts every frame from `first` on that no run is using.
void evict_from(struct pager *pager, uint32_t first);
// The pages that lanes may be storing to.
page_set open_pages(const struct pager *pager, const struct frame *frame);
bool is_in_use(const struct pager *pager, const struct frame *frame);

// growth.c

// Adds frames, enough for so many more lines if it can. Returns false if it could add none.
bool grow_cache(struct pager *pager, uint64_t lines);

// lazy/holding.c

// Opens the pager's tracker too, if it succeeds.
bool start_holding(struct pager *pager);
// After this, the frames' `held` and `lost` show all that the host has done so far.
void await_faults(const struct pager *pager);
// If so, a fault must never wait for a kernel.
bool may_hold_pages_of_driver(const struct pager *pager);
// Offers the holder `to_hold` of these wants' frames, and takes what it then holds out of the wants.
void hold_pages(struct pager *pager, struct want *wants, size_t count);
// The same once for each launch, with the pages that may be held whether or not they have changed.
void hold_granted_pages(struct pager *pager);
void return_held_pages(const struct pager *pager, uint64_t begin, uint64_t end);

// Returns the pages that are held, and forgets those that were lost.
static inline page_set held_pages(struct frame *frame) {
    page_set held = frame->held;
    if (frame->lost)
        frame->present &= ~atomic_exchange(&frame->lost, 0);
    return held;
}

// resident.c

// The first range that is loaded and overlaps these bytes, or null.
struct resident_range *range_in(const struct pager *pager, uint64_t begin, uint64_t end);
// For a run that stores anywhere in the range.
void mark_range_dirty(struct pager *pager, struct resident_range *range);
// Adds wants for the dirty pages of every range, or for all of their pages.
void want_ranges(struct pager *pager, bool only_dirty);
// Loads the ranges that are only declared, and refreshes those that others may have written.
void prepare_ranges(struct pager *pager);
// Whether the host has changed any of these resident bytes, within one page, without saying so.
bool is_stale(const struct pager *pager, uint32_t frame, uint64_t address, uint64_t bytes);
page_set stale_pages(const struct pager *pager, uint32_t frame);
// Lets their frames go, without writing back. The ranges stay declared.
void unload_ranges(struct pager *pager);

// lookup_free.c

// The pages of a line that kernels with no lookups are using, or writing.
page_set pages_of_footprints(const struct pager *pager, uint32_t number, bool only_written);
