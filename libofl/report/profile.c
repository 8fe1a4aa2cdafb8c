// A row for each block, the slowest first. Under a row stand its hot functions, its host calls by source
// line, what the compiler and the runtime have to say of it, and what to try next.
#include "libofl/report/profile.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/symbols.h"
#include "libofl/build/tuning.h"
#include "libofl/link/blocks.h"
#include "libofl/report/figures.h"
#include "libofl/report/hot_spots.h"

#include <stdlib.h>
#include <string.h>

enum {
    PLACE_WIDTH = 28,
    COLUMN_COUNT = 11,
    // Below these, a change would not pay for itself.
    NOTABLE_HOST_CALLS = 100, // in each launch
    ITERATIONS_A_BATCH = 64,  // so few calls of the allocator are its batches, which the user cannot avoid
    NOTABLE_MISSES = 1000,
    MANY_LAUNCHES = 1000,
    REPEATED_LAUNCHES = 8,
    NOTABLE_BYTES = 1 << 20, // that come back from a launch
};

#define FEW_ACTIVE 0.25 // of a warp's lanes
#define SHORT_LAUNCH (20 * MICROSECOND)

// A block's counters, with those of its builds.
struct row {
    const struct block *block;
    const struct build *build; // the one that ran most, or null if it ran only on the host
    uint64_t nanoseconds;
    uint64_t build_nanoseconds;
    uint64_t host_calls;
    uint64_t avoidable_calls;
    uint64_t hits;   // of the cache that the block asks first
    uint64_t misses; // likewise
};

static struct row gather(const struct block *block) {
    struct row row = {.block = block, .nanoseconds = block->nanoseconds};
    for (const struct build *build = builds_newest(); build; build = build->next) {
        if (build->block != block)
            continue;
        if (!row.build || build->iterations > row.build->iterations ||
            (build->iterations == row.build->iterations &&
             build->program.kernel.traits.vector_lanes > row.build->program.kernel.traits.vector_lanes))
            row.build = build;
        row.build_nanoseconds += build->nanoseconds;
        for (uint32_t i = 0; i < build->program.kernel.host_calls.count; i++) {
            uint64_t count = build->host_calls[i].count;
            row.host_calls += count;
            if (!build->program.kernel.host_calls.items[i].heap_role ||
                count * ITERATIONS_A_BATCH > build->iterations)
                row.avoidable_calls += count;
        }
    }
    if (row.build) {
        row.hits = block->totals.hits[row.build->program.cache];
        row.misses = block->totals.misses[row.build->program.cache];
    }
    return row;
}

static const char *cache_advice(const struct row *row) {
    const struct program *program = &row->build->program;
    bool misses_often = row->misses >= NOTABLE_MISSES && row->misses * 8 > row->hits;
    if (program->cache == OFFLOAD_CACHE_DIRECT)
        return NULL;
    if (program->cache == OFFLOAD_CACHE_STREAM && misses_often)
        return "__cache(assoc) or __cache(paged): the accesses are not sequential";
    if (program->cache == OFFLOAD_CACHE_ASSOC && misses_often)
        return "__cache(paged), or ofl::Local<T> for each object: lines are evicted before their next use";
    if (program->cache == OFFLOAD_CACHE_ASSOC && row->misses >= NOTABLE_MISSES &&
        row->misses * 40 > row->hits)
        return "__cache(stream) or ofl::Stream: each line is read about once, as in a scan";
    if (program->device->shares_memory)
        return "__cache(direct): this device shares the host's memory";
    return NULL;
}

static const char *advice(const struct row *row) {
    uint64_t launches = row->block->launches;
    if (!row->build)
        return NULL;
    if (row->avoidable_calls / launches >= NOTABLE_HOST_CALLS)
        return "moving the host calls out of the loop, or compiling their functions with the plugin";
    if (row->block->totals.host_atomics / launches >= NOTABLE_HOST_CALLS)
        return "a reduction or a resident range for its atomics: the host performs them while its threads "
               "run";
    if (active_share(row->block) < FEW_ACTIVE)
        return "sorting the iterations, so that neighbours take the same branches";
    const char *of_cache = cache_advice(row);
    if (!of_cache && launches >= REPEATED_LAUNCHES &&
        row->block->totals.bytes_to_host / launches >= NOTABLE_BYTES && !settings_for_reports()->run.is_lazy)
        return "OFL_WRITE_BACK=lazy, if the host reads little of what the launches write";
    if (of_cache || launches < MANY_LAUNCHES || row->nanoseconds / launches >= SHORT_LAUNCH)
        return of_cache;
    return "fewer and larger launches: starting them takes most of the time";
}

static void print_indented(FILE *file, const char *lines) {
    while (lines && *lines) {
        size_t length = strcspn(lines, "\n");
        fprintf(file, "    %.*s\n", (int)length, lines);
        lines += length + (lines[length] == '\n');
    }
}

static void print_placement(FILE *file, const struct block *block) {
    lock(LOCK_BLOCKS);
    print_indented(file, block->placement_text);
    unlock(LOCK_BLOCKS);
    print_indented(file, block->first_refusal);
}

static void print_columns(FILE *file, const char *place, const char *const columns[COLUMN_COUNT]) {
    static const int widths[COLUMN_COUNT] = {6, 8, 8, 9, 8, 8, 10, 6, 9, 9, 10};
    fprintf(file, "%-*s", PLACE_WIDTH, place);
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        fprintf(file, " %*s", widths[i], columns[i]);
    fputc('\n', file);
}

// Loops that go through one template have one place in the source, so the template's arguments tell them
// apart.
static void print_instance(FILE *file, const struct block *block) {
    char name[512];
    symbol_demangle(block->name, name, sizeof name);
    const char *end = strstr(name, "::__ofl_block");
    const char *arguments = strchr(name, '<');
    if (arguments && (!end || arguments < end))
        fprintf(file, "    in %.*s\n", (int)(end ? end - name : (long)sizeof name), name);
}

static void print_row(FILE *file, const struct row *row) {
    const struct block *block = row->block;
    char place[256];
    snprintf(place, sizeof place, "%s:%u", basename(block->file), block->line);
    const struct figure figures[] = {
        as_time(row->nanoseconds),
        as_time(block->totals.kernel_nanoseconds),
        as_time(block->totals.transfer_nanoseconds),
        as_time(row->build_nanoseconds),
        as_count(block->launches),
        as_count(block->totals.iterations),
        as_count(row->misses),
        as_bytes(block->totals.bytes_to_device),
        as_bytes(block->totals.bytes_to_host),
        as_count(row->host_calls),
    };
    const char *columns[COLUMN_COUNT] = {row->build ? cache_name(row->build->program.cache) : "host"};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        columns[i + 1] = figures[i].text;
    print_columns(file, place, columns);

    print_instance(file, block);
    print_hot_functions(file, block);
    print_host_calls(file, block);
    if (row->build)
        print_indented(file, row->build->program.kernel.report);
    for (const struct build *build = builds_newest(); build; build = build->next)
        if (build->block == block)
            tuning_describe(file, build);
    print_placement(file, block);
    if (advice(row))
        fprintf(file, "    try %s\n", advice(row));
}

static int slowest_first(const void *a, const void *b) {
    uint64_t first = ((const struct row *)a)->nanoseconds;
    uint64_t second = ((const struct row *)b)->nanoseconds;
    return (first < second) - (first > second);
}

void profile_print(FILE *file) {
    static const char *const headings[COLUMN_COUNT] = {"cache",     "time",     "kernel",     "transfers",
                                                       "build",     "launches", "iterations", "misses",
                                                       "to device", "to host",  "host calls"};
    const struct block *newest = blocks_newest();
    size_t room = 1;
    for (const struct block *block = newest; block; block = block->next)
        room++;
    struct row *rows = calloc(room, sizeof *rows);
    if (!rows)
        return;
    size_t count = 0;
    for (const struct block *block = newest; block; block = block->next)
        if (block->launches > 0)
            rows[count++] = gather(block);
    qsort(rows, count, sizeof *rows, slowest_first);
    const struct processors *processors = processors_if_open();
    fprintf(file, "ofl: profile on %s\n", processors ? processors->names : "no device");
    print_columns(file, "block", headings);
    for (size_t i = 0; i < count; i++)
        print_row(file, &rows[i]);
    free(rows);
}
