// docs/internals/threads.md has the rules as a table, and the reason for each.
#include "libofl/link/thread_locals.h"

#include "libofl/base/loaded_objects.h"
#include "libofl/link/tied_variables.h"
#include "libofl/link/variable_uses.h"

#include <errno.h>
#include <string.h>

// What is known of the variable at the same position in `closure->thread_locals`.
struct facts {
    struct thread_local_relocation *variable;
    const char *name;
    uint32_t flags;      // of ir_symbol_flag
    bool is_used;        // outside the initialisers of files
    struct facts *guard; // null if it needs no construction
    bool is_of_function; // the guard is a function's, and not a file's
    struct variable_uses uses;
    bool has_companion; // a plain variable lasts with it
};

struct sorter {
    const struct linked_code *code;
    struct closure *closure;
    struct facts *facts;
    uint32_t count;
};

static bool is_guard(const struct facts *facts) {
    return strncmp(facts->name, "_ZGV", strlen("_ZGV")) == 0 || strcmp(facts->name, "__tls_guard") == 0;
}

static bool lasts(enum thread_local_kind kind) {
    return kind >= LOCAL_LASTING && kind <= LOCAL_LASTING_OR_HOST;
}

// Null unless the member's symbol is a thread-local variable.
static struct facts *facts_of(const struct sorter *sorter, const struct member *member, uint32_t symbol) {
    if (member->summary.symbols.items[symbol].kind != IR_SYMBOL_THREAD_LOCAL)
        return NULL;
    for (uint32_t i = 0; i < sorter->count; i++)
        if (sorter->facts[i].variable->relocation == member->symbols[symbol].relocation)
            return &sorter->facts[i];
    return NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): `each` is a name being declared
#define FOR_VARIABLES_OF(each, sorter, member)                                   \
    for (uint32_t symbol = 0; symbol < (member)->record->symbol_count; symbol++) \
        for (struct facts *each = facts_of((sorter), (member), symbol); each; each = NULL)
// NOLINTEND(bugprone-macro-parentheses)

static void gather(const struct sorter *sorter, const struct member *member) {
    FOR_VARIABLES_OF(facts, sorter, member) {
        const struct ir_symbol *described = &member->summary.symbols.items[symbol];
        facts->name = described->name;
        facts->flags |= described->flags & ~(member->function == 0 ? 0 : IR_SYMBOL_IS_NAMED);
        facts->is_used |= !is_thread_initialiser(member);
        if (described->size) {
            facts->variable->size = described->size;
            facts->variable->alignment = described->alignment;
            facts->variable->grain = described->grain;
        }
    }
}

// The Itanium ABI names the guard of _ZZ... as _ZGVZ...
static void find_guards(const struct sorter *sorter, const struct member *member) {
    bool is_of_file = is_thread_initialiser(member);
    FOR_VARIABLES_OF(guard, sorter, member) {
        if (!is_guard(guard) || (is_of_file && strcmp(guard->name, "__tls_guard") != 0))
            continue;
        FOR_VARIABLES_OF(facts, sorter, member) {
            if (is_of_file ||
                (strncmp(facts->name, "_Z", 2) == 0 && strcmp(facts->name + 2, guard->name + 4) == 0)) {
                facts->guard = guard;
                facts->is_of_function = !is_of_file;
            }
        }
    }
}

static enum thread_local_kind kind_in_loop(const struct facts *facts) {
    const struct variable_uses *uses = &facts->uses;
    bool may_change = (uses->written | uses->escaped) & IN_VARIABLE;
    if (facts->flags & IR_SYMBOL_IS_PLAIN) {
        if (may_change || facts->is_of_function)
            return LOCAL_COPIED;
        return facts->guard ? LOCAL_OF_LAUNCHER : LOCAL_READ_ONLY;
    }
    if (uses->written & (facts->flags & IR_SYMBOL_MAY_OWN ? IN_VARIABLE | BEHIND_POINTER : IN_VARIABLE))
        return LOCAL_LASTING;
    if (may_change || (facts->guard && (uses->written || uses->escaped & BEHIND_POINTER)))
        return LOCAL_LASTING_OR_HOST;
    if (facts->guard)
        return facts->is_of_function ? LOCAL_LASTING_OR_LAUNCHERS : LOCAL_OF_LAUNCHER;
    return LOCAL_READ_ONLY;
}

static void sort(const struct sorter *sorter, struct facts *facts) {
    struct thread_local_relocation *variable = facts->variable;
    if (strcmp(facts->name, "__offload_thread_destructors") == 0) {
        variable->kind = LOCAL_DESTRUCTORS;
        return;
    }
    if (is_among(facts->name, ONCE_VARIABLES)) {
        variable->kind = LOCAL_READ_ONLY;
        variable->size = 0;
        return;
    }
    if (is_guard(facts) || !facts->is_used)
        return;
    facts->uses =
        find_variable_uses(sorter->code, variable->relocation,
                           facts->is_of_function ? facts->guard->variable->relocation : COMPILE_NONE);
    bool may_change = (facts->uses.written | facts->uses.escaped) & IN_VARIABLE;
    bool is_launchers = !sorter->code->is_loop || facts->flags & IR_SYMBOL_IS_NAMED;
    if (!is_launchers && variable->size)
        variable->kind = kind_in_loop(facts);
    else if (!may_change && !facts->guard && variable->size)
        variable->kind = LOCAL_READ_ONLY;
    else if (may_change && !is_launchers)
        sorter->closure->needs.host_reason = "it may write a thread-local variable whose size is unknown";
    if (!(facts->flags & IR_SYMBOL_IS_NAMED))
        sorter->closure->writes_thread_locals |= variable->kind >= LOCAL_COPIED || may_change ||
                                                 facts->guard ||
                                                 (facts->flags & IR_SYMBOL_MAY_OWN && facts->uses.written);
}

static bool is_bare_pointer(const struct facts *facts) {
    return facts->variable->kind == LOCAL_LASTING && !facts->guard && !(facts->flags & IR_SYMBOL_IS_PLAIN);
}

// A buffer's capacity has to start afresh with its pointer, and a buffer that a lasting variable points into
// has to last too.
static void keep_companions_together(const struct sorter *sorter) {
    bool any_lasts = false;
    for (uint32_t i = 0; i < sorter->count; i++)
        any_lasts |= lasts(sorter->facts[i].variable->kind);
    for (uint32_t i = 0; i < sorter->code->members.count && any_lasts; i++) {
        const struct member *member = sorter->code->members.items[i];
        bool has_bare_pointer = false;
        bool has_plain = false;
        FOR_VARIABLES_OF(facts, sorter, member) {
            has_bare_pointer |= is_bare_pointer(facts);
            has_plain |= facts->flags & IR_SYMBOL_IS_PLAIN && facts->variable->kind >= LOCAL_COPIED;
        }
        FOR_VARIABLES_OF(facts, sorter, member) {
            facts->has_companion |= has_plain;
            if (facts->variable->kind == LOCAL_COPIED && (has_bare_pointer || facts->uses.is_kept))
                facts->variable->kind = LOCAL_LASTING;
        }
    }
}

static bool is_variable(const struct member *member, const struct ir_value *address,
                        const struct facts *facts) {
    return address->opcode == IR_SYMBOL &&
           member->symbols[address->index].relocation == facts->variable->relocation;
}

// Whether the pointer is given memory from a call, though nothing asks it whether it has any.
static bool is_allocated_untested(const struct sorter *sorter, const struct facts *facts) {
    bool is_allocated = false;
    for (uint32_t i = 0; i < sorter->code->members.count; i++) {
        const struct member *member = sorter->code->members.items[i];
        IR_FOR_ALL_INSTRUCTIONS (value, sorter->code->bodies[member->function]) {
            struct ir_value *const *operands = value->operands;
            if (value->opcode == IR_COMPARE && operands[0]->opcode == IR_LOAD &&
                is_variable(member, operands[0]->operands[0], facts))
                return false;
            is_allocated |= value->opcode == IR_STORE && operands[1]->opcode == IR_CALL &&
                            is_variable(member, operands[0], facts);
        }
    }
    return is_allocated;
}

// Then some other variable says so, in other functions, and a lane's copy of that would start from another
// pointer's state.
static void check_lone_pointers(const struct sorter *sorter) {
    bool has_copied = false;
    for (uint32_t i = 0; i < sorter->count; i++)
        has_copied |= sorter->facts[i].variable->kind == LOCAL_COPIED;
    for (uint32_t i = 0; i < sorter->count && has_copied; i++)
        if (is_bare_pointer(&sorter->facts[i]) && !sorter->facts[i].has_companion &&
            is_allocated_untested(sorter, &sorter->facts[i]))
            sorter->closure->needs.host_reason =
                "its callees may keep the state of a thread-local buffer in another variable";
}

static thread_initialiser *address_of(const struct sorter *sorter, const struct member *initialiser) {
    for (uint32_t i = 0; i < sorter->code->members.count; i++) {
        const struct member *caller = sorter->code->members.items[i];
        for (uint32_t k = 0; k < caller->record->symbol_count; k++)
            if (caller->symbols[k].function == initialiser->function &&
                record_symbols(caller->record)[k].address)
                return (thread_initialiser *)record_symbols(caller->record)[k].address;
    }
    return NULL;
}

typedef LIST(struct thread_local_relocation) variable_list;

// One function constructs all the variables of a file. If a lane has to run it for one of them, it constructs
// copies of the others that nothing else uses, and leaves the launching thread's alone.
static void sort_initialiser(const struct sorter *sorter, const struct member *member,
                             variable_list *spares) {
    bool any_lasts = false;
    bool any_is_launchers = false;
    FOR_VARIABLES_OF(facts, sorter, member) {
        any_lasts |= facts->is_used && lasts(facts->variable->kind);
        any_is_launchers |= facts->is_used && !lasts(facts->variable->kind);
    }
    thread_initialiser *address = address_of(sorter, member);
    if (any_is_launchers && address && sorter->code->is_loop)
        LIST_PUSH(&sorter->closure->arena, sorter->closure->initialisers, address);
    FOR_VARIABLES_OF(facts, sorter, member) {
        if (!any_lasts || lasts(facts->variable->kind))
            continue;
        if (!facts->is_used) {
            facts->variable->kind = LOCAL_LASTING;
            continue;
        }
        struct thread_local_relocation spare = *facts->variable;
        spare.kind = LOCAL_LASTING;
        spare.relocation = member->symbols[symbol].relocation = closure_add_relocation(sorter->closure, NULL);
        LIST_PUSH(sorter->code->arena, *spares, spare);
    }
}

static void follow_guard(const struct facts *facts) {
    if (!facts->guard)
        return;
    facts->variable->locate_guard = facts->guard->variable->locate;
    if (!facts->is_of_function)
        return;
    facts->guard->variable->kind = facts->variable->kind;
    facts->guard->variable->locate_guard = facts->guard->variable->locate;
}

static void check_host_code(const struct sorter *sorter, const struct host_code *host) {
    for (uint32_t i = 0; i < sorter->count; i++) {
        const struct thread_local_relocation *variable = sorter->facts[i].variable;
        for (uint32_t k = 0; k < host->thread_locals.count && variable->kind >= LOCAL_COPIED; k++)
            if (host->thread_locals.items[k] == variable->locate())
                sorter->closure->needs.host_reason =
                    "its host calls use a thread-local variable that its other callees write";
    }
}

static void *locate_errno(void) {
    return &errno;
}

static void add_lane_variable(struct closure *closure, struct thread_local_relocation *variable) {
    enum lane_memory storage = variable->kind == LOCAL_COPIED  ? LANE_MEMORY_STACK
                               : variable->kind == LOCAL_ERRNO ? LANE_MEMORY_ERRNO
                                                               : LANE_MEMORY_LASTING;
    variable->second_relocation = closure_add_relocation(closure, NULL);
    variable->image = thread_local_image(variable->locate(), variable->size, &variable->image_bytes);
    LIST_PUSH(&closure->arena, closure->lane_variables,
              {variable->size, variable->alignment, variable->grain, variable->relocation,
               variable->second_relocation, variable->claim_relocation, storage});
}

void relocate_thread_locals(const struct linked_code *code, const struct host_code *host) {
    struct closure *closure = code->closure;
    struct sorter sorter = {code, closure, .count = closure->thread_locals.count};
    sorter.facts = ARENA_NEW(code->arena, struct facts, sorter.count);
    for (uint32_t i = 0; i < sorter.count; i++)
        sorter.facts[i].variable = &closure->thread_locals.items[i];
    for (uint32_t i = 0; i < code->members.count && sorter.count; i++)
        gather(&sorter, code->members.items[i]);
    for (uint32_t i = 0; i < code->members.count && sorter.count; i++)
        find_guards(&sorter, code->members.items[i]);
    for (uint32_t i = 0; i < sorter.count; i++)
        sort(&sorter, &sorter.facts[i]);
    keep_companions_together(&sorter);
    check_lone_pointers(&sorter);
    variable_list added = {0};
    for (uint32_t i = 0; i < code->members.count && sorter.count; i++)
        if (is_thread_initialiser(code->members.items[i]))
            sort_initialiser(&sorter, code->members.items[i], &added);
    for (uint32_t i = 0; i < sorter.count; i++)
        follow_guard(&sorter.facts[i]);
    check_host_code(&sorter, host);
    tie_thread_locals(code);

    if (closure->needs.names_errno)
        LIST_PUSH(code->arena, added,
                  {closure_add_relocation(closure, NULL), locate_errno, LOCAL_ERRNO, .size = sizeof(int),
                   .alignment = sizeof(int), .grain = sizeof(int)});
    for (uint32_t i = 0; i < added.count; i++)
        LIST_PUSH(&closure->arena, closure->thread_locals, added.items[i]);
    for (uint32_t i = 0; i < closure->thread_locals.count; i++)
        if (closure->thread_locals.items[i].kind >= LOCAL_COPIED)
            add_lane_variable(closure, &closure->thread_locals.items[i]);
}
