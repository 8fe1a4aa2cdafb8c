// The graph of the elaborated model, as far as its hierarchy, ports and sensitivities show it.
#pragma once

#include "dataflow/mapper/graph.h"

extern struct graph model_graph;

// Also numbers the processes by their units, and the channels and events by their links.
void model_graph_build(void);
// The unit that holds the object, or NOT_FOUND.
uint32_t unit_of(const struct ofl_sc_object *object);
// Counted from 1, and 0 for a clock or an event that only one rank has.
uint32_t link_of_event(const struct ofl_sc_event *event);
// Why results might depend on delta cycles, as far as can be told without a run, or null. The caller frees
// it.
char *find_lock_step_reason(void);
