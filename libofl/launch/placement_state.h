// What the files of placement share.
//
//   placement_rules.c    where a block may and must run, whatever the times
//   situation.c          which processors have its kernel at this launch
//   placement.c          the times: histories, rounds and stages
//   placement_records.c  those in files and in words
#pragma once

#include "libofl/launch/launch.h"
#include "libofl/launch/placement.h"
#include "libofl/launch/placement_records.h"
#include "libofl/link/survey.h"

enum pin { PIN_NONE, PIN_HOST, PIN_FIRST_DEVICE };

struct size_class {
    struct history history;
    uint64_t iteration_count; // of its latest launch
    uint32_t moves_seen;
    double debt; // time that the host has since spent fetching what that launch held back
    bool was_on_trial;
};

// LOCK_BLOCKS guards what is not atomic. It belongs to one closure, and the block keeps those of earlier
// ones.
struct placement {
    uint64_t closure_hash;
    struct placement *older;
    struct closure_survey survey;
    enum pin pin;
    _Atomic(const char *) excuse; // for running where it does, with no time to go by
    _Atomic(const char *) sharing_obstacle;

    _Atomic(const struct build *) kernels[MOST_PROCESSORS];
    atomic_uint requested; // these three are sets of devices
    atomic_uint refused;
    atomic_uint with_atomics;
    atomic_uint builds_seen;
    atomic_bool has_unused_atomics; // in the last run that was watched
    atomic_uint runs_with_atomics;  // among those
    _Atomic int64_t last_request;

    atomic_uint timed_classes; // a bit for each
    atomic_bool has_recalled;
    struct remembered_costs *remembered;
    struct size_class *classes[SIZE_CLASSES];
    double time;
    uint32_t launches;
};

// placement_rules.c

// Null if memory ran out.
struct placement *placement_of(struct launch *launch);
bool has_own_memory(const struct launch_shape *shape, const struct settings *settings,
                    const struct processor *processor);
bool is_candidate(const struct closure *closure, const struct launch_shape *shape,
                  const struct settings *settings, const struct processors *processors, uint32_t device);
// Why the loop cannot be shared, or null.
const char *sharing_obstacle(const struct launch *launch, const struct situation *situation);
// `reason` is for the profile, and may be null.
void plan_to_stay(struct launch *launch, const struct processors *processors, uint32_t processor,
                  const char *reason, struct plan *plan);
// Returns false if the launch is free to go elsewhere.
bool stay_if_bound(struct launch *launch, struct processors *processors, uint32_t first, struct plan *plan);
// Takes over `text`, with LOCK_BLOCKS held.
void set_placement_text(struct block *block, char *text);

// situation.c

// The multiple that shares of so many of the launch's iterations should be.
uint64_t unit_of(const struct launch *launch, uint64_t count);
// For `count` of them. With a list of devices, this waits for their kernels.
void describe_situation(struct launch *launch, const struct processors *processors, uint64_t count,
                        struct situation *situation);
void drop_narrow_devices(const struct placement *placement, const struct history *history,
                         struct situation *situation);
// Starts the builds that have not been asked for yet.
void request_kernels(struct launch *launch, const struct processors *processors, uint32_t devices);
