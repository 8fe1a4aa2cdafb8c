// What the caches are told of a run, and of data that is to stay on a device.
#pragma once

#include "libofl/base/counters.h"
#include "libofl/base/settings.h"
#include "libofl/device/device.h"
#include "plugin/compiler/compile.h"

#include <sys/types.h>

// Tells a GPU's transfers that other shares of the loop are running on the cores.
struct busy_cores {
    atomic_uint most_threads; // for a transfer; 0 once the cores are free
    bool lend_threads;        // so those threads come from the other shares, through cache_lend_thread
    struct copy_threads *_Atomic borrower;
};

// Whether that call would find work. It is quick enough for a host loop to ask every few microseconds.
bool cache_wants_thread(const struct busy_cores *cores);
void cache_lend_thread(const struct busy_cores *cores);

// Some iterations of a kernel.
struct cache_request {
    struct device *device;
    const struct kernel *kernel;
    const struct run_settings *settings;
    const void *parameters;
    size_t parameter_bytes;
    const void *chain;
    const uint64_t *relocations; // the address of each relocation, as the launching thread sees it
    const uint64_t *counts;      // of x, y and z
    uint64_t begin;              // over all dimensions, x fastest
    uint64_t end;
    pid_t home_thread;             // if not 0, the launching thread, which only makes host calls meanwhile
    bool is_blocking;              // so only a failure can cancel it
    bool watches_words;            // for its counters' word_use
    struct busy_cores *busy_cores; // may be null

    struct failure *failure;
    struct run_counters *counters;
};

enum residency_action {
    RESIDENCY_BEGIN, // the range overlaps no other
    RESIDENCY_END,   // of the range that begins at the address
    RESIDENCY_UPDATE_DEVICE,
    RESIDENCY_UPDATE_HOST,
    RESIDENCY_STEP_ASIDE, // others are to use, or have used, the host's copy
};

// A change to what stays on a device between launches.
struct residency {
    enum residency_action action;
    struct device *device;
    const struct run_settings *settings;
    bool is_paged_by_default; // if not, a range crosses only when a launch first asks for a software cache
    const void *address;
    size_t bytes;

    // Results, zero at first.
    struct failure failure;
    struct run_counters counters;
};

void cache_change_residency(struct residency *change);
