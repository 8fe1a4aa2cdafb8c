// Makes a lane that spins for a lock wait longer after each try.
//
//   loop:  compare_exchange %lock, 0, 1; ...   =>   loop:  ...; %waited = ofl_back_off(%waited)
//
// A GPU's hundred thousand lanes would otherwise keep the lock's word so busy that its holder could not
// release it. Only a loop that tries one word for a fixed value counts: a lock-free update would fail again
// for having waited.
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"

enum { LONGEST_SPIN = 24 }; // in instructions

static bool tries_lock(const struct loops *loops, const struct loop *loop, const struct ir_value *value) {
    bool is_exchange = value->opcode == IR_ATOMIC_UPDATE && value->index == IR_UPDATE_EXCHANGE;
    if (!is_exchange && value->opcode != IR_COMPARE_EXCHANGE)
        return false;
    const struct ir_value *address = value->operands[0];
    while (address->opcode == IR_OFFSET && address->operands[1]->opcode == IR_CONSTANT)
        address = address->operands[0];
    return value->operands[1]->opcode == IR_CONSTANT &&
           !(address->block && loop_contains(loops, loop, address->block));
}

// A loop that stores or calls is doing some work.
static bool is_spin(const struct loops *loops, const struct loop *loop) {
    uint32_t length = 0;
    uint32_t tries = 0;
    for (uint32_t i = 0; i < loop->blocks.count; i++) {
        IR_FOR_INSTRUCTIONS (value, loop->blocks.items[i]) {
            if (value->opcode == IR_STORE || ir_is_call(value) || ++length > LONGEST_SPIN)
                return false;
            tries += tries_lock(loops, loop, value);
        }
    }
    return tries == 1;
}

static void back_off(const struct loop *loop) {
    struct ir_value *waited = ir_phi(loop->header, IR_I32);
    struct ir_builder at = ir_before(loop->latch->last);
    ir_add_incoming(waited, loop->preheader, ir_constant(at.block->function, IR_I32, 0));
    ir_add_incoming(waited, loop->latch, ir_runtime(&at, RUNTIME_BACK_OFF, &waited));
}

void back_off_from_locks(struct module *module) {
    if (!module->options->has_warps || module->options->suspends)
        return;
    IR_FOR_FUNCTIONS (function, module) {
        if (!ir_collect(function, IR_COMPARE_EXCHANGE).count && !ir_collect(function, IR_ATOMIC_UPDATE).count)
            continue;
        struct loops loops = find_loops(function);
        for (uint32_t i = 0; i < loops.all.count; i++)
            if (is_spin(&loops, loops.all.items[i]))
                back_off(loops.all.items[i]);
    }
}
