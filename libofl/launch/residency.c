// The residency functions of <ofl.h>. Their rules are checked here, so that a mistake shows on every device;
// the data lives on the first one.
#include "libofl/abi/public.h"

#include "cache/caches.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/float_control.h"
#include "libofl/base/large_stack.h"
#include "libofl/base/locks.h"
#include "libofl/base/trace.h"
#include "libofl/device/processors.h"
#include "libofl/launch/residency.h"
#include "libofl/report/statistics.h"

#include <errno.h>
#include <stdlib.h>

struct range {
    const char *start;
    size_t bytes;
    struct range *next;
};

static const char *const function_names[] = {
    [RESIDENCY_BEGIN] = "ofl_resident_begin",        [RESIDENCY_END] = "ofl_resident_end",
    [RESIDENCY_UPDATE_DEVICE] = "ofl_update_device", [RESIDENCY_UPDATE_HOST] = "ofl_update_host",
    [RESIDENCY_STEP_ASIDE] = "a shared loop",
};

static struct range *ranges;
static atomic_uint range_count;
static atomic_uint ending_count; // ranges that are off the list, but not yet written back

bool residency_is_in_use(void) {
    return range_count > 0 || ending_count > 0;
}

static const struct range *find_overlap(const char *start, size_t bytes) {
    for (const struct range *range = ranges; range && bytes > 0; range = range->next)
        if (range->bytes > 0 && start < range->start + range->bytes && range->start < start + bytes)
            return range;
    return NULL;
}

bool residency_overlaps(const void *start, size_t bytes) {
    if (range_count == 0)
        return false;
    lock(LOCK_RESIDENCY);
    bool overlaps = find_overlap(start, bytes);
    unlock(LOCK_RESIDENCY);
    return overlaps;
}

static bool add_range(const char *start, size_t bytes, struct failure *failure) {
    const struct range *other = find_overlap(start, bytes);
    if (other)
        return fail(failure, OFL_ERROR_USAGE,
                    "ofl_resident_begin: %zu bytes at %p overlaps the resident range of %zu bytes at %p",
                    bytes, start, other->bytes, other->start);
    struct range *range = malloc(sizeof *range);
    if (!range)
        return fail_for_memory(failure);
    *range = (struct range){start, bytes, ranges};
    ranges = range;
    range_count++;
    return true;
}

static bool remove_range(const char *start, size_t *bytes, struct failure *failure) {
    struct range **link = &ranges;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    struct range *range = *link;
    if (!range)
        return fail(failure, OFL_ERROR_USAGE, "ofl_resident_end: no resident range starts at %p", start);
    *bytes = range->bytes;
    *link = range->next;
    free(range);
    range_count--;
    return true;
}

static bool record(struct residency *change, struct failure *failure) {
    switch (change->action) {
    case RESIDENCY_BEGIN:
        return add_range(change->address, change->bytes, failure);
    case RESIDENCY_END:
        return remove_range(change->address, &change->bytes, failure);
    default:
        return true;
    }
}

static bool check_and_record(struct residency *change, struct failure *failure) {
    if (change->bytes > 0 && (!change->address || change->bytes > UINTPTR_MAX - (uintptr_t)change->address))
        return fail(failure, OFL_ERROR_USAGE, "%s: %zu bytes at %p is not a range of memory",
                    function_names[change->action], change->bytes, change->address);
    lock(LOCK_RESIDENCY);
    bool is_allowed = record(change, failure);
    unlock(LOCK_RESIDENCY);
    return is_allowed;
}

static bool make_change(struct residency *change, struct failure *failure) {
    const struct settings *settings = NULL;
    const struct processors *processors = processors_open_here(&settings, failure);
    if (!processors || processors->items[0].kind != PROCESSOR_OPENCL)
        return processors;
    change->device = &processors->items[0].facts->device;
    change->settings = &settings->run;
    change->is_paged_by_default = cache_for_device(change->device, settings->cache) != OFFLOAD_CACHE_DIRECT;
    int64_t start = trace_start();
    bool has_deferred = enter_driver_calls();
    cache_change_residency(change);
    leave_driver_calls(has_deferred);
    trace_span("transfer", function_names[change->action], start, NULL);
    statistics_count_traffic(NULL, &change->counters);
    return !change->failure.code || fail(failure, change->failure.code, "%s: %s",
                                         function_names[change->action], change->failure.message);
}

struct telling {
    struct residency *change;
    struct failure *failure;
    bool is_done;
};

static void tell_on_large_stack(void *argument) {
    struct telling *telling = argument;
    struct float_control control = float_control_reset();
    telling->is_done = make_change(telling->change, telling->failure);
    float_control_swap(control);
}

static bool tell_device(struct residency *change, struct failure *failure) {
    struct telling telling = {change, failure, false};
    call_on_large_stack(tell_on_large_stack, &telling);
    return telling.is_done;
}

static int change_residency(enum residency_action action, const void *start, size_t bytes) {
    struct residency change = {.action = action, .address = start, .bytes = bytes};
    struct failure failure = {0};
    if (!check_and_record(&change, &failure))
        return report_refusal(&failure);
    if (action != RESIDENCY_STEP_ASIDE && (change.bytes == 0 || !residency_is_in_use()))
        return OFL_OK;
    int error_number = errno;
    bool done = tell_device(&change, &failure);
    errno = error_number;
    if (done)
        return OFL_OK;
    if (action != RESIDENCY_BEGIN)
        return report_fatal(&failure);
    // A range that could not begin is still reached through the cache, so the program can go on.
    change.action = RESIDENCY_END;
    check_and_record(&change, &failure);
    return report_refusal(&failure);
}

void residency_before_read(const void *start, size_t bytes) {
    if (residency_overlaps(start, bytes))
        change_residency(RESIDENCY_UPDATE_HOST, start, bytes);
}

void residency_after_write(const void *start, size_t bytes) {
    if (residency_overlaps(start, bytes))
        change_residency(RESIDENCY_UPDATE_DEVICE, start, bytes);
}

void residency_step_aside(void) {
    if (residency_is_in_use())
        change_residency(RESIDENCY_STEP_ASIDE, NULL, 0);
}

void residency_park(const void *start) {
    struct failure ignored = {0};
    check_and_record(&(struct residency){.action = RESIDENCY_END, .address = start}, &ignored);
}

bool residency_unpark(const void *start, size_t bytes) {
    struct failure ignored = {0};
    return check_and_record(&(struct residency){.action = RESIDENCY_BEGIN, .address = start, .bytes = bytes},
                            &ignored);
}

bool residency_try_to_begin(const void *start, size_t bytes) {
    if (!residency_unpark(start, bytes))
        return false;
    struct failure ignored = {0};
    int error_number = errno;
    bool has_begun = tell_device(
        &(struct residency){.action = RESIDENCY_BEGIN, .address = start, .bytes = bytes}, &ignored);
    errno = error_number;
    if (!has_begun)
        residency_park(start);
    return has_begun;
}

int ofl_resident_begin(const void *start, size_t bytes) {
    return change_residency(RESIDENCY_BEGIN, start, bytes);
}

int ofl_update_device(const void *start, size_t bytes) {
    return change_residency(RESIDENCY_UPDATE_DEVICE, start, bytes);
}

int ofl_update_host(const void *start, size_t bytes) {
    return change_residency(RESIDENCY_UPDATE_HOST, start, bytes);
}

int ofl_resident_end(const void *start) {
    ending_count++;
    int result = change_residency(RESIDENCY_END, start, 0);
    ending_count--;
    return result;
}

// A device keeps what it has fetched whether or not it is asked to.
void ofl_keep_begin(void) {}

void ofl_keep_end(void) {}
