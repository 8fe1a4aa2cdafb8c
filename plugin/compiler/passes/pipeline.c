// The order of the passes. Each is named after its file; a file's second step adds a word after a dot.
#include "plugin/compiler/passes/pipeline.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

struct pass {
    const char *name;
    void (*on_module)(struct module *module);
    void (*on_function)(struct ir_function *function);
    uint64_t bit; // in disabled_passes, or 0
};

// OFL_DISABLE can turn such a pass off.
#define OPTIONAL .bit = UINT64_C(1) << __COUNTER__

static const struct pass checking[] = {
    {"link", .on_module = link_program},
    {"unsupported", .on_module = report_unsupported},
};

static const struct pass compiling[] = {
    {"link", .on_module = link_program},
    {"soft_double.find", .on_module = find_own_doubles},
    {"wrap_entry", .on_module = wrap_entry},
    {"transfers", .on_module = lower_transfers},
    {"call_once", .on_module = separate_once_requests},
    {"static_guards", .on_function = relax_static_guards},
    {"private_variables", .on_module = thread_private_variables},
    {"thread_locals", .on_module = give_lanes_thread_locals},
    {"math_calls", .on_function = replace_math_calls},
    {"float_mode", .on_module = follow_float_mode},
    {"exceptions.unwinding", .on_module = make_unwinding_explicit},
    {"routes.ends", .on_module = mark_route_ends},
    {"inline", .on_module = inline_calls},
    {"routes", .on_module = follow_routes},
    {"nested_launch.unwinding", .on_module = keep_throwing_reductions_serial},
    {"exceptions", .on_function = lower_exceptions},
    {"outline_domain_misses", .on_module = outline_domain_misses, OPTIONAL},
    {"copies", .on_function = split_small_copies, OPTIONAL},
    {"fuse_products", .on_function = fuse_products},
    {"fast_math", .on_module = approximate_fast_math, OPTIONAL},
    {"private_atomics", .on_module = make_atomics_private, OPTIONAL},
    {"selects", .on_function = make_selects, OPTIONAL},
    {"unroll", .on_module = unroll_loops, OPTIONAL},
    {"hoist", .on_module = hoist_invariants, OPTIONAL},
    {"sink_stores", .on_function = sink_stores, OPTIONAL},
    {"host_loads", .on_module = make_host_loads},
    {"waitless_atomics", .on_module = flag_waitless_atomics, OPTIONAL},
    {"find_ranges", .on_module = find_ranges, OPTIONAL},
    {"pair_accesses", .on_module = pair_accesses, OPTIONAL},
    {"deferred_sums", .on_module = defer_sums, OPTIONAL},
    {"widen", .on_module = widen_nested_loops},
    {"groups", .on_module = share_nested_loops, OPTIONAL},
    {"shared_accumulators", .on_module = share_accumulators, OPTIONAL},
    {"kernel_loops", .on_module = build_kernel_loops},
    {"nested_launch", .on_function = finish_serial_reductions},
    {"lookup_free", .on_module = drop_lookups},
    {"preloaded_loops", .on_module = version_preloaded_loops, OPTIONAL},
    {"overlap_iterations", .on_module = overlap_iterations, OPTIONAL},
    {"resident_arrays", .on_module = index_resident_arrays, OPTIONAL},
    {"resident_atomics", .on_module = index_resident_atomics, OPTIONAL},
    {"thread_locals.copies", .on_module = copy_thread_locals},
    {"shared_locks", .on_module = share_locks, OPTIONAL},
    {"back_off", .on_module = back_off_from_locks, OPTIONAL},
    {"float_mode.native", .on_module = set_native_float_mode},
    {"divisions", .on_function = guard_divisions},
    {"soft_double", .on_module = soften_doubles},
    {"exact_rounding", .on_module = round_exactly},
    {"subnormals", .on_module = keep_subnormals},
    {"likely_spaces", .on_module = flag_likely_spaces, OPTIONAL},
    {"host_calls", .on_module = lower_host_calls},
    {"stack_frames", .on_module = lay_out_frames},
    {"recursion", .on_module = remove_recursion},
    {"reducible_flow", .on_module = make_flow_reducible},
    {"hide_powers", .on_module = hide_powers},
    {"flatten_loops", .on_module = flatten_loops, OPTIONAL},
    {"gather_lanes", .on_module = gather_lanes, OPTIONAL},
    {"merge_exits", .on_module = merge_exits, OPTIONAL},
    {"funnel_loops", .on_module = funnel_loops, OPTIONAL},
    {"wide_arithmetic", .on_function = lower_wide_arithmetic},
    {"spaces", .on_module = duplicate_by_space},
    {"lookup_free.check", .on_module = check_lookup_free},
    {"aligned_locals", .on_module = flag_aligned_locals, OPTIONAL},
    {"probes", .on_module = add_probes, OPTIONAL},
    {"mark_joins", .on_module = mark_joins, OPTIONAL},
    {"weigh_blocks", .on_module = decide_on_weights, OPTIONAL},
    {"join_lookups", .on_module = join_lookups, OPTIONAL},
    {"iteration_numbers", .on_module = drop_iteration_numbers, OPTIONAL},
    {"weigh_blocks.add", .on_module = weigh_blocks},
    {"resume_points", .on_module = choose_resume_points},
};

_Static_assert(__COUNTER__ <= 64, "each optional pass needs a bit of disabled_passes");

enum { PASS_COUNT = sizeof compiling / sizeof *compiling };

const char *compile_optional_pass(uint32_t number) {
    for (uint32_t i = 0; i < PASS_COUNT; i++)
        if (compiling[i].bit && number-- == 0)
            return compiling[i].name;
    return NULL;
}

static void dump(struct module *module, const struct pass *pass) {
    const char *wanted = module->request->dump_after;
    if (!wanted || (strcmp(wanted, pass->name) != 0 && strcmp(wanted, "all") != 0))
        return;
    text_format(module->arena, &module->result->dump, "; after %s\n", pass->name);
    IR_FOR_FUNCTIONS (function, module)
        ir_print(module->arena, &module->result->dump, function);
}

static void verify(struct module *module, const struct pass *pass) {
    IR_FOR_FUNCTIONS (function, module) {
        const char *error = ir_verify(function);
        if (error)
            add_problem(module, function->location,
                        arena_format(module->arena, "internal error after pass '%s': %s", pass->name, error));
    }
}

static void apply(struct module *module, const struct pass *pass) {
    if (pass->on_module) {
        pass->on_module(module);
        return;
    }
    IR_FOR_FUNCTIONS (function, module) {
        pass->on_function(function);
        ir_apply_replacements(function);
    }
}

static void run_passes(struct module *module, const struct pass *passes, size_t count) {
    for (size_t i = 0; i < count && !module->result->problems.count; i++) {
        if (!(module->options->disabled_passes & passes[i].bit))
            apply(module, &passes[i]);
        dump(module, &passes[i]);
        if (module->options->verify && !module->result->problems.count)
            verify(module, &passes[i]);
        if (module->options->stops_after_routes && passes[i].on_module == follow_routes)
            return;
    }
}

void run_pipeline(struct module *module) {
    if (module->options->check_only)
        run_passes(module, checking, sizeof checking / sizeof *checking);
    else
        run_passes(module, compiling, PASS_COUNT);
}
