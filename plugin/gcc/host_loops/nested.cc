// A launch in the text of a block runs in order where it stands, so on the host it needs no library.
//
//   __offload_launch(flags, entry, chain, parameters, size, width, height, depth, 0);
//   =>
//   if ((width - 1 | height - 1 | depth - 1) < INT_MAX)
//       for (z, y, x ...) entry(parameters, 0, x, y, z);
//   else
//       __offload_launch(...);
//
// A launch with clauses is left alone, as is an asynchronous one.
#include "plugin/gcc/host_loops/host_loops.h"

#include "libofl/abi/abi.h"
#include "plugin/gcc/translate/translate.h"

namespace {

enum Argument { FLAGS, ENTRY, CHAIN, PARAMETERS, PARAMETER_BYTES, COUNTS, CLAUSE_COUNT = COUNTS + 3 };

bool is_plain_launch(gcall *call) {
    tree entry = entry_of_launch(call);
    if (!entry || gimple_call_num_args(call) != CLAUSE_COUNT + 1 || gimple_call_lhs(call))
        return false;
    tree flags = gimple_call_arg(call, FLAGS);
    cgraph_node *node = cgraph_node::get(entry);
    return tree_fits_uhwi_p(flags) && tree_to_uhwi(flags) & OFFLOAD_BLOCKING && node &&
           node->has_gimple_body_p();
}

tree compute(basic_block block, tree_code code, tree type, tree first, tree second = NULL_TREE) {
    tree result = make_ssa_name(type);
    append(block, gimple_build_assign(result, code, first, second));
    return result;
}

// An exception from the call goes where one from the launch would.
void share_handler(gcall *launch, gcall *call) {
    const int landing_pad = lookup_stmt_eh_lp(launch);
    if (landing_pad == 0 || !stmt_could_throw_p(cfun, call))
        return;
    add_stmt_to_eh_lp(call, landing_pad);
    edge unwinding = nullptr;
    edge_iterator position;
    FOR_EACH_EDGE (unwinding, position, gimple_bb(launch)->succs) {
        if (!(unwinding->flags & EDGE_EH))
            continue;
        edge copy = make_edge(gimple_bb(call), unwinding->dest, EDGE_EH);
        copy->probability = profile_probability::never();
        for (gphi_iterator phi = gsi_start_phis(unwinding->dest); !gsi_end_p(phi); gsi_next(&phi))
            add_phi_arg(phi.phi(), PHI_ARG_DEF_FROM_EDGE(phi.phi(), unwinding), copy, UNKNOWN_LOCATION);
    }
}

// Gives the launch a block of its own, and returns a new edge that goes round it if the counts are ordinary.
edge add_bypass(gcall *launch) {
    gimple_stmt_iterator previous = gsi_for_stmt(launch);
    gsi_prev(&previous);
    edge to_launch = gsi_end_p(previous) ? split_block_after_labels(gimple_bb(launch))
                                         : split_block(gimple_bb(launch), gsi_stmt(previous));
    edge onward = stmt_ends_bb_p(launch) ? find_fallthru_edge(gimple_bb(launch)->succs)
                                         : split_block(gimple_bb(launch), launch);
    basic_block join = split_edge(onward);
    basic_block test = split_edge(to_launch);
    tree type = long_unsigned_type_node;
    tree all = build_zero_cst(type);
    for (unsigned axis = 0; axis < 3; axis++) {
        tree last =
            compute(test, MINUS_EXPR, type, gimple_call_arg(launch, COUNTS + axis), build_one_cst(type));
        all = compute(test, BIT_IOR_EXPR, type, all, last);
    }
    append(test, gimple_build_cond(LT_EXPR, all, build_int_cst(type, INT_MAX), NULL_TREE, NULL_TREE));
    edge unusual = single_succ_edge(test);
    edge bypass = make_edge(test, join, EDGE_TRUE_VALUE);
    unusual->flags = EDGE_FALSE_VALUE;
    unusual->probability = profile_probability::very_unlikely();
    bypass->probability = unusual->probability.invert();
    gimple_bb(launch)->count = unusual->count();
    return bypass;
}

void expand(gcall *launch) {
    tree entry = entry_of_launch(launch);
    edge way = add_bypass(launch);
    std::array<tree, 3> indices{};
    for (unsigned axis = 3; axis-- > 0;) {
        tree count = gimple_call_arg(launch, COUNTS + axis);
        indices[axis] = integer_onep(count) ? build_zero_cst(long_unsigned_type_node) : add_loop(way, count);
    }
    gcall *call = gimple_build_call(entry, 5, gimple_call_arg(launch, PARAMETERS), null_pointer_node,
                                    indices[0], indices[1], indices[2]);
    if (DECL_STATIC_CHAIN(entry))
        gimple_call_set_chain(call, gimple_call_arg(launch, CHAIN));
    gimple_set_location(call, gimple_location(launch));
    append(split_edge(way), call);
    share_handler(launch, call);
    // Its address stays in the index of device code, so GCC does not see that this is its only call.
    DECL_DISREGARD_INLINE_LIMITS(entry) = 1;
    DECL_UNINLINABLE(entry) = 0;
    DECL_ATTRIBUTES(entry) = remove_attribute("noipa", copy_list(DECL_ATTRIBUTES(entry)));
}

} // namespace

tree add_loop(edge &way, tree count) {
    basic_block before = split_edge(way);
    basic_block header = split_edge(single_succ_edge(before));
    basic_block latch = split_edge(single_succ_edge(header));
    header->count = latch->count = before->count.apply_scale(guessed_length, 1);
    tree counter = make_ssa_name(integer_type_node);
    tree end = compute(before, NOP_EXPR, integer_type_node, count);
    tree next = compute(latch, PLUS_EXPR, integer_type_node, counter, integer_one_node);
    append(latch, gimple_build_cond(LT_EXPR, next, end, NULL_TREE, NULL_TREE));
    edge leaving = single_succ_edge(latch);
    edge again = make_edge(latch, header, EDGE_TRUE_VALUE);
    again->probability =
        profile_probability::guessed_always().apply_scale(guessed_length - 1, guessed_length);
    leaving->flags = EDGE_FALSE_VALUE;
    leaving->probability = again->probability.invert();
    gphi *phi = create_phi_node(counter, header);
    add_phi_arg(phi, integer_zero_node, single_succ_edge(before), UNKNOWN_LOCATION);
    add_phi_arg(phi, next, again, UNKNOWN_LOCATION);
    way = single_succ_edge(header);
    return compute(header, NOP_EXPR, long_unsigned_type_node, counter);
}

bool expand_nested_launches(function *body) {
    std::vector<gcall *> launches;
    for (const cgraph_edge *call = cgraph_node::get(body->decl)->callees; call; call = call->next_callee)
        if (call->call_stmt && is_plain_launch(call->call_stmt))
            launches.push_back(call->call_stmt);
    if (launches.empty() || body->calls_setjmp || body->has_nonlocal_label)
        return false;
    free_dominance_info(CDI_DOMINATORS);
    for (gcall *launch : launches)
        expand(launch);
    return true;
}
