// The objects of a model, by role, and the events that its processes may share.
#pragma once

#include "dataflow/scheduler/kernel.h"

// By ofl_sc_role. Each list is in the order of creation, until an object is destroyed.
extern struct ofl_sc_list objects[OFL_SC_MODULE + 1];
// Those made before simulation, apart from the events of signals and fifos.
extern struct ofl_sc_list shared_events;

// For messages.
const char *event_label(const struct ofl_sc_event *event);
