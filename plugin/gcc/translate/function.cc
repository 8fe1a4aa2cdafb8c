// A whole function: its head, its parameters, and then each block that the statements so far can reach.
// Going in that order defines every value before its uses, and leaves out what lies behind a refusal.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/flow.h"
#include "plugin/gcc/attributes.h"
#include "plugin/gcc/translate/body.h"
#include "plugin/gcc/translate/host_code.h"
#include "plugin/gcc/translate/keys.h"
#include "plugin/gcc/translate/names.h"
#include "plugin/gcc/translate/thread_facts.h"

namespace {

class FunctionTranslator {
public:
    FunctionTranslator(arena *memory, cgraph_node *node);
    Translation translate() &&;

private:
    void move_to(location_t location);
    void declare();
    void receive(tree parameter, tree passed, ir_value *value);
    void receive_parameters();
    void forward_as_thunk();
    void translate_statement(gimple *statement);
    void translate_block(basic_block block);
    void make_phis(basic_block block);
    void commit_arrivals();
    template <typename Step>
    bool attempt(Step step);

    cgraph_node *node;
    tree declaration;
    Body body;
    std::set<int> waiting; // indices of blocks
    std::map<int, Values> phis;
    const char *unmapped_file = nullptr;
};

bool is_terminated(const ir_block *block) {
    return block->last && ir_is_terminator(block->last);
}

uint32_t flags_of(cgraph_node *node) {
    tree function = node->decl;
    if (is_entry(function))
        return IR_FUNCTION_ENTRY;
    uint32_t flags = is_outer_call(function) ? IR_FUNCTION_OUTER_CALL : 0;
    flags |= lookup_attribute("noinline", DECL_ATTRIBUTES(function)) ? IR_FUNCTION_NO_INLINE : 0;
    for (cgraph_node *name : with_aliases(node))
        flags |= name->address_taken || DECL_VIRTUAL_P(name->decl) ? IR_FUNCTION_ADDRESS_TAKEN : 0;
    return flags;
}

// Products fuse only where the host's might.
uint32_t float_flags_in_force() {
    if (flag_unsafe_math_optimizations && flag_finite_math_only)
        return IR_FAST_MATH | IR_CONTRACT;
    bool has_fma = TARGET_FMA || TARGET_FMA4 || TARGET_AVX512F;
    return has_fma && flag_expensive_optimizations && flag_fp_contract_mode == FP_CONTRACT_FAST ? IR_CONTRACT
                                                                                                : 0;
}

FunctionTranslator::FunctionTranslator(arena *memory, cgraph_node *node)
    : node(node), declaration(node->decl) {
    body.function = ir_new_function(memory, link_name(declaration), IR_VOID);
    body.translation.function = body.function;
}

void FunctionTranslator::move_to(location_t location) {
    expanded_location position = expand_location(location);
    if (!position.file || position.line == 0)
        return;
    if (std::exchange(unmapped_file, position.file) != position.file)
        body.at.location.file = body.keep(remap_macro_filename(position.file));
    body.at.location.line = position.line;
    body.at.location.column = position.column;
}

void FunctionTranslator::declare() {
    ir_function *function = body.function;
    move_to(DECL_SOURCE_LOCATION(declaration));
    function->location = body.at.location;
    function->flags = flags_of(node);
    tree method = method_behind(declaration);
    function->source_name = body.keep(source_name(method));
    if (method != declaration) {
        function->flags |= IR_FUNCTION_THUNK;
        // The method is symbol 0 even if it has been inlined, or is reached through a second thunk.
        called_function(body, method);
    }
    for (const std::string &key : keys_of_function(node))
        LIST_PUSH(function->arena, function->keys, body.keep(key));

    Passing result = passing_of_result(TREE_TYPE(TREE_TYPE(declaration)));
    if (result.is_aggregate)
        body.result_address = ir_add_parameter(function, IR_PTR);
    else
        function->result = result.type;
    std::string signature = result.item() + "(";
    for (tree type : passed_types(declaration)) {
        Passing passing = passing_of_argument(type);
        ir_add_parameter(function, passing.type);
        signature += passing.item();
    }
    signature += stdarg_p(TREE_TYPE(declaration)) ? "." : "";
    if (DECL_STATIC_CHAIN(declaration)) {
        ir_add_parameter(function, IR_PTR);
        signature += "c";
    }
    function->signature = body.keep(signature + ")");
}

void FunctionTranslator::receive(tree parameter, tree passed, ir_value *value) {
    tree type = TREE_TYPE(parameter);
    tree destination = is_gimple_reg(parameter) ? ssa_default_def(cfun, parameter) : parameter;
    Passing passing = passing_of_argument(passed);
    if (!destination)
        return;
    if (passing.is_by_reference)
        body.locals[parameter] = value;
    else if (AGGREGATE_TYPE_P(type))
        copy_bytes(body, place_of(body, parameter), place_at(value, type),
                   body.constant(IR_I64, passing.size));
    else if (passing.is_aggregate)
        assign(body, destination, load(body, place_at(value, type), type));
    else
        assign(body, destination, {convert_scalar(body, value, passed, type)});
}

void FunctionTranslator::receive_parameters() {
    if (lookup_attribute("ms_abi", TYPE_ATTRIBUTES(TREE_TYPE(declaration))))
        body.refuse("a function with the ms_abi convention");
    ir_value **next = body.function->parameters.items;
    tree result = DECL_RESULT(declaration);
    if (body.result_address && DECL_BY_REFERENCE(result))
        receive(result, TREE_TYPE(result), *next++);
    else if (body.result_address)
        body.locals[result] = *next++;
    tree parameter = DECL_ARGUMENTS(declaration);
    for (tree passed : passed_types(declaration)) {
        receive(parameter, passed, *next++);
        parameter = DECL_CHAIN(parameter);
    }
    if (DECL_STATIC_CHAIN(declaration) && cfun->static_chain_decl)
        receive(cfun->static_chain_decl, ptr_type_node, *next);
}

// A thunk that adjusts its result has statements like any function, so this one adjusts only `this`.
void FunctionTranslator::forward_as_thunk() {
    const thunk_info *thunk = thunk_info::get(node);
    const ir_value_list &parameters = body.function->parameters;
    Values operands{called_function(body, without_aliases(node->callees->callee)->decl)};
    operands.insert(operands.end(), parameters.items, parameters.items + parameters.count);
    size_t position = body.result_address ? 2 : 1;
    if (stdarg_p(TREE_TYPE(declaration)) || !thunk->this_adjusting || position >= operands.size())
        return body.refuse("a variadic virtual method of a second base class");
    ir_value *&object = operands[position];
    object = body.offset(object, thunk->fixed_offset);
    if (thunk->virtual_offset_p) {
        ir_value *table = ir_load(&body.at, IR_PTR, object, alignof(void *));
        ir_value *distance =
            ir_load(&body.at, IR_I64, body.offset(table, thunk->virtual_value), alignof(void *));
        object = body.binary(IR_OFFSET, object, distance);
    }
    ir_value *result = emit_call(body, body.function->signature, operands);
    ir_return(&body.at, result->type == IR_VOID ? nullptr : result);
}

void FunctionTranslator::translate_statement(gimple *statement) {
    switch (gimple_code(statement)) {
    case GIMPLE_ASSIGN:
        return translate_assignment(body, as_a<gassign *>(statement));
    case GIMPLE_CALL:
        return translate_call(body, as_a<gcall *>(statement));
    case GIMPLE_COND:
        return translate_condition(body, as_a<gcond *>(statement));
    case GIMPLE_SWITCH:
        return translate_switch(body, as_a<gswitch *>(statement));
    case GIMPLE_RETURN:
        return translate_return(body, as_a<greturn *>(statement));
    case GIMPLE_GOTO:
        return translate_computed_goto(body, as_a<ggoto *>(statement));
    case GIMPLE_RESX:
        return translate_resume(body, as_a<gresx *>(statement));
    case GIMPLE_EH_DISPATCH:
        return translate_dispatch(body, as_a<geh_dispatch *>(statement));
    case GIMPLE_ASM:
        return translate_assembly(body, as_a<gasm *>(statement));
    case GIMPLE_LABEL:
    case GIMPLE_NOP:
    case GIMPLE_PREDICT:
        return;
    default:
        return body.refuse("a statement of this kind");
    }
}

void FunctionTranslator::make_phis(basic_block block) {
    Values &made = phis[block->index];
    for (gphi_iterator each = gsi_start_nonvirtual_phis(block); !gsi_end_p(each);
         gsi_next_nonvirtual_phi(&each)) {
        tree name = gimple_phi_result(each.phi());
        Values elements = undefined_values(body, TREE_TYPE(name));
        for (ir_value *&element : elements)
            element = made.emplace_back(ir_phi(body.blocks[block->index], element->type));
        body.ssa_names[SSA_NAME_VERSION(name)] = elements;
    }
}

void FunctionTranslator::commit_arrivals() {
    for (const Arrival &arrival : body.arrivals) {
        if (!phis.count(arrival.to->index)) {
            make_phis(arrival.to);
            waiting.insert(arrival.to->index);
        }
        const Values &targets = phis[arrival.to->index];
        for (size_t i = 0; i < targets.size(); i++) {
            if (!ir_incoming(targets[i], arrival.from))
                ir_add_incoming(targets[i], arrival.from, arrival.values[i]);
        }
    }
    body.arrivals.clear();
}

// Runs a step, and replaces all that it made with IR_UNSUPPORTED if it refuses. Returns whether there is a
// block to go on in.
template <typename Step>
bool FunctionTranslator::attempt(Step step) {
    ir_block *block = body.at.block;
    const ir_value *last_good = block->last;
    step();
    if (!body.refusal) {
        commit_arrivals();
        return !is_terminated(body.at.block);
    }
    while (block->last != last_good)
        ir_remove(block->last);
    body.arrivals.clear();
    body.at.block = block;
    body.emit(IR_UNSUPPORTED, IR_VOID)->name = std::exchange(body.refusal, nullptr);
    return false;
}

void FunctionTranslator::translate_block(basic_block block) {
    for (gimple_stmt_iterator each = gsi_start_nondebug_bb(block); !gsi_end_p(each);
         gsi_next_nondebug(&each)) {
        move_to(gimple_location(gsi_stmt(each)));
        if (!attempt([&] { translate_statement(gsi_stmt(each)); }))
            return;
    }
    attempt([&] { fall_through(body, block); });
}

Translation FunctionTranslator::translate() && {
    // How a vector is passed depends on the function's own target.
    push_cfun(DECL_STRUCT_FUNCTION(declaration));
    declare();
    pop_cfun();
    if (is_outer_call(declaration)) {
        add_symbols_of_host_code(body, node);
        return std::move(body.translation);
    }
    if (is_entry(declaration))
        add_symbols_of_block(body, declaration);
    body.at.block = ir_add_block(body.function);
    if (node->thunk) {
        attempt([&] { forward_as_thunk(); });
        return std::move(body.translation);
    }

    push_cfun(DECL_STRUCT_FUNCTION(declaration));
    body.float_flags = float_flags_in_force();
    body.ssa_names.resize(num_ssa_names);
    body.blocks.resize(last_basic_block_for_fn(cfun));
    number_labels(body);
    attempt([&] {
        receive_parameters();
        ir_jump(&body.at, follow(body, single_succ_edge(ENTRY_BLOCK_PTR_FOR_FN(cfun))));
    });
    while (!waiting.empty()) {
        int index = waiting.extract(waiting.begin()).value();
        body.at.block = body.blocks[index];
        translate_block(BASIC_BLOCK_FOR_FN(cfun, index));
    }
    pop_cfun();
    ir_analyse_flow(body.function);
    // A function for a wider target may pass vectors to such a function, which a host call cannot.
    bool may_need_host = ir_collect(body.function, IR_UNSUPPORTED).count ||
                         lookup_attribute("target", DECL_ATTRIBUTES(declaration));
    if (may_need_host && can_stand_alone(node)) {
        address_of_object(body, declaration);
        add_symbols_of_host_code(body, node);
    }
    return std::move(body.translation);
}

} // namespace

bool can_translate(cgraph_node *node) {
    if (node->thunk)
        return node->callees != nullptr;
    return node->analyzed && node->has_gimple_body_p() && !node->ifunc_resolver && !node->inlined_to &&
           gimple_in_ssa_p(DECL_STRUCT_FUNCTION(node->decl));
}

Translation translate_function(arena *memory, cgraph_node *node) {
    return FunctionTranslator(memory, node).translate();
}
