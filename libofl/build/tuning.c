// A kernel first tries each layout, for each size of loop, which costs nothing but the slower turns. Once it
// has run for long enough to repay some builds, those for other numbers of registers are made in the
// background, unless the kernel is large, and tried in the same way. What wins is kept in the program cache,
// so a later run starts with it.
#include "libofl/build/tuning.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/build/contest.h"
#include "libofl/device/program_cache.h"
#include "libofl/execute/geometry.h"
#include "libofl/kernel/group_size.h"
#include "plugin/compiler/ir/forms.h"

#include <stdlib.h>
#include <string.h>

enum { SIZE_CLASSES = 32 }; // one for each power of two iterations

// A turn may take several times as long as usual, which must not be a stall.
#define LONGEST_TRIED_RUN (30 * MILLISECOND)
// Launches vary by this much, however short their kernels are.
#define SLIGHTEST_GAIN (2 * MICROSECOND)
#define WORTH_BUILDING (200 * MILLISECOND)

// This is what is stored.
struct contests {
    struct contest layouts[SIZE_CLASSES];
    struct contest registers; // entrant k is the back end's choice k - 1
};

// LOCK_BUILDS guards it.
struct tuning {
    struct build *usual;
    struct contests contests;
    struct build *variants[MOST_ENTRANTS];
    uint32_t variant_count;
    uint32_t steady_classes; // a bit for each whose last run was short and had no miss
    int64_t nanoseconds[SIZE_CLASSES];
    atomic_bool has_unstored_layouts;
    uint32_t register_class; // in which registers are tried, plus one
};

static uint32_t class_of(uint64_t iterations) {
    return iterations >> (SIZE_CLASSES - 1) ? SIZE_CLASSES - 1 : 63 - __builtin_clzll(iterations | 1);
}

static uint64_t stored_key(const struct build *build) {
    return ir_hash(build->recipe.key, "tuning", sizeof "tuning");
}

static bool suits_trials(const struct build *build) {
    const struct program *program = &build->program;
    const struct run_settings *settings = &build->recipe.request.settings->run;
    return uses_groups(program->device, &program->kernel.traits) && !suspends_lanes(program->device) &&
           !(settings->disabled & OPTIMISATION_TRIALS) && !settings->cache_bytes && !settings->check_races;
}

// A reduction's bits depend on its chunks, and thread-local objects belong to lanes.
static bool can_change_layout(const struct build *build) {
    const struct launch_shape *shape = &build->recipe.request.shape;
    return shape->flags & OFFLOAD_LOOP && shape->reduction_count == 0 &&
           !build->program.kernel.traits.lasting_bytes;
}

// A large kernel takes too long to build.
static uint32_t count_variants(const struct build *build) {
    const struct build_request *request = &build->recipe.request;
    const uint32_t *choices = build->program.device->backend->tuning.register_choices;
    uint32_t count = 1;
    if (closure_is_large(request->closure) || request->settings->run.disabled & OPTIMISATION_REGISTER_CAPS)
        return count;
    while (count <= MOST_REGISTER_CHOICES && choices[count - 1])
        count++;
    return count;
}

struct loading {
    struct arena arena;
    struct tuning *tuning;
};

// A contest that another run left unfinished starts again. A layout may have won only because other programs
// were using the device, and costs little to try again.
static bool load(void *argument) {
    struct loading *loading = argument;
    struct tuning *tuning = loading->tuning;
    const char *folder = tuning->usual->recipe.request.settings->program_cache;
    struct stored_program stored;
    struct contests found;
    if (!folder || !program_cache_load(&loading->arena, folder, stored_key(tuning->usual), &stored) ||
        stored.kernel_size != sizeof found)
        return true;
    memcpy(&found, stored.kernel, sizeof found);
    for (uint32_t i = 0; i < SIZE_CLASSES; i++)
        if (found.layouts[i].is_over)
            tuning->contests.layouts[i] = contest_rematch(&found.layouts[i]);
    if (found.registers.is_over)
        tuning->contests.registers = found.registers;
    return true;
}

// Null if memory runs out.
static struct tuning *tuning_of(struct build *build) {
    if (build->tuning)
        return build->tuning;
    struct loading loading = {.tuning = calloc(1, sizeof *loading.tuning)};
    if (!loading.tuning)
        return NULL;
    *loading.tuning = (struct tuning){build, .variants = {build}, .variant_count = count_variants(build)};
    struct failure ignored = {0};
    with_arenas(&loading.arena, NULL, load, &loading, &ignored);
    arena_release(&loading.arena);
    struct tuning *none = NULL;
    if (!atomic_compare_exchange_strong(&build->tuning, &none, loading.tuning))
        free(loading.tuning);
    return build->tuning;
}

// Null while it is being built. One that cannot be built stands for the usual one.
static struct build *find_variant(struct tuning *tuning, uint32_t entrant) {
    const uint32_t *choices = tuning->usual->program.device->backend->tuning.register_choices;
    struct build *variant = build_with_registers(tuning->usual, choices[entrant - 1]);
    lock(LOCK_BUILDS);
    tuning->variants[entrant] = variant;
    unlock(LOCK_BUILDS);
    return variant;
}

// Returns the entrant whose registers to use, or to build if they are not ready.
static uint32_t take_turn(struct tuned_run *tuned, struct tuning *tuning, uint32_t size_class) {
    struct contest *layouts = &tuning->contests.layouts[size_class];
    struct contest *registers = &tuning->contests.registers;
    bool is_steady = tuning->steady_classes >> size_class & 1;
    bool tries_layouts = !layouts->is_over && can_change_layout(tuning->usual);
    bool tries_registers = !registers->is_over && tuning->variant_count > 1;
    tuned->layout = layouts->is_over || (tries_layouts && is_steady) ? layouts->entrant : LAYOUT_USUAL;
    tuned->tuning = tries_layouts || tries_registers ? tuning : NULL;
    // The first run of a size is no turn, since it may be the kernel's first.
    if (tries_layouts) {
        tuned->contest = is_steady ? layouts : NULL;
        tuned->entrant = layouts->entrant;
    }
    if (registers->is_over)
        return registers->entrant;
    if (!tuning->register_class && !tuning->usual->program.kernel.traits.is_large &&
        tuning->nanoseconds[size_class] >= WORTH_BUILDING)
        tuning->register_class = size_class + 1;
    if (tries_layouts || !tries_registers || !is_steady || tuning->register_class != size_class + 1)
        return 0;
    // All are built first, so that their turns come close together.
    for (uint32_t i = 1; i < tuning->variant_count; i++)
        if (!tuning->variants[i])
            return i;
    tuned->contest = registers;
    tuned->entrant = registers->entrant;
    return registers->entrant;
}

struct tuned_run tuning_choose(struct build *build, uint64_t iterations) {
    struct tuned_run tuned = {.build = build};
    struct tuning *tuning = suits_trials(build) ? tuning_of(build) : NULL;
    if (!tuning)
        return tuned;
    lock(LOCK_BUILDS);
    uint32_t entrant = take_turn(&tuned, tuning, class_of(iterations));
    struct build *variant = tuning->variants[entrant];
    unlock(LOCK_BUILDS);
    variant = variant ? variant : find_variant(tuning, entrant);
    tuned.build = variant ? variant : build;
    return tuned;
}

static void store(const struct tuning *tuning, const struct contests *contests) {
    const char *folder = tuning->usual->recipe.request.settings->program_cache;
    struct stored_program stored = {contests, sizeof *contests, "", 0};
    if (folder)
        program_cache_store(folder, stored_key(tuning->usual), &stored);
}

void tuning_record(const struct tuned_run *tuned, const struct run *run) {
    struct tuning *tuning = tuned->tuning;
    struct contest *contest = tuned->contest;
    uint64_t iterations = run->end - run->begin;
    if (!tuning || run->counters.iterations != iterations)
        return;
    uint32_t size_class = class_of(iterations);
    int64_t nanoseconds = (int64_t)run->counters.kernel_nanoseconds;
    bool has_missed = run->counters.misses[OFFLOAD_CACHE_PAGED] > 0;
    bool is_steady = !has_missed && nanoseconds <= LONGEST_TRIED_RUN;
    bool is_of_registers = contest == &tuning->contests.registers;
    uint32_t entrants = !contest          ? 0
                        : is_of_registers ? (1U << tuning->variant_count) - 1
                                          : distinct_layouts(run);
    lock(LOCK_BUILDS);
    tuning->steady_classes = (tuning->steady_classes & ~(UINT32_C(1) << size_class)) | (uint32_t)is_steady
                                                                                           << size_class;
    tuning->nanoseconds[size_class] += is_steady ? nanoseconds : 0;
    // Another thread's run may have had the same turn.
    bool counts = contest && !has_missed && !contest->is_over && contest->entrant == tuned->entrant;
    if (counts)
        contest_record(contest, entrants, (double)nanoseconds / (double)iterations,
                       (double)SLIGHTEST_GAIN / (double)iterations);
    bool has_ended = counts && contest->is_over;
    // Writing a file takes as long as several short launches, so only what cost builds is stored at once.
    bool stores_now = has_ended && is_of_registers;
    if (has_ended)
        tuning->has_unstored_layouts = !stores_now;
    struct contests contests;
    if (stores_now)
        contests = tuning->contests;
    unlock(LOCK_BUILDS);
    if (stores_now)
        store(tuning, &contests);
}

// It takes no lock, since the program may exit while one is held.
void tuning_store_all(void) {
    for (const struct build *build = builds_newest(); build; build = build->next) {
        struct tuning *tuning = build->tuning;
        if (!tuning || !atomic_exchange(&tuning->has_unstored_layouts, false))
            continue;
        struct contests contests = tuning->contests;
        store(tuning, &contests);
    }
}

static double gain_of(const struct contest *contest) {
    return contest->least_costs[0] / contest->least_costs[contest->entrant];
}

void tuning_describe(FILE *file, const struct build *build) {
    static const char *const layouts[LAYOUT_COUNT] = {NULL, "one chunk for each group", "short chunks",
                                                      "groups of half the size"};
    const struct tuning *tuning = build->tuning;
    if (!tuning)
        return;
    for (uint32_t i = 0; i < SIZE_CLASSES; i++) {
        const struct contest *contest = &tuning->contests.layouts[i];
        if (contest->is_over && contest->entrant == LAYOUT_USUAL)
            fprintf(file, "    by trial, from %lu iterations: the usual layout\n", 1UL << i);
        else if (contest->is_over)
            fprintf(file, "    by trial, from %lu iterations: %s (%.2f times the speed)\n", 1UL << i,
                    layouts[contest->entrant], gain_of(contest));
    }
    const struct contest *registers = &tuning->contests.registers;
    if (registers->is_over && registers->entrant > 0)
        fprintf(file, "    by trial: at most %u registers (%.2f times the speed)\n",
                build->program.device->backend->tuning.register_choices[registers->entrant - 1],
                gain_of(registers));
}
