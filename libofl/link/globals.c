// The C library's own state goes by the names of the functions that use it.
#include "libofl/link/globals.h"

#include "libofl/abi/stream.h"
#include "libofl/base/loaded_objects.h"
#include "libofl/link/variable_uses.h"

#include <string.h>

// Each takes a pass over the whole closure. The rest count as written.
enum { MOST_FOLLOWED = 64 };

static const struct {
    const char *name;
    const char *users;
} library_states[] = {
    [OFFLOAD_STATE_OF_OUTPUT] = {"stdout", " stdout _ZSt4cout printf vprintf puts putchar __printf_chk "},
    [OFFLOAD_STATE_OF_INPUT] = {"stdin", " stdin _ZSt3cin scanf __isoc99_scanf __isoc23_scanf getchar "},
    [OFFLOAD_STATE_OF_RANDOM] = {"rand", " rand srand random srandom drand48 lrand48 mrand48 srand48 "},
};

static bool is_listed(const struct closure *closure, const void *address) {
    for (uint32_t i = 0; i < closure->globals.count; i++)
        if (closure->globals.items[i].address == address)
            return true;
    return false;
}

// The Itanium ABI names the guard of _ZZ... as _ZGVZ...
static uint32_t guard_of(const struct member *member, const char *name) {
    for (uint32_t i = 0; i < member->summary.symbols.count && strncmp(name, "_ZZ", 3) == 0; i++) {
        const char *other = member->summary.symbols.items[i].name;
        if (strncmp(other, "_ZGV", 4) == 0 && strcmp(other + 4, name + 2) == 0)
            return member->symbols[i].relocation;
    }
    return COMPILE_NONE;
}

static void add_symbol(const struct linked_code *code, const struct member *member, uint32_t number) {
    struct closure *closure = code->closure;
    const struct ir_symbol *symbol = &member->summary.symbols.items[number];
    for (uintptr_t state = OFFLOAD_STATE_OF_OUTPUT; state <= OFFLOAD_STATE_OF_RANDOM; state++)
        if (is_among(symbol->name, library_states[state].users) && !is_listed(closure, (void *)state))
            LIST_PUSH(&closure->arena, closure->globals,
                      {(void *)state, library_states[state].name, true, true, false});
    const void *address = record_symbols(member->record)[number].address;
    bool is_function = symbol->kind == IR_SYMBOL_FUNCTION || symbol->kind == IR_SYMBOL_OUTER_CALL;
    if (is_function && address && member->symbols[number].function == COMPILE_NONE &&
        !is_system_symbol(symbol->name))
        LIST_PUSH(&closure->arena, closure->opaque_callees, address);
    if (symbol->kind != IR_SYMBOL_VARIABLE || !address || is_listed(closure, address) ||
        strncmp(symbol->name, "_ZGV", 4) == 0 || is_system_symbol(symbol->name))
        return;
    struct global_use use = {address, arena_string(&closure->arena, symbol->name), true, true,
                             !(symbol->flags & IR_SYMBOL_IS_PLAIN)};
    if (closure->globals.count < MOST_FOLLOWED) {
        struct variable_uses uses =
            find_variable_uses(code, member->symbols[number].relocation, guard_of(member, symbol->name));
        use.is_written = uses.plainly_written || uses.escaped & IN_VARIABLE;
        use.is_updated = use.is_written || uses.written;
        use.may_get_argument &= use.is_updated && uses.keeps_argument;
    }
    LIST_PUSH(&closure->arena, closure->globals, use);
}

void list_globals(struct linked_code *code) {
    if (!decode_bodies(code))
        return;
    for (uint32_t i = 0; i < code->members.count; i++) {
        const struct member *member = code->members.items[i];
        for (uint32_t k = 0; k < member->summary.symbols.count && !is_in_device_library(&member->summary);
             k++)
            add_symbol(code, member, k);
    }
}
