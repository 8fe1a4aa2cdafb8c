// Inlining and duplication give one line of the source many sites, and a block may have several kernels. So
// counts are summed by name and line.
#include "libofl/report/hot_spots.h"

#include "libofl/base/symbols.h"
#include "libofl/build/builds.h"
#include "libofl/report/figures.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FUNCTIONS = 12, LEAST_PER_CENT = 1, ENOUGH_SAMPLES = 100 };

struct spot {
    const char *name;
    const char *file;
    uint32_t line;
    uint64_t count;
    uint64_t active_lanes;
    uint64_t lanes;
};

// `items` is from malloc, and is null if there was no memory.
struct spots {
    struct spot *items;
    size_t count;
    struct spot total;
};

static void add_to(struct spot *sum, const struct spot *spot) {
    sum->count += spot->count;
    sum->active_lanes += spot->active_lanes;
    sum->lanes += spot->lanes;
}

static void add_spot(struct spots *spots, struct spot spot) {
    if (!spot.count || !spots->items)
        return;
    add_to(&spots->total, &spot);
    for (struct spot *known = spots->items; known < spots->items + spots->count; known++) {
        if (known->line == spot.line && !strcmp(known->name, spot.name) && !strcmp(known->file, spot.file)) {
            add_to(known, &spot);
            return;
        }
    }
    spots->items[spots->count++] = spot;
}

static void add_samples(struct spots *spots, const struct build *build) {
    const struct program *program = &build->program;
    for (uint32_t i = 0; i < program->kernel.sites.count; i++) {
        const struct samples *samples = &program->samples[i];
        const char *name = program->kernel.sites.items[i].message;
        if (name)
            add_spot(spots,
                     (struct spot){name, "", 0, samples->count, samples->active_lanes, samples->lanes});
    }
}

static void add_host_calls(struct spots *spots, const struct build *build) {
    const struct kernel *kernel = &build->program.kernel;
    for (uint32_t i = 0; i < kernel->host_calls.count; i++) {
        const struct kernel_host_call *call = &kernel->host_calls.items[i];
        const struct kernel_site *site = &kernel->sites.items[call->site];
        add_spot(spots,
                 (struct spot){call->name ? call->name : "function pointers", site->file ? site->file : "?",
                               site->line, .count = build->host_calls[i].count});
    }
}

static int greatest_first(const void *a, const void *b) {
    uint64_t first = ((const struct spot *)a)->count;
    uint64_t second = ((const struct spot *)b)->count;
    return (first < second) - (first > second);
}

static struct spots gather(const struct block *block, void (*add)(struct spots *, const struct build *)) {
    const struct build *newest = builds_newest();
    size_t room = 1;
    for (const struct build *build = newest; build; build = build->next)
        room += build->block == block ? build->program.kernel.sites.count : 0;
    struct spots spots = {.items = calloc(room, sizeof *spots.items)};
    for (const struct build *build = newest; build; build = build->next)
        if (build->block == block)
            add(&spots, build);
    if (spots.count)
        qsort(spots.items, spots.count, sizeof *spots.items, greatest_first);
    return spots;
}

void print_hot_functions(FILE *file, const struct block *block) {
    struct spots spots = gather(block, add_samples);
    for (size_t i = 0; i < spots.count && i < MOST_FUNCTIONS; i++) {
        const struct spot *spot = &spots.items[i];
        double count = (double)spot->count;
        double per_cent = 100 * count / (double)spots.total.count;
        if (per_cent < LEAST_PER_CENT)
            break;
        fprintf(file, "    %3.0f%% in %s", per_cent, spot->name);
        if (spot->lanes > spot->count)
            fprintf(file, ", with %.1f of %.0f lanes active", (double)spot->active_lanes / count,
                    (double)spot->lanes / count);
        fputc('\n', file);
    }
    free(spots.items);
}

void print_host_calls(FILE *file, const struct block *block) {
    struct spots spots = gather(block, add_host_calls);
    for (const struct spot *spot = spots.items; spot < spots.items + spots.count; spot++) {
        char name[160];
        symbol_demangle(spot->name, name, sizeof name);
        fprintf(file, "    %s:%u: host calls of %s: %s\n", basename(spot->file), spot->line, name,
                as_count(spot->count).text);
    }
    free(spots.items);
}

double active_share(const struct block *block) {
    struct spots spots = gather(block, add_samples);
    free(spots.items);
    return spots.total.count < ENOUGH_SAMPLES ? 1
                                              : (double)spots.total.active_lanes / (double)spots.total.lanes;
}
