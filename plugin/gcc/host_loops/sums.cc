// Lets a row's atomic additions wait in a table of its own, if their results are unused. Threads that count
// into the same words would otherwise spend their time passing cache lines about.
//
//   for (x ...) { S  atomic_add(base + offset, value); }
//   =>
//   table = {0};
//   for (x ...) { S  if (offset < limit) table[offset] += value; else atomic_add(base + offset, value); }
//   for (offset < limit) if (table[offset]) atomic_add(base + offset, table[offset]);
//
// Another iteration could tell only by a race or by an atomic operation, and the iteration itself only by a
// later access. So the body must have neither a call nor such an access. `base` is the same throughout.
#include "plugin/gcc/host_loops/host_loops.h"

#include "libofl/abi/abi.h"

namespace {

constexpr unsigned most_sums = 4;
// In words. A short table needs no test of the offset, and a long one is used only as far as the row is long.
constexpr unsigned short_table = 256;
constexpr unsigned long_table = 2048;
constexpr int deepest_base = 8;
// A histogram's loop is five instructions, and took 1.4 times as long where they lay across two cache lines.
constexpr unsigned short unrolling = 4;
constexpr unsigned most_unrolled_blocks = 3;

// An atomic addition that can wait for the end of its row.
struct Sum {
    gcall *call;
    tree offset; // in bytes
    tree base = NULL_TREE;
    bool is_bounded = true; // the offset is sure to lie in a short table
    uint64_t highest_offset = 0;

    tree table = NULL_TREE;
    tree length = NULL_TREE;
    tree used_base = NULL_TREE; // it may not be safe to load before an iteration does
};

// The sign of what the call adds, or 0 if it is no such addition.
int sign_of(const gimple *statement) {
    if (!gimple_call_builtin_p(statement, BUILT_IN_NORMAL) || gimple_call_lhs(statement))
        return 0;
    switch (DECL_FUNCTION_CODE(gimple_call_fndecl(statement))) {
    case BUILT_IN_ATOMIC_FETCH_ADD_4:
    case BUILT_IN_ATOMIC_FETCH_ADD_8:
    case BUILT_IN_ATOMIC_ADD_FETCH_4:
    case BUILT_IN_ATOMIC_ADD_FETCH_8:
        return 1;
    case BUILT_IN_ATOMIC_FETCH_SUB_4:
    case BUILT_IN_ATOMIC_FETCH_SUB_8:
    case BUILT_IN_ATOMIC_SUB_FETCH_4:
    case BUILT_IN_ATOMIC_SUB_FETCH_8:
        return -1;
    default:
        return 0;
    }
}

tree word_type(const gcall *call) {
    return TYPE_MAIN_VARIANT(TREE_TYPE(TREE_TYPE(gimple_call_fndecl(call))));
}

unsigned word_bytes(const gcall *call) {
    return tree_to_uhwi(TYPE_SIZE_UNIT(word_type(call)));
}

// Whether the access may be to a word that an atomic operation can reach.
bool may_reach_word(tree access) {
    tree base = get_base_address(access);
    if (DECL_P(base))
        return may_be_aliased(base);
    tree pointer = TREE_CODE(base) == MEM_REF ? TREE_OPERAND(base, 0) : NULL_TREE;
    if (!pointer || TREE_CODE(pointer) != SSA_NAME || !SSA_NAME_IS_DEFAULT_DEF(pointer))
        return true;
    // The parameters and partial results are libofl's.
    tree parameters = DECL_ARGUMENTS(cfun->decl);
    return SSA_NAME_VAR(pointer) != parameters && SSA_NAME_VAR(pointer) != DECL_CHAIN(parameters);
}

bool could_see_sum(const gimple *statement) {
    if (!gimple_vuse(statement) || sign_of(statement) || gimple_clobber_p(statement))
        return false;
    return !is_gimple_assign(statement) ||
           (gimple_store_p(statement) && may_reach_word(gimple_assign_lhs(statement))) ||
           (gimple_assign_load_p(statement) && may_reach_word(gimple_assign_rhs1(statement)));
}

// Whether nothing after it could see it. Only relaxed additions may change places with each other.
bool can_wait(gcall *call, bool is_only_sum, const class loop *row) {
    const bool is_relaxed = integer_zerop(gimple_call_arg(call, 2));
    if (!is_relaxed && !is_only_sum)
        return false;
    auto_bitmap visited;
    std::vector<gimple_stmt_iterator> starts{gsi_for_stmt(call)};
    gsi_next(&starts.back());
    while (!starts.empty()) {
        gimple_stmt_iterator position = starts.back();
        starts.pop_back();
        basic_block block = gsi_bb(position);
        for (; !gsi_end_p(position); gsi_next(&position))
            if (could_see_sum(gsi_stmt(position)) || (gsi_stmt(position) == call && !is_relaxed))
                return false;
        edge onward = nullptr;
        edge_iterator edges;
        FOR_EACH_EDGE (onward, edges, block->succs)
            if (onward->dest != row->header && flow_bb_inside_loop_p(row, onward->dest) &&
                bitmap_set_bit(visited, onward->dest->index))
                starts.push_back(gsi_start_bb(onward->dest));
    }
    return true;
}

// Splits an address into a base that is the same throughout the row, and an offset.
class Splitter {
public:
    Splitter(const std::vector<gimple *> &stores, Sum &sum) : stores(stores), sum(sum) {}

    bool split_address(tree address) {
        if (is_invariant(address, deepest_base)) {
            sum.base = address;
            return true;
        }
        if (TREE_CODE(address) == ADDR_EXPR)
            return split_place(TREE_OPERAND(address, 0));
        gimple *source = TREE_CODE(address) == SSA_NAME ? SSA_NAME_DEF_STMT(address) : nullptr;
        if (!source || !is_gimple_assign(source) || gimple_vuse(source))
            return false;
        tree first = gimple_assign_rhs1(source);
        if (gimple_assign_rhs_code(source) == POINTER_PLUS_EXPR)
            return add_offset(gimple_assign_rhs2(source), size_one_node) && split_address(first);
        return (gimple_assign_single_p(source) || gimple_assign_cast_p(source)) &&
               POINTER_TYPE_P(TREE_TYPE(first)) && split_address(first);
    }

private:
    const std::vector<gimple *> &stores;
    Sum &sum;

    // The address of a local is not, since the next iteration may use its memory for another. Nor are the
    // partial results, which may_reach_word passes over.
    bool is_invariant(tree value, int depth) const {
        if (TREE_CODE(value) != SSA_NAME)
            return TREE_CODE(value) == INTEGER_CST || is_gimple_ip_invariant(value);
        if (SSA_NAME_IS_DEFAULT_DEF(value))
            return SSA_NAME_VAR(value) != DECL_CHAIN(DECL_ARGUMENTS(cfun->decl));
        gimple *source = SSA_NAME_DEF_STMT(value);
        if (depth == 0 || !is_gimple_assign(source))
            return false;
        tree first = gimple_assign_rhs1(source);
        tree object = TREE_CODE(first) == ADDR_EXPR ? get_base_address(TREE_OPERAND(first, 0))
                      : gimple_vuse(source)         ? get_base_address(first)
                                                    : NULL_TREE;
        if (object && DECL_P(object) && !is_global_var(object))
            return false;
        for (gimple *store : stores)
            if (gimple_vuse(source) && stmt_may_clobber_ref_p(store, first))
                return false;
        ssa_op_iter operands;
        tree operand = NULL_TREE;
        FOR_EACH_SSA_TREE_OPERAND(operand, source, operands, SSA_OP_USE)
        if (!is_invariant(operand, depth - 1))
            return false;
        return true;
    }

    bool add_offset(tree count, tree size) {
        if (!tree_fits_uhwi_p(size))
            return false;
        tree bytes = build2(MULT_EXPR, sizetype, build1(NOP_EXPR, sizetype, count), size);
        const wide_int bits = tree_nonzero_bits(count);
        sum.offset = build2(PLUS_EXPR, sizetype, sum.offset, bytes);
        sum.is_bounded &= !wi::neg_p(bits, TYPE_SIGN(TREE_TYPE(count))) && wi::ltu_p(bits, INT_MAX) &&
                          tree_to_uhwi(size) < INT_MAX;
        sum.highest_offset += sum.is_bounded ? bits.to_uhwi() * tree_to_uhwi(size) : 0;
        sum.is_bounded &= sum.highest_offset < uint64_t{short_table} * word_bytes(sum.call);
        return tree_ctz(count) + tree_ctz(size) >= static_cast<unsigned>(exact_log2(word_bytes(sum.call)));
    }

    bool split_place(tree place) {
        switch (TREE_CODE(place)) {
        case COMPONENT_REF:
            return TREE_CODE(byte_position(TREE_OPERAND(place, 1))) == INTEGER_CST &&
                   add_offset(byte_position(TREE_OPERAND(place, 1)), size_one_node) &&
                   split_place(TREE_OPERAND(place, 0));
        case ARRAY_REF:
            return integer_zerop(array_ref_low_bound(place)) &&
                   add_offset(TREE_OPERAND(place, 1), array_ref_element_size(place)) &&
                   split_place(TREE_OPERAND(place, 0));
        case MEM_REF:
            return add_offset(fold_convert(sizetype, TREE_OPERAND(place, 1)), size_one_node) &&
                   split_address(TREE_OPERAND(place, 0));
        case VAR_DECL:
            sum.base = build_fold_addr_expr(place);
            return is_gimple_ip_invariant(sum.base);
        default:
            return false;
        }
    }
};

// Appends the statements of a load, or of an expression of operators, and returns its value.
tree evaluate(basic_block block, tree expression) {
    if (is_gimple_val(expression))
        return expression;
    tree value = make_ssa_name(TREE_TYPE(expression));
    if (REFERENCE_CLASS_P(expression)) {
        append(block, gimple_build_assign(value, expression));
        return value;
    }
    tree first = evaluate(block, TREE_OPERAND(expression, 0));
    tree second = BINARY_CLASS_P(expression) ? evaluate(block, TREE_OPERAND(expression, 1)) : NULL_TREE;
    append(block, gimple_build_assign(value, TREE_CODE(expression), first, second));
    return value;
}

tree entry_of_table(const Sum &sum, tree number) {
    return build4(ARRAY_REF, word_type(sum.call), sum.table, number, NULL_TREE, NULL_TREE);
}

// Ends the block, whose one edge is then the false one, and returns a new block for when the test is true.
basic_block add_branch(basic_block block, tree_code code, tree first, tree second, basic_block join) {
    append(block, gimple_build_cond(code, first, second, NULL_TREE, NULL_TREE));
    edge untaken = single_succ_edge(block);
    basic_block branch = create_empty_bb(block);
    add_bb_to_loop(branch, block->loop_father);
    edge taken = make_edge(block, branch, EDGE_TRUE_VALUE);
    untaken->flags = EDGE_FALSE_VALUE;
    taken->probability = profile_probability::likely();
    untaken->probability = taken->probability.invert();
    branch->count = taken->count();
    make_single_succ_edge(branch, join, EDGE_FALLTHRU);
    return branch;
}

void add_to_table(const Sum &sum) {
    gimple_stmt_iterator previous = gsi_for_stmt(sum.call);
    gsi_prev(&previous);
    basic_block block =
        split_edge(gsi_end_p(previous) ? split_block_after_labels(gimple_bb(sum.call))
                                       : split_block(gimple_bb(sum.call), gsi_stmt(previous)));
    tree type = word_type(sum.call);
    tree number = evaluate(block, build2(EXACT_DIV_EXPR, sizetype, sum.offset, TYPE_SIZE_UNIT(type)));
    if (!sum.is_bounded)
        block = add_branch(block, LT_EXPR, number, sum.length,
                           split_edge(split_block(gimple_bb(sum.call), sum.call)));
    tree total = build2(sign_of(sum.call) > 0 ? PLUS_EXPR : MINUS_EXPR, type, entry_of_table(sum, number),
                        build1(NOP_EXPR, type, gimple_call_arg(sum.call, 1)));
    total = evaluate(block, total);
    append(block, gimple_build_assign(entry_of_table(sum, number), total));
    append(block, gimple_build_assign(sum.used_base, NOP_EXPR, unshare_expr(sum.base)));
}

void remove_call(gcall *call) {
    gimple_stmt_iterator position = gsi_for_stmt(call);
    unlink_stmt_vdef(call);
    gsi_remove(&position, true);
    release_defs(call);
}

tree length_of_row() {
    tree first = DECL_CHAIN(DECL_CHAIN(DECL_ARGUMENTS(cfun->decl)));
    tree row = get_or_create_ssa_default_def(cfun, row_parameter(cfun));
    tree last = build2(MEM_REF, long_unsigned_type_node, row,
                       build_int_cst(TREE_TYPE(row), offsetof(offload_row, last)));
    tree span = build2(MINUS_EXPR, long_unsigned_type_node, last, get_or_create_ssa_default_def(cfun, first));
    return build2(PLUS_EXPR, sizetype, build1(NOP_EXPR, sizetype, span), size_one_node);
}

void make_table(Sum &sum, basic_block before) {
    tree type = word_type(sum.call);
    const uint64_t words = sum.is_bounded ? sum.highest_offset / word_bytes(sum.call) + 1 : long_table;
    sum.table = create_tmp_var(build_array_type_nelts(type, words), "sums");
    sum.used_base = create_tmp_reg(ptr_type_node, "summed");
    append(before, gimple_build_assign(sum.used_base, null_pointer_node));
    if (sum.is_bounded) {
        sum.length = size_int(words);
        append(before, gimple_build_assign(sum.table, build_constructor(TREE_TYPE(sum.table), nullptr)));
        return;
    }
    sum.length = evaluate(before, build2(MIN_EXPR, sizetype, length_of_row(), size_int(words)));
    edge way = single_succ_edge(before);
    tree number = add_loop(way, sum.length);
    append(split_edge(way), gimple_build_assign(entry_of_table(sum, number), build_zero_cst(type)));
}

void empty_table(const Sum &sum, edge way) {
    tree type = word_type(sum.call);
    tree number = add_loop(way, sum.length);
    basic_block test = split_edge(way);
    basic_block join = split_edge(single_succ_edge(test));
    tree total = evaluate(test, entry_of_table(sum, number));
    basic_block branch = add_branch(test, NE_EXPR, total, build_zero_cst(type), join);
    tree offset = build2(MULT_EXPR, sizetype, build1(NOP_EXPR, sizetype, number), TYPE_SIZE_UNIT(type));
    tree address = evaluate(branch, build2(POINTER_PLUS_EXPR, ptr_type_node, sum.used_base, offset));
    tree add = builtin_decl_explicit(word_bytes(sum.call) == sizeof(uint32_t) ? BUILT_IN_ATOMIC_FETCH_ADD_4
                                                                              : BUILT_IN_ATOMIC_FETCH_ADD_8);
    gcall *call = gimple_build_call(add, 3, address, total, gimple_call_arg(sum.call, 2));
    gimple_call_set_nothrow(call, true);
    gimple_set_location(call, gimple_location(sum.call));
    append(branch, call);
}

std::vector<Sum> find_sums(const class loop *row) {
    std::vector<Sum> sums;
    std::vector<gimple *> stores;
    basic_block block = nullptr;
    FOR_EACH_BB_FN (block, cfun) {
        for (gimple_stmt_iterator position = gsi_start_bb(block); !gsi_end_p(position); gsi_next(&position)) {
            gimple *statement = gsi_stmt(position);
            if (!is_plain(statement) && (!sign_of(statement) || stmt_could_throw_p(cfun, statement)) &&
                gimple_code(statement) != GIMPLE_RETURN)
                return {};
            if (!flow_bb_inside_loop_p(row, block))
                continue;
            if (sign_of(statement))
                sums.push_back({as_a<gcall *>(statement), size_zero_node});
            else if (gimple_vdef(statement))
                stores.push_back(statement);
        }
    }
    for (Sum &sum : sums)
        if (sums.size() > most_sums || TREE_CODE(gimple_call_arg(sum.call, 2)) != INTEGER_CST ||
            !can_wait(sum.call, sums.size() == 1, row) ||
            !Splitter(stores, sum).split_address(gimple_call_arg(sum.call, 0)))
            return {};
    return sums;
}

} // namespace

bool defer_sums(const class loop *row, basic_block before) {
    std::vector<Sum> sums = find_sums(row);
    if (sums.empty())
        return false;
    if (row->num_nodes <= most_unrolled_blocks && !optimize_size) {
        row->header->loop_father->unroll = unrolling;
        cfun->has_unroll = true;
    }
    edge leaving = get_loop_exit_edges(row)[0];
    free_dominance_info(CDI_DOMINATORS);
    basic_block after = split_edge(leaving);
    for (Sum &sum : sums) {
        make_table(sum, split_edge(single_succ_edge(before)));
        add_to_table(sum);
        empty_table(sum, single_succ_edge(after));
        if (sum.is_bounded)
            remove_call(sum.call);
    }
    return true;
}
