// Goes by the names of the library functions that are called, whether or not a launch will come to them.
#include "libofl/link/thread_needs.h"

#include "libofl/base/loaded_objects.h"
#include "plugin/compiler/ir/signature.h"

#include <string.h>
#include <sys/auxv.h>

static const char owned_locks[] = " pthread_mutex_lock pthread_mutex_trylock pthread_mutex_timedlock "
                                  "pthread_mutex_clocklock pthread_mutex_unlock mtx_lock mtx_trylock "
                                  "mtx_timedlock mtx_unlock ";
static const char other_locks[] = " pthread_rwlock_rdlock pthread_rwlock_wrlock pthread_spin_lock sem_wait ";
static const char unlocks[] =
    " pthread_mutex_unlock mtx_unlock pthread_rwlock_unlock pthread_spin_unlock sem_post ";
static const char waits[] = " pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait cnd_wait "
                            "pthread_barrier_wait sem_wait "
                            "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE ";
static const char identity[] = " pthread_self gettid thrd_current ";
static const char keys[] = " pthread_getspecific pthread_setspecific tss_get tss_set uselocale ";
static const char exceptions[] = " __cxa_rethrow __cxa_current_exception_type _ZSt17current_exceptionv "
                                 "_ZSt18uncaught_exceptionv _ZSt19uncaught_exceptionsv ";
static const char float_state[] = " fetestexcept fegetexceptflag fesetexceptflag feclearexcept feraiseexcept "
                                  "fegetenv fesetenv feholdexcept feupdateenv fesetround fesetmode "
                                  "feenableexcept fedisableexcept ";
// These keep a function for later, or for another thread.
static const char calling_later[] = " __cxa_thread_atexit __cxa_atexit atexit __cxa_throw pthread_create "
                                    "thrd_create __offload_launch ";
// These call a function that compares, which has one of two keys.
static const char comparing[] = " qsort qsort_r bsearch lfind lsearch tsearch tfind tdelete ";
// These leave no call in a kernel.
static const char markers[] = " __offload_route_private __offload_route_reduction __offload_reducer ";

bool is_among(const char *name, const char *names) {
    size_t length = strlen(name);
    for (const char *found = length ? strstr(names, name) : NULL; found; found = strstr(found + 1, name))
        if (found > names && found[-1] == ' ' && found[length] == ' ')
            return true;
    return false;
}

static bool takes_owned_lock(const struct ir_symbol *symbol) {
    return !(symbol->flags & IR_SYMBOL_HAS_NO_OWNER) && is_among(symbol->name, owned_locks);
}

static void note_call_on_either_side(struct thread_needs *needs, const char *name) {
    needs->waits |= is_among(name, waits);
    needs->reads_exceptions |= is_among(name, exceptions);
    needs->uses_float_state |= is_among(name, float_state);
}

static void note_device_call(struct thread_needs *needs, const struct ir_symbol *symbol) {
    const char *name = symbol->name;
    note_call_on_either_side(needs, name);
    needs->names_errno |= strcmp(name, "__errno_location") == 0;
    needs->asks_for_thread |= is_among(name, identity);
    needs->uses_keys |= is_among(name, keys);
    needs->takes_locks |= is_among(name, owned_locks) || is_among(name, other_locks);
    needs->takes_owned_locks |= takes_owned_lock(symbol);
}

// A function that the process lacks is one of <math.h> that only device code calls.
static void add_root(const struct linked_code *code, struct host_code *host, const struct ir_symbol *symbol,
                     const struct offload_symbol *bound) {
    const struct definition *found = bound->address ? catalogue_find(code->catalogue, bound->address) : NULL;
    if (bound->callee || found)
        LIST_PUSH(code->arena, host->roots, bound->callee ? bound->callee : found->record);
    else if (bound->address && !code->closure->needs.calls_unseen_code)
        code->closure->needs.calls_unseen_code = !is_system_symbol(symbol->name);
}

static void visit_device_code(const struct linked_code *code, struct host_code *host,
                              const struct member *member) {
    struct thread_needs *needs = &code->closure->needs;
    needs->calls_indirectly |= member->summary.called_keys.count > 0;
    needs->has_host_calls |= needs->calls_indirectly;
    for (uint32_t i = 0; i < member->summary.symbols.count; i++) {
        const struct ir_symbol *symbol = &member->summary.symbols.items[i];
        if ((symbol->kind != IR_SYMBOL_FUNCTION && symbol->kind != IR_SYMBOL_OUTER_CALL) ||
            is_among(symbol->name, markers))
            continue;
        needs->has_host_calls |= member->symbols[i].function == COMPILE_NONE;
        if (is_in_device_library(&member->summary))
            continue;
        note_device_call(needs, symbol);
        if (member->symbols[i].function == COMPILE_NONE)
            add_root(code, host, symbol, &record_symbols(member->record)[i]);
    }
}

static void add_any_comparison(const struct linked_code *code, struct host_code *host, const char *caller) {
    if (!catalogue_summarise(code->catalogue, code->failure))
        return;
    const definition_list *found =
        catalogue_with_key(code->catalogue, strcmp(caller, "qsort_r") == 0 ? "i(*,*,*)" : "i(*,*)");
    for (uint32_t i = 0; found && i < found->count; i++)
        if (found->items[i]->is_address_taken)
            LIST_PUSH(code->arena, host->roots, found->items[i]->record);
}

static bool calls_comparing_function(const struct linked_code *code) {
    for (uint32_t i = 0; i < code->members.count; i++) {
        const struct ir_summary *summary = &code->members.items[i]->summary;
        for (uint32_t k = 0; k < summary->symbols.count; k++)
            if (is_among(summary->symbols.items[k].name, comparing))
                return true;
    }
    return false;
}

// Such as the comparison that qsort is given.
static void add_callbacks(const struct linked_code *code, struct host_code *host,
                          const struct member *member) {
    const struct ir_symbol *symbols = member->summary.symbols.items;
    IR_FOR_ALL_INSTRUCTIONS (call, code->bodies[member->function]) {
        if (call->opcode != IR_CALL || call->operands[0]->opcode != IR_SYMBOL)
            continue;
        uint32_t target = call->operands[0]->index;
        if (member->symbols[target].function != COMPILE_NONE ||
            is_among(symbols[target].name, calling_later) || is_among(symbols[target].name, markers))
            continue;
        uint32_t known = host->roots.count;
        for (uint32_t i = 1; i < call->operand_count; i++) {
            const struct ir_value *argument = call->operands[i];
            if (argument->opcode == IR_SYMBOL && symbols[argument->index].kind == IR_SYMBOL_FUNCTION)
                add_root(code, host, &symbols[argument->index],
                         &record_symbols(member->record)[argument->index]);
        }
        if (host->roots.count == known && is_among(symbols[target].name, comparing))
            add_any_comparison(code, host, symbols[target].name);
    }
}

static bool is_of_program(const struct linked_code *code, const struct offload_record *record) {
    struct ir_summary summary;
    return record_summarise(code->arena, record, &summary, code->failure) && !is_in_device_library(&summary);
}

static bool takes_pointer(const struct linked_code *code, const struct offload_record *record) {
    struct ir_function *function;
    struct ir_signature signature;
    if (!record_decode(code->arena, record, &function, code->failure) || !function->signature ||
        !ir_parse_signature(code->arena, function->signature, &signature))
        return true;
    for (uint32_t i = 0; i < signature.arguments.count; i++)
        if (signature.arguments.items[i].is_aggregate || signature.arguments.items[i].type == IR_PTR)
            return true;
    return signature.is_variadic;
}

static void note_host_variable(struct closure *closure, const struct ir_symbol *symbol, const void *address) {
    if (is_system_symbol(symbol->name))
        return;
    LIST_PUSH(&closure->arena, closure->host_variables, address);
    closure->needs.host_has_variables = true;
    closure->needs.host_has_pointers |= !(symbol->flags & IR_SYMBOL_IS_PLAIN);
}

static void visit_host_code(const struct linked_code *code, struct host_code *host,
                            const struct offload_record *record) {
    struct thread_needs *needs = &code->closure->needs;
    struct ir_summary summary;
    if (!record_summarise(code->arena, record, &summary, code->failure) || is_in_device_library(&summary))
        return;
    bool locks = false;
    bool does_unlock = false;
    for (uint32_t i = 0; i < summary.symbols.count; i++) {
        const struct ir_symbol *symbol = &summary.symbols.items[i];
        const struct offload_symbol *bound = &record_symbols(record)[i];
        if (symbol->kind == IR_SYMBOL_THREAD_LOCAL && !is_among(symbol->name, ONCE_VARIABLES)) {
            needs->host_uses_thread = true;
            LIST_PUSH(code->arena, host->thread_locals, ((void *(*)(void))bound->address)());
        } else if (symbol->kind == IR_SYMBOL_VARIABLE) {
            note_host_variable(code->closure, symbol, bound->address);
        } else if (symbol->kind == IR_SYMBOL_FUNCTION || symbol->kind == IR_SYMBOL_OUTER_CALL) {
            note_call_on_either_side(needs, symbol->name);
            needs->host_uses_thread |= is_among(symbol->name, identity) || is_among(symbol->name, keys);
            needs->host_takes_owned_locks |= takes_owned_lock(symbol);
            locks |= is_among(symbol->name, owned_locks) || is_among(symbol->name, other_locks);
            does_unlock |= is_among(symbol->name, unlocks);
            add_root(code, host, symbol, bound);
        }
    }
    needs->host_keeps_locks |= locks && !does_unlock;
}

bool decode_bodies(struct linked_code *code) {
    if (code->bodies)
        return true;
    code->bodies = ARENA_NEW(code->arena, struct ir_function *, code->closure->functions.count);
    for (uint32_t i = 0; i < code->members.count; i++) {
        const struct member *member = code->members.items[i];
        if (!record_decode(code->arena, member->record, &code->bodies[member->function], code->failure))
            return false;
    }
    return true;
}

void find_thread_needs(struct linked_code *code, struct host_code *host) {
    struct closure *closure = code->closure;
    bool has_copies =
        closure->has_private_routes || closure->has_reduced_routes || closure->loops_with_privates;
    if ((closure->thread_locals.count || has_copies || calls_comparing_function(code)) &&
        !decode_bodies(code))
        return;
    for (uint32_t i = 0; i < code->members.count; i++) {
        visit_device_code(code, host, code->members.items[i]);
        if (code->bodies)
            add_callbacks(code, host, code->members.items[i]);
    }
    for (uint32_t i = 0; i < host->roots.count && has_copies; i++)
        closure->needs.host_has_pointers |=
            is_of_program(code, host->roots.items[i]) && takes_pointer(code, host->roots.items[i]);
    for (uint32_t i = 0; i < host->roots.count; i++) {
        const struct offload_record *record = host->roots.items[i];
        if (table_find(&host->seen, (uintptr_t)record))
            continue;
        table_put_or_jump(code->arena, &host->seen, (uintptr_t)record, host);
        visit_host_code(code, host, record);
    }
}

static void note_imports(struct thread_needs *needs, const struct dl_phdr_info *object) {
    needs->may_lock_streams |= object_imports(object, "flockfile") || object_imports(object, "ftrylockfile");
    needs->uses_float_state |=
        object_imports(object, "fetestexcept") || object_imports(object, "fegetexceptflag");
}

void find_needs_of_program(struct thread_needs *needs, const void *entry) {
    const void *executable = (const void *)getauxval(AT_PHDR);
    struct dl_phdr_info object;
    if (object_at(executable, &object))
        note_imports(needs, &object);
    if (object_at(entry, &object) && object.dlpi_phdr != executable)
        note_imports(needs, &object);
}
