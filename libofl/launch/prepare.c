// ofl_prepare. What a kernel depends on beyond its closure is in the constant arguments of its launch. The
// plugin keeps a copy of each such call, alone in a function named "<entry>.launch".
#include "libofl/abi/public.h"

#include "libofl/build/builds.h"
#include "libofl/launch/residency.h"
#include "libofl/launch/thread_state.h"
#include "libofl/link/blocks.h"
#include "libofl/link/registry.h"

#include <string.h>

// The operands of a call to __offload_launch, whose target is the first.
enum {
    OPERAND_FLAGS = 1,
    OPERAND_ENTRY = 2,
    OPERAND_PARAMETER_BYTES = 5,
    OPERAND_COUNTS = 6,
    OPERAND_CLAUSES = 10,
    OPERANDS_OF_A_CLAUSE = 3,
};

struct launch_site {
    const void *entry;
    struct launch_shape shape;
    LIST(const void *) listed;
    bool has_one_iteration;
};

struct search {
    struct arena arena;
    struct catalogue *catalogue;
    LIST(struct launch_site) sites;
    struct failure *failure;
};

static bool is_launch_site(const struct ir_summary *summary) {
    const char *suffix = strrchr(summary->name, '.');
    return suffix && strcmp(suffix, ".launch") == 0;
}

static bool read_number(const struct ir_value *value, uint32_t *number) {
    *number = (uint32_t)value->bits[0];
    return value->opcode == IR_CONSTANT;
}

static bool read_address(const struct offload_record *record, const struct ir_value *value,
                         const void **address) {
    *address = value->opcode == IR_SYMBOL ? record_symbols(record)[value->index].address : NULL;
    return *address;
}

static bool read_clauses(struct search *search, const struct offload_record *record,
                         const struct ir_value *call, struct launch_site *site) {
    site->shape.reductions = ARENA_NEW(&search->arena, uint32_t, call->operand_count);
    for (uint32_t i = OPERAND_CLAUSES; i + OPERANDS_OF_A_CLAUSE <= call->operand_count;
         i += OPERANDS_OF_A_CLAUSE) {
        uint32_t word;
        if (!read_number(call->operands[i], &word))
            return false;
        if (OFFLOAD_CLAUSE_KIND(word) == OFFLOAD_REDUCE)
            site->shape.reductions[site->shape.reduction_count++] = word;
        if (OFFLOAD_CLAUSE_KIND(word) != OFFLOAD_DOMAIN)
            continue;
        const void *function;
        if (!read_address(record, call->operands[i + 1], &function))
            return false;
        LIST_PUSH(&search->arena, site->listed, function);
    }
    return true;
}

// A launch whose domain is known only when it runs is left for then.
static void read_site(struct search *search, const struct offload_record *record,
                      const struct ir_value *call) {
    struct launch_site site = {.has_one_iteration = true};
    for (uint32_t i = OPERAND_COUNTS; i < OPERAND_COUNTS + 3; i++)
        site.has_one_iteration &= call->operands[i]->opcode == IR_CONSTANT && call->operands[i]->bits[0] == 1;
    if (read_number(call->operands[OPERAND_FLAGS], &site.shape.flags) &&
        read_number(call->operands[OPERAND_PARAMETER_BYTES], &site.shape.parameter_bytes) &&
        read_address(record, call->operands[OPERAND_ENTRY], &site.entry) &&
        read_clauses(search, record, call, &site))
        LIST_PUSH(&search->arena, search->sites, site);
}

static bool search_record(struct search *search, const struct offload_record *record) {
    struct ir_function *function;
    if (!record_decode(&search->arena, record, &function, search->failure))
        return false;
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        if (value->opcode == IR_CALL && value->operand_count >= OPERAND_CLAUSES)
            read_site(search, record, value);
    return true;
}

static bool search_records(void *argument) {
    struct search *search = argument;
    const definition_list *definitions = &search->catalogue->definitions;
    for (uint32_t i = 0; i < definitions->count; i++)
        if (is_launch_site(&definitions->items[i]->summary) &&
            !search_record(search, definitions->items[i]->record))
            return false;
    return true;
}

static bool find_sites(struct search *search) {
    search->catalogue = registry_open(search->failure);
    if (!search->catalogue)
        return false;
    bool found = catalogue_summarise(search->catalogue, search->failure) &&
                 with_arenas(&search->arena, NULL, search_records, search, search->failure);
    registry_close();
    return found;
}

// Whether the ranges can be preloaded is known only at each launch, and so is a count that is not constant. A
// kernel that is declined is no failure: its launches will say where they run.
static bool build_all_for(struct build_request *request, bool has_one_iteration, struct failure *failure) {
    for (;;) {
        const struct build *build = build_for(request, failure);
        if (!build)
            break;
        const struct kernel *kernel = &build->program.kernel;
        uint32_t doubtful = kernel->traits.assumptions & (has_one_iteration ? ASSUME_MANY_ITERATIONS : 0);
        if (!doubtful && kernel->accesses.count)
            doubtful = kernel->traits.assumptions & ASSUME_NO_LOOKUPS;
        if (!doubtful)
            break;
        request->ruled_out |= doubtful;
    }
    if (failure->code == FAILURE_DECLINED)
        failure_clear(failure);
    return !failure->code;
}

static bool build_site(const struct settings *settings, const struct processors *processors,
                       const struct launch_site *site, struct failure *failure) {
    struct closure_request link = {
        .entry = site->entry,
        .is_loop = site->shape.flags & OFFLOAD_LOOP,
        .has_listed_domain = site->shape.flags & OFFLOAD_LISTED_DOMAIN,
        .listed = site->listed.items,
        .listed_count = site->listed.count,
    };
    struct closure *closure = block_closure(&link, failure);
    if (!closure)
        return false;
    uint32_t count = site->has_one_iteration ? 1 : processors->count;
    bool built = true;
    for (uint32_t i = 0; built && i < count && processors->items[i].kind == PROCESSOR_OPENCL; i++) {
        struct build_request request = {
            .settings = settings,
            .closure = closure,
            .shape = &site->shape,
            .facts = processors->items[i].facts,
            .float_mode = float_mode_of(float_control_get()),
            .has_resident_data = residency_is_in_use(),
        };
        built = build_all_for(&request, site->has_one_iteration, failure);
    }
    if (!built)
        failure_locate(failure, closure->location.file, closure->location.line);
    closure_release(closure);
    return built;
}

static bool prepare(struct failure *failure) {
    const struct settings *settings = NULL;
    const struct processors *processors = processors_open_here(&settings, failure);
    if (!processors || processors->items[0].kind != PROCESSOR_OPENCL)
        return processors;
    struct search search = {.failure = failure};
    bool done = find_sites(&search);
    for (uint32_t i = 0; done && i < search.sites.count; i++)
        done = build_site(settings, processors, &search.sites.items[i], failure);
    arena_release(&search.arena);
    return done;
}

int ofl_prepare(void) {
    struct failure failure = {0};
    return prepare(&failure) ? OFL_OK : report_fatal(&failure);
}
