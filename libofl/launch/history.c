// In each round every way that might win gets a trial, and between trials the block runs in the quickest.
//
// An automatic trial gives the device a small part of the loop and the host the rest. The part then grows by
// as much as is sure to leave the launch within its allowance, until it is the whole loop or can grow no
// more.
#include "libofl/launch/history.h"

#include "libofl/base/clock.h"
#include "libofl/base/sizes.h"

#include <math.h>

enum {
    LAUNCHES_BETWEEN_ROUNDS = 100,
    MOST_MOVES = 2,
    MOST_REPEATS = 4, // at one part, while other blocks are on the move
    MOST_TRIAL_LAUNCHES = 128,
    LEAST_SHARED_LAUNCHES = 3,
    MOST_SHARED_LAUNCHES = 8,
    LEAST_FIRST_ITERATIONS = 64, // so that the device has something for each core
};

// A trial may add this part of its usual time to a launch, or the situation's time if that is more.
#define ALLOWED_PART 0.5
// A part that is this near to its goal takes the rest too, and saves a launch.
#define NEARLY 0.85
// The first part is small enough for a device that is this many times slower.
#define FEARED_SLOWDOWN 16
#define LEAST_PART (1.0 / 64)
#define MOST_FIRST_PART 0.25

// No device can start and end a launch in less.
#define SHORTEST_MOVED (15.0 * MICROSECOND)
// Below this, a launch's time says more of its overhead than of its iterations.
#define OVERHEAD_BOUND (500.0 * MICROSECOND)
// A CPU device whose threads are asleep may take this long whatever its part.
#define COLD_START (2.0 * MILLISECOND)
#define NEGLIGIBLE_WAIT (50.0 * MICROSECOND)

// Factors on a cost.
#define CONTENDER 4.0       // within this of another, a processor can add to it
#define HARMLESS 1.5        // within this of the best, a way may run the whole loop as a trial
#define HOPELESS_SHARE 1.2  // beyond this of the best, balancing will not save sharing
#define DEVICE_PENALTY 1.08 // in doubt, the host
#define SHARING_PENALTY 1.04
#define CHANGE_PENALTY 1.03

#define UNEVEN_WAIT 0.1 // of a launch
// Iterations may differ in cost, so a full step towards balance could swing for ever.
#define BALANCING_STEP 0.8

// NOLINTBEGIN(bugprone-macro-parentheses): `way` is a name being declared
#define FOR_EACH_WAY(way, set) \
    for (uint32_t rest = (set), way; rest && (way = (uint32_t)__builtin_ctz(rest), true); rest &= rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Noise only ever makes a launch slower, so the best of the latest few is believed.
double history_cost(const struct history *history, uint32_t way) {
    const struct way_costs *costs = &history->costs[way];
    float least = costs->count > 0 ? costs->latest[0] : 0;
    for (uint32_t i = 1; i < costs->count && i < REMEMBERED_COSTS; i++)
        least = costs->latest[i] < least ? costs->latest[i] : least;
    return least;
}

static void add_cost(struct history *history, uint32_t way, double cost) {
    struct way_costs *costs = &history->costs[way];
    costs->latest[costs->count++ % REMEMBERED_COSTS] = (float)cost;
    if (costs->count == 2 * REMEMBERED_COSTS)
        costs->count = REMEMBERED_COSTS;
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

// The way of the set with the lowest known cost, or NO_WAY.
static uint32_t cheapest(const struct history *history, uint32_t set) {
    uint32_t best = NO_WAY;
    FOR_EACH_WAY(way, set)
    if (history->costs[way].count > 0 &&
        (best == NO_WAY || history_cost(history, way) < history_cost(history, best)))
        best = way;
    return best;
}

static double launch_time(const struct history *history, const struct situation *situation, uint32_t way) {
    return way == NO_WAY ? 0 : history_cost(history, way) * (double)situation->iteration_count;
}

static uint32_t sharers(const struct history *history) {
    uint32_t set = 0;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        set |= history->parts[way] > 0 ? bit(way) : 0;
    return set;
}

static double part_in_own_memory(const struct history *history, const struct situation *situation,
                                 uint32_t way) {
    double part = situation->own_memory & bit(way) ? 1 : 0;
    FOR_EACH_WAY(member, way == WAY_SHARED ? situation->own_memory : 0)
    part += history->parts[member];
    return part;
}

// What runs the rest of the loop during an automatic trial of `way`.
static uint32_t partner_for(const struct history *history, const struct situation *situation, uint32_t way) {
    return cheapest(history, situation->ready & ~situation->own_memory & ~bit(way));
}

static double allowance(const struct situation *situation, double usual_time) {
    return fmax(ALLOWED_PART * usual_time, situation->allowed_time);
}

static void start_trial(struct history *history, const struct situation *situation, uint32_t way,
                        double goal) {
    bool is_gradual = situation->is_automatic && way < WAY_HOST && situation->iteration_count > 1;
    struct trial *trial = &history->trial;
    *trial = (struct trial){.way = way, .partner = NO_WAY, .goal = goal, .part = goal};
    history->is_on_trial = true;
    history->has_chosen = false;
    history->are_parts_new = true;
    if (!is_gradual)
        return;
    trial->partner = partner_for(history, situation, way);
    double usual = launch_time(history, situation, trial->partner);
    double least = fmax(LEAST_PART, LEAST_FIRST_ITERATIONS / (double)situation->iteration_count);
    double first =
        fmin(fmax(allowance(situation, usual) / (FEARED_SLOWDOWN * usual), least), MOST_FIRST_PART);
    trial->part = fmin(situation->own_memory & bit(way) ? fmax(first, history->held) : first, goal);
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
    if (history->costs[WAY_SHARED].count > 0 && sharers(history) == (bit(device) | bit(partner)))
        return true;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++)
        history->parts[way] = (way == device ? here : way == partner ? there : 0) / (here + there);
    return true;
}

static bool is_worth_automatic_trial(struct history *history, const struct situation *situation, uint32_t way,
                                     double best_time) {
    if (way == WAY_SHARED)
        return situation->can_share && is_worth_sharing(history, situation);
    if (way == WAY_HOST)
        return launch_time(history, situation, way) <= HARMLESS * best_time;
    return best_time >= SHORTEST_MOVED &&
           (situation->own_memory & bit(way) ||
            launch_time(history, situation, partner_for(history, situation, way)) <= HARMLESS * best_time);
}

// A processor's part of a shared loop tells how it would do alone, unless that was mostly overhead.
static bool is_worth_listed_trial(const struct history *history, const struct situation *situation,
                                  uint32_t way, double best_time) {
    if (way == WAY_SHARED)
        return situation->can_share && (situation->ready & (situation->ready - 1));
    if (history->costs[way].count > 0)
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
    // Those that would move data come late, so that the others do not move it back.
    const uint32_t automatic[] = {bit(WAY_HOST), situation->candidates & ~situation->own_memory,
                                  situation->own_memory, bit(WAY_SHARED)};
    const uint32_t listed[] = {bit(WAY_SHARED), situation->candidates, 0, 0};
    double best_time = launch_time(history, situation, cheapest(history, situation->ready | bit(WAY_SHARED)));
    for (size_t i = 0; i < sizeof automatic / sizeof *automatic; i++) {
        FOR_EACH_WAY(way, (situation->is_automatic ? automatic : listed)[i] & untried) {
            if (!(situation->is_automatic ? is_worth_automatic_trial(history, situation, way, best_time)
                                          : is_worth_listed_trial(history, situation, way, best_time)))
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
        if (missing || (history->moves >= MOST_MOVES && needs_move(history, situation, way)))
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
        history->tried = history->moves = history->quiet_launches = 0;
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
    if (way != NO_WAY && needs_move(history, situation, way)) {
        history->moves++;
        uint32_t device = (uint32_t)__builtin_ctz(situation->own_memory &
                                                  (way == WAY_SHARED ? sharers(history) : bit(way)));
        start_trial(history, situation, device, part_in_own_memory(history, situation, way));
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

// Bounds the times of the next launches from above. In a memory of its own, a part costs more the first time.
static void learn_times(struct history *history, bool has_own_memory, double time) {
    struct trial *trial = &history->trial;
    if (trial->part > trial->last_part) {
        double scaled = trial->last_part > 0 ? trial->warm_time * trial->part / trial->last_part : time;
        trial->step = trial->part - trial->last_part;
        trial->grown_time = time;
        trial->warm_time = has_own_memory ? fmin(time, scaled) : time;
        trial->repeats = 0;
        // A trial may start with its first part in place already.
        double cost = time / trial->step;
        if (has_own_memory)
            history->cold_cost = trial->last_part > 0 ? fmin(cost, history->cold_cost)
                                 : history->held > 0  ? fmax(cost, history->cold_cost)
                                                      : cost;
    } else {
        trial->warm_time = fmin(trial->warm_time, time);
        trial->repeats++;
        double extra = fmax(trial->grown_time - trial->warm_time, 0) / trial->step;
        if (has_own_memory && trial->step < trial->part)
            history->cold_cost = fmin(history->cold_cost, extra + trial->warm_time / trial->part);
    }
    trial->last_part = trial->part;
}

// By how much the part can grow within the allowance.
static double safe_step(const struct history *history, const struct situation *situation, bool is_in_turn) {
    const struct trial *trial = &history->trial;
    double usual = launch_time(history, situation, trial->partner);
    double cost =
        situation->own_memory & bit(trial->way) ? history->cold_cost : trial->warm_time / trial->part;
    double room =
        usual + allowance(situation, usual) - trial->warm_time - (is_in_turn ? usual * (1 - trial->part) : 0);
    cost -= is_in_turn ? usual : 0;
    return cost > 0 ? fmax(room / cost, 0) : 1;
}

// A device's first launch has costs of its own, and blocks that share data have to be measured in one place.
static bool is_time_settled(const struct trial *trial, const struct situation *situation) {
    if (trial->repeats >= MOST_REPEATS)
        return true;
    if (situation->own_memory & bit(trial->way))
        return trial->repeats > 0 && !situation->is_disturbed;
    if (!situation->is_automatic)
        return trial->launches > 1 && trial->spent >= OVERHEAD_BOUND;
    return trial->launches > 1 || (trial->way == WAY_HOST && situation->round == 1);
}

// Whether the time, though too long for the part, has hardly grown with it.
static bool may_be_latency(struct trial *trial, double usual_time) {
    bool is_flat = trial->settled_part == 0 ||
                   trial->warm_time - trial->settled_time < usual_time * (trial->part - trial->settled_part);
    trial->settled_part = trial->part;
    trial->settled_time = trial->warm_time;
    return is_flat && trial->warm_time < usual_time / 2;
}

// Returns whether the trial goes on.
static bool record_alone_trial(struct history *history, const struct situation *situation,
                               const struct plan *plan, const struct outcome *outcome) {
    struct trial *trial = &history->trial;
    double total = (double)situation->iteration_count;
    bool has_own_memory = situation->own_memory & bit(trial->way);
    double cost = outcome->times[trial->way] / (double)outcome->counts[trial->way];
    learn_times(history, has_own_memory, cost * total * trial->part);
    if (trial->part >= 1) {
        add_cost(history, trial->way, cost);
        return !is_time_settled(trial, situation);
    }
    if (trial->part >= trial->goal)
        return false;

    // The partner's very first launch was slowed by cold caches and new pages.
    if (outcome->counts[trial->partner] >= situation->iteration_count / 2 + 1) {
        double partners = outcome->times[trial->partner] / (double)outcome->counts[trial->partner];
        if (partners < history_cost(history, trial->partner))
            add_cost(history, trial->partner, partners);
    }
    double step = safe_step(history, situation, plan->kind == PLAN_IN_TURN);
    double usual = launch_time(history, situation, trial->partner);
    bool is_quicker = trial->warm_time / trial->part < usual;
    // A GPU takes as long for few iterations as for thousands, so a small part says little against it.
    bool has_hope = is_quicker || has_own_memory || trial->warm_time < COLD_START;
    bool is_stuck = !has_hope || step < fmin(trial->part / 4, trial->goal - trial->part);
    bool is_in_doubt = is_stuck && !is_quicker;
    if (is_in_doubt && !is_time_settled(trial, situation))
        return true;
    if ((is_in_doubt && !(has_own_memory && may_be_latency(trial, usual))) ||
        trial->launches >= MOST_TRIAL_LAUNCHES) {
        history->costs[trial->way].count = history->costs[WAY_SHARED].count = 0;
        add_cost(history, trial->way, trial->warm_time / trial->part / total);
        return false;
    }
    step = fmax(step, is_in_doubt ? LEAST_PART / 4 : is_stuck ? LEAST_PART : 0);
    trial->part = step >= NEARLY * (trial->goal - trial->part) ? trial->goal : trial->part + step;
    return true;
}

// Moves the parts towards those with which all would have ended together. One that ran nothing keeps its own.
static void balance(struct history *history, const struct plan *plan, const struct outcome *outcome,
                    double step) {
    double summed_rate = 0;
    double summed_parts = 1;
    FOR_EACH_WAY(way, plan->members) {
        if (outcome->counts[way] > 0)
            summed_rate += (double)outcome->counts[way] / outcome->times[way];
        else if (plan->kind == PLAN_DEALT)
            summed_parts -= history->parts[way] = LEAST_PART;
        else
            summed_parts -= history->parts[way];
    }
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++) {
        if (!(plan->members & bit(way)))
            history->parts[way] = 0;
        else if (outcome->counts[way] > 0)
            history->parts[way] +=
                step * (summed_parts * (double)outcome->counts[way] / outcome->times[way] / summed_rate -
                        history->parts[way]);
    }
    history->are_parts_new = true;
    history->uneven_launches = 0;
}

static bool has_ended_evenly(const struct plan *plan, const struct outcome *outcome) {
    double first = INFINITY;
    double last = 0;
    FOR_EACH_WAY(way, plan->members) {
        first = outcome->counts[way] > 0 ? fmin(first, outcome->times[way]) : first;
        last = outcome->counts[way] > 0 ? fmax(last, outcome->times[way]) : last;
    }
    return last - first < fmax(UNEVEN_WAIT * last, NEGLIGIBLE_WAIT);
}

// Shares keep their iterations, and so their data, unless they end unevenly time after time. Returns whether
// more launches could show a better cost.
static bool record_shared(struct history *history, const struct situation *situation, const struct plan *plan,
                          const struct outcome *outcome) {
    add_cost(history, WAY_SHARED, outcome->nanoseconds / (double)situation->iteration_count);
    bool has_moved_data = history->are_parts_new && plan->members & situation->own_memory;
    history->are_parts_new = false;
    if (plan->kind == PLAN_DEALT) {
        balance(history, plan, outcome, 1);
        return true;
    }
    if (has_moved_data)
        return true;
    history->uneven_launches = has_ended_evenly(plan, outcome) ? 0 : history->uneven_launches + 1;
    bool is_even = history->uneven_launches == 0;
    if (history->uneven_launches > (plan->is_trial ? 0 : 1))
        balance(history, plan, outcome, BALANCING_STEP);
    double best_alone = launch_time(history, situation, cheapest(history, situation->ready));
    if (situation->is_automatic && outcome->nanoseconds > HOPELESS_SHARE * best_alone)
        return false;
    return !is_even || history->trial.launches < LEAST_SHARED_LAUNCHES;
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
    bool goes_on = history->is_on_trial;
    if (plan->way == WAY_SHARED)
        goes_on = record_shared(history, situation, plan, outcome) && trial->launches < MOST_SHARED_LAUNCHES;
    else if (is_of_trial)
        goes_on = record_alone_trial(history, situation, plan, outcome);
    else if (plan->kind == PLAN_ALONE)
        add_cost(history, plan->way, outcome->nanoseconds / (double)situation->iteration_count);
    if (is_of_trial)
        history->is_on_trial = goes_on;
    bool is_gradual = is_of_trial && plan->way != WAY_SHARED && situation->own_memory & bit(plan->way);
    history->held = is_gradual ? trial->last_part : part_in_own_memory(history, situation, plan->way);
}
