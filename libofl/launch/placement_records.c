// Costs are stored as a program with no binary, under a key of all that they depend on.
#include "libofl/launch/placement_records.h"

#include "libofl/base/clock.h"
#include "libofl/device/program_cache.h"
#include "libofl/launch/launch.h"
#include "plugin/compiler/ir/forms.h"

#include <inttypes.h>
#include <string.h>

static uint64_t key_of(const struct launch *launch, const struct processors *processors) {
    const struct settings *settings = launch->settings;
    const uint64_t parts[] = {launch->shape.flags, core_count(), settings->host_threads, settings->cache,
                              settings->profile};
    uint64_t key = ir_hash(launch->closure->hash, parts, sizeof parts);
    key = ir_hash(key, &settings->run, sizeof settings->run);
    for (uint32_t i = 0; i < processors->host; i++)
        key = ir_hash(key, &processors->items[i].facts->identity, sizeof(uint64_t));
    return key;
}

struct loading {
    struct arena arena;
    const char *folder;
    uint64_t key;
    struct remembered_costs *remembered;
};

static bool load(void *argument) {
    struct loading *loading = argument;
    struct stored_program stored;
    if (program_cache_load(&loading->arena, loading->folder, loading->key, &stored) &&
        stored.kernel_size == sizeof *loading->remembered)
        memcpy(loading->remembered, stored.kernel, stored.kernel_size);
    return true;
}

void costs_load(const struct launch *launch, const struct processors *processors,
                struct remembered_costs *remembered) {
    struct loading loading = {.folder = launch->settings->program_cache,
                              .key = key_of(launch, processors),
                              .remembered = remembered};
    struct failure ignored = {0};
    if (loading.folder)
        with_arenas(&loading.arena, NULL, load, &loading, &ignored);
    arena_release(&loading.arena);
}

void costs_store(const struct launch *launch, const struct processors *processors,
                 const struct remembered_costs *remembered) {
    struct stored_program stored = {remembered, sizeof *remembered, "", 0};
    if (launch->settings->program_cache)
        program_cache_store(launch->settings->program_cache, key_of(launch, processors), &stored);
}

// The host is timed afresh in every run, since it has the first launches anyway.
void costs_recall(const struct remembered_costs *remembered, uint32_t size_class, struct history *history) {
    for (uint32_t way = 0; way < WAY_COUNT; way++)
        if (way != WAY_HOST && remembered->costs[size_class][way] > 0)
            history_assume(history, way, remembered->costs[size_class][way]);
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        history->parts[way] = remembered->parts[size_class][way];
}

void costs_remember(struct remembered_costs *remembered, uint32_t size_class, const struct history *history) {
    for (uint32_t way = 0; way < WAY_COUNT; way++)
        remembered->costs[size_class][way] = (float)history_cost(history, way);
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        remembered->parts[size_class][way] = (float)history->parts[way];
}

static const char *name_of(const struct processors *processors, uint32_t way) {
    return processors->items[way == WAY_HOST ? processors->host : way].name;
}

static void describe_way(FILE *file, const struct history *history, const struct processors *processors,
                         uint32_t way) {
    if (way != WAY_SHARED) {
        fprintf(file, "on %s", name_of(processors, way));
        return;
    }
    const char *separator = "shared (";
    for (uint32_t member = 0; member < MOST_PROCESSORS; member++) {
        if (history->parts[member] <= 0)
            continue;
        fprintf(file, "%s%.0f%% on %s", separator, 100 * history->parts[member], name_of(processors, member));
        separator = ", ";
    }
    fputc(')', file);
}

static double milliseconds(const struct history *history, uint32_t way, uint64_t iteration_count) {
    return history_cost(history, way) * (double)iteration_count / MILLISECOND;
}

void describe_history(FILE *file, const struct history *history, const struct processors *processors,
                      uint64_t iteration_count, const char *excuse) {
    uint32_t present = history->has_chosen ? history->chosen : history->trial.way;
    uint32_t others = 0;
    for (uint32_t way = 0; way < WAY_COUNT; way++)
        others += way != present && history->costs[way].count > 0;
    fprintf(file, "with %" PRIu64 " iteration%s, %s ", iteration_count, iteration_count == 1 ? "" : "s",
            history->has_chosen || others == 0 ? "runs" : "is being tried");
    describe_way(file, history, processors, present);
    if (others == 0) {
        fprintf(file, ": %s\n", excuse);
        return;
    }
    if (history->has_chosen)
        fprintf(file, ", the quickest at %.3f ms", milliseconds(history, present, iteration_count));
    for (uint32_t way = 0; way < WAY_COUNT; way++) {
        if (way == present || history->costs[way].count == 0)
            continue;
        fprintf(file, "; %.3f ms ", milliseconds(history, way, iteration_count));
        describe_way(file, history, processors, way);
    }
    fputc('\n', file);
}
