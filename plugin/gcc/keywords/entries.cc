// Finishes blocks and loops once they are GIMPLE and nested functions have been taken out of their parents.
//
// C code cannot name a static chain, so each launch follows a call of its entry, which GCC gives one:
//
//   entry (0, 0, 0, 0, 0); [static-chain: &FRAME]
//   __offload_launch (flags, entry, 0, ...);        =>   __offload_launch (flags, entry, &FRAME, ...);
//
// This is also the first place where an assignment to a counter is easy to tell from any other use.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/attributes.h"
#include "plugin/gcc/keywords/builtins.h"

namespace {

constexpr unsigned entry_argument = 1;
constexpr unsigned chain_argument = 2;

tree launched_entry(const gcall *call) {
    tree callee = gimple_call_fndecl(call);
    if (!callee || !DECL_NAME(callee) || !id_equal(DECL_NAME(callee), "__offload_launch"))
        return NULL_TREE;
    tree address = gimple_call_arg(call, entry_argument);
    return TREE_CODE(address) == ADDR_EXPR ? TREE_OPERAND(address, 0) : NULL_TREE;
}

// Returns whether there is a launch.
bool move_static_chains(gimple_seq &body) {
    bool launches = false;
    std::map<tree, tree> chains;
    for (gimple_stmt_iterator position = gsi_start(body); !gsi_end_p(position);) {
        auto *call = dyn_cast<gcall *>(gsi_stmt(position));
        tree callee = call ? gimple_call_fndecl(call) : NULL_TREE;
        if (callee && is_entry(callee)) {
            chains[callee] = gimple_call_chain(call);
            gsi_remove(&position, true);
            continue;
        }
        if (tree chain = call ? chains[launched_entry(call)] : NULL_TREE)
            gimple_call_set_arg(call, chain_argument, chain);
        launches |= call && launched_entry(call);
        gsi_next(&position);
    }
    return launches;
}

// The first assignment is the entry's own.
void check_counters(gimple_seq &body) {
    std::map<tree, unsigned> assignments;
    for (gimple_stmt_iterator position = gsi_start(body); !gsi_end_p(position); gsi_next(&position)) {
        const gimple *statement = gsi_stmt(position);
        tree target = gimple_clobber_p(statement) ? NULL_TREE : gimple_get_lhs(statement);
        if (target && VAR_P(target) && lookup_attribute("offload_counter", DECL_ATTRIBUTES(target)) &&
            is_gimple_reg_type(TREE_TYPE(target)) && ++assignments[target] == 2)
            error_at(gimple_location(statement),
                     "an iteration of a parallel loop cannot change the counter %qD", target);
    }
}

// A pragma before a parallel loop has gone to the `do ... while (0)` around its launch, and GCC would warn
// that this is no loop.
void drop_loop_pragmas(gimple_seq &body) {
    for (gimple_stmt_iterator position = gsi_start(body); !gsi_end_p(position); gsi_next(&position)) {
        const gimple *statement = gsi_stmt(position);
        if (gimple_call_internal_p(statement, IFN_ANNOTATE) && integer_zerop(gimple_call_arg(statement, 0)))
            gsi_replace(&position,
                        gimple_build_assign(gimple_call_lhs(statement), gimple_call_arg(statement, 0)),
                        false);
    }
}

// GCC crashes when it describes a method of a class that is local to a coroutine. Ours only pass calls on.
void hide_from_debugger_in_coroutine(tree method) {
    tree type = DECL_CONTEXT(method);
    tree name = type && TYPE_P(type) ? TYPE_IDENTIFIER(type) : NULL_TREE;
    tree enclosing = decl_function_context(method);
    if (name && std::string_view(IDENTIFIER_POINTER(name)).substr(0, 6) == "__ofl_" && enclosing &&
        is_coroutine(enclosing))
        DECL_IGNORED_P(method) = 1;
}

const pass_data description = {GIMPLE_PASS, "ofl_entries", OPTGROUP_NONE, TV_NONE, 0, 0, 0, 0, 0};

class EntryPass : public gimple_opt_pass {
public:
    EntryPass() : gimple_opt_pass(description, g) {}

    unsigned execute(function *current) override {
        hide_from_debugger_in_coroutine(current->decl);
        if (move_static_chains(current->gimple_body))
            drop_loop_pragmas(current->gimple_body);
        if (is_block_body(current->decl))
            check_counters(current->gimple_body);
        return 0;
    }
};

} // namespace

void register_entry_pass(const Options &options) {
    register_pass_info position = {new EntryPass, "cfg", 1, PASS_POS_INSERT_BEFORE};
    register_callback(options.plugin_name, PLUGIN_PASS_MANAGER_SETUP, nullptr, &position);
}
