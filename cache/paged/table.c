// A view's lines, and the copy of them that lanes read: a table for loads, a table for stores, the claims
// and the gate.
//
// Only the host writes the tables. They are open-addressed, so a line that is evicted keeps its place until
// all are dropped together.

#include "cache/paged/view.h"
#include "libofl/base/sizes.h"

#include <stdlib.h>
#include <string.h>

// One transfer of so many unchanged entries costs less than a second transfer.
enum { LARGEST_GAP = 256, MOST_ENTRIES_A_TRANSFER = 8192 };

// Lines whose addresses differ by a multiple of the table's reach want the same place, and each access of the
// loser is a slow one. An engine has gigabytes that could lose, and its launch is as slow as its slowest
// warp.
uint32_t view_table_entries(const struct device *device, const struct kernel *kernel, uint32_t least) {
    return device->is_gpu && kernel->traits.is_large ? larger(least, smaller(16 * least, 1 << 22)) : least;
}

size_t gate_offset(const struct view *view) {
    return 2 * (size_t)view->table_entries * sizeof(uint64_t) + OFL_MISS_CELLS * sizeof(uint32_t);
}

static size_t table_bytes(const struct view *view) {
    return gate_offset(view) + sizeof(struct ofl_gate);
}

// For the lines and the lists of them.
static size_t host_bytes(const struct view *view) {
    size_t entries = view->table_entries;
    return entries * sizeof(struct line) + (3 * entries + OFL_MISS_CELLS) * sizeof(uint32_t);
}

// A command to fill a buffer is a kernel, and would wait for those that are waiting for this thread.
static void clear_from(struct view *view, size_t offset) {
    struct channel *channel = &view->pager->threads.channels[0];
    for (size_t at = offset; at < view->table.bytes; at += CHANNEL_BYTES) {
        size_t bytes = smaller(view->table.bytes - at, CHANNEL_BYTES);
        channel_send_staged(channel, &view->table, at, memset(channel_stage(channel, bytes), 0, bytes),
                            bytes);
    }
}

void clear_claims(struct view *view) {
    clear_from(view, gate_offset(view) - OFL_MISS_CELLS * sizeof(uint32_t));
    view->is_gate_open = true;
}

bool create_tables(struct view *view) {
    struct pager *pager = view->pager;
    size_t entries = view->table_entries;
    view->lines = reserve_memory(host_bytes(view), pager->failure);
    if (view->lines &&
        buffer_reserve(&view->table, pager->device, BUFFER_ON_DEVICE, table_bytes(view), pager->failure)) {
        view->used.items = (uint32_t *)(view->lines + entries);
        view->ordinary.items = view->used.items + entries;
        view->changed.items = view->ordinary.items + entries;
        view->missed.items = view->changed.items + entries;
        if (!view->table.host)
            clear_from(view, 0);
        if (copy_threads_check(&pager->threads, pager->failure))
            return true;
    }
    destroy_tables(view);
    return false;
}

void destroy_tables(struct view *view) {
    buffer_release(&view->table);
    release_memory(view->lines, host_bytes(view));
}

struct line *place_of_line(const struct view *view, uint32_t number) {
    uint32_t mask = view->table_entries - 1;
    uint32_t place = number & mask;
    while (view->lines[place].number && view->lines[place].number != number)
        place = (place + OFL_PROBE_STEP(number)) & mask;
    return &view->lines[place];
}

struct line *find_line(const struct view *view, uint32_t number) {
    struct line *line = place_of_line(view, number);
    return line->number && line->frame != NO_FRAME ? line : NULL;
}

static void note_change(struct view *view, struct line *line) {
    if (!line->is_changed)
        view->changed.items[view->changed.count++] = line - view->lines;
    line->is_changed = true;
    view->knows_rows = false;
}

static void set_listing(struct view *view, struct line *line, enum listing listing) {
    view->listed[line->listing] -= line->listing != LISTING_NONE;
    view->listed[listing] += listing != LISTING_NONE;
    line->listing = listing;
}

static void list_line(struct view *view, struct line *line) {
    struct index_list *list = &view->ordinary;
    if (line->listing == LISTING_ORDINARY)
        return;
    set_listing(view, line, LISTING_ORDINARY);
    view->is_sorted &= !list->count || list->items[list->count - 1] < line->number;
    list->items[list->count++] = line->number;
}

// For a line that is new in this place.
static void note_used(struct view *view, const struct line *place, uint32_t number) {
    bool is_displaced = place != first_place(view, number);
    view->used.items[view->used.count++] = number;
    view->displaced += is_displaced;
    view->has_new_loser |= is_displaced;
}

void insert_line(struct view *view, const struct line *line) {
    struct line *place = place_of_line(view, line->number);
    note_used(view, place, line->number);
    note_change(view, place);
    *place = *line;
    place->is_changed = place->has_new_writable = true;
}

struct line *line_for(struct view *view, uint64_t address, uint32_t frame_limit) {
    if (address < OFL_LINE_BYTES || address >> OFL_ADDRESS_BITS)
        return NULL;
    struct line *line = place_of_line(view, number_of(address));
    if (line->number && line->frame != NO_FRAME)
        return line;
    uint32_t frame = frame_for(view->pager, number_of(address), frame_limit);
    if (frame == NO_FRAME)
        return NULL;
    if (line->number)
        view->evicted--;
    else
        note_used(view, line, number_of(address));
    line->number = number_of(address);
    line->frame = frame;
    if (view->pager->frames[frame].resident == ALL_PAGES && line->listing != LISTING_ORDINARY)
        set_listing(view, line, LISTING_RESIDENT);
    else
        list_line(view, line);
    note_change(view, line);
    note_new_line(view, line);
    return line;
}

void evict_line(struct view *view, struct line *line) {
    set_access(view, line, 0, 0);
    line->stored = 0;
    line->writable_runs = 0;
    line->frame = NO_FRAME;
    if (line->listing != LISTING_ORDINARY)
        set_listing(view, line, LISTING_NONE);
    view->evicted++;
}

void set_access(struct view *view, struct line *line, page_set readable, page_set writable) {
    line->stored |= writable;
    if (line->readable == readable && line->writable == writable)
        return;
    note_change(view, line);
    view->epoch += (line->readable & ~readable) || (line->writable & ~writable);
    if (line->listing == LISTING_HELD && (readable | writable) & ~(line->readable | line->writable))
        list_line(view, line);
    line->has_new_writable |= line->writable != writable;
    struct line *before = ((line->readable ^ readable) | (line->writable ^ writable)) & 1
                              ? find_line(view, line->number - 1)
                              : NULL;
    if (before) {
        note_change(view, before);
        before->has_new_writable |= (line->writable ^ writable) & 1;
    }
    line->readable = readable;
    line->writable = writable;
}

uint64_t entry_of(const struct pager *pager, const struct line *line, page_set pages) {
    uint32_t high = line->frame << OFL_ENTRY_FRAME_SHIFT | pages;
    if (line->frame >= pager->device_frames)
        high = OFL_ENTRY_SPILLED | (uint32_t)pages << OFL_ENTRY_SPILLED_PAGES_SHIFT |
               (line->frame - pager->device_frames) << OFL_ENTRY_FRAME_SHIFT;
    return pages ? (uint64_t)high << 32 | line->number : line->number;
}

// So that an object which lies across two lines can have one lookup.
bool runs_on(const struct view *view, const struct line *line, bool for_stores) {
    if (!((for_stores ? line->writable : line->readable) >> (OFL_LINE_PAGES - 1)) ||
        line->frame + 1 >= view->pager->device_frames)
        return false;
    const struct line *next = find_line(view, line->number + 1);
    return next && next->frame == line->frame + 1 && (for_stores ? next->writable : next->readable) & 1;
}

static void send_entries(struct view *view, uint32_t first, uint32_t end, bool for_stores) {
    struct pager *pager = view->pager;
    struct channel *channel = &pager->threads.channels[0];
    size_t bytes = (end - first) * sizeof(uint64_t);
    uint64_t *entries = (uint64_t *)channel_stage(channel, bytes);
    for (uint32_t place = first; place < end; place++) {
        const struct line *line = &view->lines[place];
        entries[place - first] = entry_of(pager, line, for_stores ? line->writable : line->readable) |
                                 (uint64_t)runs_on(view, line, for_stores) << (32 + OFL_LINE_PAGES);
    }
    size_t offset = (first + (for_stores ? (size_t)view->table_entries : 0)) * sizeof(uint64_t);
    channel_send_staged(channel, &view->table, offset, (char *)entries, bytes);
}

static int compare_indexes(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a;
    uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void publish_entries(struct view *view) {
    const uint32_t *places = view->changed.items;
    uint32_t count = view->changed.count;
    if (count > 1)
        qsort(view->changed.items, count, sizeof *places, compare_indexes);
    for (uint32_t k = 0; k < count;) {
        uint32_t first = places[k];
        uint32_t end = first;
        bool for_stores_too = false;
        for (; k < count && places[k] - end <= LARGEST_GAP && end - first < MOST_ENTRIES_A_TRANSFER; k++) {
            struct line *line = &view->lines[places[k]];
            for_stores_too |= line->has_new_writable;
            line->has_new_writable = false;
            line->is_changed = false;
            end = places[k] + 1;
        }
        send_entries(view, first, end, false);
        if (for_stores_too)
            send_entries(view, first, end, true);
    }
    view->changed.count = 0;
}

// A line can be found only while those before it in its chain are there.
void clear_places(struct view *view) {
    for (uint32_t k = 0; k < view->used.count; k++)
        view->used.items[k] = place_of_line(view, view->used.items[k]) - view->lines;
    for (uint32_t k = 0; k < view->used.count; k++) {
        struct line *line = &view->lines[view->used.items[k]];
        note_change(view, line);
        *line =
            (struct line){.is_changed = true, .has_new_writable = line->has_new_writable || line->writable};
    }
    view->used.count = 0;
    view->missed.count = 0;
    view->displaced = 0;
}

void drop_lines(struct view *view) {
    clear_places(view);
    view->evicted = 0;
    view->ordinary.count = 0;
    memset(view->listed, 0, sizeof view->listed);
    view->effort = 0;
    view->epoch++;
}

// A line whose pages are all held needs nothing at a launch.
static enum listing listing_of(const struct pager *pager, const struct line *line) {
    if (line->frame == NO_FRAME)
        return LISTING_NONE;
    const struct frame *frame = &pager->frames[line->frame];
    page_set held = frame->held;
    if (frame->resident == ALL_PAGES)
        return LISTING_RESIDENT;
    return held && !((line->readable | line->writable | line->stored) & ~held) ? LISTING_HELD
                                                                               : LISTING_ORDINARY;
}

static void keep_ordinary_lines(struct view *view) {
    uint32_t count = 0;
    for (uint32_t k = 0; k < view->ordinary.count; k++) {
        struct line *line = place_of_line(view, view->ordinary.items[k]);
        set_listing(view, line, listing_of(view->pager, line));
        if (line->listing == LISTING_ORDINARY)
            view->ordinary.items[count++] = line->number;
    }
    view->ordinary.count = count;
}

// Returns false if the pager no longer remembers them all. The holder may be overwriting the oldest.
static bool list_returned_lines(struct view *view, uint64_t returns) {
    const struct pager *pager = view->pager;
    for (uint64_t k = view->returns; k < returns && returns - view->returns < REMEMBERED_RETURNS; k++) {
        struct line *line = find_line(view, pager->returned_lines[k % REMEMBERED_RETURNS]);
        if (line && line->listing == LISTING_HELD)
            list_line(view, line);
    }
    return pager->returns - view->returns < REMEMBERED_RETURNS;
}

const struct index_list *ordinary_lines(struct view *view) {
    const struct pager *pager = view->pager;
    uint64_t takings = pager->takings;
    uint64_t returns = pager->returns;
    bool is_current = list_returned_lines(view, returns) && view->generation == pager->generation;
    for (uint32_t k = 0; k < view->used.count && !is_current; k++)
        list_line(view, place_of_line(view, view->used.items[k]));
    if (!is_current || view->takings != takings || view->kept != view->ordinary.count)
        keep_ordinary_lines(view);
    if (!view->is_sorted)
        qsort(view->ordinary.items, view->ordinary.count, sizeof *view->ordinary.items, compare_indexes);
    view->is_sorted = true;
    view->kept = view->ordinary.count;
    view->generation = pager->generation;
    view->takings = takings;
    view->returns = returns;
    return &view->ordinary;
}

void note_use_of_held_lines(const struct view *view) {
    for (uint32_t k = 0; k < view->used.count && view->listed[LISTING_HELD]; k++) {
        const struct line *line = find_line(view, view->used.items[k]);
        struct frame *frame =
            line && line->listing == LISTING_HELD ? &view->pager->frames[line->frame] : NULL;
        if (frame)
            frame->used_at = larger(frame->used_at, view->used_at);
    }
}
