// Reads OFL_DEVICE and opens what it names.
//
//   setting = "serial" | word ("," word)*
//   word    = "host" | "gpu" | "cpu" | part of a device's name
//
// Each word takes the first device that fits it and that no earlier word took, so "gpu,gpu" is two cards.
#include "libofl/device/processors.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/base/pool.h"
#include "libofl/base/trace.h"
#include "libofl/device/driver_isolation.h"

#include <ofl.h>
#include <stdio.h>
#include <string.h>

static struct device_list found;
static struct processors chosen;
static _Atomic(struct processors *) opened;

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
    if (facts->unfit)
        return fail(failure, OFL_ERROR_DEVICE, "cannot use the device '%s': %s", facts->device.name,
                    facts->unfit);
    if (!facts->device.context && !device_open(&facts->device, failure))
        return false;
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

static bool add_named(const char *word, struct failure *failure) {
    if (strcmp(word, "serial") == 0)
        return fail(failure, OFL_ERROR_USAGE, "OFL_DEVICE cannot list 'serial' with other devices");
    if (chosen.count + 1 == MOST_PROCESSORS)
        return fail(failure, OFL_ERROR_USAGE, "OFL_DEVICE lists more than %d devices", MOST_PROCESSORS - 1);
    char names[768] = "";
    bool any_fits = false;
    for (uint32_t i = 0; i < found.count; i++) {
        struct device_facts *facts = &found.items[i];
        if (fits(facts, word) && !is_taken(facts))
            return add_device(facts, failure);
        any_fits |= fits(facts, word);
        append(names, sizeof names, facts->device.name);
    }
    return fail(failure, OFL_ERROR_DEVICE, "OFL_DEVICE names '%s', but there is no %s device; OpenCL has %s",
                word, any_fits ? "further such" : "such", found.count ? names : "none");
}

static bool choose_listed(const char *setting, struct failure *failure) {
    bool has_host = false;
    while (*setting) {
        size_t length = strcspn(setting, ",");
        char word[256];
        snprintf(word, sizeof word, "%.*s", (int)length, setting);
        setting += length;
        setting += strspn(setting, ", ");
        if (strcmp(word, "host") == 0 && !has_host)
            has_host = true;
        else if (!add_named(word, failure))
            return false;
    }
    if (has_host)
        add(&chosen, PROCESSOR_HOST, "host", NULL);
    return true;
}

static bool choose_default(struct failure *failure) {
    const char *reason;
    const struct device_facts *best = devices_default(&found, &reason);
    if (best)
        return add_device(&found.items[best - found.items], failure);
    note("%s, so offloaded code runs on host threads", reason);
    add(&chosen, PROCESSOR_HOST, "host", NULL);
    return true;
}

void processors_configure(const struct settings *settings) {
    if (!opened && !settings->avoids_opencl)
        driver_configure();
}

static bool is_child_of_opencl(void) {
    return has_started_opencl && started_at_depth != fork_depth();
}

bool processors_name_opencl(const struct settings *settings) {
    return settings->device && !settings->avoids_opencl && !is_child_of_opencl();
}

static bool choose(const struct settings *settings, struct failure *failure) {
    memset(&chosen, 0, sizeof chosen);
    if (settings->avoids_opencl) {
        bool is_serial = strcmp(settings->device, "serial") == 0;
        add(&chosen, is_serial ? PROCESSOR_SERIAL : PROCESSOR_HOST, settings->device, NULL);
        return true;
    }
    int64_t start = clock_now();
    // The driver starts its threads now, and they inherit the mask.
    sigset_t mask;
    block_process_signals(&mask);
    struct driver_visit visit;
    driver_enter(&visit);
    if (found.count == 0)
        devices_find(&found);
    bool done = settings->device ? choose_listed(settings->device, failure) : choose_default(failure);
    driver_leave(&visit);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    trace_span("device", "open devices", start, NULL);
    return done;
}

// A driver's threads do not survive a fork, and its kernels would never start.
static struct processors *open_in_child(void) {
    static struct processors host_alone;
    lock(LOCK_SETTINGS);
    bool is_first = host_alone.count == 0;
    if (is_first)
        add(&host_alone, PROCESSOR_HOST, "host", NULL);
    unlock(LOCK_SETTINGS);
    if (is_first)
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
    return is_child_of_opencl() ? NULL : opened;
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
    pthread_mutex_lock(&opening);
    if (!opened && choose(settings, failure)) {
        find_or_reserve_host(&chosen);
        opened = &chosen;
    }
    pthread_mutex_unlock(&opening);
    return opened;
}
