// Makes the pager, and locks it.

#include "cache/paged/view.h"
#include "libofl/base/host_memory.h"
#include "libofl/base/sizes.h"
#include "libofl/device/backend.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// LeakSanitizer looks for pointers only where it has been told to, or in the heap.
__attribute__((weak)) void __lsan_register_root_region(const void *start, size_t bytes);

#define LARGEST_DEFAULT_CACHE (6 * GIB)
#define LARGEST_CACHE (128 * GIB)
#define FIRST_CACHE (32 * MIB)
#define LARGEST_SPILL (512 * MIB)

static uint64_t cache_bytes(const struct device *device, const struct run_settings *settings) {
    uint64_t wanted = smaller(device->memory_bytes / 4, LARGEST_DEFAULT_CACHE);
    if (settings->cache_bytes)
        wanted = smaller(settings->cache_bytes, smaller(device->memory_bytes / 4 * 3, LARGEST_CACHE));
    return smaller(wanted, device->largest_buffer_bytes);
}

// A GPU's spill buffer is pinned, which takes time and memory whether or not it is used. Where lanes
// suspend it is the device's own memory, and seldom needed: the cache can be emptied between two kernels.
static uint64_t spill_bytes(const struct device *device, const struct run_settings *settings) {
    uint64_t pinned = settings->cache_bytes && !suspends_lanes(device) ? 512 * MIB : 16 * MIB;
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
    channel_send(&pager->threads.channels[0], &pager->memory, 0, &bytes, sizeof bytes);
    if (copy_threads_check(&pager->threads, failure))
        return true;
    buffer_release(&pager->memory);
    return false;
}

// A device that is nearly full gets a smaller cache.
static bool create_frames(struct pager *pager, const struct run_settings *settings, struct failure *failure) {
    uint64_t most_bytes = cache_bytes(pager->device, settings);
    bool grows = suspends_lanes(pager->device);
    uint64_t bytes = grows ? smaller(most_bytes, FIRST_CACHE) : most_bytes;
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
    pager->most_device_frames = (grows ? most_bytes : bytes) / OFL_LINE_BYTES;
    pthread_mutex_init(&pager->growth_lock, NULL);
    pager->memory.guard = grows ? &pager->growth_lock : NULL;
    size_t most_frames = pager->most_device_frames + spill / OFL_LINE_BYTES;
    size_t twin_bytes = most_frames * OFL_LINE_BYTES;
    size_t scratch_bytes = (size_t)MOST_COPY_THREADS * SCRATCH_BYTES;
    pager->twins = reserve_memory(twin_bytes + scratch_bytes + most_frames * sizeof *pager->frames +
                                      pager->table_entries * sizeof *pager->buckets,
                                  failure);
    pager->changes.pages = reserve_memory(MOST_COMPARED_PAGES * sizeof *pager->changes.pages, failure);
    if (!pager->twins || !pager->changes.pages)
        return false;
    // A child has no use for them, and fork would copy their page tables.
    madvise(pager->twins, twin_bytes, MADV_DONTFORK);
    pager->scratch = pager->twins + twin_bytes;
    pager->frames = (struct frame *)(pager->scratch + scratch_bytes);
    pager->buckets = (uint32_t *)(pager->frames + most_frames);
    return true;
}

static struct pager *create_pager(struct device *device, const struct run_settings *settings,
                                  struct failure *failure) {
    int refusal = read_host_refusal();
    if (refusal) {
        fail(failure, OFL_ERROR_DEVICE, "the paged cache needs process_vm_readv: %s", strerror(refusal));
        return NULL;
    }
    // The holder reads it, so it must not be in the heap.
    struct pager *pager = reserve_memory(sizeof *pager, failure);
    if (!pager)
        return NULL;
    pager->device = device;
    pager->checks_races = settings->check_races;
    pager->is_profiled = settings->is_profiled;
    pager->table_entries = pager_table_entries(device, settings);
    pager->cleanings = 1;
    if (copy_threads_open(&pager->threads, device, failure) && create_frames(pager, settings, failure) &&
        mappings_open(&pager->mappings, failure)) {
        bool tracks = !(settings->disabled & OPTIMISATION_TRACKING);
        if (tracks && !(settings->is_lazy && !settings->check_races && start_holding(pager)) &&
            !pager->tracker.faults)
            tracker_open(&pager->tracker);
        pager->changes.is_unavailable = settings->check_races || settings->disabled & OPTIMISATION_SHADOWS;
        if (__lsan_register_root_region)
            __lsan_register_root_region(pager, sizeof *pager);
        pthread_mutex_init(&pager->lock, NULL);
        pthread_cond_init(&pager->merged, NULL);
        return pager;
    }
    for (uint32_t k = 0; k < MOST_COPY_THREADS; k++)
        buffer_release(&pager->threads.channels[k].staging);
    buffer_release(&pager->memory);
    buffer_release(&pager->spill);
    release_memory(pager, sizeof *pager);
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

static void serve_for(struct pager *pager, struct failure *failure, struct run_counters *counters,
                      struct busy_cores *busy_cores) {
    pager->failure = failure;
    pager->counters = counters;
    pager->threads.busy_cores = busy_cores;
    pager->wants.count = 0;
    pager->stretches.count = 0;
    pager->spans.count = 0;
    pager->clock++;
    await_faults(pager);
}

void pager_lock(struct pager *pager, struct failure *failure, struct run_counters *counters) {
    pthread_mutex_lock(&pager->lock);
    serve_for(pager, failure, counters, NULL);
}

void pager_lock_for_run(struct pager *pager, const struct cache_request *request) {
    pthread_mutex_lock(&pager->lock);
    serve_for(pager, request->failure, request->counters, request->busy_cores);
}

void pager_unlock(struct pager *pager) {
    if (!copy_threads_check(&pager->threads, pager->failure))
        pager->is_unsound = true;
    if (pager->is_unsound)
        fail(pager->failure, OFL_ERROR_DEVICE, "the cache was lost when a transfer failed");
    uint64_t bytes = (uint64_t)pager->device_frames_used * OFL_LINE_BYTES;
    pager->counters->cache_peak_bytes = larger(pager->counters->cache_peak_bytes, bytes);
    pthread_mutex_unlock(&pager->lock);
}

// After a failed transfer nothing on the device can be trusted, so the first run to find the pager unused
// starts it afresh.
static void recover(struct pager *pager) {
    destroy_idle_views(pager);
    unload_ranges(pager);
    evict_from(pager, 0);
    pager->is_unsound = false;
}

struct pager *pager_enter(struct cache_request *request) {
    struct pager *pager = pager_of(request->device, request->settings, request->failure);
    if (!pager)
        return NULL;
    pthread_mutex_lock(&pager->lock);
    while (pager->merged_bytes)
        pthread_cond_wait(&pager->merged, &pager->lock);
    serve_for(pager, request->failure, request->counters, request->busy_cores);
    if (pager->is_unsound && !pager_has_runs(pager))
        recover(pager);
    mappings_may_have_changed(&pager->mappings);
    prepare_ranges(pager);
    return pager;
}
