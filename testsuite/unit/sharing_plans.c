// Which way a shared loop is run, given invented times for each way.
#include "libofl/base/clock.h"
#include "libofl/launch/multi_device_history.h"
#include "tap.h"

enum { PROCESSORS = 2, ITERATIONS = 1000000, LAUNCHES = 2000 };
enum way { TOGETHER, FINELY, FIRST_ALONE, SECOND_ALONE, WAYS };

struct model {
    double milliseconds[WAYS];
    double wait;           // the part of a launch in long slices that one processor spends waiting
    double first_slowdown; // in slices, if any
};

struct tally {
    int launches[WAYS];
    double milliseconds;
};

static enum way launch(struct sharing_history *history, const struct model *model, uint64_t iterations) {
    struct sharing_plan *plan = sharing_choose_plan(history, PROCESSORS, iterations);
    enum way way = plan == &history->together ? TOGETHER
                   : plan == &history->finely ? FINELY
                                              : FIRST_ALONE + (plan - history->alone);
    for (int i = 0; i < PROCESSORS && way <= FINELY; i++)
        history->rates[i] = (double)iterations / (model->milliseconds[FIRST_ALONE + i] * MILLISECOND);
    if (way <= FINELY && model->first_slowdown)
        history->rates[0] /= model->first_slowdown;
    double nanoseconds = model->milliseconds[way] * MILLISECOND;
    double wait = way == TOGETHER ? model->wait * nanoseconds : 0;
    sharing_record(history, plan, (struct sharing_outcome){iterations, nanoseconds, wait});
    return way;
}

static struct tally run(struct sharing_history *history, struct model model, int launches) {
    struct tally tally = {0};
    for (int i = 0; i < launches; i++) {
        enum way way = launch(history, &model, ITERATIONS);
        tally.launches[way]++;
        tally.milliseconds += model.milliseconds[way];
    }
    return tally;
}

static bool settles_on(struct sharing_history *history, struct model model, enum way best) {
    struct tally tally = run(history, model, LAUNCHES);
    return tally.launches[best] > 0.95 * LAUNCHES &&
           tally.milliseconds < 1.05 * LAUNCHES * model.milliseconds[best];
}

static const struct model additive = {{5, 6, 10, 10}, .wait = 0.01};
static const struct model competing = {{14, 15, 12, 10}, .wait = 0.01};
static const struct model uneven = {{9, 6, 10, 10}, .wait = 0.5};
static const struct model lopsided = {{11, 12, 10, 1000}, .wait = 0.01};
static const struct model refetching = {{70, 80, 9, 90}, .wait = 0.01, .first_slowdown = 100};

int main(void) {
    tap_ok(settles_on(&(struct sharing_history){0}, additive, TOGETHER), "rates that add up are shared");
    tap_ok(settles_on(&(struct sharing_history){0}, competing, SECOND_ALONE),
           "rivals leave it to the faster");
    tap_ok(settles_on(&(struct sharing_history){0}, uneven, FINELY), "uneven iterations get short slices");
    tap_ok(settles_on(&(struct sharing_history){0}, lopsided, FIRST_ALONE), "a slow processor costs little");
    tap_ok(run(&(struct sharing_history){0}, additive, LAUNCHES).launches[FINELY] == 0,
           "short slices are not tried while long ones end evenly");

    struct sharing_history history = {.iteration_count = ITERATIONS, .costly_slices = 1};
    run(&history, refetching, 7);
    tap_ok(launch(&history, &refetching, ITERATIONS) == FIRST_ALONE,
           "a device that is slow only in slices is found");

    history = (struct sharing_history){0};
    tap_ok(run(&history, uneven, 3).launches[TOGETHER] == 3, "the first three launches are shared");
    tap_ok(launch(&history, &uneven, ITERATIONS) == FINELY, "short slices are next if those ended unevenly");

    history = (struct sharing_history){0};
    run(&history, competing, LAUNCHES);
    run(&history, additive, LAUNCHES);
    tap_ok(settles_on(&history, additive, TOGETHER), "a way that lost can win later");

    history = (struct sharing_history){0};
    run(&history, competing, 20);
    tap_ok(launch(&history, &competing, UINT64_C(2) * ITERATIONS) == SECOND_ALONE,
           "a like count keeps the way");
    tap_ok(launch(&history, &competing, UINT64_C(5) * ITERATIONS) == TOGETHER,
           "a far larger one starts afresh");
    return tap_done();
}
