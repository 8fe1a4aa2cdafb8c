// Makes the pager, and hands out its frames and views.

#include "cache/paged/state.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define LARGEST_DEFAULT_CACHE (6 * GIB)
#define LARGEST_CACHE (128 * GIB)
#define LARGEST_SPILL (1 * GIB)

static uint64_t cache_bytes(const struct device *device, const struct run_settings *settings) {
    uint64_t wanted = smaller(device->memory_bytes / 4, LARGEST_DEFAULT_CACHE);
    if (settings->cache_bytes)
        wanted = smaller(settings->cache_bytes, smaller(device->memory_bytes / 4 * 3, LARGEST_CACHE));
    return smaller(wanted, device->largest_buffer_bytes);
}

// A GPU's spill buffer is pinned, which takes time and memory whether or not it is used.
static uint64_t spill_bytes(const struct device *device, const struct run_settings *settings) {
    uint64_t pinned = settings->cache_bytes ? 512 * MIB : 16 * MIB;
    return smaller(device_can(device, PINS_SHARED_BUFFERS) ? pinned : LARGEST_SPILL,
                   device->largest_buffer_bytes);
}

uint32_t pager_table_entries(const struct device *device, const struct run_settings *settings) {
    uint64_t frames = (cache_bytes(device, settings) + spill_bytes(device, settings)) / OFL_LINE_BYTES;
    return power_of_two_above(frames + frames / 2);
}

// Drivers find room for a buffer only when it is first used.
static bool try_frames(struct pager *pager, uint64_t bytes, struct failure *failure) {
    if (!buffer_reserve(&pager->memory, pager->device, BUFFER_ON_DEVICE, bytes, failure))
        return false;
    channel_send(&pager->crew.channels[0], &pager->memory, 0, &bytes, sizeof bytes);
    if (crew_check(&pager->crew, failure))
        return true;
    buffer_release(&pager->memory);
    return false;
}

// A device that is nearly full gets a smaller cache.
static bool create_frames(struct pager *pager, const struct run_settings *settings, struct failure *failure) {
    uint64_t bytes = cache_bytes(pager->device, settings);
    struct failure attempt = {0};
    while (!try_frames(pager, bytes, &attempt)) {
        if (attempt.code != OFL_ERROR_MEMORY || bytes <= 64 * MIB)
            return fail(failure, attempt.code, "%s", attempt.message);
        attempt.code = 0;
        bytes /= 2;
    }
    uint64_t spill = spill_bytes(pager->device, settings);
    if (!buffer_reserve(&pager->spill, pager->device, BUFFER_SHARED, spill, failure))
        return false;
    pager->device_frames = bytes / OFL_LINE_BYTES;
    pager->frame_count = pager->device_frames + spill / OFL_LINE_BYTES;
    size_t twin_bytes = (size_t)pager->frame_count * OFL_LINE_BYTES;
    pager->twins = reserve_memory(twin_bytes + pager->frame_count * sizeof *pager->frames, failure);
    if (!pager->twins)
        return false;
    // Small launches stay within the first part, and should not pay for clearing a huge page.
    if (twin_bytes > 2 * MIB)
        madvise(pager->twins + 2 * MIB, twin_bytes - 2 * MIB, MADV_HUGEPAGE);
    pager->frames = (struct frame *)(pager->twins + twin_bytes);
    return true;
}

static struct pager *create_pager(struct device *device, const struct run_settings *settings,
                                  struct failure *failure) {
    int refusal = read_host_refusal();
    if (refusal) {
        fail(failure, OFL_ERROR_DEVICE, "the paged cache needs process_vm_readv: %s", strerror(refusal));
        return NULL;
    }
    struct pager *pager = allocate(sizeof *pager, failure);
    if (!pager)
        return NULL;
    pager->device = device;
    pager->checks_races = settings->check_races;
    pager->table_entries = pager_table_entries(device, settings);
    if (crew_open(&pager->crew, device, failure) && create_frames(pager, settings, failure)) {
        pthread_mutex_init(&pager->lock, NULL);
        return pager;
    }
    for (uint32_t k = 0; k < LARGEST_CREW; k++)
        buffer_release(&pager->crew.channels[k].staging);
    buffer_release(&pager->memory);
    buffer_release(&pager->spill);
    free(pager);
    return NULL;
}

struct pager *pager_of(struct device *device, const struct run_settings *settings, struct failure *failure) {
    static pthread_mutex_t creation_lock = PTHREAD_MUTEX_INITIALIZER;
    if (device->pager)
        return device->pager;
    pthread_mutex_lock(&creation_lock);
    if (!device->pager)
        device->pager = create_pager(device, settings, failure);
    pthread_mutex_unlock(&creation_lock);
    return device->pager;
}

void pager_lock(struct pager *pager, struct failure *failure, struct run_counters *counters) {
    pthread_mutex_lock(&pager->lock);
    pager->failure = failure;
    pager->counters = counters;
    pager->spans.count = 0;
}

void pager_unlock(struct pager *pager) {
    if (!crew_check(&pager->crew, pager->failure))
        pager->is_unsound = true;
    if (pager->is_unsound)
        fail(pager->failure, OFL_ERROR_DEVICE, "the cache was lost when a transfer failed");
    uint64_t bytes = (uint64_t)pager->device_frames_used * OFL_LINE_BYTES;
    pager->counters->cache_peak_bytes = larger(pager->counters->cache_peak_bytes, bytes);
    pthread_mutex_unlock(&pager->lock);
}

void take_this_frame(struct pager *pager, uint32_t frame) {
    pager->frames[frame] = (struct frame){.users = 1};
    pager->frames_used++;
    pager->device_frames_used += frame < pager->device_frames;
}

uint32_t take_frame(struct pager *pager, uint32_t limit) {
    while (pager->first_free < limit && pager->frames[pager->first_free].users)
        pager->first_free++;
    if (pager->first_free >= limit)
        return NO_FRAME;
    take_this_frame(pager, pager->first_free);
    return pager->first_free++;
}

void leave_frame(struct pager *pager, uint32_t frame) {
    if (--pager->frames[frame].users)
        return;
    pager->first_free = smaller(pager->first_free, frame);
    pager->frames_used--;
    pager->device_frames_used -= frame < pager->device_frames;
}

int64_t first_free_row(const struct pager *pager, int64_t count) {
    int64_t length = 0;
    for (uint32_t frame = pager->first_free; frame < pager->device_frames; frame++) {
        length = pager->frames[frame].users ? 0 : length + 1;
        if (length == count)
            return frame + 1 - count;
    }
    return -1;
}

uint64_t room_for_lines(const struct pager *pager) {
    uint64_t margin = pager->device_frames / 16;
    uint64_t used = pager->device_frames_used;
    uint64_t limit = larger(crowded_frames(pager) - margin, used + margin);
    return smaller(limit, pager->device_frames) - used;
}

void outdate_views(const struct pager *pager, const struct view *spared) {
    for (struct view *view = pager->views; view; view = view->next)
        view->is_outdated |= view != spared;
}

void empty_idle_views(struct pager *pager) {
    for (struct view *view = pager->views; view; view = view->next)
        if (!view->request && view->used.count)
            drop_lines(view);
}

bool pager_has_runs(const struct pager *pager) {
    for (const struct view *view = pager->views; view; view = view->next)
        if (view->request)
            return true;
    return pager->seals;
}

static void destroy_views(struct pager *pager) {
    empty_idle_views(pager);
    while (pager->views) {
        struct view *view = pager->views;
        pager->views = view->next;
        destroy_tables(view);
        free(view->renewals.items);
        free(view);
    }
}

// After a failed transfer nothing on the device can be trusted, so the first run to find the pager unused
// starts it afresh.
static void recover(struct pager *pager) {
    if (pager_has_runs(pager))
        return;
    destroy_views(pager);
    unload_ranges(pager);
    pager->is_unsound = false;
}

// The first idle view is the one that has been used most, and so has the lines that are kept.
static struct view *take_view(struct pager *pager) {
    struct view **link = &pager->views;
    while (*link && (*link)->request)
        link = &(*link)->next;
    if (*link)
        return *link;
    struct view *view = allocate(sizeof *view, pager->failure);
    if (!view)
        return NULL;
    view->pager = pager;
    view->tenure = ++pager->tenures;
    if (create_tables(view))
        return *link = view;
    free(view);
    return NULL;
}

struct pager *pager_enter(struct cache_request *request) {
    struct pager *pager = pager_of(request->device, request->settings, request->failure);
    if (!pager)
        return NULL;
    pager_lock(pager, request->failure, request->counters);
    if (pager->is_unsound)
        recover(pager);
    load_ranges(pager);
    return pager;
}

struct view *view_open(struct cache_request *request, uint32_t lanes) {
    struct pager *pager = pager_enter(request);
    if (!pager)
        return NULL;
    struct view *view = take_view(pager);
    if (!view) {
        pager_unlock(pager);
        return NULL;
    }
    view->request = request;
    view->is_alone = lanes == 1;
    begin_coherence(view);
    view_unlock(view);
    return view;
}

// The entries that change here are sent when the view is next opened.
void view_close(struct view *view) {
    struct pager *pager = view->pager;
    view_lock(view);
    end_coherence(view);
    view->request = NULL;
    pager_unlock(pager);
}

void view_lock(struct view *view) {
    struct pager *pager = view->pager;
    pager_lock(pager, view->request->failure, view->request->counters);
    if (view->generation != pager->generation)
        list_ordinary_lines(view);
}

void view_unlock(struct view *view) {
    publish_entries(view);
    pager_unlock(view->pager);
}

struct view_buffers view_buffers(const struct view *view) {
    return (struct view_buffers){view->table.memory, view->pager->memory.memory, view->pager->spill.memory};
}

bool view_is_crowded(const struct view *view) {
    const struct pager *pager = view->pager;
    return pager->device_frames_used >= crowded_frames(pager) &&
           view->ordinary.count > pager->device_frames / 8 + 16;
}

bool view_make_room(struct view *view) {
    if (!view_is_crowded(view))
        return false;
    view_lock(view);
    evict_lines(view);
    empty_idle_views(view->pager);
    view_unlock(view);
    return true;
}
