// What the files that choose by time share.
//
//   history.c  which way is tried or chosen next
//   trials.c   how a trial grows and ends, and what trials may cost
//   balance.c  where the boundaries of a shared loop lie
#pragma once

#include "libofl/base/clock.h"
#include "libofl/launch/history.h"

#define LEAST_PART (1.0 / 64)
// Below this, a launch's time says more of its overhead than of its iterations.
#define OVERHEAD_BOUND (500.0 * MICROSECOND)
// A processor that would have this part of a shared loop might do as well alone.
#define DOMINANT_PART 0.8

// NOLINTBEGIN(bugprone-macro-parentheses): `way` is a name being declared
#define FOR_EACH_WAY(way, set) \
    for (uint32_t rest = (set), way; rest && (way = (uint32_t)__builtin_ctz(rest), true); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// history.c

// 0 if there is none.
double least_cost(const struct way_costs *costs);
void push_cost(struct way_costs *costs, double cost);
void add_cost(struct history *history, uint32_t way, double cost);
// The way of the set with the lowest known cost, or NO_WAY.
uint32_t cheapest(const struct history *history, uint32_t set);
// 0 if it is unknown.
double launch_time(const struct history *history, const struct situation *situation, uint32_t way);
// What runs the rest of the loop during an automatic trial of `way`.
uint32_t partner_for(const struct history *history, const struct situation *situation, uint32_t way);

// trials.c

// The most that a trial may add to one launch.
double most_allowed(const struct situation *situation, double usual_time);
// Whether an automatic trial may start now.
bool can_afford_trial(const struct history *history, const struct situation *situation, uint32_t way);
// Whether it may go on after a launch like this one.
bool can_afford_repeat(const struct history *history, const struct situation *situation,
                       const struct outcome *outcome);
// For every launch, before the others that record it.
void update_credit(struct history *history, const struct situation *situation, bool is_of_trial,
                   const struct outcome *outcome);
void start_trial(struct history *history, const struct situation *situation, uint32_t way, double goal);
// Returns whether the trial goes on.
bool record_alone_trial(struct history *history, const struct situation *situation, const struct plan *plan,
                        const struct outcome *outcome);

// balance.c

uint32_t sharers(const struct history *history);
// Gives the device this part, and its partner the rest.
void set_pair(struct history *history, uint32_t device, uint32_t partner, double part);
// By how much of the loop an automatic boundary may move at once.
double longest_move(const struct history *history, const struct situation *situation);
// Returns whether more launches could show a better cost.
bool record_shared(struct history *history, const struct situation *situation, const struct plan *plan,
                   const struct outcome *outcome);
