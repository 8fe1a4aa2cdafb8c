// Moves the boundaries of a shared loop towards where its processors end together. A move costs a device with
// a memory of its own, a *holder*, far more than a launch does, so it gets few and long ones.
#include "libofl/launch/history_state.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_SHARED_LAUNCHES = 3,
    MOST_SHARED_LAUNCHES = 8,
    MOST_LAUNCHES_WITH_HOLDER = 12,
    FULL_STEPS = 2, // a holder's first move may be a leap, and the second then mends it
};

#define NEGLIGIBLE_WAIT (50.0 * MICROSECOND)
#define UNEVEN_WAIT 0.1    // of a launch
#define HOPELESS_SHARE 1.2 // beyond this many times the best time, balancing will not save sharing
// Iterations may differ in cost, so a full step towards balance could swing for ever.
#define BALANCING_STEP 0.8

uint32_t sharers(const struct history *history) {
    uint32_t set = 0;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        set |= history->parts[way] > 0 ? bit(way) : 0;
    return set;
}

void set_pair(struct history *history, uint32_t device, uint32_t partner, double part) {
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        history->parts[way] = way == device ? part : way == partner ? 1 - part : 0;
}

double longest_move(const struct history *history, const struct situation *situation) {
    if (!situation->is_automatic || history->cold_cost == 0)
        return 1;
    double usual = launch_time(history, situation, cheapest(history, situation->ready));
    return most_allowed(situation, usual) / history->cold_cost;
}

// Iterations a nanosecond.
static double summed_rate(const struct outcome *outcome, uint32_t set) {
    double rate = 0;
    FOR_EACH_WAY(way, set)
    rate += (double)outcome->counts[way] / outcome->times[way];
    return rate;
}

// Divides `whole` among the set by their rates. One that ran nothing gets the least part.
static void divide(const struct outcome *outcome, uint32_t set, double whole, double *parts) {
    double rate = summed_rate(outcome, set);
    FOR_EACH_WAY(way, set)
    whole -= outcome->counts[way] == 0 ? LEAST_PART : 0;
    FOR_EACH_WAY(way, set)
    parts[way] = outcome->counts[way] == 0 ? LEAST_PART : whole * summed_rate(outcome, bit(way)) / rate;
}

// The rate of a GPU's small part is far below that of a large one. So if a lone holder has ended early, it
// gets all that the others could not do in its time.
static void leap(const struct situation *situation, const struct plan *plan, const struct outcome *outcome,
                 double *parts) {
    uint32_t holders = plan->members & situation->own_memory;
    uint32_t others = plan->members & ~holders;
    if (__builtin_popcount(holders) != 1 || summed_rate(outcome, others) == 0)
        return;
    uint32_t holder = (uint32_t)__builtin_ctz(holders);
    double rest_of_loop =
        outcome->times[holder] * summed_rate(outcome, others) / (double)situation->iteration_count;
    rest_of_loop = fmax(rest_of_loop, LEAST_PART * __builtin_popcount(others));
    if (outcome->counts[holder] == 0 || 1 - rest_of_loop <= parts[holder])
        return;
    parts[holder] = 1 - rest_of_loop;
    divide(outcome, others, rest_of_loop, parts);
}

static void move_towards(struct history *history, const double *parts, double step) {
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        history->parts[way] += step * (parts[way] - history->parts[way]);
    history->are_parts_new = true;
    history->uneven_launches = 0;
    history->uneven_time = 0;
}

// Outside a trial, data moves only once waiting has cost as much as the move will.
static void balance(struct history *history, const struct situation *situation, const struct plan *plan,
                    const struct outcome *outcome) {
    uint32_t holders = plan->members & situation->own_memory;
    double parts[MOST_PROCESSORS] = {0};
    divide(outcome, plan->members, 1, parts);
    bool is_early = holders && plan->is_trial && history->balancings < FULL_STEPS;
    if (is_early && history->balancings == 0 && !situation->is_automatic)
        leap(situation, plan, outcome, parts);
    double distance = 0;
    FOR_EACH_WAY(way, holders)
    distance += fabs(parts[way] - history->parts[way]);
    double step = is_early ? 1 : BALANCING_STEP;
    if (distance > 0)
        step = fmin(step, longest_move(history, situation) / distance);
    if (!plan->is_trial && history->uneven_time < step * distance * history->cold_cost)
        return;
    move_towards(history, parts, step);
    history->balancings++;
}

// A holder's rate is not known while its data is new, so it keeps the iterations that it has taken.
static void start_from_deals(struct history *history, const struct situation *situation,
                             const struct plan *plan, const struct outcome *outcome) {
    bool has_holders = plan->members & situation->own_memory;
    struct outcome deals = *outcome;
    FOR_EACH_WAY(way, has_holders ? plan->members : 0)
    deals.times[way] = 1;
    double parts[MOST_PROCESSORS] = {0};
    divide(&deals, plan->members, 1, parts);
    move_towards(history, parts, 1);
    history->are_parts_new = false;
}

static void learn_cold_cost(struct history *history, const struct situation *situation, uint32_t holders,
                            const struct outcome *outcome) {
    double growth = -history->held;
    double time = 0;
    FOR_EACH_WAY(way, holders) {
        growth += (double)outcome->counts[way] / (double)situation->iteration_count;
        time = fmax(time, outcome->times[way]);
    }
    if (growth >= LEAST_PART / 2)
        history->cold_cost = fmin(time / growth, history->cold_cost > 0 ? history->cold_cost : INFINITY);
}

static void note_unevenness(struct history *history, const struct situation *situation,
                            const struct plan *plan, const struct outcome *outcome) {
    double first = INFINITY;
    double last = 0;
    FOR_EACH_WAY(way, plan->members) {
        first = outcome->counts[way] > 0 ? fmin(first, outcome->times[way]) : first;
        last = outcome->counts[way] > 0 ? fmax(last, outcome->times[way]) : last;
    }
    bool is_even = last - first < fmax(UNEVEN_WAIT * last, NEGLIGIBLE_WAIT);
    double balanced = (double)situation->iteration_count / summed_rate(outcome, plan->members);
    // The launch before may have had the second cost of new data, so the first of a row does not count.
    history->uneven_time = is_even || !history->uneven_launches ? 0 : history->uneven_time + last - balanced;
    history->uneven_launches = is_even ? 0 : history->uneven_launches + 1;
}

// The threads that serve a GPU often wait for a core until the host's share ends, which would look like
// balance.
static struct outcome without_noise(struct history *history, const struct plan *plan,
                                    struct outcome outcome) {
    FOR_EACH_WAY(way, plan->members) {
        if (outcome.counts[way] == 0)
            continue;
        push_cost(&history->shares[way], outcome.times[way] / (double)outcome.counts[way]);
        outcome.times[way] = least_cost(&history->shares[way]) * (double)outcome.counts[way];
    }
    return outcome;
}

static bool is_host_hindered(const struct situation *situation, const struct outcome *outcome) {
    double part = (double)outcome->counts[WAY_HOST] / (double)situation->iteration_count;
    return outcome->lent_time > outcome->times[WAY_HOST] * (1 - part);
}

bool record_shared(struct history *history, const struct situation *situation, const struct plan *plan,
                   const struct outcome *outcome) {
    uint32_t holders = plan->members & situation->own_memory;
    uint32_t launches = history->trial.launches;
    bool has_moved_data = history->are_parts_new && holders;
    bool may_go_on = launches < (holders ? MOST_LAUNCHES_WITH_HOLDER : MOST_SHARED_LAUNCHES) &&
                     can_afford_repeat(history, situation, outcome);
    add_cost(history, WAY_SHARED, outcome->nanoseconds / (double)situation->iteration_count);
    learn_cold_cost(history, situation, holders, outcome);
    if (history->are_parts_new)
        memset(history->shares, 0, sizeof history->shares);
    history->are_parts_new = false;
    if (plan->kind == PLAN_DEALT)
        start_from_deals(history, situation, plan, outcome);
    if (plan->kind == PLAN_DEALT || has_moved_data)
        return may_go_on;
    // A GPU's first part may be too small to pay for what every iteration reads.
    history->is_host_hindered = history->balancings > 0 && is_host_hindered(situation, outcome);
    struct outcome best = without_noise(history, plan, *outcome);
    note_unevenness(history, situation, plan, &best);
    bool is_even = history->uneven_launches == 0;
    bool is_settled = is_even || history->uneven_launches > (plan->is_trial && !holders ? 0 : 1);
    double best_alone = launch_time(history, situation, cheapest(history, situation->ready));
    if (plan->is_trial && is_settled && situation->is_automatic &&
        outcome->nanoseconds > HOPELESS_SHARE * best_alone)
        return false;
    if (plan->is_trial && is_settled && !situation->is_automatic && history->is_host_hindered)
        return false;
    if (is_settled && !is_even && (may_go_on || !plan->is_trial))
        balance(history, situation, plan, &best);
    return may_go_on && (!is_even || launches < LEAST_SHARED_LAUNCHES);
}
