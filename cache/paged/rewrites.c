// Finds the lines that the host has rewritten all over. Those are sent with no comparison, and from the
// second time on they need no twin.
//
// Each line has a *sample*, a few bytes of its twin that are kept even when the rest is not. Two samples
// stand for a group of neighbouring lines. A wrong guess costs only time, since any line that lanes have not
// written may be sent whole.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"

#include <string.h>

enum {
    // Both blocks must differ, so that scattered words do not count.
    SAMPLE_BYTES = 2 * BLOCK_BYTES,
    GROUP_LINES = 8,
    SAMPLES_A_GROUP = 2,
    MOST_SAMPLES = LINES_A_TASK / GROUP_LINES * SAMPLES_A_GROUP,
};
_Static_assert(MOST_SAMPLES *SAMPLE_BYTES <= SCRATCH_BYTES, "a task reads its samples at once");

// Its place differs from line to line, so that no stride meets them all.
static uint64_t sample_address(uint32_t number) {
    return address_of(number) + (uint64_t)(OFL_PROBE_STEP(number) >> 8) * SAMPLE_BYTES % OFL_LINE_BYTES;
}

void keep_sample(const struct pager *pager, const struct span *span, const char *bytes) {
    uint64_t address = sample_address(number_of(span->address));
    if (pager->frames[span->frame].rewrites && address >= span->address &&
        address + SAMPLE_BYTES <= span->address + span->bytes)
        memcpy(twin_of(pager, span->frame, address), bytes + (address - span->address), SAMPLE_BYTES);
}

static bool may_be_sent_again(const struct pager *pager, const struct want *want) {
    const struct frame *frame = &pager->frames[want->frame];
    return !(want->blank | frame->blank | frame->dirty | frame->resident | frame->bordering | frame->held) &&
           !is_in_use(pager, frame);
}

static bool may_be_rewritten(const struct pager *pager, const struct want *want) {
    const struct frame *frame = &pager->frames[want->frame];
    bool has_only_sample = frame->rewrites && !frame->present && want->readable == ALL_PAGES;
    return (want->unsure == ALL_PAGES || has_only_sample) && may_be_sent_again(pager, want);
}

// Takes the next group from the candidates. The last of a stretch also gets the lines that are left over.
static struct want *next_group(struct want **next, struct want *end, size_t *count) {
    for (struct want *first = *next; first < end; first = *next) {
        size_t length = 0;
        while (length < 2 * GROUP_LINES && first + length < end && first[length].is_rewritten &&
               first[length].number == first->number + length)
            length++;
        *count = length == 2 * GROUP_LINES ? GROUP_LINES : larger(length, 1);
        *next = first + *count;
        if (*count >= GROUP_LINES)
            return first;
        for (struct want *want = first; want < *next; want++)
            want->is_rewritten = false;
    }
    return NULL;
}

static const struct want *sampled_line(const struct want *group, size_t sample) {
    return group + (2 * sample + 1) * GROUP_LINES / (2 * SAMPLES_A_GROUP);
}

static bool differs(const struct pager *pager, const struct want *want, const char *sample) {
    const char *twin = twin_of(pager, want->frame, sample_address(want->number));
    return memcmp(sample, twin, BLOCK_BYTES) != 0 &&
           memcmp(sample + BLOCK_BYTES, twin + BLOCK_BYTES, BLOCK_BYTES) != 0;
}

static void sample_some(void *context, struct channel *channel, size_t index) {
    const struct pager *pager = context;
    struct want *first = pager->wants.items + index * LINES_A_TASK;
    struct want *end = pager->wants.items + smaller((index + 1) * LINES_A_TASK, pager->wants.count);
    struct iovec places[MOST_SAMPLES];
    size_t samples = 0;
    size_t count;
    char *sample = scratch_of(pager, channel);
    bool are_read = true;
    for (struct want *next = first, *group; (group = next_group(&next, end, &count));) {
        for (size_t k = 0; k < SAMPLES_A_GROUP; k++, samples++) {
            uint64_t address = sample_address(sampled_line(group, k)->number);
            __builtin_prefetch(twin_of(pager, sampled_line(group, k)->frame, address));
            places[samples] = (struct iovec){(void *)address, SAMPLE_BYTES};
            are_read = are_read && is_steady(sampled_line(group, k)) &&
                       read_steady_host(sample + samples * SAMPLE_BYTES, address, SAMPLE_BYTES, false);
        }
    }
    const char *stop =
        sample + (are_read ? samples * SAMPLE_BYTES : read_host_pieces(sample, places, samples));
    for (struct want *next = first, *group; (group = next_group(&next, end, &count));) {
        bool is_rewritten = true;
        for (size_t k = 0; k < SAMPLES_A_GROUP; k++, sample += SAMPLE_BYTES)
            is_rewritten = is_rewritten && sample < stop && differs(pager, sampled_line(group, k), sample);
        for (size_t k = 0; k < count; k++)
            group[k].is_rewritten = is_rewritten;
    }
}

// The ends of an array go with the rest of it, on many threads. Comparing them first would hold those up.
static void add_ends(const struct pager *pager) {
    struct want *end = pager->wants.items + pager->wants.count;
    for (struct want *want = pager->wants.items; want < end; want++) {
        bool follows =
            want > pager->wants.items && want[-1].is_rewritten && want[-1].number + 1 == want->number;
        bool leads = want + 1 < end && want[1].is_rewritten && want[1].number == want->number + 1;
        if (!(follows || leads) || !want->unsure || !may_be_sent_again(pager, want))
            continue;
        struct frame *frame = &pager->frames[want->frame];
        frame->present &= ~want->unsure;
        frame->tracked &= ~want->unsure;
        want->unsure = 0;
        want->is_changed = true;
    }
}

void expect_rewrites(struct pager *pager) {
    uint64_t lines = 0;
    for (const struct want *want = pager->wants.items; want < pager->wants.items + pager->wants.count; want++)
        lines += pager->frames[want->frame].rewrites && !want->blank;
    copy_threads_rouse(&pager->threads, lines * OFL_LINE_BYTES);
}

uint64_t find_rewritten(struct pager *pager) {
    struct want *end = pager->wants.items + pager->wants.count;
    uint64_t lines = 0;
    for (struct want *want = pager->wants.items; want < end; want++)
        lines += want->is_rewritten = may_be_rewritten(pager, want);
    bool samples = lines >= GROUP_LINES;
    if (samples)
        run_on_wants(pager, sample_some, "sample", lines * OFL_LINE_PAGES);
    lines = 0;
    for (struct want *want = pager->wants.items; want < end; want++) {
        struct frame *frame = &pager->frames[want->frame];
        lines += want->is_rewritten &= samples;
        frame->rewrites = want->is_rewritten ? smaller(frame->rewrites + 1, HABITUAL_REWRITES) : 0;
        if (!want->is_rewritten)
            continue;
        want->unsure = frame->present = frame->tracked = frame->shadowed = 0;
        memset(frame->quiet, 0, sizeof frame->quiet);
    }
    if (lines)
        add_ends(pager);
    copy_threads_rouse(&pager->threads, lines * OFL_LINE_BYTES);
    return lines * OFL_LINE_PAGES;
}
