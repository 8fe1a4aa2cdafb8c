// The life of a process.
#pragma once

#include "dataflow/scheduler/kernel.h"

// Those that have not finished. Until simulation starts they are in the order of their creation.
extern struct ofl_sc_list processes;

struct reset {
    struct ofl_sc_process *process;
    struct ofl_sc_signal *signal;
    bool level;
    bool is_asynchronous;
};

// Gives the threads their stacks.
void processes_prepare(void);
// Queues those that run at the start.
void processes_start(void);
void process_finish(struct ofl_sc_process *process);
// Frees what finished processes hold. No process may be running.
void processes_collect(void);

// Whether sc_main's later calls of sc_spawn are for another rank.
extern bool top_level_runs_elsewhere;

enum { NOT_LISTED = UINT32_MAX };

// For a process that is about to do more than wait for its clock's next edge.
HOT void leave_static_list(struct ofl_sc_process *process) {
    if (RARELY(process->edge)) {
        process->edge->listed = NOT_LISTED;
        process->edge = NULL;
    }
}
