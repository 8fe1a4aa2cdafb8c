// The order of the passes.
#include "plugin/compiler/passes/pipeline.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/passes/lower/arithmetic.h"
#include "plugin/compiler/passes/passes.h"

#include <string.h>

struct pass {
    const char *name;
    void (*on_module)(struct module *module);
    void (*on_function)(struct ir_function *function);
};

static const struct pass checking[] = {
    {"link", .on_module = link_program},
    {"unsupported", .on_module = report_unsupported},
};

static const struct pass compiling[] = {
    {"link", .on_module = link_program},
    {"wrap", .on_module = wrap_entry},
    {"transfers", .on_module = lower_transfers},
    {"once", .on_module = separate_once_requests},
    {"private", .on_module = thread_private_variables},
    {"math", .on_function = replace_math_calls},
    {"unwinding", .on_module = make_unwinding_explicit},
    {"inline", .on_module = inline_calls},
    {"exceptions", .on_function = lower_exceptions},
    {"restart", .on_module = restart_at_misses},
    {"copies", .on_function = split_small_copies},
    {"fuse", .on_function = fuse_products},
    {"selects", .on_function = make_selects},
    {"hoist", .on_module = hoist_invariants},
    {"fetch", .on_module = fetch_on_host},
    {"ranges", .on_module = find_ranges},
    {"pairs", .on_module = pair_accesses},
    {"widen", .on_module = widen_nested_loops},
    {"groups", .on_module = share_nested_loops},
    {"driver", .on_module = build_driver},
    {"serial", .on_function = finish_serial_reductions},
    {"seal", .on_module = seal_kernel},
    {"place", .on_module = use_placed_ranges},
    {"map", .on_module = map_loops},
    {"guess", .on_module = guess_loops},
    {"rolled", .on_module = keep_rows_rolled},
    {"divisions", .on_function = guard_divisions},
    {"host-calls", .on_module = lower_host_calls},
    {"frames", .on_module = lay_out_frames},
    {"recursion", .on_module = remove_recursion},
    {"wide", .on_function = lower_wide_arithmetic},
    {"spaces", .on_module = duplicate_by_space},
    {"sealed", .on_module = check_seal},
    {"lookups", .on_module = join_lookups},
};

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

static void run_passes(struct module *module, const struct pass *passes, size_t count) {
    for (size_t i = 0; i < count && !module->result->problems.count; i++) {
        if (passes[i].on_module) {
            passes[i].on_module(module);
        } else {
            IR_FOR_FUNCTIONS (function, module) {
                passes[i].on_function(function);
                ir_apply_replacements(function);
            }
        }
        dump(module, &passes[i]);
        if (module->options->verify && !module->result->problems.count)
            verify(module, &passes[i]);
    }
}

void run_pipeline(struct module *module) {
    if (module->options->check_only)
        run_passes(module, checking, sizeof checking / sizeof *checking);
    else
        run_passes(module, compiling, sizeof compiling / sizeof *compiling);
}
