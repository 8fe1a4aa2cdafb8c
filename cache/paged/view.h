// One kernel's view of the pager's frames, and the files that keep it. All of it is under the pager's lock.
#pragma once

#include "cache/paged/state.h"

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
    uint32_t displaced;                // lines that are not in their first place
    bool has_new_loser;                // since places were last settled
    uint32_t runs_until_straightening; // 0 for none
    uint32_t runs_after_a_break;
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
    uint32_t kept_rows; // so many of them outlast an emptying of the view

    // See gates.c.
    struct runner runner;
    bool has_gate; // that may close in this run
    bool is_gate_open;
    bool may_open;
    uint32_t watched_batches; // of requests for words; until so many more have come, the gate stays closed
    bool has_shared_pages;    // which other processes can reach
    uint32_t host_calls;      // under way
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
// Where a lane looks for the line before it tries any other place.
static inline struct line *first_place(const struct view *view, uint32_t number) {
    return &view->lines[number & (view->table_entries - 1)];
}
// The line's place, or the free one where it belongs.
struct line *place_of_line(const struct view *view, uint32_t number);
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
// The first takes every line out of its place, and the second puts one back.
void clear_places(struct view *view);
void insert_line(struct view *view, const struct line *line);
// Without writing back.
void drop_lines(struct view *view);
// The numbers of the lines that are not wholly resident or held, in order. Some may have been evicted.
const struct index_list *ordinary_lines(struct view *view);
// The lines that it leaves out count as used whenever their view was.
void note_use_of_held_lines(const struct view *view);

// places.c

// No lane of the view may be running.
void settle_places(struct view *view);

// straighten.c

void note_new_line(struct view *view, const struct line *line);
// For a view that is neither idle nor running yet.
void straighten_rows(struct view *view);

// windows.c

// Keeps the largest, in order of size.
void insert_window(struct window_list *list, struct ofl_window window);
// As far as the list has room. They hold for one slice.
void add_granted_windows(struct view *view, struct window_list *list);

// preload.c

// Gives an emptied view its kept rows again, and perhaps its preloaded ranges, in the frames that they had.
void grant_kept_ranges(struct view *view, bool keeps_preloaded_ranges);
