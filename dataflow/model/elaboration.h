// The callbacks around simulation.
#pragma once

#include "dataflow/scheduler/kernel.h"

// Runs before_end_of_elaboration, completes the binding, and runs end_of_elaboration. It ends early at an
// sc_stop.
void elaborate(void);
// One callback of every port, export, channel and module. `before_each` may be null.
void call_back_all(enum ofl_sc_status phase, void (*before_each)(const struct ofl_sc_object *object));
