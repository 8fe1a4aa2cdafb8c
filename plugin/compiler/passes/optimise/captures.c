// Gives the scalars that a nested block of C uses in place slots of their own.
//
//   store %frame + 4096, %n captured   =>   store %variable, %n
//   %x = load %frame + 4 * %i               %x = load %frame + 4 * %i
//
// GCC puts all that a nested function uses in one struct. An array in it keeps the whole slot in memory, and
// out of the scratch-pad if the struct also holds a pointer to another. A scalar whose address is never taken
// can be reached only at a constant offset from the slot's own address, so it can leave as soon as that
// address goes nowhere else. Needs the function simplified.
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/passes/passes.h"

struct capture {
    int64_t offset;
    uint32_t bytes;
    struct ir_value *slot; // its new one
};

struct frame {
    LIST(struct capture) captures;
    bool stays_whole;
};

struct splitting {
    struct ir_function *function;
    struct frame *frames; // by the id of a slot
    uint32_t value_count;
};

// Null unless the pointer is a constant away from a slot that was there before the pass.
static struct frame *frame_at(const struct splitting *work, struct ir_value *pointer, int64_t *offset) {
    const struct ir_value *base = strip_offsets(pointer, offset);
    return base->opcode == IR_SLOT && base->id < work->value_count ? &work->frames[base->id] : NULL;
}

static struct capture *capture_among(const struct frame *frame, int64_t offset, uint64_t bytes) {
    for (uint32_t i = 0; i < frame->captures.count; i++) {
        struct capture *capture = &frame->captures.items[i];
        uint64_t distance = (uint64_t)capture->offset - (uint64_t)offset;
        if (distance < bytes || -distance < capture->bytes)
            return capture;
    }
    return NULL;
}

static bool is_load_or_store(const struct ir_value *value) {
    return value->opcode == IR_LOAD || value->opcode == IR_STORE;
}

static bool find_captures(const struct splitting *work) {
    bool found = false;
    IR_FOR_ALL_INSTRUCTIONS (value, work->function) {
        int64_t offset = 0;
        bool is_captured = is_load_or_store(value) && value->flags & IR_CAPTURED;
        struct frame *frame = is_captured ? frame_at(work, value->operands[0], &offset) : NULL;
        uint32_t bytes = frame ? ir_type_size(accessed_type(value)) : 0;
        if (frame && !capture_among(frame, offset, bytes)) {
            LIST_PUSH(work->function->arena, frame->captures, {offset, bytes, NULL});
            found = true;
        }
    }
    return found;
}

// Whether the use could touch a capture other than by one load or store of all of it.
static bool blocks_split(const struct frame *frame, const struct ir_value *user, uint32_t operand,
                         int64_t offset) {
    if (user->opcode == IR_OFFSET)
        return false;
    if (is_load_or_store(user) && operand == 0) {
        uint32_t bytes = ir_type_size(accessed_type(user));
        const struct capture *capture = capture_among(frame, offset, bytes);
        return capture && (capture->offset != offset || capture->bytes != bytes);
    }
    if (user->opcode == IR_COPY || user->opcode == IR_FILL)
        return capture_among(frame, offset,
                             user->operands[2]->opcode == IR_CONSTANT ? user->operands[2]->bits[0] : 1);
    return offset == 0 || capture_among(frame, offset, 1);
}

static void find_whole_frames(const struct splitting *work) {
    IR_FOR_ALL_INSTRUCTIONS (value, work->function) {
        for (uint32_t i = 0; i < value->operand_count; i++) {
            int64_t offset = 0;
            struct frame *frame = frame_at(work, value->operands[i], &offset);
            if (frame && frame->captures.count)
                frame->stays_whole |= blocks_split(frame, value, i, offset);
        }
    }
}

static bool move_access(const struct splitting *work, struct ir_value *access) {
    int64_t offset = 0;
    const struct frame *frame = frame_at(work, access->operands[0], &offset);
    struct capture *capture = frame && !frame->stays_whole ? capture_among(frame, offset, 1) : NULL;
    if (!capture)
        return false;
    if (!capture->slot) {
        capture->slot = ir_add_slot(work->function, capture->bytes, capture->bytes < 8 ? capture->bytes : 16);
        capture->slot->flags = strip_offsets(access->operands[0], &offset)->flags;
    }
    access->operands[0] = capture->slot;
    access->alignment = alignment_at(access->alignment, capture->slot->alignment);
    access->flags &= ~(uint32_t)IR_CAPTURED;
    return true;
}

bool split_captures(struct ir_function *function) {
    if (!function->slots.count)
        return false;
    struct splitting work = {function, ARENA_NEW(function->arena, struct frame, function->value_count),
                             function->value_count};
    if (!find_captures(&work))
        return false;
    find_whole_frames(&work);
    bool changed = false;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        changed |= is_load_or_store(value) && move_access(&work, value);
    return changed;
}
