// Measures a run: the time of each process, and the traffic of each channel.
#pragma once

#include "dataflow/scheduler/kernel.h"

// The model's graph must be built. `path` gets the profile for the mapper, and may be null.
void profile_begin(const char *path, bool prints_table, unsigned rank, unsigned rank_count);
void profile_finish(void);

void profile_activation(struct ofl_sc_process *process, int64_t nanoseconds, int64_t in_launches);
// These are for the running process. `link` counts from 1.
void profile_use(uint32_t link, int access);
void profile_item(const struct ofl_sc_channel *channel, const void *value);
void profile_block(const struct ofl_sc_event *event);
// It does `what` to `object`, and so its results may depend on delta cycles.
void profile_sees_deltas(const char *what, const char *object);
void profile_stop(void);

void profile_fifo_level(const struct ofl_sc_fifo *fifo);
void profile_end_delta(void);
void profile_end_time_step(void);
