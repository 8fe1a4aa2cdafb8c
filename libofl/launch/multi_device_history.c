// Sharing does not always pay: the processors may compete for cores or memory, and a small loop is all
// overhead. So each launch is timed, and the loop runs in whichever way has been fastest, on one processor or
// on all.
#include "libofl/launch/multi_device_history.h"

#include "libofl/base/clock.h"

#include <stddef.h>

enum {
    SHARED_TRIALS = 3, // the first finds the rates, and the others use them
    OTHER_TRIALS = 2,
    RETRY_FACTOR = 100,   // a plan that lost is tried again once the loop has run this many times its length
    CONTENDER_FACTOR = 3, // a processor is tried alone at once if it is within this of the fastest
};

#define UNEVEN_WAIT 0.08 // of a launch
#define NEGLIGIBLE_WAIT (100.0 * MICROSECOND)
#define GAIN_FOR_SHARING 0.97
// A device runs short launches fast only once several have come in a row.
#define SHORTEST_TRIAL (500.0 * MICROSECOND)

static bool is_due(const struct sharing_history *history, const struct sharing_plan *plan, double cost) {
    double trial = cost * (double)history->iteration_count + SHORTEST_TRIAL;
    return history->clock - plan->last_tried > RETRY_FACTOR * trial;
}

static struct sharing_plan *plan_to_try(struct sharing_history *history, uint32_t count) {
    struct sharing_plan *together = &history->together;
    if (together->trials < SHARED_TRIALS || is_due(history, together, together->cost))
        return together;
    struct sharing_plan *finely = &history->finely;
    if (history->has_ended_unevenly &&
        (finely->trials < OTHER_TRIALS || is_due(history, finely, finely->cost)))
        return finely;
    double best_rate = 0;
    for (uint32_t i = 0; i < count; i++)
        best_rate = history->rates[i] > best_rate ? history->rates[i] : best_rate;
    for (uint32_t i = 0; i < count; i++) {
        struct sharing_plan *plan = &history->alone[i];
        double rate = history->rates[i];
        // A short loop's rates are mostly overhead, and say little of how a processor does alone. Nor do
        // those of one whose every slice fetches its data anew, or is too short to fill it.
        bool is_short = together->cost * (double)history->iteration_count < SHORTEST_TRIAL;
        bool is_unknown = is_short || history->costly_slices >> i & 1;
        if (plan->trials < OTHER_TRIALS && (is_unknown || rate * CONTENDER_FACTOR >= best_rate))
            return plan;
        if (is_due(history, plan, plan->trials > 0 ? plan->cost : rate > 0 ? 1 / rate : together->cost))
            return plan;
    }
    return NULL;
}

struct sharing_plan *sharing_choose_plan(struct sharing_history *history, uint32_t count,
                                         uint64_t iteration_count) {
    if (iteration_count / 4 > history->iteration_count || iteration_count < history->iteration_count / 4 ||
        history->iteration_count == 0)
        *history = (struct sharing_history){.iteration_count = iteration_count};
    if (history->clock < history->trial_end)
        return history->on_trial;
    history->on_trial = plan_to_try(history, count);
    if (history->on_trial) {
        history->trial_end = history->clock + SHORTEST_TRIAL;
        return history->on_trial;
    }
    bool is_finer_better = history->finely.trials > 0 && history->finely.cost < history->together.cost;
    struct sharing_plan *best = is_finer_better ? &history->finely : &history->together;
    double best_cost = best->cost / GAIN_FOR_SHARING;
    for (uint32_t i = 0; i < count; i++) {
        if (history->alone[i].trials > 0 && history->alone[i].cost < best_cost) {
            best = &history->alone[i];
            best_cost = best->cost;
        }
    }
    return best;
}

// Noise only ever makes a launch slower, so a better time is believed at once and a worse one gradually,
// unless the plan's own long slices are to blame.
void sharing_record(struct sharing_history *history, struct sharing_plan *plan,
                    struct sharing_outcome outcome) {
    bool is_uneven = plan == &history->together && plan->trials > 0 && outcome.wait > NEGLIGIBLE_WAIT &&
                     outcome.wait > UNEVEN_WAIT * outcome.nanoseconds;
    history->has_ended_unevenly |= is_uneven;
    double cost = outcome.nanoseconds / (double)outcome.iteration_count;
    plan->cost =
        plan->trials == 0 || cost < plan->cost || is_uneven ? cost : plan->cost + (cost - plan->cost) / 8;
    plan->trials += plan->trials < SHARED_TRIALS;
    history->clock += outcome.nanoseconds;
    plan->last_tried = history->clock;
}
