// What signals, clocks and fifos do that does not depend on the type of their values.
#pragma once

#include "dataflow/scheduler/kernel.h"

// Holds the running process to the signal's writer policy.
void signal_check_writer(struct ofl_sc_signal *signal);
