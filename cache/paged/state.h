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
#include "cache/paged/pager.h"
#include "cache/paged/tracking.h"
#include "libofl/base/sizes.h"

#include <pthread.h>
#include <signal.h>

// A bit for each page of a line.
typedef uint8_t page_set;
enum { ALL_PAGES = (1 << OFL_LINE_PAGES) - 1 };

#define NO_FRAME UINT32_MAX

// A page is tracked once it has been compared so often in a row with no change. Protecting it and taking the
// fault of the next store costs about as much as that.
enum { QUIET_CHECKS = 3 };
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

// Why a launch need not look at a line, if it need not.
enum listing { LISTING_NONE, LISTING_ORDINARY, LISTING_HELD, LISTING_RESIDENT, LISTING_COUNT };

// A line of one view. Its place in the view's array is its place in the device's tables.
struct line {
    uint32_t number;   // 0 if the place is free
    uint32_t frame;    // NO_FRAME once it has been evicted
    page_set readable; // what the tables say
    page_set writable;
    page_set stored; // has been writable since the last moment at which no lane was running
    uint8_t guesses; // a bit for reads and one for writes, while reading ahead
    bool has_new_writable;
    bool is_changed; // its entries have yet to be sent
    uint8_t listing;
    uint8_t writable_runs; // see withdraw_unused_grants
    bool was_withdrawn;    // see withdraw_hosts_lines
};

struct index_list {
    uint32_t *items;
    uint32_t count;
};

// Some pages of one line, to be fetched or written back.
struct want {
    uint32_t number;
    uint32_t frame;
    page_set pages;
    page_set to_write;
    page_set blank;   // only their permissions are wanted
    page_set checked; // the run has been brought them already, and they need not be compared again
    bool spares_twin; // the run only reads the line, or overwrites all of it, and never compares it

    // Results of a fetch.
    page_set readable;
    page_set writable;
    page_set plain; // see is_plain
    page_set shared;
    bool is_changed; // by the host
    bool is_rewritten;
    page_set unsure; // they had to be compared
};

struct want_list {
    struct want *items;
    size_t count;
    size_t capacity;
};

enum {
    LINES_A_TASK = 512,
    // Scanning so many lines in vain costs about as much as another system call.
    LONGEST_SCANNED_GAP = 16,
    STRETCH_WORD_BITS = 64,
    STRETCH_WORDS = 2, // few, so that threads get even shares
    STRETCH_LINES = STRETCH_WORDS * STRETCH_WORD_BITS,
};

// Tracked lines that lie close together. The sets have a bit for each line from the first on.
struct stretch {
    uint32_t first;
    uint32_t end;
    uint64_t lines[STRETCH_WORDS];
    uint64_t written[STRETCH_WORDS]; // the run may store to them
    uint64_t allowed[STRETCH_WORDS]; // by their mappings
};

struct stretch_list {
    struct stretch *items;
    size_t count;
    size_t capacity;
};

// Whether the bytes of resident ranges take part.
enum scope { SCOPE_ORDINARY, SCOPE_ALL };

// Part of one line.
struct span {
    uint64_t address;
    uint32_t frame;
    uint32_t bytes;
    // If not 0, the span is a page of which only these blocks cross, from this place among the packed ones.
    uint32_t blocks;
    uint32_t first_block;
    bool is_gathered; // its blocks are there, among the gathered ones
    bool is_exact;    // the frame may hold writes that the twin lacks
    bool lacks_twin;  // so a write-back stores every byte
    bool skips_twin;  // which is not kept
    // Results.
    page_set missing; // the host could not read them
    page_set changed;
};

enum motion {
    MOTION_FETCH,      // host to frame and twin
    MOTION_REFRESH,    // the same, where host and twin differ
    MOTION_WRITE_BACK, // frame to host and twin, where frame and twin differ
};

struct span_list {
    struct span *items;
    size_t count;
    size_t capacity;
};

// The last ranges that a view preloaded, and what came of them.
struct preload_memo {
    uint64_t epoch;
    uint32_t count;
    uint32_t preloaded;
    uint64_t bounds[OFL_RANGES][2];
    uint64_t distances[OFL_RANGES];
};

// The threads that a run keeps from the program's code.
struct runner {
    pid_t thread;
    pid_t home_thread;
    bool is_job;
    bool blocks_signals;
};

// The value of a word after which the view has acquired.
struct known_word {
    uint64_t address;
    uint64_t value;
    uint64_t bytes; // 0 for none
};

struct window_list {
    struct ofl_window items[OFL_WINDOWS];
    uint32_t count;
};

struct view {
    struct pager *pager;
    struct view *next;             // in the pager's list of running or of idle views
    const struct kernel *kernel;   // that ran last; only compared
    struct cache_request *request; // null while it is idle
    bool is_alone;                 // the run has one lane
    bool is_paused;                // none of its lanes is running
    bool has_acquired;             // in this run, so resident pages may be out of date too

    struct buffer table;
    uint32_t table_entries;
    struct line *lines;
    struct index_list used;     // numbers of lines, evicted ones too
    struct index_list ordinary; // those with LISTING_ORDINARY
    struct index_list changed;  // places
    struct index_list missed;   // the last misses: a place times two, plus one for a write
    uint32_t evicted;
    uint32_t listed[LISTING_COUNT]; // how many lines have each but the first
    bool is_sorted;                 // `ordinary` is
    uint32_t kept;                  // its length, when lines were last taken off it
    uint64_t generation;            // these three are the pager's, when that was last right
    uint64_t takings;
    uint64_t returns;
    uint64_t used_at;
    uint64_t cleanings; // the pager's, when its resident lines were last marked dirty
    uint64_t epoch;     // changes when a line loses access
    struct preload_memo memo;
    struct ofl_window windows[OFL_WINDOWS]; // of the slice that is running
    uint32_t window_count;
    struct window_list rows; // see windows.c
    bool knows_rows;

    // See gates.c.
    struct runner runner;
    bool has_gate; // that may close in this run
    bool is_gate_open;
    bool may_open;
    bool has_shared_pages; // which other processes can reach
    uint32_t host_calls;   // under way
    int64_t next_attendance;
    struct known_word known[OFL_KNOWN_WORDS];
    uint32_t known_count;

    uint64_t last_begin; // of the iterations of its last run
    uint64_t last_end;
    bool has_withdrawn; // any line

    // See should_forget.
    uint64_t effort;
    uint32_t patience;
    uint64_t forgotten_pages;

    struct span_list renewals;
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
    bool is_unsound; // a transfer has failed, so frames and twins may disagree
    struct mappings mappings;
    struct tracker tracker;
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

static inline uint64_t address_of(uint32_t number) {
    return (uint64_t)number << OFL_LINE_BITS;
}

static inline uint32_t number_of(uint64_t address) {
    return address >> OFL_LINE_BITS;
}

static inline page_set page_of(uint64_t address) {
    return 1 << (address >> OFL_PAGE_BITS) % OFL_LINE_PAGES;
}

static inline uint32_t count_pages(page_set pages) {
    return pages == ALL_PAGES ? OFL_LINE_PAGES : __builtin_popcount(pages);
}

// The pages that these bytes of one line touch.
static inline page_set pages_of(uint64_t address, uint64_t bytes) {
    return bytes ? 2 * page_of(address + bytes - 1) - page_of(address) : 0;
}

// The same for those of a line's bytes that lie between two addresses.
static inline page_set pages_between(uint32_t number, uint64_t begin, uint64_t end) {
    begin = larger(address_of(number), begin);
    end = smaller(address_of(number) + OFL_LINE_BYTES, end);
    return begin < end ? pages_of(begin, end - begin) : 0;
}

// Only those that lie wholly between them.
static inline page_set pages_inside(uint32_t number, uint64_t begin, uint64_t end) {
    return pages_between(number, round_up(begin, OFL_PAGE_BYTES), round_down(end, OFL_PAGE_BYTES));
}

// Removes the lowest run of neighbouring pages from the set, and gives its offset in the line and its size.
static inline bool take_page_run(page_set *pages, uint32_t *offset, uint32_t *bytes) {
    if (!*pages)
        return false;
    uint32_t first = __builtin_ctz(*pages);
    uint32_t count = __builtin_ctz(~((uint32_t)*pages >> first));
    *pages &= ~(((1U << count) - 1) << first);
    *offset = first * OFL_PAGE_BYTES;
    *bytes = count * OFL_PAGE_BYTES;
    return true;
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
// The same for a resident range.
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

// fetch.c

void add_want(struct pager *pager, struct want want);
// Brings the pages of the pager's wants and stretches up to date, as far as the host has them, and leaves the
// wants for their results: in order, and one for each line. Returns the effort that went into pages that were
// there already, in pages compared.
uint64_t fetch_wants(struct pager *pager, enum scope scope);

// Shares the task among the copying threads, LINES_A_TASK wants at a time, and traces it.
void run_on_wants(struct pager *pager, copy_task *task, const char *name, uint64_t pages);

// stretches.c

struct stretch *start_stretch(struct pager *pager, uint32_t number);
// Empties the list, and adds a want for each line that may have changed. Returns how many pages it scanned.
uint64_t check_stretches(struct pager *pager);

// In place of a want for a whole line, in order of address. Returns false if the line needs the want.
static inline bool add_to_stretch(struct pager *pager, const struct frame *frame, page_set to_write) {
    if ((frame->tracked & frame->present) != ALL_PAGES || frame->resident | (to_write & ~frame->shadowed))
        return false;
    struct stretch_list *list = &pager->stretches;
    struct stretch *stretch = list->count ? &list->items[list->count - 1] : NULL;
    uint32_t number = frame->number;
    if ((!stretch || number - stretch->first >= STRETCH_LINES ||
         number - stretch->end > LONGEST_SCANNED_GAP) &&
        !(stretch = start_stretch(pager, number)))
        return false;
    uint32_t place = number - stretch->first;
    stretch->end = number + 1;
    stretch->lines[place / STRETCH_WORD_BITS] |= UINT64_C(1) << place % STRETCH_WORD_BITS;
    if (to_write)
        stretch->written[place / STRETCH_WORD_BITS] |= UINT64_C(1) << place % STRETCH_WORD_BITS;
    return true;
}

// rewrites.c

// Among the pager's wants, once they are known to be unsure. Their frames then count as empty. Returns the
// number of their pages.
uint64_t find_rewritten(struct pager *pager);
// For a span that skips its twin.
void keep_sample(const struct pager *pager, const struct span *span, const char *bytes);

// patches.c

// For a whole page that the host has changed and no lane has; any copying thread may call it. Returns false
// if the caller must send the page. Otherwise the twin is up to date. `would_split` is whether the page lies
// between two that are likely to cross together.
bool list_patch(struct pager *pager, uint32_t frame, uint64_t address, const char *host, bool would_split);
// Returns how many bytes that was.
uint64_t send_listed_patches(struct pager *pager);

// write_back.c

// Whether the device is idle and has the kernels of changes.c.
bool can_run_own_kernels(struct pager *pager);
// Brings the host the device's writes to the pages of the pager's wants, and empties that list. Leaves the
// spans for their results.
void write_back_wants(struct pager *pager, enum scope scope);
// For pages that a run is about to store to, as `to_write` of the pager's wants: lets the device find their
// changes later.
void shadow_wants(struct pager *pager);

// The same under SCOPE_ORDINARY, for wants in order at the end of a run. Pages may be held instead, those
// that are marked `to_hold` among them.
void write_back_or_hold(struct pager *pager);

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

// spans.c

void add_span(struct pager *pager, struct span_list *list, struct span span);
// One span for each run of these pages, as far as it lies between `begin` and `end`. `like` has the frame and
// the flags.
void add_spans_within(struct pager *pager, struct span_list *list, struct span like, page_set pages,
                      uint64_t begin, uint64_t end);
// The same for whole pages, but for their resident bytes under SCOPE_ORDINARY.
void add_spans(struct pager *pager, struct span like, page_set pages, enum scope scope);
// Moves the pager's spans, and leaves them for their results.
void move_spans(struct pager *pager, enum motion motion);
char *twin_of(const struct pager *pager, uint32_t frame, uint64_t address);

// views.c

void view_lock(struct view *view);
// Publishes the view's entries first.
void view_unlock(struct view *view);
// Fetches the pager's wants, lets the view use what the host allows of them, and empties the list.
void grant_wants(struct view *view);
// Writes back, and takes all lines out of the view. No lane may be running.
void empty_view(struct view *view);
// Makes the kernel's view ahead of its first run, if there is room for one.
void reserve_view(struct pager *pager, const struct kernel *kernel);
void destroy_idle_views(struct pager *pager);
// These two are view_release and view_acquire for a caller that has the lock.
void release_pages(struct view *view);
void acquire_pages(struct view *view);

// gates.c

// These go before and after a run's pages are brought up to date. It is listed as running before the second.
void choose_gate(struct view *view);
void start_gate(struct view *view);
void close_gates(struct pager *pager);
// Opens them if it is time to look and the host is idle. Returns whether they are open.
bool try_gates(struct pager *pager);
// Keeps signal handlers off the run's thread, if it has a gate, until the second.
void hold_signals(struct view *view);
void release_signals(struct view *view);
// The size of its words, if a run that is about to start can have its sums merged; else 0.
uint32_t merged_bytes(const struct pager *pager, const struct cache_request *request);
// These go before and after the pager's wants are written back. A view must still be listed as running.
void prepare_merge(struct pager *pager, const struct cache_request *request);
void end_merge(struct pager *pager);

// shared_words.c

void forget_known_words(struct view *view);
// Forgets those that the host has changed.
void watch_known_words(struct view *view);

// table.c

bool create_tables(struct view *view);
void destroy_tables(struct view *view);
// And opens the gate.
void clear_claims(struct view *view);
size_t gate_offset(const struct view *view);
// Null if the view lacks it.
struct line *find_line(const struct view *view, uint32_t number);
// The same, but it adds the line if there is a frame for it below the limit.
struct line *line_for(struct view *view, uint64_t address, uint32_t frame_limit);
void evict_line(struct view *view, struct line *line);
void set_access(struct view *view, struct line *line, page_set readable, page_set writable);
uint64_t entry_of(const struct pager *pager, const struct line *line, page_set pages);
// Whether its last page is granted, and so is the next, which follows it in the frames.
bool runs_on(const struct view *view, const struct line *line, bool for_stores);
// Sends the entries that have changed, after all transfers so far.
void publish_entries(struct view *view);
// Without writing back.
void drop_lines(struct view *view);
// The numbers of the lines that are not wholly resident or held, in order. Some may have been evicted.
const struct index_list *ordinary_lines(struct view *view);
// The lines that it leaves out count as used whenever their view was.
void note_use_of_held_lines(const struct view *view);

// windows.c

// Keeps the largest, in order of size.
void insert_window(struct window_list *list, struct ofl_window window);
// As far as the list has room. They hold for one slice.
void add_granted_windows(struct view *view, struct window_list *list);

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

// preload.c

// Gives an emptied view its preloaded ranges again, in the frames that they had.
void grant_preloaded_ranges(struct view *view);

// lookup_free.c

// The pages of a line that kernels with no lookups are using, or writing.
page_set pages_of_footprints(const struct pager *pager, uint32_t number, bool only_written);
