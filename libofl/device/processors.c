// Reads OFL_DEVICE and opens what it names.
//
//   setting = "serial" | word ("," word)*
//   word    = "host" | "best" | kind [":" digits]
//   kind    = "gpu" | "cpu" | part of a device's name
//
// A word with a number takes that one of the devices that fit it, counting from 0. Any other takes the first
// that no earlier word took, so "gpu,gpu" is two cards.
#include "libofl/device/processors.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/base/trace.h"
#include "libofl/device/background.h"
#include "libofl/device/driver_apart.h"
#include "libofl/device/driver_isolation.h"
#include "libofl/device/last_thread.h"

#include <ofl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORD = 256 };

static struct device_list found;
static struct processors chosen;
static _Atomic(struct processors *) opened;
static struct processors host_alone = {
    .items = {{.kind = PROCESSOR_HOST, .name = "host"}}, .count = 1, .names = "host"};
static atomic_bool has_used_host_alone;
static _Atomic uint64_t host_iterations; // whichever list it was in

// Not one of locks.h, because it is held in the driver. A child never takes it once OpenCL has started.
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool has_started_opencl;
static atomic_uint started_at_depth;

static void append(char *list, size_t size, const char *name) {
    size_t length = strlen(list);
    snprintf(list + length, size - length, "%s%s", length ? ", " : "", name);
}

static void add(struct processors *to, enum processor_kind kind, const char *name,
                struct device_facts *facts) {
    uint32_t namesakes = 0;
    for (uint32_t i = 0; facts && i < to->count; i++)
        namesakes += strcmp(to->items[i].facts->device.name, name) == 0;
    struct processor *processor = &to->items[to->count++];
    processor->kind = kind;
    processor->facts = facts;
    if (namesakes)
        snprintf(processor->name, sizeof processor->name, "%s #%u", name, namesakes + 1);
    else
        snprintf(processor->name, sizeof processor->name, "%s", name);
    append(to->names, sizeof to->names, processor->name);
}

static void find_or_reserve_host(struct processors *among) {
    among->host = among->count - (among->items[among->count - 1].kind != PROCESSOR_OPENCL);
    if (among->host == among->count)
        among->items[among->host] = (struct processor){.kind = PROCESSOR_HOST, .name = "host"};
}

static bool add_device(struct device_facts *facts, struct failure *failure) {
    if (!facts->unfit && !facts->device.context && !device_open(&facts->device, failure))
        return false;
    if (facts->unfit) {
        note("cannot use the device '%s': %s; offloaded code runs without it", facts->device.name,
             facts->unfit);
        return true;
    }
    add(&chosen, PROCESSOR_OPENCL, facts->device.name, facts);
    return true;
}

static bool fits(const struct device_facts *facts, const char *word) {
    if (strcasecmp(word, "gpu") == 0)
        return facts->device.is_gpu;
    if (strcasecmp(word, "cpu") == 0)
        return facts->is_cpu;
    return strcasestr(facts->device.name, word);
}

static bool is_taken(const struct device_facts *facts) {
    for (uint32_t i = 0; i < chosen.count; i++)
        if (chosen.items[i].facts == facts)
            return true;
    return false;
}

// Cuts the number off the word. A name may have colons of its own.
static bool take_number(char *word, unsigned long *number) {
    char *colon = strrchr(word, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return false;
    *number = strtoul(colon + 1, NULL, 10);
    *colon = '\0';
    return true;
}

static struct device_facts *best_device(const char **reason) {
    const struct device_facts *best = devices_default(&found, reason);
    return best ? &found.items[best - found.items] : NULL;
}

static bool add_named(const char *word, struct failure *failure) {
    if (strcmp(word, "serial") == 0)
        return fail(failure, OFL_ERROR_USAGE, "OFL_DEVICE cannot list 'serial' with other devices");
    if (chosen.count + 1 == MOST_PROCESSORS)
        return fail(failure, OFL_ERROR_USAGE, "OFL_DEVICE lists more than %d devices", MOST_PROCESSORS - 1);
    char kind[MOST_WORD];
    snprintf(kind, sizeof kind, "%s", word);
    unsigned long number = 0;
    bool is_numbered = take_number(kind, &number);
    const char *reason;
    const struct device_facts *best = strcasecmp(word, "best") == 0 ? best_device(&reason) : NULL;
    char names[768] = "";
    uint32_t fitting = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        struct device_facts *facts = &found.items[i];
        bool is_fitting = facts == best || fits(facts, kind);
        if (is_fitting && !is_taken(facts) && (!is_numbered || number == fitting))
            return add_device(facts, failure);
        fitting += is_fitting;
        append(names, sizeof names, facts->device.name);
    }
    return fail(failure, OFL_ERROR_DEVICE, "OFL_DEVICE names '%s', but there is no %s device; OpenCL has %s",
                word, fitting ? "further such" : "such", found.count ? names : "none");
}

static bool choose_listed(const char *setting, struct failure *failure) {
    bool has_host = false;
    while (*setting) {
        size_t length = strcspn(setting, ",");
        char word[MOST_WORD];
        snprintf(word, sizeof word, "%.*s", (int)length, setting);
        setting += length;
        setting += strspn(setting, ", ");
        if (strcmp(word, "host") == 0 && !has_host)
            has_host = true;
        else if (!add_named(word, failure))
            return false;
    }
    if (has_host || chosen.count == 0)
        add(&chosen, PROCESSOR_HOST, "host", NULL);
    return true;
}

// Nobody asked for this device, so the program can do without.
static void try_to_add(struct device_facts *facts) {
    struct failure failure = {0};
    if (!add_device(facts, &failure))
        note("%s; offloaded code runs without it", failure.message);
}

static bool choose_unnamed(const struct settings *settings, struct failure *failure) {
    const char *reason;
    struct device_facts *best = best_device(&reason);
    if (best && !processors_are_automatic(settings))
        return add_device(best, failure);
    if (best)
        try_to_add(best);
    else
        note("%s, so offloaded code runs on host threads", reason);
    for (uint32_t i = 0; best && !best->is_cpu && i < found.count; i++) {
        if (found.items[i].device.shares_memory && !found.items[i].unfit) {
            try_to_add(&found.items[i]);
            break;
        }
    }
    add(&chosen, PROCESSOR_HOST, "host", NULL);
    return true;
}

// A check needs a device to check, and a dump a kernel.
bool processors_are_automatic(const struct settings *settings) {
    return !settings->device && !settings->run.check_races && !settings->check_dma &&
           !settings->dump_folder && !settings->dump_after;
}

void processors_configure(const struct settings *settings) {
    if (!opened && !settings->avoids_opencl)
        driver_configure();
}

static bool is_child_of_opencl(void) {
    return has_started_opencl && started_at_depth != fork_depth();
}

static bool choose(const struct settings *settings, struct failure *failure) {
    memset(&chosen, 0, sizeof chosen);
    if (settings->avoids_opencl) {
        bool is_serial = strcmp(settings->device, "serial") == 0;
        add(&chosen, is_serial ? PROCESSOR_SERIAL : PROCESSOR_HOST, settings->device, NULL);
        return true;
    }
    const char *obstacle = driver_obstacle();
    if (obstacle) {
        note("%s, so offloaded code runs on host threads", obstacle);
        add(&chosen, PROCESSOR_HOST, "host", NULL);
        return true;
    }
    int64_t start = clock_now();
    // The driver starts its threads now, and they inherit the mask.
    sigset_t mask;
    block_process_signals(&mask);
    struct driver_visit visit;
    driver_enter(&visit);
    struct thread_name name;
    expect_driver_threads(&name);
    if (found.count == 0)
        (settings->run.is_lazy ? devices_find_apart : devices_find)(&found);
    bool is_listed = settings->device && strcasecmp(settings->device, "best") != 0;
    bool done = is_listed ? choose_listed(settings->device, failure) : choose_unnamed(settings, failure);
    note_driver_threads(&name);
    driver_leave(&visit);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    trace_span("device", "open devices", start, NULL);
    return done;
}

// A driver's threads do not survive a fork, and its kernels would never start.
static struct processors *open_in_child(void) {
    static atomic_flag has_said = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_said))
        note("OpenCL cannot be used after fork, so this process runs offloaded code on host threads");
    return &host_alone;
}

struct processors *processors_open_here(const struct settings **settings, struct failure *failure) {
    *settings = settings_fix(failure);
    if (!*settings)
        return NULL;
    processors_configure(*settings);
    return processors_open(*settings, failure);
}

struct processors *processors_if_open(void) {
    return is_child_of_opencl() ? NULL : opened ? opened : has_used_host_alone ? &host_alone : NULL;
}

struct processors *processors_open(const struct settings *settings, struct failure *failure) {
    if (is_child_of_opencl())
        return open_in_child();
    if (opened)
        return opened;
    if (!settings->avoids_opencl) {
        started_at_depth = fork_depth();
        has_started_opencl = true;
    }
    background_demand();
    pthread_mutex_lock(&opening);
    if (!opened && choose(settings, failure)) {
        find_or_reserve_host(&chosen);
        opened = &chosen;
    }
    pthread_mutex_unlock(&opening);
    return opened;
}

struct opener {
    struct job job;
    const struct settings *settings;
};

static void open_unasked(struct job *job) {
    struct failure ignored = {0};
    if (!background_enter())
        return;
    processors_open(((struct opener *)job)->settings, &ignored);
    background_leave();
}

void processors_open_in_background(const struct settings *settings) {
    static struct opener opener;
    static atomic_bool has_started;
    if (opened || has_started || atomic_exchange(&has_started, true))
        return;
    opener.settings = settings;
    pool_start_internal(&opener.job, open_unasked);
}

bool processors_are_open(void) {
    return opened;
}

struct processors *processors_for_now(void) {
    if (is_child_of_opencl())
        return open_in_child();
    if (opened)
        return opened;
    has_used_host_alone = true;
    return &host_alone;
}

void processor_count_iterations(struct processor *processor, uint64_t iterations) {
    *(processor->kind == PROCESSOR_OPENCL ? &processor->iterations : &host_iterations) += iterations;
}

uint64_t processor_iterations(const struct processor *processor) {
    return processor->kind == PROCESSOR_OPENCL ? processor->iterations : host_iterations;
}
