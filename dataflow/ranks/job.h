// The ranks of a job, and the parcels between them. A parcel is a run of records.
#pragma once

#include "dataflow/base/memory.h"

enum record {
    END_OF_PARCEL,
    // Data. Each has a link, and the first two a value.
    RECORD_SIGNAL,
    RECORD_ITEM,
    RECORD_CREDIT,
    // Control. Each is the last of its parcel.
    RECORD_MAP,
    RECORD_HASH,
    RECORD_ROUND,
    RECORD_STATUS,
    RECORD_INTERRUPT,
    RECORD_STATE,
    RECORD_GOODBYE,
};

// The step of parcels that are not part of a free run.
#define NO_STEP UINT64_MAX

struct job {
    unsigned rank;
    unsigned size;
    unsigned rank_on_machine;
    // The other ranks that run processes, unless this one runs none. Rank 0 always counts.
    ARRAY(uint32_t) peers;
    bool is_idle;
    // Goes with each parcel.
    uint64_t step;
};

extern struct job job;

// Joins the job if there is one. It is left at exit.
void job_begin(void);
// sc_main has ended with this error.
void job_note_failure(const char *what);
// Outside processes only rank 0 prints.
void job_allow_output(bool is_allowed);

// Starts a record in the rank's next parcel, and returns where its fields go.
struct ofl_sc_bytes *begin_record(unsigned rank, enum record record);
void send_parcel(unsigned rank);
void send_control(unsigned rank, enum record record, const void *data, size_t size);

// Takes in what has arrived.
void job_poll(void);
// The same, after a pause that grows with the time since `*since`, which starts as 0.
void job_wait(int64_t *since);
// The rank's next parcel, if one has come that belongs to no later step than `step`. It lasts until the next
// call.
struct ofl_sc_cursor *take_parcel(unsigned rank, uint64_t step);
// Ends the program if the record says that the rank has left.
enum record next_record(unsigned rank, struct ofl_sc_cursor *parcel);
