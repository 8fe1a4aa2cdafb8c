// A model as the mapper sees it: units of work, the links between them, and what a run measured.
#pragma once

#include "dataflow/base/memory.h"

// A module that has processes or serves as a channel, with all that is inside it. Times are in nanoseconds.
struct unit {
    char *name;
    bool has_processes;
    uint64_t host_time;
    uint64_t device_time;
    uint64_t activations;
};

// The first unit stands for the processes that belong to no module. It stays on the first rank.
enum { TOP_UNIT };

enum link_kind {
    LINK_FIFO,
    LINK_SIGNAL,
    LINK_SHARED, // an event, another channel, or values with no codec: its users stay together
};

struct use {
    uint32_t unit;
    uint8_t access; // OFL_SC_READS and OFL_SC_WRITES
    uint8_t shown;  // the part of that which ports and the hierarchy show without a run
};

struct link {
    char *name;
    enum link_kind kind;
    ARRAY(struct use) uses; // by unit
    bool has_owner;
    uint64_t items;
    uint64_t bytes;
};

struct term {
    uint32_t unit;
    uint64_t time;
};

// The sum of the delta cycles, or of the steps in time, in which the same units ran.
struct pattern {
    uint64_t count;
    uint64_t items; // for steps: the sum of the fewest items that any busy fifo carried
    ARRAY(struct term) terms;
};

enum span { DELTA_CYCLE, TIME_STEP, SPAN_COUNT };

struct graph {
    ARRAY(struct unit) units;
    ARRAY(struct link) links;
    ARRAY(struct pattern) patterns[SPAN_COUNT];
    uint64_t counts[SPAN_COUNT];
    // Why results may depend on delta cycles, or null.
    char *lock_step_reason;
    bool is_measured;
    // Dictionaries. An entry's number is the index plus 1.
    void *unit_names;
    void *link_names;
};

enum { NOT_FOUND = UINT32_MAX };

void graph_begin(struct graph *graph);
uint32_t graph_find_unit(const struct graph *graph, const char *name);
uint32_t graph_find_link(const struct graph *graph, const char *name);
// Each finds it, or adds it.
uint32_t graph_unit(struct graph *graph, const char *name);
uint32_t graph_link(struct graph *graph, const char *name, enum link_kind kind);

void link_add_use(struct link *link, uint32_t unit, int access, bool is_shown);
// The first unit that uses the link in that way, or NOT_FOUND.
uint32_t link_user(const struct link *link, int access);

static inline uint64_t unit_time(const struct unit *unit) {
    return unit->host_time + unit->device_time;
}
