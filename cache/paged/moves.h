// What crosses between host and device: the pager's lists of it, and the steps that work through them.
#pragma once

#include "cache/paged/copy_threads.h"
#include "cache/paged/pages.h"

struct pager;

// Some pages of one line, to be fetched or written back.
struct want {
    uint32_t number;
    uint32_t frame;
    page_set pages;
    page_set to_write;
    page_set blank;   // only their permissions are wanted
    page_set checked; // the run has been brought them already, and they need not be compared again
    bool spares_twin; // the run only reads the line, or overwrites all of it, and never compares it
    bool is_touched;  // the run touches every page of the line

    // Results of a fetch.
    page_set readable;
    page_set writable;
    page_set plain; // see is_plain
    page_set shared;
    bool is_changed; // by the host
    bool is_rewritten;
    page_set unsure; // they had to be compared
};

// No other thread may unmap what the run is sure to touch, so read_steady_host can copy it.
static inline bool is_steady(const struct want *want) {
    return want->is_touched && (want->readable & want->plain) == ALL_PAGES;
}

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
    bool is_steady;   // as its want is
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

// fetch.c

void add_want(struct pager *pager, struct want want);
// Brings the pages of the pager's wants and stretches up to date, as far as the host has them, and leaves the
// wants for their results: in order, and one for each line. Returns the effort that went into pages that were
// there already, in pages compared.
uint64_t fetch_wants(struct pager *pager, enum scope scope);

// Shares the task among the copying threads, LINES_A_TASK wants at a time, and traces it.
void run_on_wants(struct pager *pager, copy_task *task, const char *name, uint64_t pages);

// rewrites.c

// Wakes the copy threads if many of the pager's wants were rewritten last time.
void expect_rewrites(struct pager *pager);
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
