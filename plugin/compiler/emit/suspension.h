// What the files that write a lane's suspension share. passes/suspend/suspension.h has the plan.
//
//   suspension.c  the resume points, and the ways back to them
//   ways_out.c    the ways by which a lane leaves
//   records.c     what it keeps meanwhile
#pragma once

#include "plugin/compiler/emit/emitter.h"
#include "plugin/compiler/passes/suspend/suspension.h"

// records.c

// Null unless the device suspends its lanes.
const struct suspension *plan_of(const struct emitter *emitter);
bool is_root(const struct emitter *emitter);
// Of the labels that enter and leave a loop, or for null the function.
uint32_t label_number(const struct loop *loop);
void emit_label(struct emitter *emitter, const char *name, uint32_t number);
// Finding the record at each such label keeps its address out of the registers elsewhere.
void emit_record_label(struct emitter *emitter, const char *name, uint32_t number);
const char *word_text(struct emitter *emitter, uint32_t word);
// For a value of up to 32 bits.
const char *narrow_word_text(struct emitter *emitter, uint32_t word);
// What a pointer to an array is saved as an offset from, or null for any other value.
const char *arrays_of(const struct ir_value *value);
void save_values(struct emitter *emitter, ir_value_list values, uint32_t word);
// `suffix` is "_in" for the phis of a block that the lane has yet to enter.
void restore_values(struct emitter *emitter, ir_value_list values, uint32_t word, const char *suffix);
// For values that a lane passes over on its way in or out. If they had none, the driver would take them to be
// live from the function's start.
void clear_values(struct emitter *emitter, ir_value_list values, const char *suffix);

// ways_out.c

// The label at which a lane leaves from the block, to go on from the point. That is null if there is nothing
// to save.
const char *exit_label(struct emitter *emitter, const struct resume_point *point,
                       const struct ir_block *block);
// Makes OFL_EXIT stand for the label.
void set_exit(struct emitter *emitter, const char *label);
// What follows the phis of a block.
void pass_leaving_lanes(struct emitter *emitter, const struct ir_block *block);
void emit_ways_out(struct emitter *emitter);
