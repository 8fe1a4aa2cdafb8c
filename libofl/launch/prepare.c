// ofl_prepare. What a kernel depends on beyond its closure is in the constant arguments of its launch. The
// plugin keeps a copy of each such call, alone in a function named "<entry>.launch".
#include "libofl/abi/public.h"

#include "libofl/base/large_stack.h"
#include "libofl/build/builds.h"
#include "libofl/launch/placement.h"
#include "libofl/launch/reached_calls.h"
#include "libofl/launch/reductions.h"
#include "libofl/launch/thread_state.h"
#include "libofl/link/blocks.h"
#include "libofl/link/registry.h"
#include "libofl/link/uncalled_algorithms.h"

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
    bool may_have_one_iteration;
    struct closure *closure;
    uint32_t devices; // a bit for each that may run it
};

struct search {
    struct arena arena;
    struct catalogue *catalogue;
    struct algorithm_code algorithms;
    LIST(struct launch_site) sites;
    uint32_t float_mode;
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
    site->shape.parameter_bytes = parameter_bytes_with_objects(&site->shape);
    return true;
}

// A launch whose domain is known only when it runs is left for then.
static void read_site(struct search *search, const struct offload_record *record,
                      const struct ir_value *call) {
    struct launch_site site = {.has_one_iteration = true, .may_have_one_iteration = true};
    for (uint32_t i = OPERAND_COUNTS; i < OPERAND_COUNTS + 3; i++) {
        bool is_constant = call->operands[i]->opcode == IR_CONSTANT;
        site.has_one_iteration &= is_constant && call->operands[i]->bits[0] == 1;
        site.may_have_one_iteration &= !is_constant || call->operands[i]->bits[0] == 1;
    }
    if (read_number(call->operands[OPERAND_FLAGS], &site.shape.flags) &&
        read_number(call->operands[OPERAND_PARAMETER_BYTES], &site.shape.parameter_bytes) &&
        read_address(record, call->operands[OPERAND_ENTRY], &site.entry) &&
        !is_uncalled_algorithm(search->catalogue, &search->algorithms, site.entry) &&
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
    find_algorithm_code(&search->arena, search->catalogue, &search->algorithms);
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
    release_algorithm_code(&search->algorithms);
    registry_close();
    return found;
}

static bool link_site(struct launch_site *site, const struct settings *settings,
                      const struct processors *processors, struct failure *failure) {
    struct closure_request link = {
        .entry = site->entry,
        .is_loop = site->shape.flags & OFFLOAD_LOOP,
        .has_listed_domain = site->shape.flags & OFFLOAD_LISTED_DOMAIN,
        .listed = site->listed.items,
        .listed_count = site->listed.count,
    };
    site->closure = block_closure(&link, failure);
    if (site->closure) {
        site->closure = recall_reached_calls(settings, site->closure);
        // With no launch to learn from, it is built whole, and its launches must not ask for another kernel.
        site->closure->is_unsampled = false;
    }
    for (uint32_t i = 0; site->closure && i < processors->host; i++)
        if (processors_are_automatic(settings) ? placement_may_use(site->closure, &site->shape, processors, i)
                                               : i == 0 || !site->has_one_iteration)
            site->devices |= UINT32_C(1) << i;
    return site->closure;
}

// Starts the site's kernel, or if that is built, those that a launch would need if it broke an assumption.
// With no device named, the host stands in while the rarely needed one is built. A kernel that is declined is
// no failure: its launches will say where they run.
static void request_kernels(const struct launch_site *site, struct build_request request) {
    struct failure ignored = {0};
    const struct build *build = build_for(&request, BUILD_IN_BACKGROUND, &ignored);
    if (!build)
        return;
    const struct kernel *kernel = &build->program.kernel;
    uint32_t doubtful = (site->may_have_one_iteration ? ASSUME_MANY_ITERATIONS : 0) | ASSUME_HOST_LOADS;
    if (kernel->traits.has_resident_form) {
        struct build_request resident = request;
        resident.has_resident_words = true;
        build_for(&resident, BUILD_IN_BACKGROUND, &ignored);
    }
    if (kernel->traits.assumptions & ASSUME_NO_LOOKUPS && kernel->accesses.count > 0) {
        request.ruled_out = build_rule_out(0, ASSUME_NO_LOOKUPS);
        build_for(&request, BUILD_IN_BACKGROUND, &ignored);
    }
    if (kernel->traits.assumptions & doubtful && !processors_are_automatic(request.settings)) {
        request.ruled_out = build_rule_out(0, doubtful);
        build_for(&request, BUILD_IN_BACKGROUND, &ignored);
    }
}

static void build_sites(const struct search *search, const struct settings *settings,
                        const struct processors *processors) {
    for (const struct launch_site *site = search->sites.items;
         site < search->sites.items + search->sites.count; site++) {
        for (uint32_t i = 0; i < processors->host; i++) {
            struct build_request request = {
                .settings = settings,
                .closure = site->closure,
                .shape = site->shape,
                .facts = processors->items[i].facts,
                .float_mode = search->float_mode,
            };
            if (site->devices >> i & 1)
                request_kernels(site, request);
        }
    }
    builds_finish();
}

static bool prepare(uint32_t float_mode, struct failure *failure) {
    // Other threads could load no code until this one's dlopen had returned.
    if (registry_is_loading())
        return true;
    const struct settings *settings = NULL;
    const struct processors *processors = processors_open_here(&settings, failure);
    if (!processors || processors->host == 0)
        return processors;
    struct search search = {.float_mode = float_mode, .failure = failure};
    bool done = find_sites(&search);
    for (uint32_t i = 0; done && i < search.sites.count; i++)
        done = link_site(&search.sites.items[i], settings, processors, failure);
    if (done) {
        build_sites(&search, settings, processors);
        // Now that the kernels show what they assume.
        build_sites(&search, settings, processors);
        placement_note_prepared();
    }
    for (uint32_t i = 0; i < search.sites.count; i++)
        closure_release(search.sites.items[i].closure);
    arena_release(&search.arena);
    return done;
}

struct preparation {
    struct failure failure;
    bool is_done;
};

static void prepare_for_thread(void *argument) {
    struct preparation *preparation = argument;
    struct float_control control = float_control_reset();
    preparation->is_done = prepare(float_mode_of(control), &preparation->failure);
    float_control_swap(control);
}

int ofl_prepare(void) {
    struct preparation preparation = {0};
    call_on_large_stack(prepare_for_thread, &preparation);
    return preparation.is_done ? OFL_OK : report_fatal(&preparation.failure);
}
