// The pager's state, all of it under one lock.
//
//   pager.c      frames, and the pool of views
//   table.c      a view's lines, and their entries in the device's tables
//   misses.c     fetching, on demand and ahead of it
//   placement.c  fetching a run's ranges before it starts
//   seal.c       the same for a sealed run, which has no view
//   coherence.c  release and acquire, and what a view keeps from one run to the next
//   resident.c   ranges that stay on the device
//   spans.c      the copying itself, shared among a crew of threads
//
// Each frame has a twin in host memory: the bytes as they were when host and device last agreed. What differs
// from the twin on one side is what that side has written.
#pragma once

#include "cache/paged/copy_threads.h"
#include "cache/paged/pager.h"
#include "libofl/base/sizes.h"

#include <pthread.h>

// A bit for each page of a line.
typedef uint8_t page_set;
enum { ALL_PAGES = (1 << OFL_LINE_PAGES) - 1 };

#define NO_FRAME UINT32_MAX

struct frame {
    uint32_t users;     // views and resident ranges
    bool is_shared;     // it belongs, or belonged, to a resident range
    page_set present;   // frame and twin hold these
    page_set resident;  // wholly inside resident ranges
    page_set bordering; // partly so
    page_set written;   // of those two, what a lane may have stored to
};

// A line of one view. Its place in the view's array is its place in the device's tables.
struct line {
    uint32_t number; // the address over OFL_LINE_BYTES; 0 if the place is free
    uint32_t frame;
    page_set fresh;    // as up to date as the lanes have a right to
    page_set readable; // what the tables say
    page_set writable;
    page_set dirty; // has been writable since it was last known to equal the twin
    page_set kept;  // fresh only because of ofl_keep_begin
    bool is_stack;
    uint8_t guesses; // a bit for reads and one for writes, while reading ahead
    bool has_new_writable;
    bool is_active;
    bool is_changed; // its entries have yet to be sent
};

struct index_list {
    uint32_t *items;
    uint32_t count;
};

// Part of one line.
struct span {
    uint64_t address;
    uint32_t frame;
    uint32_t bytes;
    uint32_t readable_bytes; // result: how many of them the host has
    bool is_exact;           // the frame may hold writes that the twin lacks
    bool lacks_twin;         // so a write-back stores every byte
    bool has_changed;        // result of a write-back
};

enum motion {
    MOTION_FETCH,      // host to frame and twin
    MOTION_REFRESH,    // the same, where host and twin differ
    MOTION_WRITE_BACK, // frame to host and twin, where frame and twin differ
    MOTION_EVICT,      // the same, leaving the twin
};

struct span_list {
    struct span *items;
    size_t count;
    size_t capacity;
};

struct view {
    struct pager *pager;
    struct view *next;
    struct cache_request *request; // null while it is idle
    bool is_alone;                 // the run has one lane

    struct buffer table;
    struct line *lines;
    struct index_list used;
    struct index_list ordinary; // those that are not wholly resident
    struct index_list active;   // those of them that may be anything but clean and kept
    struct index_list changed;
    struct index_list missed; // the last misses: a place times two, plus one for a write
    uint32_t classified;      // `is_stack` is known for so many of `ordinary`

    uint64_t tenure; // changes when its lines are dropped; no other view has had the same
    uint32_t pages_fetched;
    uint32_t acquires;   // since the lines were last invalidated
    uint64_t generation; // the pager's, when the lines were listed
    bool is_outdated;    // host memory may have changed under what it keeps

    struct span_list renewals;
};

struct range {
    uint64_t begin;
    uint64_t end;
    uint32_t *frames;       // for each line that it touches; null until it is loaded
    uint64_t last_batch[2]; // of misses that wanted it, to read and to write
    uint64_t placed_in[2];  // the last tenure that had all of it in a row, likewise
    bool is_in_a_row;
    bool is_written; // all of its pages are
};

struct pager {
    pthread_mutex_t lock;
    struct device *device;
    bool checks_races;
    bool is_unsound; // a transfer has failed, so frames and twins may disagree

    // Frames from `device_frames` on are in the spill buffer.
    struct buffer memory;
    struct buffer spill;
    char *twins;
    struct frame *frames;
    uint32_t device_frames;
    uint32_t frame_count;
    uint32_t first_free; // none below it is
    atomic_uint device_frames_used;
    uint32_t frames_used;
    uint32_t table_entries;

    struct view *views;
    struct seal *seals;
    struct range *ranges; // in order of address
    size_t range_count;
    size_t range_capacity;
    bool has_unloaded_ranges;
    uint64_t generation; // changes when a range is loaded or let go
    uint32_t keep_depth;
    uint64_t batches; // of misses
    uint64_t tenures;

    // On whose behalf the lock is held.
    struct failure *failure;
    struct run_counters *counters;
    struct span_list spans;
    struct crew crew;
};

static inline uint64_t line_address(const struct line *line) {
    return (uint64_t)line->number << OFL_LINE_BITS;
}

static inline page_set page_of(uint64_t address) {
    return 1 << (address >> OFL_PAGE_BITS) % OFL_LINE_PAGES;
}

// The pages that these bytes of one line touch.
static inline page_set pages_of(uint64_t address, uint64_t bytes) {
    return bytes ? 2 * page_of(address + bytes - 1) - page_of(address) : 0;
}

// The same for those of the line's bytes that lie between two addresses. There must be some.
static inline page_set pages_between(uint64_t line, uint64_t begin, uint64_t end) {
    begin = larger(line, begin);
    return pages_of(begin, smaller(line + OFL_LINE_BYTES, end) - begin);
}

// The last quarter is for the iterations that have started by the time that the slice can end.
static inline uint32_t crowded_frames(const struct pager *pager) {
    return pager->device_frames - pager->device_frames / 4;
}

// pager.c

// The device's pager, which is made when it is first needed, or null.
struct pager *pager_of(struct device *device, const struct run_settings *settings, struct failure *failure);
void pager_lock(struct pager *pager, struct failure *failure, struct run_counters *counters);
// Locks the pager of the run's device, and makes it ready for a new run. Null on failure.
struct pager *pager_enter(struct cache_request *request);
// Finishes every transfer first.
void pager_unlock(struct pager *pager);
void view_lock(struct view *view);
// Publishes the view's entries first.
void view_unlock(struct view *view);
// Returns the lowest free frame below `limit`, or NO_FRAME.
uint32_t take_frame(struct pager *pager, uint32_t limit);
void take_this_frame(struct pager *pager, uint32_t frame);
void leave_frame(struct pager *pager, uint32_t frame);
// The lowest, whose twins the host has most likely touched before. Negative if there is none.
int64_t first_free_row(const struct pager *pager, int64_t count);
// What can be added without crowding the cache, which would evict it again.
uint64_t room_for_lines(const struct pager *pager);
// For when host memory has changed. `spared` may be null.
void outdate_views(const struct pager *pager, const struct view *spared);
// Takes back the frames of views that no run is using.
void empty_idle_views(struct pager *pager);
bool pager_has_runs(const struct pager *pager);

// table.c

bool create_tables(struct view *view);
void destroy_tables(struct view *view);
void clear_claims(struct view *view);
struct line *find_line(const struct view *view, uint64_t address);
// The line takes over one use of the frame.
struct line *add_line(struct view *view, uint64_t address, uint32_t frame);
// The same for a line that has no writes to keep. It leaves its old frame and its pages.
void move_line(struct view *view, struct line *line, uint32_t frame);
// For a line whose pages are about to change.
void activate_line(struct view *view, struct line *line);
void set_access(struct view *view, struct line *line, page_set readable, page_set writable);
uint64_t entry_of(const struct pager *pager, const struct line *line, page_set pages);
// Sends the entries that have changed, after all transfers so far.
void publish_entries(struct view *view);
// Without writing back.
void drop_lines(struct view *view);
void list_ordinary_lines(struct view *view);

// misses.c

struct want {
    struct line *line;
    page_set pages;
    page_set first; // the page that was asked for, if any; no hole below it must hide it
    page_set to_write;
};

struct batch {
    struct view *view;
    struct want *wants;
    size_t count;
    size_t capacity;
};

// The view's line, which is added if need be. Null if there is no frame for it below the limit.
struct line *line_for(struct view *view, uint64_t address, uint32_t frame_limit);
void add_want(struct batch *batch, struct want want);
// Brings the pages up to date, and grants access to those that the host has. Ends the batch.
void satisfy(struct batch *batch);

// coherence.c

// For the start and the end of a run.
void begin_coherence(struct view *view);
void end_coherence(struct view *view);
// No lane may be running.
void evict_lines(struct view *view);
// Adds spans for the bytes of these pages that are not resident.
void add_ordinary_spans(struct pager *pager, const struct line *line, page_set pages, bool is_exact);
// Forgets the pages of the pager's spans that the host turned out not to have, and empties the list.
void forget_unreadable(struct view *view, enum motion motion);
// Which of the pages the host can write.
page_set writable_pages(const struct line *line, page_set pages);

// resident.c

// The first range that ends after the address, or null.
struct range *range_after(const struct pager *pager, uint64_t address);
// The first range that is loaded and overlaps these bytes, or null.
struct range *loaded_range_in(const struct pager *pager, uint64_t begin, uint64_t end);
// The frame that a resident range has for the line of this address, or NO_FRAME.
uint32_t resident_frame(const struct pager *pager, uint64_t address);
bool is_resident(const struct pager *pager, uint64_t address);
// Notes that lanes may store anywhere in a loaded range. Returns false unless the host can write all of it.
bool mark_range_written(struct pager *pager, struct range *range);
// Writes back what it can, and lets the frames go. The ranges stay declared.
void unload_ranges(struct pager *pager);
// Loads the ranges that are declared but not loaded, unless some run is using the pager.
void load_ranges(struct pager *pager);

// seal.c

// The pieces that lie in a range which is being unloaded keep its frames, and are written back as any other.
void hand_frames_to_seals(struct pager *pager, const struct range *range);

// spans.c

void add_span(struct pager *pager, struct span_list *list, struct span span);
// One span for each run of neighbouring pages.
void add_page_spans(struct pager *pager, uint64_t line, uint32_t frame, page_set pages);
// The same for their bytes between `begin` and `end`. `like` has the line's address, the frame and
// `is_exact`.
void add_spans_within(struct pager *pager, struct span_list *list, struct span like, page_set pages,
                      uint64_t begin, uint64_t end);
uint64_t total_bytes(const struct span_list *spans);
// Moves the pager's spans, and leaves them for their results.
void move_spans(struct pager *pager, enum motion motion);
// After a fetch: the first address of the pager's spans that the host lacked, or 0.
uint64_t first_unreadable(const struct pager *pager);
// Whether the host can write all of these bytes.
bool can_write_all(struct pager *pager, uint64_t begin, uint64_t end);
char *twin_of(const struct pager *pager, uint32_t frame, uint64_t address);
// Removes the lowest run of neighbouring pages from the set, and gives its offset in the line and its size.
bool take_page_run(page_set *pages, uint32_t *offset, uint32_t *bytes);
