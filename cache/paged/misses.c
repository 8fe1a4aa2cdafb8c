// Serves a batch of misses, and then reads ahead of them.

#include "cache/paged/view.h"
#include "libofl/base/host_memory.h"

#include <signal.h>

enum {
    // The first lines of a view are for scalars on the stack and among the globals, and get a page at a time.
    SINGLE_PAGE_LINES = 6,
    // Reading ahead adds this fraction to a stretch of lines in use, which bounds what is fetched in vain.
    AHEAD_DIVISOR = 4,
    MOST_LINES_AHEAD = 1024,
    CHEAP_LINES_AHEAD = 128,
    GAPS_AT_FRONT = 16,
};

#define ANSWER_BY_HANDLER UINT32_MAX

// Present under any sanitizer.
extern __attribute__((weak, visibility("default"))) void __sanitizer_set_report_path(const char *path);

// What the view has already needs no check before its next acquire.
static void want_pages(struct view *view, struct line *line, page_set pages, page_set to_write) {
    to_write &= ~line->writable;
    pages = (pages & ~line->readable) | to_write;
    if (pages)
        add_want(view->pager, (struct want){line->number, line->frame, pages, .to_write = to_write,
                                            .checked = line->readable});
    else
        line->guesses = 0;
}

static bool is_resident(const struct view *view, uint32_t number) {
    return view->pager->range_count && range_in(view->pager, address_of(number), address_of(number + 1));
}

// The frames are there already, so one miss brings the entries of the whole range.
static void want_range(struct view *view, struct resident_range *range, bool for_writes) {
    struct pager *pager = view->pager;
    if (range->last_batch[for_writes] == pager->batches || pager->checks_races)
        return;
    range->last_batch[for_writes] = pager->batches;
    range->is_written |= for_writes;
    for (uint32_t number = number_of(range->begin); address_of(number) < range->end; number++) {
        page_set pages = pages_between(number, range->begin, range->end);
        want_pages(view, line_for(view, address_of(number), 0), pages, for_writes ? pages : 0);
    }
}

// Looking takes a pass over all frames, so it waits until the cache has grown since it last found too little.
static void evict_idle_frames(struct pager *pager) {
    uint32_t used = pager->device_frames_used;
    if (used < crowded_frames(pager) - pager->device_frames / 16)
        pager->idle_frames_checked = 0;
    else if (used > pager->idle_frames_checked + pager->device_frames / 32)
        pager->idle_frames_checked = make_room(pager, 1) && pager->device_frames_used < used ? 0 : used;
}

// A lane on its own is waiting for this answer, so it holds no frame.
static struct line *demand_line(struct view *view, uint64_t address) {
    struct pager *pager = view->pager;
    struct line *line = line_for(view, address, pager->frame_count);
    if (line || !can_read_host(address))
        return line;
    if (view->is_alone)
        empty_view(view);
    evict_from(pager, 0);
    return line_for(view, address, pager->frame_count);
}

static void want_miss(struct view *view, const struct ofl_request *miss) {
    bool is_write = miss->kind == OFL_REQUEST_WRITE;
    struct resident_range *range = range_in(view->pager, miss->address, miss->address + 1);
    if (range)
        want_range(view, range, is_write);
    struct line *line = demand_line(view, miss->address);
    if (!line)
        return;
    page_set first = page_of(miss->address);
    bool is_early = view->used.count <= SINGLE_PAGE_LINES && count_pages(line->readable) < 2;
    page_set pages = is_early && !range ? first : ALL_PAGES;
    // A store to a line that has been stored to, or that follows one, is likely to be one of many.
    const struct line *before = find_line(view, line->number - 1);
    bool is_one_of_many = line->writable || !view->is_alone || (before && before->writable);
    page_set to_write = is_one_of_many ? pages : first;
    want_pages(view, line, pages, is_write ? to_write : 0);
    view->missed.items[view->missed.count++] = (line - view->lines) * 2 + is_write;
}

// The mappings are read again before a fault is reported. If the memory is there after all, the lane asks
// again.
static uint32_t answer_for(struct view *view, struct ofl_request *miss) {
    struct pager *pager = view->pager;
    bool is_write = miss->kind == OFL_REQUEST_WRITE;
    const struct line *line = find_line(view, number_of(miss->address));
    page_set page = page_of(miss->address);
    if (line && ((is_write ? line->writable : line->readable) & page))
        return OFL_ANSWER_DONE;
    struct mapping mapping = mapping_from(&pager->mappings, miss->address);
    if (mapping.begin > miss->address || !(is_write ? mapping.can_write : mapping.can_read)) {
        mappings_have_changed(&pager->mappings);
        mapping = mapping_from(&pager->mappings, miss->address);
    }
    if (miss->address < larger(mapping.begin, OFL_LINE_BYTES) || !mapping.can_read ||
        !can_read_host(miss->address))
        return is_write ? OFL_FAULT_WRITE : OFL_FAULT_READ;
    if (is_write && !mapping.can_write)
        return OFL_FAULT_READ_ONLY;
    miss->values[0] = canonical_address(&pager->mappings, &mapping, miss->address);
    if (miss->values[0] != miss->address)
        return OFL_ANSWER_ELSEWHERE;
    if (!line)
        return OFL_FAULT_CACHE_FULL;
    if (mapping.is_shared && shares_words(view->request->kernel)) {
        view->has_shared_pages = true;
        close_gates(pager);
    }
    if (is_write || !pager->checks_races || !(stale_pages(pager, line->frame) & page))
        return OFL_ANSWER_DONE;
    if (is_stale(pager, line->frame, miss->address, miss->extent))
        return OFL_FAULT_STALE;
    miss->values[0] = entry_of(pager, line, page);
    return OFL_ANSWER_VALUE;
}

// As one that commits memory on demand does, or that notes which pages are written. A sanitizer's would only
// report the runtime.
static bool has_own_fault_handler(void) {
    struct sigaction action;
    return sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
           action.sa_handler != SIG_IGN && !__sanitizer_set_report_path;
}

static bool is_for_fault_handler(struct view *view, const struct ofl_request *miss, uint32_t answer) {
    if (answer != OFL_FAULT_READ && answer != OFL_FAULT_WRITE && answer != OFL_FAULT_READ_ONLY)
        return false;
    struct mapping mapping = mapping_from(&view->pager->mappings, miss->address);
    return mapping.begin <= miss->address && !mapping.can_write &&
           (!mapping.can_read || answer == OFL_FAULT_READ_ONLY) && has_own_fault_handler();
}

// The host makes the access, so that the program's handler opens the page. The lane then asks again.
static uint32_t fault_on_host(const struct ofl_request *miss) {
    if (miss->kind == OFL_REQUEST_WRITE)
        __asm__ volatile("lock orb $0, %0" : "+m"(*(char *)miss->address));
    else
        (void)*(const volatile char *)miss->address;
    return OFL_ANSWER_DONE;
}

void view_serve(struct view *view, struct ofl_request *const *misses, uint32_t *answers, uint32_t count) {
    view_lock(view);
    view->missed.count = 0;
    view->pager->batches++;
    view->request->counters->misses[OFFLOAD_CACHE_PAGED] += count;
    evict_idle_frames(view->pager);
    for (uint32_t k = 0; k < count; k++)
        want_miss(view, misses[k]);
    grant_wants(view);
    for (uint32_t k = 0; k < count; k++) {
        answers[k] = answer_for(view, misses[k]);
        answers[k] = is_for_fault_handler(view, misses[k], answers[k]) ? ANSWER_BY_HANDLER : answers[k];
    }
    view_unlock(view);
    for (uint32_t k = 0; k < count; k++)
        answers[k] = answers[k] == ANSWER_BY_HANDLER ? fault_on_host(misses[k]) : answers[k];
    for (uint32_t k = 0; k < count && view->request->failure->code; k++)
        answers[k] = OFL_ANSWER_HALT;
}

static bool is_granted(const struct line *line, bool for_writes) {
    return line && ((for_writes ? line->writable : line->readable) || line->guesses >> for_writes & 1);
}

// The lines in use behind this one, as far as they are at least half of all. Lanes that run side by side
// leave gaps near the front. A resident neighbour says nothing about how the memory beyond its range is used.
static uint32_t stretch_behind(const struct view *view, const struct line *from, int32_t step,
                               bool for_writes) {
    uint32_t length = 0;
    uint32_t gaps = 0;
    uint32_t allowance = view->is_alone ? 0 : GAPS_AT_FRONT;
    while (length < MOST_LINES_AHEAD * AHEAD_DIVISOR && gaps <= smaller(length + allowance, 16 * allowance)) {
        const struct line *line = find_line(view, from->number - (length + gaps + 1) * step);
        if (line && is_resident(view, line->number) != is_resident(view, from->number))
            break;
        bool is_used = is_granted(line, for_writes) && !(line->guesses >> for_writes & 1);
        length += is_used;
        gaps += !is_used;
    }
    return length;
}

// Guesses take at most half of the free frames, and only a lane on its own spills them.
static uint32_t frames_for_guesses(const struct view *view) {
    const struct pager *pager = view->pager;
    if (view->is_alone)
        return (pager->frame_count - pager->frames_used) / 2;
    return (pager->device_frames - pager->device_frames_used) / 2;
}

// `mapping` is the last one that was asked for.
static page_set plain_pages(struct pager *pager, struct mapping *mapping, uint32_t number) {
    page_set pages = 0;
    for (uint64_t at = address_of(number); at < address_of(number + 1); at = mapping->end) {
        if (at < mapping->begin || at >= mapping->end)
            *mapping = mapping_from(&pager->mappings, at);
        pages |= is_plain(mapping) ? pages_between(number, mapping->begin, mapping->end) : 0;
    }
    return pages;
}

// Guesses from plain memory stop where that does. A library or a file beyond it would be compared at every
// launch.
static void want_ahead(struct view *view, const struct line *from, int32_t step, bool for_writes,
                       struct mapping *mapping) {
    if (is_granted(find_line(view, from->number + step), for_writes))
        return;
    // Only a loop that has been going down is read ahead downwards.
    if (step < 0 && !is_granted(find_line(view, from->number - step), for_writes))
        return;
    uint32_t behind = stretch_behind(view, from, step, for_writes);
    // Up to a point, a batch costs a GPU more than the lines in it.
    uint32_t cheap = view->pager->device->is_gpu ? smaller(behind - (behind != 0), CHEAP_LINES_AHEAD) : 0;
    uint32_t count = larger((behind + AHEAD_DIVISOR - 2) / AHEAD_DIVISOR, cheap);
    count = smaller(count, frames_for_guesses(view));
    bool is_from_plain = count && plain_pages(view->pager, mapping, from->number);
    for (uint32_t k = 1; k <= count; k++) {
        uint32_t number = from->number + k * step;
        page_set pages = is_from_plain ? plain_pages(view->pager, mapping, number) : ALL_PAGES;
        if (!pages || is_resident(view, number) != is_resident(view, from->number))
            return;
        struct line *line = line_for(view, address_of(number), view->pager->frame_count);
        if (!line)
            return;
        if (is_granted(line, for_writes) || line->was_withdrawn)
            continue;
        line->guesses |= 1 << for_writes;
        want_pages(view, line, pages, for_writes ? pages : 0);
    }
}

void view_read_ahead(struct view *view) {
    if (view->used.count < 3 || view->request->failure->code)
        return;
    view_lock(view);
    struct mapping mapping = {0};
    for (uint32_t k = 0; k < view->missed.count; k++) {
        const struct line *line = &view->lines[view->missed.items[k] / 2];
        want_ahead(view, line, 1, view->missed.items[k] % 2, &mapping);
        want_ahead(view, line, -1, view->missed.items[k] % 2, &mapping);
    }
    grant_wants(view);
    view_unlock(view);
}

void view_prefetch(struct view *view, uint64_t address, uint32_t lines) {
    view_lock(view);
    lines = smaller(lines, frames_for_guesses(view));
    for (uint32_t k = 0; k < lines; k++) {
        struct line *line = line_for(view, address + (uint64_t)k * OFL_LINE_BYTES, view->pager->frame_count);
        if (line)
            want_pages(view, line, ALL_PAGES, 0);
    }
    grant_wants(view);
    view_unlock(view);
}
