// Counts for the whole process. A direct host call is counted at its site in the kernel, and the sites are
// summed by name only when somebody asks.
#include "libofl/abi/public.h"

#include "cache/paged/pager.h"
#include "libofl/base/deferred_signals.h"
#include "libofl/base/files.h"
#include "libofl/base/locks.h"
#include "libofl/build/builds.h"
#include "libofl/device/queued_kernels.h"
#include "libofl/link/blocks.h"
#include "libofl/link/registry.h"
#include "libofl/report/statistics.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct indirect_target {
    _Atomic uint64_t count;
    struct indirect_target *next;
    char name[];
};

struct named_count {
    const char *name;
    uint64_t count;
};

static struct totals process;
static _Atomic uint64_t opencl_launches;
static _Atomic uint64_t host_launches;
static const uint64_t *activations;
static struct table targets_by_address;
static _Atomic(struct indirect_target *) targets;

void statistics_count_activations(const uint64_t *count) {
    activations = count;
}

void statistics_count_launch(struct block *block, bool is_on_opencl) {
    ++*(is_on_opencl ? &opencl_launches : &host_launches);
    if (block)
        block->launches++;
}

void statistics_move_launch(bool is_on_opencl) {
    --*(is_on_opencl ? &host_launches : &opencl_launches);
    statistics_count_launch(NULL, is_on_opencl);
}

// Most counters of most runs are 0, and an atomic addition is a fair part of a short launch.
static void add(_Atomic uint64_t *total, uint64_t amount) {
    if (amount)
        *total += amount;
}

static void add_traffic(struct totals *totals, const struct run_counters *counters) {
    add(&totals->bytes_to_device, counters->bytes_to_device);
    add(&totals->bytes_to_host, counters->bytes_to_host);
    add(&totals->host_atomics, counters->host_atomics);
    add(&totals->queued_runs, counters->queued_runs);
    add(&totals->kernel_nanoseconds, counters->kernel_nanoseconds);
    add(&totals->transfer_nanoseconds, counters->transfer_nanoseconds);
    for (enum offload_cache cache = 0; cache <= OFFLOAD_CACHE_STREAM; cache++) {
        add(&totals->hits[cache], counters->hits[cache]);
        add(&totals->misses[cache], counters->misses[cache]);
    }
    uint64_t peak = totals->cache_peak_bytes;
    while (counters->cache_peak_bytes > peak &&
           !atomic_compare_exchange_weak(&totals->cache_peak_bytes, &peak, counters->cache_peak_bytes))
        continue;
}

void statistics_count_traffic(struct block *block, const struct run_counters *counters) {
    add_traffic(&process, counters);
    if (block)
        add_traffic(&block->totals, counters);
}

// Two threads may both add a target. Both records are listed, and their counts are summed by name.
static struct indirect_target *add_target(const void *address) {
    char name[1024];
    registry_name(address, false, name, sizeof name);
    size_t size = strlen(name) + 1;
    struct indirect_target *target = calloc(1, sizeof *target + size);
    if (!target)
        return NULL;
    memcpy(target->name, name, size);
    lock(LOCK_STATISTICS);
    table_put(&targets_by_address, (uintptr_t)address, target);
    target->next = targets;
    targets = target;
    unlock(LOCK_STATISTICS);
    return target;
}

const char *statistics_count_indirect_call(const void *address) {
    lock(LOCK_STATISTICS);
    struct indirect_target *target = table_find(&targets_by_address, (uintptr_t)address);
    unlock(LOCK_STATISTICS);
    if (!target)
        target = add_target(address);
    if (!target)
        return "unknown";
    target->count++;
    return target->name;
}

// Returns how many counters there are, and copies as many as fit.
static size_t list_host_calls(struct named_count *to, size_t room) {
    size_t count = 0;
    for (const struct build *build = builds_newest(); build; build = build->next) {
        const struct kernel *kernel = &build->program.kernel;
        for (uint32_t i = 0; i < kernel->host_calls.count; i++) {
            struct named_count call = {kernel->host_calls.items[i].name, build->host_calls[i].count};
            if (call.name && call.count > 0 && count++ < room)
                to[count - 1] = call;
        }
    }
    for (const struct indirect_target *target = targets; target; target = target->next)
        if (count++ < room)
            to[count - 1] = (struct named_count){target->name, target->count};
    return count;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct named_count *)a)->name, ((const struct named_count *)b)->name);
}

// Equal names must be neighbours, and are summed.
static void write_counts(FILE *file, const char *key, const struct named_count *counts, size_t count) {
    fprintf(file, ",\n  \"%s\": {", key);
    for (size_t i = 0; i < count;) {
        const char *name = counts[i].name;
        fputs(i ? ", " : "", file);
        uint64_t sum = 0;
        for (; i < count && strcmp(counts[i].name, name) == 0; i++)
            sum += counts[i].count;
        write_json_string(file, name);
        fprintf(file, ": %" PRIu64, sum);
    }
    fputc('}', file);
}

static void write_host_calls(FILE *file) {
    size_t room = list_host_calls(NULL, 0);
    struct named_count *calls = calloc(room + 1, sizeof *calls);
    if (!calls)
        return;
    list_host_calls(calls, room);
    qsort(calls, room, sizeof *calls, compare_names);
    write_counts(file, "host_calls", calls, room);
    free(calls);
}

static void write_by_cache(FILE *file, const char *key, const _Atomic uint64_t *by_cache) {
    struct named_count counts[OFFLOAD_CACHE_STREAM + 1];
    size_t count = 0;
    for (enum offload_cache cache = OFFLOAD_CACHE_DIRECT; cache <= OFFLOAD_CACHE_STREAM; cache++)
        if (by_cache[cache] > 0)
            counts[count++] = (struct named_count){cache_name(cache), by_cache[cache]};
    write_counts(file, key, counts, count);
}

static void write_iterations(FILE *file) {
    const struct processors *processors = processors_if_open();
    struct named_count counts[MOST_PROCESSORS];
    size_t count = 0;
    for (size_t i = 0; processors && i <= processors->host; i++)
        if (i < processors->count || processor_iterations(&processors->items[i]) > 0)
            counts[count++] =
                (struct named_count){processors->items[i].name, processor_iterations(&processors->items[i])};
    write_counts(file, "iterations", counts, count);
}

static ofl_stats sum_up(void) {
    const struct processors *processors = processors_if_open();
    ofl_stats stats = {
        .device = processors ? processors->names : "",
        .launches = opencl_launches,
        .host_launches = host_launches,
        .bytes_to_device = process.bytes_to_device,
        .bytes_to_host = process.bytes_to_host + cache_bytes_returned_late(),
        .cache_peak_bytes = process.cache_peak_bytes,
    };
    for (uint32_t i = 0; processors && i <= processors->host; i++)
        stats.iterations += processor_iterations(&processors->items[i]);
    for (enum offload_cache cache = 0; cache <= OFFLOAD_CACHE_STREAM; cache++)
        stats.cache_misses += process.misses[cache];
    for (const struct build *build = builds_newest(); build; build = build->next) {
        ++*(build->was_stored ? &stats.kernels_loaded : &stats.kernels_built);
        for (uint32_t i = 0; i < build->program.kernel.host_calls.count; i++)
            stats.host_calls += build->host_calls[i].count;
    }
    return stats;
}

int ofl_get_stats(ofl_stats *stats) {
    if (!stats)
        return report_refusal(
            &(struct failure){.code = OFL_ERROR_USAGE, .message = "ofl_get_stats: the pointer is null"});
    bool has_deferred = enter_driver_calls();
    await_queued_results();
    leave_driver_calls(has_deferred);
    *stats = sum_up();
    return OFL_OK;
}

void statistics_write(FILE *file) {
    ofl_stats stats = sum_up();
    const struct named_count numbers[] = {
        {"launches", stats.launches},
        {"host_launches", stats.host_launches},
        {"queued_launches", process.queued_runs},
        {"kernels_built", stats.kernels_built},
        {"kernels_loaded", stats.kernels_loaded},
        {"bytes_to_device", stats.bytes_to_device},
        {"bytes_to_host", stats.bytes_to_host},
        {"cache_peak_bytes", stats.cache_peak_bytes},
        {"activations", activations ? *activations : 0},
    };
    fputs("{\n  \"device\": ", file);
    write_json_string(file, stats.device);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        fprintf(file, ",\n  \"%s\": %" PRIu64, numbers[i].name, numbers[i].count);
    write_by_cache(file, "cache_misses", process.misses);
    write_by_cache(file, "cache_hits", process.hits);
    write_iterations(file);
    write_host_calls(file);
    fputs("\n}\n", file);
}
