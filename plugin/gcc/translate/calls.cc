// Calls, with their arguments and results passed as plugin/compiler/ir/signature.h says.
#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/signature.h"
#include "plugin/gcc/translate/body.h"
#include "plugin/gcc/translate/keys.h"
#include "plugin/gcc/translate/names.h"

namespace {

bool starts_with(std::string_view text, std::string_view prefix) {
    return text.substr(0, prefix.size()) == prefix;
}

// Null if the call can be made.
const char *objection_to(Body &body, gcall *call) {
    // These would leave the host's frames, where the caller's are the device's.
    static const std::set<std::string_view> leave_frames = {"setcontext", "swapcontext", "pthread_exit",
                                                            "_Unwind_ForcedUnwind"};
    static const std::set<std::string_view> long_jumps = {"longjmp", "_longjmp", "siglongjmp",
                                                          "__longjmp_chk"};
    if (gimple_call_internal_p(call))
        return body.keep(std::string("GCC's operation .") + internal_fn_name(gimple_call_internal_fn(call)));
    if (lookup_attribute("ms_abi", TYPE_ATTRIBUTES(gimple_call_fntype(call))))
        return "a call with the ms_abi convention";
    tree callee = gimple_call_fndecl(call);
    if (!callee)
        return nullptr;
    const char *name = link_name(callee);
    if (gimple_call_flags(call) & ECF_RETURNS_TWICE)
        return body.keep(strstr(name, "setjmp") ? "setjmp" : name);
    if (long_jumps.count(name))
        return "longjmp";
    if (leave_frames.count(name))
        return body.keep(name);
    // A builtin that has a library function goes by that function's name.
    return fndecl_built_in_p(callee) && starts_with(name, "__builtin_") ? body.keep(name) : nullptr;
}

ir_value *copy_of_variable_size(Body &body, tree object) {
    ir_value *bytes = bytes_in(body, object);
    Place copy = place_at(body.unary(IR_ALLOCATE, IR_PTR, bytes), TREE_TYPE(object));
    copy.base->alignment = copy.alignment;
    copy_bytes(body, copy, place_of(body, object), bytes);
    return copy.base;
}

ir_value *address_to_pass(Body &body, tree object, const Passing &passing) {
    tree type = TREE_TYPE(object);
    if (passing.is_by_reference)
        return TREE_ADDRESSABLE(type) ? address_of(body, object) : copy_of_variable_size(body, object);
    if (!AGGREGATE_TYPE_P(type)) {
        Place spilled = temporary_place(body, type);
        store(body, spilled, type, values_of(body, object));
        return spilled.base;
    }
    if (TREE_CODE(object) == CONSTRUCTOR) {
        Place empty = temporary_place(body, type);
        clear_bytes(body, empty, body.constant(IR_I64, passing.size));
        return empty.base;
    }
    Place place = place_of(body, object);
    if (place.known_alignment() >= passing.alignment)
        return place.address(body);
    Place aligned = temporary_place(body, type);
    copy_bytes(body, aligned, place, body.constant(IR_I64, passing.size));
    return aligned.base;
}

// Appends the arguments to `operands`, and returns their part of the signature.
std::string pass_arguments(Body &body, gcall *call, Values &operands) {
    std::vector<tree> prototype = prototype_of(gimple_call_fntype(call));
    bool is_variadic = stdarg_p(gimple_call_fntype(call));
    std::string items;
    for (unsigned i = 0; i < gimple_call_num_args(call); i++) {
        tree operand = gimple_call_arg(call, i);
        tree type = TREE_TYPE(operand);
        // The front ends widen small integers even where there is a prototype.
        if (i < prototype.size() && INTEGRAL_TYPE_P(type) && INTEGRAL_TYPE_P(prototype[i]))
            type = prototype[i];
        Passing passing = passing_of_argument(type);
        operands.push_back(passing.is_address()
                               ? address_to_pass(body, operand, passing)
                               : convert_scalar(body, scalar_of(body, operand), TREE_TYPE(operand), type));
        items += (is_variadic && i == prototype.size() ? "." : "") + passing.item();
    }
    if (is_variadic && gimple_call_num_args(call) <= prototype.size())
        items += ".";
    if (tree chain = gimple_call_chain(call)) {
        operands.push_back(scalar_of(body, chain));
        items += "c";
    }
    return items;
}

// Otherwise the callee could see its result's destination change while it runs.
bool builds_result_in_place(gcall *call) {
    tree destination = gimple_call_lhs(call);
    if (!destination || TREE_CODE(destination) == SSA_NAME)
        return false;
    tree type = TREE_TYPE(destination);
    if (TREE_ADDRESSABLE(type) || int_size_in_bytes(type) < 0)
        return true;
    bool is_aligned = get_object_alignment(destination) >= TYPE_ALIGN(TYPE_MAIN_VARIANT(type));
    return gimple_call_return_slot_opt_p(call) && is_aligned;
}

void take_aggregate_result(Body &body, tree destination, const Place &result, const Passing &passing) {
    if (!AGGREGATE_TYPE_P(TREE_TYPE(destination)))
        return assign(body, destination, load(body, result, TREE_TYPE(destination)));
    Place to = place_of(body, destination);
    copy_bytes(body, to, result, body.constant(IR_I64, std::min(passing.size, to.bit_count / 8)));
}

void translate_plain_call(Body &body, gcall *call) {
    tree callee = gimple_call_fndecl(call);
    tree destination = gimple_call_lhs(call);
    tree result_type = destination ? TREE_TYPE(destination) : gimple_call_return_type(call);
    Passing passing = passing_of_result(result_type);
    Values operands = {callee ? called_function(body, callee) : scalar_of(body, gimple_call_fn(call))};
    Place result;
    if (passing.is_aggregate) {
        result =
            builds_result_in_place(call) ? place_of(body, destination) : temporary_place(body, result_type);
        operands.push_back(result.address(body));
    }
    std::string signature = passing.item() + "(" + pass_arguments(body, call, operands) + ")";
    ir_value *value = emit_call(body, signature, operands);
    if (gimple_call_nothrow_p(call))
        value->flags |= IR_NO_THROW;
    if (operands[0]->opcode != IR_SYMBOL)
        value->name = body.keep(*body.translation.called_keys.insert(key_of_call(call)).first);
    catch_exceptions_of(body, call);

    if (!passing.is_aggregate)
        give_result(body, call, value);
    else if (destination && !builds_result_in_place(call))
        take_aggregate_result(body, destination, result, passing);
}

bool asks_on_device(gcall *call) {
    tree callee = gimple_call_fndecl(call);
    return callee && DECL_NAME(callee) && id_equal(DECL_NAME(callee), "ofl_on_device");
}

} // namespace

ir_value *emit_call(Body &body, const std::string &signature, const Values &operands) {
    ir_signature parsed;
    if (!ir_parse_signature(body.function->arena, signature.c_str(), &parsed))
        body.refuse("a call with these types");
    ir_value *call = body.emit(IR_CALL, parsed.result.is_aggregate ? IR_VOID : parsed.result.type, operands);
    call->signature = body.keep(signature);
    call->flags = ir_is_float(call->type) ? body.float_flags : 0;
    return call;
}

ir_value *call_library(Body &body, const char *name, const std::string &signature, Values arguments) {
    arguments.insert(arguments.begin(), library_function(body, name));
    ir_value *call = emit_call(body, signature, arguments);
    call->flags |= IR_NO_THROW;
    return call;
}

ir_value *call_math(Body &body, const std::string &name, tree type, const Values &operands) {
    ir_type real = operands.front()->type;
    std::string item = passing_of_result(type).item();
    std::string signature = item + "(" + std::string(operands.size(), item.front()) + ")";
    return call_library(body,
                        (name + (real == IR_F32   ? "f"
                                 : real == IR_F80 ? "l"
                                                  : ""))
                            .c_str(),
                        signature, operands);
}

ir_value *argument(Body &body, gcall *call, unsigned position) {
    return scalar_of(body, gimple_call_arg(call, position));
}

void give_result(Body &body, gcall *call, ir_value *result) {
    if (tree destination = gimple_call_lhs(call))
        assign(body, destination, {result});
}

void translate_call(Body &body, gcall *call) {
    if (asks_on_device(call)) {
        body.translation.asks_on_device = true;
        return give_result(body, call, body.emit(IR_ON_DEVICE, IR_I32));
    }
    for (auto *translate : {translate_builtin, translate_numeric_builtin, translate_atomic,
                            translate_variadic, translate_exception_builtin, translate_x86_builtin}) {
        if (translate(body, call))
            return;
    }
    if (const char *objection = objection_to(body, call))
        return body.refuse(objection);
    translate_plain_call(body, call);
}
