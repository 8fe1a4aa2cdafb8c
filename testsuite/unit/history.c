// Where a loop comes to run, on invented processors.
#include "libofl/launch/history.h"
#include "libofl/base/clock.h"
#include "seeded.h"
#include "tap.h"

#include <math.h>

enum { GPU, CPU, ITERATIONS = 1000000, LAUNCHES = 1000, LAUNCHES_A_ROUND = 300 };

// Milliseconds for the whole loop; 0 if there is no such processor.
struct model {
    double host;
    double cpu;
    double gpu;
    double latency;  // the least that the GPU takes
    double upload;   // of data that it does not hold
    double second;   // what that data costs in the launch after, as a part of the upload
    double scene;    // to fetch what every iteration reads
    double results;  // to bring back what it has written, at every launch
    double refetch;  // for the host to get back what was held from it
    double crowding; // the part of an upload's time that the host's threads lose
    double rivalry;  // by which sharing slows everybody, as a part
    double serving;  // the part of the cores that a running GPU takes
    double lent;     // of `results`, what the host's share spends on them
    double skew;     // the first iteration costs 1 - skew of the mean, and the last 1 + skew
    double noise;    // the most that is added to a time, as a part
    bool has_atomics;
    bool is_listed;
};

struct simulation {
    struct history history;
    double held;
    double growth; // of that, at the last launch
    bool has_scene;
    uint32_t launches;
};

struct tally {
    int launches[WAY_COUNT];
    int changes; // of the GPU's share, outside trials
    int last_trial;
    double longest;
    double latest;
    double total;
    double times[LAUNCHES];
    bool covers_loop;
};

static uint64_t seed;

static double time_of(const struct model *model, const struct simulation *simulation, uint32_t way,
                      double from, double to) {
    double work = (to - from) * (1 + model->skew * (from + to - 1));
    if (way != GPU)
        return work * (way == CPU ? model->cpu : model->host) +
               fmax(simulation->held - from, 0) * model->refetch +
               fmax(from - simulation->held, 0) * model->upload * model->crowding * (model->gpu > 0);
    double new_data = fmax(to - simulation->held, 0) + simulation->growth * model->second;
    return fmax(work * model->gpu, model->latency) + work * model->results + new_data * model->upload +
           !simulation->has_scene * model->scene;
}

// A GPU that is slow with new data gets no second deal.
static uint64_t dealt_count(const struct model *model, uint32_t members, uint32_t way) {
    if (model->upload < 16 * model->host)
        return ITERATIONS / __builtin_popcount(members);
    return way == GPU ? ITERATIONS / 64 : ITERATIONS - ITERATIONS / 64;
}

static void launch(struct simulation *simulation, const struct model *model, struct tally *tally) {
    uint32_t all = (model->gpu > 0) << GPU | (model->cpu > 0) << CPU | (model->host > 0) << WAY_HOST;
    struct situation situation = {
        .iteration_count = ITERATIONS,
        .unit = 64,
        .candidates = all,
        .ready = all,
        .own_memory = all & 1 << GPU,
        .round = 1 + simulation->launches++ / LAUNCHES_A_ROUND,
        .allowed_time = 16 * MILLISECOND,
        .serving_part = model->serving,
        .is_automatic = !model->is_listed,
        .can_share = !model->has_atomics,
    };
    struct plan plan = {0};
    history_choose(&simulation->history, &situation, &plan);
    bool is_together = plan.kind == PLAN_TOGETHER || plan.kind == PLAN_DEALT;
    struct outcome outcome = {0};
    uint64_t begin = 0;
    for (uint32_t way = 0; way < MOST_PROCESSORS; way++) {
        if (!(plan.members >> way & 1))
            continue;
        outcome.counts[way] = plan.kind == PLAN_ALONE   ? ITERATIONS
                              : plan.kind == PLAN_DEALT ? dealt_count(model, plan.members, way)
                                                        : plan.counts[way];
        double time = time_of(model, simulation, way, (double)begin / ITERATIONS,
                              (double)(begin + outcome.counts[way]) / ITERATIONS);
        time *= (1 + is_together * model->rivalry) * (1 + model->noise * random_below(&seed, 1000) / 1000);
        time += is_together && way != GPU ? model->serving * fmin(outcome.times[GPU] / MILLISECOND, time) : 0;
        if (is_together && way == WAY_HOST) {
            outcome.lent_time = model->lent * MILLISECOND * (double)outcome.counts[GPU] / ITERATIONS;
            time += outcome.lent_time / MILLISECOND;
        }
        outcome.times[way] = fmax(time * MILLISECOND, 1);
        outcome.nanoseconds = is_together ? fmax(outcome.nanoseconds, outcome.times[way])
                                          : outcome.nanoseconds + outcome.times[way];
        begin += outcome.counts[way];
    }
    history_record(&simulation->history, &situation, &plan, &outcome);
    double held = (double)outcome.counts[GPU] / ITERATIONS;
    tally->changes += !plan.is_trial && held != simulation->held;
    simulation->growth = fmax(held - simulation->held, 0);
    simulation->has_scene |= held > 0;
    simulation->held = held;
    tally->covers_loop &= begin == ITERATIONS && !(is_together && model->has_atomics);
    tally->launches[plan.way]++;
    tally->last_trial = plan.is_trial ? (int)simulation->launches : tally->last_trial;
    tally->latest = outcome.nanoseconds / MILLISECOND;
    tally->longest = fmax(tally->longest, tally->latest);
    tally->total += tally->latest;
}

static struct tally run(struct simulation *simulation, struct model model, int launches) {
    struct tally tally = {.covers_loop = true};
    for (int i = 0; i < launches; i++) {
        launch(simulation, &model, &tally);
        tally.times[i] = tally.latest;
    }
    return tally;
}

static struct tally run_afresh(struct model model, int launches) {
    return run(&(struct simulation){0}, model, launches);
}

static bool settles_on(struct model model, uint32_t way, double milliseconds) {
    struct tally tally = run_afresh(model, LAUNCHES);
    return tally.covers_loop && tally.launches[way] > 0.93 * LAUNCHES &&
           tally.total < 1.06 * LAUNCHES * milliseconds;
}

static double random_time(void) {
    return exp2(random_below(&seed, 1400) / 100.0 - 4);
}

// The first part of a trial is safe only for a CPU device that is at most 16 times slower. A part that runs
// in turn may take twice its allowance, where latency hid what its iterations cost.
static bool random_models_never_stall(void) {
    for (int i = 0; i < 1000; i++) {
        struct model model = {.host = random_time(), .has_atomics = random_below(&seed, 4) == 0};
        model.cpu = model.host * exp2(random_below(&seed, 700) / 100.0 - 3);
        double usual = fmin(model.host, model.cpu);
        model.gpu = usual * exp2(random_below(&seed, 900) / 100.0 - 6);
        model.upload = usual * random_below(&seed, 800) / 100;
        model.latency = fmin(model.gpu, usual / 4 * random_below(&seed, 100) / 100);
        struct simulation simulation = {0};
        struct tally tally = run(&simulation, model, 3 * LAUNCHES_A_ROUND - 1);
        // A trial that is under way may end first. That must not change which models follow.
        uint64_t next_seed = seed;
        for (int more = 0; more < 4 && tally.last_trial == (int)simulation.launches; more++)
            launch(&simulation, &model, &tally);
        seed = next_seed;
        // A CPU device is not tried once a GPU has helped the host.
        double best = fmin(model.gpu, model.gpu < 4 * model.host ? model.host : usual);
        double allowance = fmax(model.host / 2, 16) * (model.has_atomics ? 2 : 1);
        if (!tally.covers_loop || tally.longest > 1.2 * (model.host + allowance) ||
            tally.latest > 1.15 * best + 0.015) {
            printf("# host %g, cpu %g, gpu %g, upload %g, latency %g, atomics %d: longest %g, latest %g\n",
                   model.host, model.cpu, model.gpu, model.upload, model.latency, model.has_atomics,
                   tally.longest, tally.latest);
            return false;
        }
    }
    return true;
}

// The first frames are heavier than the rest, and a GPU spends far longer on copies than it saves.
static double cost_of_hopeless_trial(void) {
    enum { LATER_LAUNCHES = 20 };
    struct model model = {
        .host = 65, .gpu = 12, .latency = 12, .upload = 3000, .results = 300, .serving = 0.06};
    struct simulation simulation = {0};
    run(&simulation, model, 9);
    model.host = 42;
    return run(&simulation, model, LATER_LAUNCHES).total / LATER_LAUNCHES / model.host;
}

static void test_automatic(void) {
    const struct model streaming = {.host = 8, .cpu = 6, .gpu = 0.15, .latency = 0.02, .upload = 10};
    const struct model close = {.host = 80, .gpu = 45, .latency = 20, .upload = 100};
    const struct model slow = {.host = 80, .cpu = 240, .gpu = 800, .latency = 30, .upload = 100};
    tap_ok(settles_on(streaming, GPU, 0.2), "a GPU wins once it holds the data");
    tap_ok(run_afresh(streaming, 100).last_trial <= 8, "within eight launches");
    struct model refetching = {.host = 0.5, .cpu = 1, .gpu = 8, .latency = 0.3, .upload = 6};
    tap_ok(run_afresh(refetching, 100).last_trial <= 7, "a short loop's losers are soon done with");
    tap_ok(settles_on((struct model){.host = 8, .cpu = 2}, CPU, 2), "a CPU device can win");
    tap_ok(settles_on((struct model){.host = 8, .cpu = 7.8}, WAY_HOST, 8), "in doubt the host does");
    tap_ok(cost_of_hopeless_trial() < 1.05, "a trial takes no credit for work that has become lighter");
    tap_ok(settles_on(slow, WAY_HOST, 80), "slow devices cost little");
    tap_ok(run_afresh(slow, LAUNCHES).longest < 1.6 * 80, "and never stall a launch");
    tap_ok(settles_on(close, WAY_SHARED, 30), "rates that add up are shared");
    struct model noisy = close;
    noisy.noise = 0.08;
    tap_ok(run_afresh(noisy, LAUNCHES_A_ROUND).changes < 6, "and noise does not move their data");
    struct model atomic = close;
    atomic.has_atomics = true;
    tap_ok(run_afresh(atomic, LAUNCHES).latest == 45, "a loop that cannot be shared still finds the GPU");
    tap_ok(run_afresh((struct model){.host = 0.005, .cpu = 0.02}, LAUNCHES).launches[WAY_HOST] == LAUNCHES,
           "a tiny loop is never moved");
    tap_ok(random_models_never_stall(), "any model ends near its best, and within the allowance throughout");

    struct simulation simulation = {0};
    run(&simulation, slow, LAUNCHES_A_ROUND - 1);
    struct model better = {.host = 80, .cpu = 240, .gpu = 5, .upload = 100};
    tap_ok(run(&simulation, better, 30).latest < 5.1, "a way that lost can win the next round");
    better.gpu = 500;
    tap_ok(run(&simulation, better, 6).latest < 81, "and is left when it slows down");

    simulation = (struct simulation){0};
    history_assume(&simulation.history, GPU, 800.0 * MILLISECOND / ITERATIONS);
    history_assume(&simulation.history, CPU, 240.0 * MILLISECOND / ITERATIONS);
    tap_ok(run(&simulation, slow, 200).launches[WAY_HOST] == 200,
           "a remembered loss is not tried again at once");
    simulation = (struct simulation){0};
    history_assume(&simulation.history, GPU, 1.0 * MILLISECOND / ITERATIONS);
    struct tally stale = run(&simulation, slow, 200);
    tap_ok(stale.longest < 1.6 * 80 && stale.latest < 81, "a remembered win is checked with no stall");

    simulation = (struct simulation){0};
    history_assume(&simulation.history, CPU, 1.2 * MILLISECOND / ITERATIONS);
    run(&simulation, (struct model){.host = 2.6, .cpu = 1.2}, 1);
    tap_ok(run(&simulation, (struct model){.host = 0.9, .cpu = 1.2}, 100).launches[WAY_HOST] == 100,
           "the host is not judged by its first launch alone");
}

static double mean_time(const struct tally *tally, int first, int end) {
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += tally->times[i];
    return sum / (end - first);
}

// Whatever the first eight launches have found, no stretch of later ones is much slower than the host.
static bool is_harmless_after_opening(struct model model) {
    struct tally tally = run_afresh(model, 200);
    double worst = 0;
    for (int end = 11; end <= 40; end++)
        worst = fmax(worst, mean_time(&tally, 8, end));
    worst = fmax(worst, mean_time(&tally, 8, 200));
    if (worst > 1.1 * model.host * (1 + model.noise / 2))
        printf("# host %g, cpu %g, gpu %g, latency %g, upload %g, second %g, results %g, atomics %d: %g\n",
               model.host, model.cpu, model.gpu, model.latency, model.upload, model.second, model.results,
               model.has_atomics, worst);
    return worst <= 1.1 * model.host * (1 + model.noise / 2);
}

static bool random_models_are_harmless(void) {
    for (int i = 0; i < 2000; i++) {
        struct model model = {.host = random_time(), .has_atomics = random_below(&seed, 4) == 0};
        model.cpu = model.host * exp2(random_below(&seed, 700) / 100.0 - 3);
        model.gpu = model.host * exp2(random_below(&seed, 900) / 100.0 - 6);
        model.latency = model.gpu * random_below(&seed, 100) / 100;
        model.upload = model.host * exp2(random_below(&seed, 900) / 100.0 - 2);
        model.second = random_below(&seed, 100) / 100.0;
        model.results = model.upload * random_below(&seed, 3) / 8;
        model.noise = 0.05;
        if (!is_harmless_after_opening(model))
            return false;
    }
    return true;
}

// Sixteen cores and a large GPU, whose bus brings new data at one or two gigabytes a second.
static const struct model particles = {
    .host = 0.6, .cpu = 1.2, .gpu = 0.12, .latency = 0.05, .upload = 32, .second = 0.5, .refetch = 30};
static const struct model counting = {
    .host = 390, .cpu = 8.5, .gpu = 0.3, .latency = 0.15, .upload = 22, .second = 0.5, .has_atomics = true};
static const struct model worlds = {.host = 56,
                                    .gpu = 19,
                                    .latency = 17,
                                    .results = 3,
                                    .upload = 3400,
                                    .second = 1,
                                    .refetch = 1000,
                                    .crowding = 0.2,
                                    .noise = 0.05};
static const struct model scripts = {.host = 13.7,
                                     .gpu = 4.5,
                                     .latency = 3,
                                     .results = 1.8,
                                     .upload = 1800,
                                     .second = 0.25,
                                     .refetch = 300,
                                     .crowding = 0.2,
                                     .noise = 0.05};

static struct model writing_back(struct model model, double results) {
    model.results = results;
    model.refetch = 0;
    return model;
}

static void test_costly_data(void) {
    struct tally tally = run_afresh(particles, 100);
    tap_ok(mean_time(&tally, 8, 100) < 0.2, "a short loop's data reaches the GPU within eight launches");
    tap_ok(run_afresh(writing_back(particles, 9), 200).last_trial <= 8, "or its trials are over by then");
    tally = run_afresh(counting, 100);
    tap_ok(mean_time(&tally, 8, 100) < 0.35, "a GPU follows a CPU device that has won");
    tally = run_afresh(worlds, LAUNCHES);
    tap_ok(tally.longest < 1.6 * worlds.host, "gigabytes of worlds move with no stall");
    tap_ok(mean_time(&tally, 700, LAUNCHES) < 22, "and end up shared");
    tap_ok(is_harmless_after_opening(worlds) && is_harmless_after_opening(scripts), "at no cost meanwhile");
    tally = run_afresh(writing_back(worlds, 400), LAUNCHES);
    tap_ok(tally.longest < 1.6 * worlds.host && is_harmless_after_opening(writing_back(worlds, 400)),
           "nor do they stall when their results are too large to gain");
    struct model rays = {.host = 15, .gpu = 180, .latency = 100, .upload = 50, .scene = 700};
    tap_ok(run_afresh(rays, 200).last_trial <= 4, "a GPU that is slow with any part is soon given up");
    tap_ok(random_models_are_harmless(), "after eight launches no trial costs a tenth of the time");
}

static void test_listed_engine(struct model model, double most_milliseconds, const char *name) {
    model.is_listed = true;
    struct tally tally = run_afresh(model, LAUNCHES_A_ROUND);
    tap_ok(tally.last_trial <= 12 && tally.changes <= 2 &&
               mean_time(&tally, 12, LAUNCHES_A_ROUND) < most_milliseconds,
           name);
}

static void test_listed(void) {
    struct model pair = {.host = 10, .gpu = 10, .is_listed = true};
    tap_ok(run_afresh(pair, 3).launches[WAY_SHARED] == 3, "a list shares its first three launches");
    tap_ok(settles_on(pair, WAY_SHARED, 5.2), "and goes on if that gains");
    pair.skew = 1;
    tap_ok(settles_on(pair, WAY_SHARED, 5.3), "uneven iterations are balanced");
    tap_ok(settles_on((struct model){.host = 10, .cpu = 12, .rivalry = 1.5, .is_listed = true}, WAY_HOST, 10),
           "rivals leave it to the faster");
    test_listed_engine(worlds, 21.5, "a list settles on shared worlds within twelve launches");
    test_listed_engine(scripts, 5.2, "and on shared scripts");
    struct model flat = {
        .host = 11, .gpu = 8.4, .latency = 8.4, .upload = 450, .refetch = 200, .rivalry = 0.2};
    test_listed_engine(flat, 8.5, "a GPU that takes as long for any part gets the whole");
    struct model searches = {.host = 30, .gpu = 15, .latency = 10, .upload = 1500, .results = 70, .lent = 60};
    test_listed_engine(searches, 30.5, "the host gets the whole if transfers cost it more than they save");
    struct model lopsided = {.host = 1000, .gpu = 10, .latency = 10, .is_listed = true};
    tap_ok(run_afresh(lopsided, LAUNCHES).launches[WAY_HOST] == 0,
           "a far slower processor never has it alone");
}

int main(void) {
    test_automatic();
    test_costly_data();
    test_listed();
    return tap_done();
}
