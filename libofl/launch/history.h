// Chooses how a block uses the processors, from the times of its earlier launches of about the same size. It
// reads no clock and takes no lock. docs/internals/placement.md explains the method.
#pragma once

#include "libofl/device/processors.h"

// A way to run a launch: on one processor alone, or shared. A device's way is its number among the
// processors.
enum { WAY_HOST = MOST_PROCESSORS - 1, WAY_SHARED, WAY_COUNT, NO_WAY = WAY_COUNT };
enum { REMEMBERED_COSTS = 4 };

static inline uint32_t bit(uint32_t way) {
    return UINT32_C(1) << way;
}

// What is so at one launch. Each set has a bit for each processor's way.
struct situation {
    uint64_t iteration_count;
    uint64_t unit;       // shares are multiples of this
    uint32_t candidates; // the processors that could run it
    uint32_t ready;      // those that can now
    uint32_t own_memory; // those that work on copies of the data
    uint32_t round;      // ways that lost are tried again when this grows
    double allowed_time; // that a trial may add to even the shortest launch
    double serving_part; // of the cores, that a GPU takes from its partner while both run
    bool is_automatic;   // the host is where it starts, and no trial may hold it up for long
    bool can_share;
    bool is_disturbed; // since its last launch, another block has moved to or from a memory of its own
};

enum plan_kind {
    PLAN_ALONE,
    PLAN_IN_TURN,  // each processor runs its count, one after the other
    PLAN_TOGETHER, // or all at once
    PLAN_DEALT,    // each takes iterations as it is ready for them, because no rates are known
};

struct plan {
    enum plan_kind kind;
    uint32_t way;
    uint32_t members;
    bool is_trial;
    bool has_new_data;                // for a memory of its own, in this launch or the last
    uint64_t counts[MOST_PROCESSORS]; // of its members, who stand in order from the loop's start
};

// What a plan's members did.
struct outcome {
    double nanoseconds;
    double times[MOST_PROCESSORS];
    uint64_t counts[MOST_PROCESSORS];
    double lent_time; // of the host's share, that went to a GPU's transfers
};

struct way_costs {
    float latest[REMEMBERED_COSTS]; // nanoseconds an iteration
    uint32_t count;                 // since they were last forgotten
};

// Parts are fractions of the loop.
struct trial {
    uint32_t way;
    uint32_t partner; // that runs the rest of the loop, or NO_WAY
    uint32_t launches;
    uint32_t repeats; // at the present part
    double spent;
    double goal;
    double part;       // for the next launch
    double last_part;  // of the one before
    double step;       // by which it last grew
    double grown_time; // of that launch
    double latest_time;
    double warm_time;    // at most, for `last_part` with its data in place
    double settled_part; // the latest whose warm time was seen, or 0
    double settled_time;
    bool seeks_balance; // it stops where device and partner end together
    bool is_proven;     // the device has been seen to help
};

// All zeros is a history with no launch.
struct history {
    struct way_costs costs[WAY_COUNT];
    double parts[MOST_PROCESSORS]; // when shared
    bool are_parts_new;
    struct way_costs shares[MOST_PROCESSORS]; // each member's, since its part last changed
    bool is_host_hindered;                    // a GPU's transfers took it longer than those iterations would
    uint32_t balancings;                      // in this trial
    uint32_t uneven_launches;                 // in a row
    double uneven_time;                       // that they have lost

    bool has_chosen;
    uint32_t chosen;
    double held;      // the part that ran in a memory of its own at the last launch
    double cold_cost; // at most, to run the whole loop there with none of its data in place

    bool is_on_trial;
    struct trial trial;
    uint32_t opening_launches; // so far; see trials.c
    double credit;
    uint32_t round;
    uint32_t tried;          // the ways that have had their turn in this round
    uint32_t moves;          // to a memory of its own, in this round
    uint32_t retries;        // of trials that ran out of credit, likewise
    uint32_t quiet_launches; // since the last trial
    uint32_t wanted;         // processors that it would use or try if they were ready
};

void history_choose(struct history *history, const struct situation *situation, struct plan *plan);
// For a launch that ran to its end as planned.
void history_record(struct history *history, const struct situation *situation, const struct plan *plan,
                    const struct outcome *outcome);
// Drops what is known of a way, which is tried again at once if `retries`, and else in the next round.
void history_forget(struct history *history, uint32_t way, bool retries);
// Takes a cost from an earlier run in place of a trial.
void history_assume(struct history *history, uint32_t way, double cost);
// Nanoseconds an iteration, or 0 if it is unknown.
double history_cost(const struct history *history, uint32_t way);
