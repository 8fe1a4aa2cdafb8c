// What each link means on this rank: who may use it here, and where its values go.
#pragma once

#include "dataflow/mapper/map.h"
#include "dataflow/ranks/job.h"

// Values and credits, since the job began.
extern uint64_t records_sent;
extern uint64_t records_received;

void routes_build(const struct map *map);

// These are for the running process. `link` counts from 1.
// Ends the job unless this rank may use the link in that way.
void route_check(uint32_t link, int access);
// The same, for what shows in which delta cycle a fifo's items and room appear.
void route_check_poll(uint32_t link);
void route_signal_written(uint32_t link);
// `item` has just been stored, or is about to be taken.
void route_fifo_item(uint32_t link, int access, const void *item);

// Adds the new values of this delta cycle to the parcels of their readers.
void routes_send_signals(void);
// Applies the parcel's data, and returns the record that ends it.
enum record receive_data(unsigned rank, struct ofl_sc_cursor *parcel);
// Applies the rank's data up to that record, and returns its fields. Skips what is left of a free run.
struct ofl_sc_cursor *await_record(unsigned rank, enum record wanted);

// The state of the channels that this rank's processes have changed, for sc_main on the other ranks.
void routes_write_state(struct ofl_sc_bytes *bytes);
void routes_read_state(struct ofl_sc_cursor *cursor);
