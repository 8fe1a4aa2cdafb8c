// The statements that end blocks, and the edges that they take.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/body.h"

namespace {

void add_case(std::vector<std::pair<ir_case, ir_block *>> &cases, ir_type type, tree label,
              ir_block *target) {
    uint64_t largest = UINT64_MAX >> (64 - ir_type_bits(type));
    uint64_t low = wi::to_widest(CASE_LOW(label)).to_uhwi() & largest;
    uint64_t high = CASE_HIGH(label) ? wi::to_widest(CASE_HIGH(label)).to_uhwi() & largest : low;
    // The IR's cases are unsigned, so a range across zero is two.
    if (low > high)
        cases.push_back({{std::exchange(low, 0), largest}, target});
    cases.push_back({{low, high}, target});
}

// IR_SWITCH stops at 64 bits.
void compare_with_each_case(Body &body, gswitch *statement, ir_value *index) {
    tree type = TREE_TYPE(gimple_switch_index(statement));
    for (unsigned i = 1; i < gimple_switch_num_labels(statement); i++) {
        tree label = gimple_switch_label(statement, i);
        tree last = CASE_HIGH(label) ? CASE_HIGH(label) : CASE_LOW(label);
        Values bounds = {scalar_of(body, fold_convert(type, CASE_LOW(label))),
                         scalar_of(body, fold_convert(type, last))};
        ir_value *distance = body.binary(IR_SUB, index, bounds[0]);
        ir_value *matches = body.compare(IR_ULE, distance, body.binary(IR_SUB, bounds[1], bounds[0]));
        ir_block *next = ir_add_block(body.function);
        ir_branch(&body.at, matches, follow(body, gimple_switch_edge(cfun, statement, i)), next);
        body.at.block = next;
    }
    ir_jump(&body.at, follow(body, gimple_switch_default_edge(cfun, statement)));
}

void return_aggregate(Body &body, tree result) {
    tree declared = DECL_RESULT(cfun->decl);
    if (result == declared || DECL_BY_REFERENCE(declared))
        return;
    tree type = TREE_TYPE(result);
    Place to = place_at(body.result_address, type);
    if (!AGGREGATE_TYPE_P(type))
        return store(body, to, type, values_of(body, result));
    copy_bytes(body, to, place_of(body, result), body.constant(IR_I64, passing_of_result(type).size));
}

bool has_only_comments(std::string_view text) {
    for (size_t next = 0; (next = text.find_first_not_of(" \t\n", next)) != std::string_view::npos;) {
        if (text[next] != '#')
            return false;
        next = text.find('\n', next);
    }
    return true;
}

// As the failing branch of an assertion does.
bool traps(std::string text) {
    text.erase(std::remove_if(text.begin(), text.end(),
                              [](char letter) { return ISSPACE(letter) || letter == ';'; }),
               text.end());
    return text == "int3" || text == "int$3" || text == "int$0x3" || text == "int$0x03" || text == "ud2";
}

// The input that shares an output's register, as `"+r"(x)` makes, or null.
tree matching_input(gasm *statement, unsigned output) {
    for (unsigned i = 0; i < gimple_asm_ninputs(statement); i++) {
        tree input = gimple_asm_input_op(statement, i);
        std::string_view constraint = TREE_STRING_POINTER(TREE_VALUE(TREE_PURPOSE(input)));
        size_t digits = constraint.find_first_of("0123456789");
        if (digits != std::string_view::npos && strtoul(constraint.data() + digits, nullptr, 10) == output)
            return TREE_VALUE(input);
    }
    return NULL_TREE;
}

} // namespace

ir_block *follow(Body &body, edge taken) {
    ir_block *&target = body.blocks[taken->dest->index];
    if (!target)
        target = ir_add_block(body.function);
    Arrival arrival{body.at.block, taken->dest, {}};
    for (gphi_iterator phis = gsi_start_nonvirtual_phis(taken->dest); !gsi_end_p(phis);
         gsi_next_nonvirtual_phi(&phis)) {
        for (ir_value *value : values_of(body, PHI_ARG_DEF_FROM_EDGE(phis.phi(), taken)))
            arrival.values.push_back(value);
    }
    body.arrivals.push_back(std::move(arrival));
    return target;
}

void fall_through(Body &body, basic_block block) {
    edge onward = find_fallthru_edge(block->succs);
    if (onward && onward->dest != EXIT_BLOCK_PTR_FOR_FN(cfun))
        ir_jump(&body.at, follow(body, onward));
    else
        body.emit(IR_UNREACHABLE, IR_VOID);
}

void translate_condition(Body &body, gcond *statement) {
    edge if_true = nullptr;
    edge if_false = nullptr;
    extract_true_false_edges_from_block(gimple_bb(statement), &if_true, &if_false);
    ir_value *condition = compare_operands(body, gimple_cond_code(statement), gimple_cond_lhs(statement),
                                           gimple_cond_rhs(statement));
    ir_block *taken = follow(body, if_true);
    ir_branch(&body.at, condition, taken, follow(body, if_false));
}

void translate_switch(Body &body, gswitch *statement) {
    ir_value *index = scalar_of(body, gimple_switch_index(statement));
    if (index->type == IR_I128)
        return compare_with_each_case(body, statement, index);
    for (edge taken : gimple_bb(statement)->succs)
        follow(body, taken);
    auto target_of = [&](unsigned label) {
        return body.blocks[gimple_switch_label_bb(cfun, statement, label)->index];
    };
    std::vector<std::pair<ir_case, ir_block *>> cases;
    for (unsigned i = 1; i < gimple_switch_num_labels(statement); i++)
        add_case(cases, index->type, gimple_switch_label(statement, i), target_of(i));
    ir_value *choice = ir_switch(&body.at, index, target_of(0), cases.size());
    for (size_t i = 0; i < cases.size(); i++)
        std::tie(choice->cases[i], choice->blocks[i + 1]) = cases[i];
}

void translate_return(Body &body, greturn *statement) {
    tree result = gimple_return_retval(statement);
    ir_type type = body.function->result;
    if (result && body.result_address)
        return_aggregate(body, result);
    if (type == IR_VOID)
        ir_return(&body.at, nullptr);
    else
        ir_return(&body.at, result ? body.reinterpret(scalar_of(body, result), type) : body.undefined(type));
}

// Assembly with no instructions is only a barrier to the optimiser.
void translate_assembly(Body &body, gasm *statement) {
    if (!has_only_comments(gimple_asm_string(statement)))
        return body.refuse(traps(gimple_asm_string(statement)) ? "inline assembly that traps"
                                                               : "inline assembly");
    for (unsigned i = 0; i < gimple_asm_noutputs(statement); i++) {
        tree output = TREE_VALUE(gimple_asm_output_op(statement, i));
        tree input = matching_input(statement, i);
        if (input && AGGREGATE_TYPE_P(TREE_TYPE(output)))
            assign_aggregate(body, output, input);
        else if (input)
            assign(body, output, values_of(body, input));
    }
}

void trap(Body &body, const char *message) {
    body.emit(IR_TRAP, IR_VOID)->name = message;
}
