// In each round every way that might win gets a trial, and between trials the block runs in the quickest.
#include "libofl/launch/history_state.h"

#include "libofl/base/sizes.h"

#include <math.h>

enum {
    LAUNCHES_BETWEEN_ROUNDS = 100,
    MOST_MOVES = 2,
    CHEAP_MOVE = 8, // launches, in a list
};

// No device can start and end a launch in less.
#define SHORTEST_MOVED (15.0 * MICROSECOND)

// Factors on a cost.
#define CONTENDER 4.0       // within this of another, a processor can add to it
#define HARMLESS 1.5        // within this of the best, a way may run the whole loop as a trial
#define DEVICE_PENALTY 1.08 // in doubt, the host
#define SHARING_PENALTY 1.04
#define CHANGE_PENALTY 1.03

// Noise only ever makes a launch slower, so the best of the latest few is believed.
double least_cost(const struct way_costs *costs) {
    float least = costs->count > 0 ? costs->latest[0] : 0;
    for (uint32_t i = 1; i < costs->count && i < REMEMBERED_COSTS; i++)
        least = costs->latest[i] < least ? costs->latest[i] : least;
    return least;
}

double history_cost(const struct history *history, uint32_t way) {
    return least_cost(&history->costs[way]);
}

void push_cost(struct way_costs *costs, double cost) {
    costs->latest[costs->count++ % REMEMBERED_COSTS] = (float)cost;
    if (costs->count == 2 * REMEMBERED_COSTS)
        costs->count = REMEMBERED_COSTS;
}

void add_cost(struct history *history, uint32_t way, double cost) {
    push_cost(&history->costs[way], cost);
}

void history_assume(struct history *history, uint32_t way, double cost) {
    if (cost > 0 && history->costs[way].count == 0)
        add_cost(history, way, cost);
    history->tried |= bit(way);
}

void history_forget(struct history *history, uint32_t way, bool retries) {
    history->costs[way].count = history->costs[WAY_SHARED].count = 0;
    history->tried = retries ? history->tried & ~(bit(way) | bit(WAY_SHARED))
                             : history->tried | bit(way) | bit(WAY_SHARED);
    history->is_on_trial = history->has_chosen = false;
}

uint32_t cheapest(const struct history *history, uint32_t set) {
    uint32_t best = NO_WAY;
    FOR_EACH_WAY(way, set)
    if (history->costs[way].count > 0 &&
        (best == NO_WAY || history_cost(history, way) < history_cost(history, best)))
        best = way;
    return best;
}

double launch_time(const struct history *history, const struct situation *situation, uint32_t way) {
    return way == NO_WAY ? 0 : history_cost(history, way) * (double)situation->iteration_count;
}

static double part_in_own_memory(const struct history *history, const struct situation *situation,
                                 uint32_t way) {
    double part = situation->own_memory & bit(way) ? 1 : 0;
    FOR_EACH_WAY(member, way == WAY_SHARED ? situation->own_memory : 0)
    part += history->parts[member];
    return part;
}

uint32_t partner_for(const struct history *history, const struct situation *situation, uint32_t way) {
    return cheapest(history, situation->ready & ~situation->own_memory & ~bit(way));
}

// Automatic sharing is between the device with its own memory and the best of the others, which share the
// cores.
static bool is_worth_sharing(struct history *history, const struct situation *situation) {
    uint32_t device = cheapest(history, situation->ready & situation->own_memory & history->tried);
    uint32_t partner = device == NO_WAY ? NO_WAY : partner_for(history, situation, device);
    if (partner == NO_WAY)
        return false;
    double there = launch_time(history, situation, device);
    double here = launch_time(history, situation, partner);
    if (fmin(there, here) < OVERHEAD_BOUND || fmax(there, here) > CONTENDER * fmin(there, here))
        return false;
    bool is_known = history->costs[WAY_SHARED].count > 0 && sharers(history) == (bit(device) | bit(partner));
    double part = is_known ? history->parts[device] : here / (here + there);
    double reach = longest_move(history, situation);
    set_pair(history, device, partner, fmin(fmax(part, history->held - reach), history->held + reach));
    return true;
}

// Whether the host, which was timed only before a CPU device took over, may just have had a slow start.
static bool may_host_win(const struct history *history, const struct situation *situation, uint32_t best) {
    double best_time = launch_time(history, situation, best);
    double time = launch_time(history, situation, WAY_HOST);
    return best < WAY_HOST && !(situation->own_memory & bit(best)) && time <= CONTENDER * best_time &&
           time - best_time <= most_allowed(situation, best_time);
}

static bool is_worth_automatic_trial(struct history *history, const struct situation *situation, uint32_t way,
                                     uint32_t best) {
    double best_time = launch_time(history, situation, best);
    if (!can_afford_trial(history, situation, way))
        return false;
    if (way == WAY_SHARED)
        return situation->can_share && is_worth_sharing(history, situation);
    if (way != WAY_HOST && best_time < SHORTEST_MOVED)
        return false;
    // Balancing finds its part.
    if (situation->own_memory & bit(way))
        return best != WAY_SHARED || history->parts[way] >= DOMINANT_PART;
    // It would bring back all that a device holds.
    if (best != NO_WAY && part_in_own_memory(history, situation, best) > longest_move(history, situation))
        return false;
    double time =
        launch_time(history, situation, way == WAY_HOST ? way : partner_for(history, situation, way));
    return time <= HARMLESS * best_time || (way == WAY_HOST && may_host_win(history, situation, best));
}

// A processor's part of a shared loop tells how it would do alone, unless that was mostly overhead.
static bool is_worth_listed_trial(const struct history *history, const struct situation *situation,
                                  uint32_t way, uint32_t best) {
    double best_time = launch_time(history, situation, best);
    if (way == WAY_SHARED && !(situation->can_share && (situation->ready & (situation->ready - 1))))
        return false;
    bool is_known = history->costs[way].count > 0;
    double move = fabs(part_in_own_memory(history, situation, way) - history->held) * history->cold_cost;
    // A GPU may take hardly longer for the whole loop than for its part.
    double least_part = situation->own_memory & bit(way) ? 1 / (2 * CONTENDER) : DOMINANT_PART;
    bool is_promising =
        !is_known && (way == WAY_SHARED ||
                      (history->is_host_hindered ? way == WAY_HOST : history->parts[way] >= least_part));
    if (!is_promising && move > fmax(CHEAP_MOVE * best_time, history->credit / 2))
        return false;
    if (way == WAY_SHARED)
        return true;
    if (is_known)
        return launch_time(history, situation, way) <= CONTENDER * best_time;
    double largest = 0;
    FOR_EACH_WAY(other, situation->ready)
    largest = fmax(largest, history->parts[other]);
    return best_time < OVERHEAD_BOUND || situation->own_memory & bit(way) ||
           history->parts[way] * CONTENDER >= largest;
}

static uint32_t way_to_try(struct history *history, const struct situation *situation) {
    uint32_t untried = (situation->candidates | bit(WAY_SHARED)) & ~history->tried;
    if (history->has_chosen) {
        history->tried |= bit(history->chosen);
        untried &= ~bit(history->chosen);
    }
    if (!untried)
        return NO_WAY;
    // A GPU needs most of the opening to fetch a short launch's data. In a long launch it has more room, and
    // comes late so that the others do not move the data back.
    uint32_t best = cheapest(history, situation->ready | bit(WAY_SHARED));
    bool is_short = launch_time(history, situation, best) < situation->allowed_time;
    const uint32_t automatic[] = {bit(WAY_HOST), is_short ? situation->own_memory : 0,
                                  situation->candidates & ~situation->own_memory, situation->own_memory,
                                  bit(WAY_SHARED)};
    const uint32_t listed[] = {bit(WAY_SHARED), situation->candidates, 0, 0, 0};
    for (size_t i = 0; i < sizeof automatic / sizeof *automatic; i++) {
        FOR_EACH_WAY(way, (situation->is_automatic ? automatic : listed)[i] & untried) {
            if (!(situation->is_automatic ? is_worth_automatic_trial(history, situation, way, best)
                                          : is_worth_listed_trial(history, situation, way, best)))
                continue;
            if (way == WAY_SHARED || situation->ready & bit(way))
                return way;
            history->wanted |= bit(way);
        }
    }
    return NO_WAY;
}

static bool needs_move(const struct history *history, const struct situation *situation, uint32_t way) {
    return situation->is_automatic && !(history->has_chosen && history->chosen == way) &&
           part_in_own_memory(history, situation, way) > history->held + LEAST_PART;
}

static double weighed_cost(const struct history *history, const struct situation *situation, uint32_t way) {
    return history_cost(history, way) * (situation->is_automatic && way != WAY_HOST ? DEVICE_PENALTY : 1) *
           (way == WAY_SHARED ? SHARING_PENALTY : 1) *
           (history->has_chosen && history->chosen == way ? 1 : CHANGE_PENALTY);
}

static uint32_t quickest(struct history *history, const struct situation *situation) {
    uint32_t best = situation->is_automatic ? WAY_HOST : (uint32_t)__builtin_ctz(situation->ready);
    double best_cost = history->costs[best].count > 0 ? weighed_cost(history, situation, best) : INFINITY;
    FOR_EACH_WAY(way, situation->candidates | (situation->can_share ? bit(WAY_SHARED) : 0)) {
        if (history->costs[way].count == 0 || weighed_cost(history, situation, way) >= best_cost)
            continue;
        uint32_t missing = (way == WAY_SHARED ? sharers(history) : bit(way)) & ~situation->ready;
        history->wanted |= missing;
        if (missing || (needs_move(history, situation, way) &&
                        (history->moves >= MOST_MOVES || !can_afford_trial(history, situation, way))))
            continue;
        best = way;
        best_cost = weighed_cost(history, situation, way);
    }
    return best;
}

static uint64_t count_of_part(const struct situation *situation, double part) {
    uint64_t total = situation->iteration_count;
    double units = part * (double)total / (double)situation->unit;
    return part >= 1 ? total : smaller((uint64_t)(units + 0.5) * situation->unit, total);
}

static void plan_way(const struct history *history, const struct situation *situation, uint32_t way,
                     struct plan *plan) {
    plan->way = way;
    plan->has_new_data = way == WAY_SHARED && history->are_parts_new;
    plan->kind = way != WAY_SHARED ? PLAN_ALONE : PLAN_TOGETHER;
    plan->members = way != WAY_SHARED ? bit(way) : sharers(history);
    if (way != WAY_SHARED)
        return;
    if (!plan->members || plan->members & ~situation->ready) {
        plan->kind = PLAN_DEALT;
        plan->members = situation->ready;
        return;
    }
    double reached = 0;
    uint64_t begin = 0;
    FOR_EACH_WAY(member, plan->members) {
        reached += history->parts[member];
        uint64_t end = count_of_part(situation, plan->members >> member == 1 ? 1 : reached);
        plan->counts[member] = end - begin;
        begin = end;
    }
}

// Processors that use the same cores would only disturb each other's times.
static void plan_trial(const struct history *history, const struct situation *situation, struct plan *plan) {
    const struct trial *trial = &history->trial;
    plan_way(history, situation, trial->way, plan);
    if (trial->partner == NO_WAY || trial->part >= 1)
        return;
    plan->kind =
        situation->can_share && situation->own_memory & bit(trial->way) ? PLAN_TOGETHER : PLAN_IN_TURN;
    plan->members |= bit(trial->partner);
    plan->has_new_data = trial->part > trial->last_part || trial->repeats == 0;
    plan->counts[trial->way] = larger(count_of_part(situation, trial->part), situation->unit);
    plan->counts[trial->partner] = situation->iteration_count - plan->counts[trial->way];
}

static bool can_go_on(const struct trial *trial, const struct situation *situation) {
    if (trial->way == WAY_SHARED)
        return situation->can_share;
    return situation->ready & bit(trial->way) &&
           (trial->partner == NO_WAY || situation->ready & bit(trial->partner));
}

void history_choose(struct history *history, const struct situation *situation, struct plan *plan) {
    history->wanted = 0;
    history->is_on_trial = history->is_on_trial && can_go_on(&history->trial, situation);
    history->round = history->round ?: situation->round;
    if (history->round != situation->round && history->quiet_launches >= LAUNCHES_BETWEEN_ROUNDS) {
        history->round = situation->round;
        history->tried = history->moves = history->retries = history->quiet_launches = 0;
    }
    uint32_t way = history->is_on_trial ? NO_WAY : way_to_try(history, situation);
    if (situation->is_automatic && history->costs[WAY_HOST].count == 0)
        way = WAY_HOST;
    if (way != NO_WAY) {
        history->tried |= bit(way);
        history->costs[way].count = 0;
        start_trial(history, situation, way, 1);
    }
    way = history->is_on_trial ? NO_WAY : quickest(history, situation);
    if (situation->is_automatic && history->costs[WAY_HOST].count == 1 &&
        may_host_win(history, situation, way))
        way = WAY_HOST;
    if (way != NO_WAY && needs_move(history, situation, way)) {
        history->moves++;
        uint32_t device = (uint32_t)__builtin_ctz(situation->own_memory &
                                                  (way == WAY_SHARED ? sharers(history) : bit(way)));
        start_trial(history, situation, device, part_in_own_memory(history, situation, way));
        history->trial.seeks_balance = way == WAY_SHARED || history->costs[WAY_SHARED].count == 0;
    }
    plan->is_trial = history->is_on_trial;
    if (plan->is_trial) {
        history->quiet_launches = 0;
        plan_trial(history, situation, plan);
        return;
    }
    history->quiet_launches += history->quiet_launches < LAUNCHES_BETWEEN_ROUNDS;
    history->has_chosen = true;
    history->chosen = way;
    plan_way(history, situation, way, plan);
}

static double part_run_in_own_memory(const struct situation *situation, const struct plan *plan,
                                     const struct outcome *outcome) {
    uint64_t count = 0;
    FOR_EACH_WAY(way, plan->members & situation->own_memory)
    count += outcome->counts[way];
    return (double)count / (double)situation->iteration_count;
}

void history_record(struct history *history, const struct situation *situation, const struct plan *plan,
                    const struct outcome *outcome) {
    struct trial *trial = &history->trial;
    // Launches from several threads may end in any order.
    bool is_of_trial =
        plan->is_trial && history->is_on_trial && plan->way == trial->way &&
        (plan->way == WAY_SHARED || (plan->kind == PLAN_ALONE) == (trial->part >= 1)) &&
        (trial->partner == NO_WAY || plan->kind == PLAN_ALONE || plan->members & bit(trial->partner));
    if (is_of_trial) {
        trial->launches++;
        trial->spent += outcome->nanoseconds;
    }
    update_credit(history, situation, is_of_trial, outcome);
    bool goes_on = history->is_on_trial;
    if (plan->way == WAY_SHARED)
        goes_on = record_shared(history, situation, plan, outcome);
    else if (is_of_trial)
        goes_on = record_alone_trial(history, situation, plan, outcome);
    else if (plan->kind == PLAN_ALONE)
        add_cost(history, plan->way, outcome->nanoseconds / (double)situation->iteration_count);
    if (is_of_trial)
        history->is_on_trial = goes_on;
    bool is_gradual = is_of_trial && plan->way != WAY_SHARED && situation->own_memory & bit(plan->way);
    history->held = is_gradual ? trial->last_part : part_run_in_own_memory(situation, plan, outcome);
}
