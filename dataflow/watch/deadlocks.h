// Who waits on what, once nothing is left to run.
#pragma once

#include "dataflow/scheduler/kernel.h"

// Adds a record for each of this rank's threads that waits for an event.
void describe_waits(struct ofl_sc_bytes *records);
// Names each circle of threads that wait for each other, once. `lists_all` also prints every record.
void report_waits(const struct ofl_sc_bytes *records, bool lists_all);
