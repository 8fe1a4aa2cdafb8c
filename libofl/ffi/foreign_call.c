// A signature already says how the ABI classifies each value, which libffi could not work out for unions,
// packed structs or __int128. So a value that travels in registers is given to libffi as one scalar for each
// register, and a value that travels on the stack as a struct that libffi is sure to put there.
#include "libofl/ffi/foreign_call.h"

#include "libofl/ffi/call_relay.h"
#include "plugin/compiler/ir/signature.h"

#include <string.h>

enum {
    CELL_BYTES = 16,
    EIGHTBYTE = 8,
    INTEGER_REGISTERS = 6,
    STACK_ALIGNMENT = 16,
};

// The bytes of one argument of libffi's, or of one register of the result.
struct call_piece {
    uint32_t cell;    // in the area
    bool is_indirect; // the cell holds the value's address
    uint32_t offset;  // in the value
    uint64_t size;
};

struct planner {
    struct arena *arena;
    struct foreign_call *call;
    LIST(ffi_type *) types;
    uint32_t free_integers;
    uint32_t free_vectors;
};

static ffi_type *scalar_type(const struct ir_item *item) {
    switch (item->type) {
    case IR_VOID:
        return &ffi_type_void;
    case IR_I8:
        return item->is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
    case IR_I16:
        return item->is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
    case IR_I32:
        return &ffi_type_sint32;
    case IR_F32:
        return &ffi_type_float;
    case IR_F64:
        return &ffi_type_double;
    case IR_F80:
        return &ffi_type_longdouble;
    default:
        return &ffi_type_uint64;
    }
}

// Whether libffi has a type for it.
static bool is_scalar(const struct ir_item *item) {
    return !item->is_aggregate && item->type != IR_I128;
}

// The item's classes, as signature.h spells them.
static const char *classes_of(const struct ir_item *item) {
    if (item->is_aggregate)
        return item->classes;
    if (item->type == IR_F80)
        return "X";
    if (item->type == IR_I128)
        return "II";
    return ir_is_float(item->type) ? "S" : "I";
}

static uint32_t count_class(const char *classes, char wanted) {
    uint32_t count = 0;
    for (; *classes; classes++)
        count += *classes == wanted;
    return count;
}

// libffi takes a size that is set as it is, and sends a struct with a member this large through memory.
static ffi_type *memory_type(struct arena *arena, uint64_t size) {
    static ffi_type *bytes[] = {&ffi_type_uint8, NULL};
    static ffi_type large = {.size = 1024, .alignment = 1, .type = FFI_TYPE_STRUCT, .elements = bytes};
    static ffi_type *members[] = {&large, NULL};
    ffi_type *type = ARENA_NEW(arena, ffi_type, 1);
    *type = (ffi_type){size, EIGHTBYTE, FFI_TYPE_STRUCT, members};
    return type;
}

static ffi_type *register_type(char class) {
    return class == 'S' ? &ffi_type_double : &ffi_type_uint64;
}

static struct call_piece whole_piece(const struct ir_item *item, uint32_t cell) {
    return (struct call_piece){.cell = cell, .is_indirect = item->is_aggregate, .size = item->size};
}

static struct call_piece register_piece(const struct ir_item *item, uint32_t cell, uint32_t eightbyte) {
    struct call_piece piece = whole_piece(item, cell);
    piece.offset = eightbyte * EIGHTBYTE;
    piece.size = item->size - piece.offset < EIGHTBYTE ? item->size - piece.offset : EIGHTBYTE;
    return piece;
}

static void add_argument(struct planner *planner, ffi_type *type, struct call_piece piece) {
    LIST_PUSH(planner->arena, planner->types, type);
    LIST_PUSH(planner->arena, planner->call->arguments, piece);
}

static bool take_registers(struct planner *planner, const char *classes) {
    uint32_t integers = count_class(classes, 'I');
    uint32_t vectors = count_class(classes, 'S');
    if (strpbrk(classes, "MXC") || integers > planner->free_integers || vectors > planner->free_vectors)
        return false;
    planner->free_integers -= integers;
    planner->free_vectors -= vectors;
    return true;
}

static void plan_in_registers(struct planner *planner, const struct ir_item *item, uint32_t cell) {
    struct foreign_call *call = planner->call;
    const char *classes = classes_of(item);
    for (uint32_t i = 0; classes[i]; i++) {
        struct call_piece piece = register_piece(item, cell, i);
        if (classes[i] == 'U') {
            call->upper_halves.items[call->upper_halves.count - 1] = piece;
            call->needs_relay = true;
        } else if (classes[i] != 'N') {
            add_argument(planner, is_scalar(item) ? scalar_type(item) : register_type(classes[i]), piece);
        }
        if (classes[i] == 'S')
            LIST_PUSH(planner->arena, call->upper_halves, (struct call_piece){0});
    }
}

// libffi would align a value's address, where the ABI aligns its offset. So the padding is an argument.
static void plan_on_stack(struct planner *planner, const struct ir_item *item, uint32_t cell) {
    struct foreign_call *call = planner->call;
    struct call_piece piece = whole_piece(item, cell);
    uint64_t padding = item->alignment > EIGHTBYTE ? -call->stack_bytes % item->alignment : 0;
    if (padding)
        add_argument(planner, memory_type(planner->arena, padding), piece);
    add_argument(planner, is_scalar(item) ? scalar_type(item) : memory_type(planner->arena, item->size),
                 piece);
    call->stack_bytes += padding + (item->size + EIGHTBYTE - 1) / EIGHTBYTE * EIGHTBYTE;
    if (item->alignment > call->stack_alignment) {
        call->stack_alignment = item->alignment;
        call->needs_relay = true;
    }
}

static ffi_type *plan_result(struct planner *planner, const struct ir_item *item) {
    struct foreign_call *call = planner->call;
    uint32_t cell = item->is_aggregate ? 1 : 0;
    const char *classes = classes_of(item);
    if (*classes == 'M') {
        call->returns_in_memory = true;
        planner->free_integers--;
        return memory_type(planner->arena, item->size);
    }
    if (*classes == 'X' || *classes == 'C' || is_scalar(item)) {
        LIST_PUSH(planner->arena, call->results, whole_piece(item, cell));
        if (item->is_aggregate)
            return *classes == 'X' ? &ffi_type_longdouble : &ffi_type_complex_longdouble;
        return scalar_type(item);
    }
    call->returns_upper_half = strchr(classes, 'U');
    call->needs_relay = call->returns_upper_half;
    ffi_type **members = ARENA_NEW(planner->arena, ffi_type *, sizeof item->classes);
    for (uint32_t i = 0; classes[i]; i++) {
        if (classes[i] == 'N')
            continue;
        if (classes[i] != 'U')
            members[call->results.count] = register_type(classes[i]);
        LIST_PUSH(planner->arena, call->results, register_piece(item, cell, i));
    }
    ffi_type *type = ARENA_NEW(planner->arena, ffi_type, 1);
    *type = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = members};
    return call->results.count > 0 ? type : &ffi_type_void;
}

static void refuse_wide_vector(struct foreign_call *call, const struct ir_item *item) {
    if (item->size > CELL_BYTES && *item->classes == 'S')
        call->refusal = "it takes or returns by value a vector of more than 16 bytes";
}

void foreign_call_prepare(struct arena *arena, struct foreign_call *call, const char *text) {
    *call = (struct foreign_call){.stack_alignment = STACK_ALIGNMENT};
    struct ir_signature signature;
    if (!ir_parse_signature(arena, text, &signature)) {
        call->refusal = "its signature is malformed";
        return;
    }
    struct planner planner = {
        .arena = arena,
        .call = call,
        .free_integers = INTEGER_REGISTERS,
        .free_vectors = VECTOR_REGISTERS,
    };
    refuse_wide_vector(call, &signature.result);
    ffi_type *result = plan_result(&planner, &signature.result);
    uint32_t cell = signature.result.is_aggregate ? 2 : 1;
    for (uint32_t i = 0; i < signature.arguments.count; i++, cell++) {
        const struct ir_item *item = &signature.arguments.items[i];
        refuse_wide_vector(call, item);
        if (item->is_chain)
            call->chain_cell = cell;
        else if (take_registers(&planner, classes_of(item)))
            plan_in_registers(&planner, item, cell);
        else
            plan_on_stack(&planner, item, cell);
    }
    // A variadic call differs only in counting the vector registers that it uses, which libffi always does.
    if (ffi_prep_cif(&call->interface, FFI_DEFAULT_ABI, planner.types.count, result, planner.types.items) !=
        FFI_OK)
        call->refusal = "libffi does not accept its signature";
}

static char *read_pointer(const char *area, uint32_t cell) {
    char *pointer;
    memcpy(&pointer, area + (size_t)cell * CELL_BYTES, sizeof pointer);
    return pointer;
}

static char *locate(char *area, const struct call_piece *piece) {
    char *value =
        piece->is_indirect ? read_pointer(area, piece->cell) : area + (size_t)piece->cell * CELL_BYTES;
    return value + piece->offset;
}

static struct call_relay prepare_relay(const struct foreign_call *call, void *target, void *chain,
                                       char *area) {
    struct call_relay relay = {{0}, target, chain, call->stack_bytes, -(uint64_t)call->stack_alignment};
    for (uint32_t i = 0; i < call->upper_halves.count; i++) {
        const struct call_piece *piece = &call->upper_halves.items[i];
        memcpy(&relay.upper_halves[i], locate(area, piece), piece->size);
    }
    return relay;
}

void foreign_call_make(struct foreign_call *call, void *target, void *area) {
    // libffi reads whole registers, and a struct's last piece may be shorter than one.
    uint64_t padded[call->arguments.count + 1];
    void *values[call->arguments.count + 1];
    for (uint32_t i = 0; i < call->arguments.count; i++) {
        const struct call_piece *piece = &call->arguments.items[i];
        values[i] = locate(area, piece);
        if (piece->size <= EIGHTBYTE) {
            padded[i] = 0;
            values[i] = memcpy(&padded[i], values[i], piece->size);
        }
    }
    _Alignas(CELL_BYTES) char registers[2 * CELL_BYTES] = {0};
    void *result = call->returns_in_memory ? read_pointer(area, 1) : registers;
    void *chain = call->chain_cell ? read_pointer(area, call->chain_cell) : NULL;
    if (call->needs_relay) {
        struct call_relay relay = prepare_relay(call, target, chain, area);
        ffi_call_go(&call->interface, relay_call, result, values, &relay);
        if (call->returns_upper_half)
            memcpy(registers + EIGHTBYTE, relay.upper_halves, EIGHTBYTE);
    } else {
        ffi_call_go(&call->interface, FFI_FN(target), result, values, chain);
    }
    for (uint32_t i = 0; i < call->results.count; i++) {
        const struct call_piece *piece = &call->results.items[i];
        memcpy(locate(area, piece), registers + (size_t)i * EIGHTBYTE, piece->size);
    }
}
