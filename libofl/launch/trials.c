// An automatic trial gives the device a small part of the loop and its partner the rest. The part then grows
// by as much as should leave the launch within its allowance, until it is the whole loop, or the two end
// together, or the device has lost.
//
// The few launches from a history's first trial on are its opening, and have the full allowance. Later ones
// live on credit, which is a small part of all the time that the block has run, and what the trial itself has
// saved.
#include "libofl/launch/history_state.h"

#include <math.h>

enum {
    OPENING_LAUNCHES = 7,
    // Data that is new to a device costs time in two launches: it is sent, and then its tracking starts.
    COLD_LAUNCHES = 2,
    MOST_REPEATS = 4,            // at one part, while other blocks are on the move
    LEAST_FIRST_ITERATIONS = 64, // so that the device has something for each core
    MOST_RETRIES = 2,
    TINY_LOOP = 4096,    // iterations
    COSTLIEST_TRIAL = 4, // a short loop saves as if its allowance were so many launches
    // In allowances.
    STARTING_CREDIT = 3,
    MOST_CREDIT = 4,
};

// Parts of a launch's usual time.
#define ALLOWED_PART 0.5
#define CREDIT_PART 0.04
#define RESERVED_CREDIT 0.5 // that growth does not spend
#define MOST_DEBT 0.25
#define USUAL_NOISE 0.15

// The first part is small enough for a device that is this many times slower: a CPU device, and one that has
// to be sent the data.
#define FEARED_SLOWDOWN 16
#define FEARED_COLD_SLOWDOWN 128
#define MOST_FIRST_PART 0.25
// A part that is this near to its goal takes the rest too, and saves a launch.
#define NEARLY 0.85
#define NEARLY_EVEN 0.95
// A slowly growing part is timed afresh when it is this many times larger.
#define CHECKED_GROWTH 1.25
// A step that is so many times the last, and takes no longer, shows that the time is mostly latency. A part
// that runs in turn with the partner's loses all of that time, and so cannot afford to grow with more care.
#define FLAT_GROWTH 1.5
// A CPU device whose threads are asleep may take this long whatever its part.
#define COLD_START (2.0 * MILLISECOND)

double most_allowed(const struct situation *situation, double usual_time) {
    return fmax(ALLOWED_PART * usual_time, situation->allowed_time);
}

// The opening's last launch is left for the second cost of new data.
static double allowance(const struct history *history, const struct situation *situation, double usual_time) {
    double most = most_allowed(situation, usual_time);
    if (history->opening_launches + COLD_LAUNCHES <= OPENING_LAUNCHES)
        return most;
    return fmin(fmax(history->credit - RESERVED_CREDIT * usual_time, 0), most);
}

// What a launch would take with no trial: not at its best, as with a cost, but with its usual noise.
static double typical_time(const struct history *history, const struct situation *situation) {
    uint32_t way = cheapest(history, situation->ready & ~bit(history->trial.way));
    if (way == NO_WAY)
        return 0;
    const struct way_costs *costs = &history->costs[way];
    double highest = (1 + USUAL_NOISE) * history_cost(history, way);
    double sum = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < costs->count && i < REMEMBERED_COSTS; i++) {
        sum += costs->latest[i] <= highest ? costs->latest[i] : 0;
        count += costs->latest[i] <= highest;
    }
    return sum / count * (double)situation->iteration_count;
}

// Nanoseconds an iteration with all of the cores, or infinity unless the partner has run most of the loop.
static double cost_of_partner(const struct history *history, const struct situation *situation,
                              const struct outcome *outcome) {
    uint32_t partner = history->trial.partner;
    if (partner == NO_WAY || outcome->counts[partner] <= situation->iteration_count / 2)
        return INFINITY;
    uint32_t way = history->trial.way;
    bool was_beside = situation->can_share && situation->own_memory & bit(way);
    double served = was_beside ? fmin(outcome->times[way], outcome->times[partner]) : 0;
    return (outcome->times[partner] - outcome->lent_time - situation->serving_part * served) /
           (double)outcome->counts[partner];
}

// The work may have become lighter since the partner last had all of it.
static double loss_of(const struct history *history, const struct situation *situation,
                      const struct outcome *outcome) {
    double alone = cost_of_partner(history, situation, outcome) * (double)situation->iteration_count;
    return outcome->nanoseconds - (1 + CREDIT_PART) * fmin(typical_time(history, situation), alone);
}

static bool has_saved_for_trial(const struct history *history, const struct situation *situation) {
    double usual = launch_time(history, situation, cheapest(history, situation->ready));
    return history->credit >= STARTING_CREDIT * fmin(most_allowed(situation, usual), COSTLIEST_TRIAL * usual);
}

bool can_afford_trial(const struct history *history, const struct situation *situation, uint32_t way) {
    uint32_t launches = way == WAY_SHARED || situation->own_memory & bit(way) ? COLD_LAUNCHES + 1 : 2;
    return history->opening_launches + launches <= OPENING_LAUNCHES ||
           has_saved_for_trial(history, situation);
}

bool can_afford_repeat(const struct history *history, const struct situation *situation,
                       const struct outcome *outcome) {
    return !situation->is_automatic || history->opening_launches < OPENING_LAUNCHES ||
           loss_of(history, situation, outcome) <= fmax(history->credit, 0);
}

void update_credit(struct history *history, const struct situation *situation, bool is_of_trial,
                   const struct outcome *outcome) {
    double usual = typical_time(history, situation);
    bool is_venture = is_of_trial && usual > 0 && history->trial.way != WAY_HOST;
    bool is_opening = history->opening_launches < OPENING_LAUNCHES;
    history->opening_launches += is_opening && (is_venture || history->opening_launches > 0);
    if (!is_venture)
        history->credit += CREDIT_PART * outcome->nanoseconds;
    else if (!is_opening)
        history->credit -= loss_of(history, situation, outcome);
    double most = most_allowed(situation, fmax(usual, outcome->nanoseconds));
    history->credit = fmin(history->credit, MOST_CREDIT * fmax(most, history->cold_cost));
}

static double first_part(const struct history *history, const struct situation *situation) {
    const struct trial *trial = &history->trial;
    double usual = launch_time(history, situation, trial->partner);
    double room = most_allowed(situation, usual);
    double least = LEAST_FIRST_ITERATIONS / (double)situation->iteration_count;
    if (!(situation->own_memory & bit(trial->way)))
        return fmin(fmax(room / (FEARED_SLOWDOWN * usual), least), MOST_FIRST_PART);
    room += situation->can_share ? usual : 0;
    double cost = FEARED_COLD_SLOWDOWN * usual;
    if (history->cold_cost > 0)
        cost = fmin(cost, (1 + 2 * USUAL_NOISE) * history->cold_cost);
    return fmax(fmin(fmax(room / cost, least), MOST_FIRST_PART), history->held);
}

void start_trial(struct history *history, const struct situation *situation, uint32_t way, double goal) {
    struct trial *trial = &history->trial;
    *trial = (struct trial){.way = way, .partner = NO_WAY, .goal = goal, .part = goal, .seeks_balance = true};
    history->is_on_trial = true;
    history->has_chosen = false;
    history->are_parts_new = true;
    history->balancings = 0;
    if (!situation->is_automatic || way >= WAY_HOST || situation->iteration_count == 1)
        return;
    trial->partner = partner_for(history, situation, way);
    trial->part = fmin(first_part(history, situation), goal);
}

// Bounds the warm time and the cold cost from above.
static void learn_times(struct history *history, const struct situation *situation, double time) {
    struct trial *trial = &history->trial;
    bool has_own_memory = situation->own_memory & bit(trial->way);
    if (trial->part > trial->last_part) {
        double scaled = trial->last_part > 0 ? trial->warm_time * trial->part / trial->last_part : time;
        bool is_flat = !situation->can_share && trial->part - trial->last_part > FLAT_GROWTH * trial->step &&
                       time < (1 + USUAL_NOISE) * trial->warm_time;
        trial->step = trial->part - trial->last_part;
        trial->grown_time = time;
        trial->warm_time = has_own_memory ? fmin(time, scaled) : time;
        trial->repeats = 0;
        // A trial may start with its first part in place already.
        double cost = time / trial->step / (is_flat ? 2 : 1);
        if (has_own_memory)
            history->cold_cost = trial->last_part > 0 ? fmin(cost, history->cold_cost)
                                 : history->held > 0  ? fmax(cost, history->cold_cost)
                                                      : cost;
    } else {
        trial->warm_time = fmin(trial->warm_time, time);
        trial->repeats++;
        double extra = fmax(trial->grown_time - trial->warm_time, USUAL_NOISE * trial->grown_time);
        if (has_own_memory && trial->repeats >= COLD_LAUNCHES && trial->step < trial->part)
            history->cold_cost =
                fmin(history->cold_cost, extra / trial->step + trial->warm_time / trial->part);
    }
    trial->last_part = trial->part;
    trial->latest_time = time;
}

// By how much the part can grow within the allowance. The latest time stands for that of a repeat, which
// still has the second cost of the last step.
static double safe_step(const struct history *history, const struct situation *situation, bool is_in_turn) {
    const struct trial *trial = &history->trial;
    bool has_own_memory = situation->own_memory & bit(trial->way);
    double usual = launch_time(history, situation, trial->partner);
    double cost = has_own_memory ? history->cold_cost : trial->warm_time / trial->part;
    double room = allowance(history, situation, usual) + (is_in_turn ? usual * trial->part : usual) -
                  (has_own_memory ? trial->latest_time : trial->warm_time);
    cost -= is_in_turn ? usual : 0;
    if (history->credit < 0)
        return 0;
    return cost > 0 ? fmax(room / cost, 0) : 1;
}

// A device's first launch has costs of its own, and blocks that share data have to be measured in one place.
static bool is_time_settled(const struct trial *trial, const struct situation *situation) {
    if (trial->repeats >= MOST_REPEATS)
        return true;
    if (situation->own_memory & bit(trial->way))
        return trial->repeats >= COLD_LAUNCHES && !situation->is_disturbed;
    if (!situation->is_automatic)
        return trial->launches > 1 && trial->spent >= OVERHEAD_BOUND;
    // A tiny loop's first launch is mostly the waking of threads, and any device would seem to beat that.
    bool is_tiny = situation->iteration_count < TINY_LOOP && trial->spent < COLD_START;
    return trial->launches > 1 || (trial->way == WAY_HOST && situation->round == 1 && !is_tiny);
}

// The partner's very first launch was slowed by cold caches and new pages.
static void learn_from_partner(struct history *history, const struct situation *situation,
                               const struct outcome *outcome) {
    uint32_t partner = history->trial.partner;
    double cost = cost_of_partner(history, situation, outcome);
    if (cost < history_cost(history, partner))
        add_cost(history, partner, cost);
}

// Returns false, for the trial's end.
static bool end_with_part(struct history *history, const struct situation *situation) {
    const struct trial *trial = &history->trial;
    history->costs[trial->way].count = history->costs[WAY_SHARED].count = 0;
    add_cost(history, trial->way, trial->warm_time / trial->part / (double)situation->iteration_count);
    return false;
}

// What it has learnt of the cold cost lets the next trial start with more.
static bool end_for_now(struct history *history, const struct situation *situation) {
    if (situation->own_memory & bit(history->trial.way) && history->retries++ < MOST_RETRIES)
        history->tried &= ~bit(history->trial.way);
    return end_with_part(history, situation);
}

static bool end_as_shared(struct history *history, const struct situation *situation,
                          const struct outcome *outcome) {
    const struct trial *trial = &history->trial;
    end_with_part(history, situation);
    set_pair(history, trial->way, trial->partner, trial->part);
    add_cost(history, WAY_SHARED, outcome->nanoseconds / (double)situation->iteration_count);
    history->tried |= bit(WAY_SHARED);
    history->are_parts_new = false;
    return false;
}

// A GPU takes as long for few iterations as for thousands, so a small part says little against it. Beside its
// partner it may grow until they end together. In turn with it, it may while its time hardly grows.
static bool judge_settled_part(struct history *history, const struct situation *situation, bool is_in_turn) {
    struct trial *trial = &history->trial;
    double usual = launch_time(history, situation, trial->partner);
    double left_by_partner = 1 - trial->warm_time / usual;
    bool is_flat = trial->settled_part == 0 || trial->settled_part == trial->part ||
                   trial->warm_time - trial->settled_time < usual * (trial->part - trial->settled_part);
    trial->settled_part = trial->part;
    trial->settled_time = trial->warm_time;
    if (!(situation->own_memory & bit(trial->way)))
        return trial->is_proven;
    if (is_in_turn || usual < OVERHEAD_BOUND || !trial->seeks_balance)
        return trial->is_proven || (is_flat && trial->warm_time < usual / 2);
    trial->goal = left_by_partner < DOMINANT_PART ? left_by_partner : 1;
    trial->is_proven = left_by_partner > 1 - DOMINANT_PART;
    return trial->is_proven;
}

// A small step is taken only on the strength of a settled time.
static void grow_part(struct history *history, const struct situation *situation, bool is_in_turn) {
    struct trial *trial = &history->trial;
    double usual = launch_time(history, situation, trial->partner);
    double step = safe_step(history, situation, is_in_turn);
    double unit = (double)situation->unit / (double)situation->iteration_count;
    bool is_clear_winner =
        trial->settled_part > 0 && trial->goal == 1 && trial->warm_time / trial->part < usual;
    bool is_checked = is_clear_winner || trial->part < CHECKED_GROWTH * trial->settled_part;
    if (is_checked && has_saved_for_trial(history, situation))
        step = fmax(step, unit);
    if (step >= NEARLY * (trial->goal - trial->part))
        trial->part = fmax(trial->goal, trial->part);
    else if (step >= trial->part / 2 || (is_checked && step >= unit))
        trial->part += step;
}

static bool record_part(struct history *history, const struct situation *situation, const struct plan *plan,
                        const struct outcome *outcome) {
    struct trial *trial = &history->trial;
    bool is_in_turn = plan->kind == PLAN_IN_TURN;
    bool has_own_memory = situation->own_memory & bit(trial->way);
    learn_from_partner(history, situation, outcome);
    double usual = launch_time(history, situation, trial->partner);
    bool is_quicker = trial->warm_time / trial->part < usual;
    bool is_settled = is_time_settled(trial, situation);
    trial->is_proven = is_quicker || (trial->is_proven && !is_settled);
    bool has_hope = has_own_memory || is_quicker || trial->warm_time < COLD_START;
    if (is_settled && !judge_settled_part(history, situation, is_in_turn) && (has_own_memory || !has_hope))
        return end_with_part(history, situation);
    if (is_settled && trial->goal < 1 && trial->part >= NEARLY_EVEN * trial->goal && !is_in_turn)
        return end_as_shared(history, situation, outcome);
    if (!can_afford_repeat(history, situation, outcome) &&
        (!trial->is_proven || (is_settled && history->credit < -MOST_DEBT * usual)))
        return end_for_now(history, situation);
    if (has_hope)
        grow_part(history, situation, is_in_turn);
    if (is_settled && !trial->is_proven && trial->part == trial->last_part)
        return end_for_now(history, situation);
    return true;
}

bool record_alone_trial(struct history *history, const struct situation *situation, const struct plan *plan,
                        const struct outcome *outcome) {
    struct trial *trial = &history->trial;
    double cost = outcome->times[trial->way] / (double)outcome->counts[trial->way];
    learn_times(history, situation, cost * (double)situation->iteration_count * trial->part);
    if (trial->part < 1)
        return record_part(history, situation, plan, outcome);
    add_cost(history, trial->way, cost);
    return !is_time_settled(trial, situation) &&
           (trial->is_proven || can_afford_repeat(history, situation, outcome));
}
