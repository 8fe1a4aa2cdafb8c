// Each value has a set of origins: the variable or one of its function's parameters, each at a distance of
// zero, one or more loads. A function is summed up by the origins that it writes, loses and returns, and a
// call puts the arguments' origins in place of the parameters'. All sets grow until none changes.
#include "libofl/link/variable_uses.h"

#include "plugin/compiler/ir/flow.h"

#include <string.h>

// Source 0 is the variable. The last stands for all further parameters too.
enum { SOURCES = 21, DISTANCES = 3 };

#define ALL_SOURCES ((UINT64_C(1) << SOURCES) - 1)
#define THE_VARIABLE UINT64_C(1)

struct summary {
    const struct member *member;
    uint64_t *origins;     // by value id
    bool *is_constructing; // by block id
    uint64_t written;
    uint64_t plainly_written;
    uint64_t escaped;
    uint64_t kept;
    uint64_t returned;
};

struct analysis {
    const struct linked_code *code;
    uint32_t relocation;
    struct summary *summaries; // by the closure's function
    bool has_changed;
};

bool is_thread_initialiser(const struct member *member) {
    return strcmp(member->summary.name, "__tls_init") == 0;
}

static uint64_t one_load_further(uint64_t origins) {
    uint64_t furthest = ALL_SOURCES << (DISTANCES - 1) * SOURCES;
    return (origins & ~furthest) << SOURCES | (origins & furthest);
}

static uint32_t source_of_parameter(uint32_t index) {
    return index + 1 < SOURCES ? index + 1 : SOURCES - 1;
}

static bool is_symbol_at(const struct summary *summary, const struct ir_value *value, uint32_t relocation) {
    return value->opcode == IR_SYMBOL && summary->member->symbols[value->index].relocation == relocation;
}

static uint64_t origins_of(const struct analysis *analysis, const struct summary *summary,
                           const struct ir_value *value) {
    if (value->opcode == IR_PARAMETER)
        return value->type == IR_PTR ? UINT64_C(1) << source_of_parameter(value->index) : 0;
    return is_symbol_at(summary, value, analysis->relocation) ? THE_VARIABLE : summary->origins[value->id];
}

static void grow(struct analysis *analysis, uint64_t *set, uint64_t more) {
    analysis->has_changed |= (more & ~*set) != 0;
    *set |= more;
}

// The caller's origins for a set of the callee's parameters.
static uint64_t in_caller(const struct analysis *analysis, const struct summary *caller,
                          const struct ir_value *call, uint64_t of_callee) {
    uint64_t origins = 0;
    for (uint32_t i = 1; of_callee && i < call->operand_count; i++) {
        uint64_t argument = origins_of(analysis, caller, call->operands[i]);
        for (uint32_t distance = 0; distance < DISTANCES; distance++) {
            origins |= of_callee >> (distance * SOURCES + source_of_parameter(i - 1)) & 1 ? argument : 0;
            argument = one_load_further(argument);
        }
    }
    return origins;
}

static uint64_t of_variable(uint64_t origins) {
    return origins & (THE_VARIABLE | THE_VARIABLE << SOURCES | THE_VARIABLE << 2 * SOURCES);
}

// What one instruction does.
struct effect {
    uint64_t result;
    uint64_t written;
    uint64_t plainly_written;
    uint64_t escaped;
    uint64_t kept;
};

static struct effect effect_of_call(const struct analysis *analysis, const struct summary *caller,
                                    const struct ir_value *call) {
    const struct ir_value *target = call->operands[0];
    bool is_direct = target->opcode == IR_SYMBOL;
    if (is_direct && is_among(caller->member->summary.symbols.items[target->index].name,
                              " __offload_private __offload_route_private __cxa_thread_atexit "))
        return (struct effect){0};
    uint32_t function = is_direct ? caller->member->symbols[target->index].function : COMPILE_NONE;
    if (function == COMPILE_NONE)
        return (struct effect){.escaped = in_caller(analysis, caller, call, ALL_SOURCES)};
    const struct summary *callee = &analysis->summaries[function];
    const struct ir_function *body = analysis->code->bodies[function];
    uint64_t unnamed = ALL_SOURCES & ALL_SOURCES << source_of_parameter(body->parameters.count);
    return (struct effect){
        .result = in_caller(analysis, caller, call, callee->returned) | of_variable(callee->returned),
        .written = in_caller(analysis, caller, call, callee->written),
        .plainly_written = in_caller(analysis, caller, call, callee->plainly_written),
        .escaped = in_caller(analysis, caller, call, callee->escaped | unnamed),
        .kept = in_caller(analysis, caller, call, callee->kept),
    };
}

static struct effect effect_of(const struct analysis *analysis, const struct summary *summary,
                               const struct ir_value *value) {
    uint64_t first = value->operand_count ? origins_of(analysis, summary, value->operands[0]) : 0;
    uint64_t pointers = 0;
    uint64_t others = 0;
    for (uint32_t i = 1; i < value->operand_count && value->opcode != IR_CALL; i++)
        *(value->operands[i]->type == IR_PTR ? &pointers : &others) |=
            origins_of(analysis, summary, value->operands[i]);
    switch (value->opcode) {
    case IR_CALL:
        return effect_of_call(analysis, summary, value);
    case IR_LOAD:
        return (struct effect){.result = value->type == IR_PTR ? one_load_further(first) : 0};
    case IR_STORE:
        return (struct effect){.written = first,
                               .plainly_written = value->flags & IR_ATOMIC ? 0 : first,
                               .escaped = pointers,
                               .kept = pointers};
    case IR_ATOMIC_UPDATE:
    case IR_COMPARE_EXCHANGE:
        return (struct effect){.written = first, .escaped = pointers, .kept = pointers};
    case IR_COPY:
    case IR_FILL:
        return (struct effect){.written = first, .plainly_written = first};
    case IR_OFFSET:
        return (struct effect){.result = first};
    case IR_SUB: // the distance between two pointers points nowhere
        return (struct effect){.result = value->operands[1]->opcode == IR_BITCAST ? 0 : first};
    case IR_ADD:
    case IR_AND:
    case IR_OR:
    case IR_BITCAST:
    case IR_SELECT:
    case IR_PHI:
    case IR_RETURN:
        return (struct effect){.result = first | pointers | others};
    default:
        return (struct effect){0};
    }
}

static void visit(struct analysis *analysis, struct summary *summary) {
    uint32_t function = summary->member->function;
    IR_FOR_ALL_INSTRUCTIONS (value, analysis->code->bodies[function]) {
        struct effect effect = effect_of(analysis, summary, value);
        grow(analysis, value->opcode == IR_RETURN ? &summary->returned : &summary->origins[value->id],
             effect.result);
        grow(analysis, &summary->kept, effect.kept);
        uint64_t counted = summary->is_constructing[value->block->id] ? ~of_variable(UINT64_MAX) : UINT64_MAX;
        grow(analysis, &summary->written, effect.written & counted);
        grow(analysis, &summary->plainly_written, effect.plainly_written & counted);
        grow(analysis, &summary->escaped, effect.escaped & counted);
    }
    // A caller through a pointer is not told what it gets.
    if (analysis->code->closure->functions.items[function].domain_relocation != COMPILE_NONE)
        grow(analysis, &summary->escaped, of_variable(summary->returned));
}

static bool tests_guard(const struct summary *summary, const struct ir_value *value, uint32_t guard) {
    while (value->opcode != IR_LOAD && value->opcode != IR_PHI && value->operand_count > 0)
        value = value->operands[0];
    return value->opcode == IR_LOAD && is_symbol_at(summary, value->operands[0], guard);
}

// The construction is the side of the guard's test on which the guard is set. If there is no test, GCC
// has split that side off as this function.
static void mark_construction(struct summary *summary, struct ir_function *body,
                              const struct ir_value *setting, uint32_t guard) {
    for (const struct ir_block *top = setting->block; top->dominator; top = top->dominator) {
        const struct ir_value *test = top->dominator->last;
        if (test->opcode != IR_BRANCH || !tests_guard(summary, test->operands[0], guard))
            continue;
        IR_FOR_BLOCKS (block, body)
            summary->is_constructing[block->id] |= top->predecessors.count == 1 && ir_dominates(top, block);
        return;
    }
    memset(summary->is_constructing, true, body->block_count);
}

static void begin_summary(const struct analysis *analysis, const struct member *member, uint32_t guard) {
    struct ir_function *body = analysis->code->bodies[member->function];
    struct summary *summary = &analysis->summaries[member->function];
    summary->member = member;
    summary->origins = ARENA_NEW(analysis->code->arena, uint64_t, body->value_count);
    summary->is_constructing = ARENA_NEW(analysis->code->arena, bool, body->block_count);
    memset(summary->is_constructing, is_thread_initialiser(member), body->block_count);
    bool names_guard = false;
    for (uint32_t i = 0; i < member->record->symbol_count; i++)
        names_guard |= member->symbols[i].relocation == guard;
    if (!names_guard)
        return;
    ir_analyse_flow(body);
    IR_FOR_ALL_INSTRUCTIONS (value, body)
        if ((value->opcode == IR_STORE && is_symbol_at(summary, value->operands[0], guard)) ||
            (value->opcode == IR_CALL && value->operand_count == 2 &&
             is_symbol_at(summary, value->operands[1], guard)))
            mark_construction(summary, body, value, guard);
}

static uint32_t distances_of(uint64_t origins) {
    return (origins & 1 ? IN_VARIABLE : 0) | (origins >> SOURCES & 1 ? BEHIND_POINTER : 0) |
           (origins >> 2 * SOURCES & 1 ? FURTHER : 0);
}

struct variable_uses find_variable_uses(const struct linked_code *code, uint32_t relocation, uint32_t guard) {
    struct analysis analysis = {.code = code, .relocation = relocation};
    analysis.summaries = ARENA_NEW(code->arena, struct summary, code->closure->functions.count);
    for (uint32_t i = 0; i < code->members.count; i++)
        begin_summary(&analysis, code->members.items[i], guard);
    // Callees mostly come after their callers.
    do {
        analysis.has_changed = false;
        for (uint32_t i = code->members.count; i-- > 0;)
            visit(&analysis, &analysis.summaries[code->members.items[i]->function]);
    } while (analysis.has_changed);

    struct variable_uses uses = {.keeps_argument = analysis.summaries[0].kept & ALL_SOURCES & ~THE_VARIABLE};
    for (uint32_t i = 0; i < code->closure->functions.count; i++) {
        uses.written |= distances_of(analysis.summaries[i].written);
        uses.plainly_written |= distances_of(analysis.summaries[i].plainly_written);
        uses.escaped |= distances_of(analysis.summaries[i].escaped);
        uses.is_kept |= analysis.summaries[i].kept & THE_VARIABLE;
    }
    return uses;
}
