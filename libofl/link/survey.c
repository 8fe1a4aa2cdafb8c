// Decodes the closure's functions one at a time, and where a summary will do, only that.
#include "libofl/link/survey.h"

#include "libofl/abi/portable_math.h"
#include "plugin/compiler/ir/forms.h"

#include <stdio.h>
#include <string.h>

// A block's entry, the lambda that is its body in C++, and the one for its private variables.
enum { BODY_DEPTH = 3 };

struct survey {
    const struct closure *closure;
    struct arena arena;
    struct closure_survey found;
    bool has_atomics;
};

// libofl has checked these bytes, or leaves that to the compiler: damage makes them look empty.
static struct ir_summary summarise(struct survey *survey, uint32_t number) {
    const struct compile_function *function = &survey->closure->functions.items[number];
    struct ir_summary summary;
    bool is_read =
        function->code && !ir_decode_summary(&survey->arena, function->code, function->code_size, &summary);
    return is_read ? summary : (struct ir_summary){0};
}

static struct ir_function *decode(struct survey *survey, uint32_t number) {
    const struct compile_function *function = &survey->closure->functions.items[number];
    struct ir_function *decoded = NULL;
    return function->code && !ir_decode(&survey->arena, function->code, function->code_size, &decoded)
               ? decoded
               : NULL;
}

static bool is_inexact(const char *name) {
#define NAMES(name, ending, shape) #name #ending, #name "f" #ending,
    static const char *const names[] = {PORTABLE_MATH_FUNCTIONS(NAMES)};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (*name == *names[i] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool has_fast_math(struct survey *survey, uint32_t number) {
    struct ir_function *function = decode(survey, number);
    if (!function)
        return false;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if ((value->opcode == IR_CALL || (value->opcode >= IR_FADD && value->opcode <= IR_FDIV)) &&
            value->flags & IR_FAST_MATH)
            return true;
    return false;
}

static bool look_at_calls(void *argument) {
    struct survey *survey = argument;
    const struct closure *closure = survey->closure;
    for (uint32_t number = 0; number < closure->functions.count; number++) {
        struct ir_summary summary = summarise(survey, number);
        if (number < BODY_DEPTH)
            survey->found.has_fast_math |= has_fast_math(survey, number);
        for (uint32_t i = 0; i < summary.symbols.count; i++) {
            const struct ir_symbol *symbol = &summary.symbols.items[i];
            survey->found.has_inner_loop |= strcmp(symbol->name, "__offload_launch") == 0;
            if (symbol->kind == IR_SYMBOL_FUNCTION && is_inexact(symbol->name) &&
                closure->functions.items[number].symbols[i].function == COMPILE_NONE)
                snprintf(survey->found.inexact_call, sizeof survey->found.inexact_call, "%s", symbol->name);
        }
    }
    return true;
}

struct closure_survey survey_closure(const struct closure *closure) {
    struct survey survey = {.closure = closure};
    struct failure failure = {0};
    bool is_whole = with_arenas(&survey.arena, NULL, look_at_calls, &survey, &failure);
    arena_release(&survey.arena);
    return is_whole ? survey.found : (struct closure_survey){.inexact_call = "<math.h>"};
}

static bool writes_atomically(struct survey *survey, uint32_t number) {
    struct ir_function *function = decode(survey, number);
    if (!function)
        return false;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == IR_ATOMIC_UPDATE || value->opcode == IR_COMPARE_EXCHANGE ||
            (value->opcode == IR_STORE && value->flags & IR_ATOMIC))
            return true;
    return false;
}

// Walks from the entry and the domain, and does not enter the device's code for guards.
static bool look_for_atomics(void *argument) {
    struct survey *survey = argument;
    const struct closure *closure = survey->closure;
    bool *is_met = ARENA_NEW(&survey->arena, bool, closure->functions.count);
    uint32_t *pending = ARENA_NEW(&survey->arena, uint32_t, closure->functions.count);
    uint32_t count = 0;
    for (uint32_t number = 0; number < closure->functions.count; number++) {
        is_met[number] = number == 0 || closure->functions.items[number].domain_relocation != COMPILE_NONE;
        if (is_met[number])
            pending[count++] = number;
    }
    while (count > 0 && !survey->has_atomics) {
        uint32_t number = pending[--count];
        survey->has_atomics = writes_atomically(survey, number);
        struct ir_summary summary = summarise(survey, number);
        for (uint32_t i = 0; i < summary.symbols.count; i++) {
            uint32_t callee = closure->functions.items[number].symbols[i].function;
            if (callee == COMPILE_NONE || is_met[callee] ||
                strncmp(summary.symbols.items[i].name, "__cxa_guard_", strlen("__cxa_guard_")) == 0)
                continue;
            is_met[callee] = true;
            pending[count++] = callee;
        }
    }
    return true;
}

bool survey_atomics(const struct closure *closure) {
    struct survey survey = {.closure = closure};
    struct failure failure = {0};
    bool is_whole = with_arenas(&survey.arena, NULL, look_for_atomics, &survey, &failure);
    arena_release(&survey.arena);
    return !is_whole || survey.has_atomics;
}
