// Finds the objects that an expression names, the pointers in its value, and its value as an index.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/evaluator.h"

namespace {

// All that is run of a choice whose test is a constant; it may be null. The rest may call functions that
// nothing defines.
std::optional<tree> live_part(tree choice) {
    tree test = TREE_OPERAND(choice, 0) ? maybe_constant_value(TREE_OPERAND(choice, 0)) : NULL_TREE;
    if (!test || TREE_CODE(test) != INTEGER_CST)
        return std::nullopt;
    const bool holds = !integer_zerop(test);
    if (TREE_CODE(choice) == IF_STMT || TREE_CODE(choice) == COND_EXPR)
        return TREE_OPERAND(choice, holds ? 1 : 2);
    return holds == (TREE_CODE(choice) == TRUTH_ANDIF_EXPR) ? TREE_OPERAND(choice, 1) : NULL_TREE;
}

bool is_this_name(tree declaration) {
    return DECL_P(declaration) && DECL_NAME(declaration) &&
           (id_equal(DECL_NAME(declaration), "this") || id_equal(DECL_NAME(declaration), "__this"));
}

// The `this` of the method that a lambda is written in.
tree captured_this(tree function) {
    while (function && LAMBDA_FUNCTION_P(function))
        function = decl_function_context(function);
    return function ? DECL_ARGUMENTS(function) : NULL_TREE;
}

} // namespace

Paths Evaluator::place(tree expression) {
    expression = stripped(expression);
    if (is_capture_proxy(expression) && is_normal_capture_proxy(expression) && !is_this_name(expression))
        return place(DECL_CAPTURED_VARIABLE(expression));
    switch (TREE_CODE(expression)) {
    case VAR_DECL:
        if (tree object = is_this_name(expression) ? captured_this(DECL_CONTEXT(expression)) : NULL_TREE)
            return variable_path(object);
        return variable_path(standard_stream_of(expression));
    case RESULT_DECL:
        own_.insert({expression, NULL_TREE});
        return variable_path(expression);
    case PARM_DECL:
    case FUNCTION_DECL:
        return variable_path(expression);
    case COMPONENT_REF:
        return place_of_member(expression);
    case ARRAY_REF: {
        const Paths arrays = place(TREE_OPERAND(expression, 0));
        return elements(arrays, TREE_TYPE(expression), index_in(TREE_OPERAND(expression, 1)));
    }
    case INDIRECT_REF:
    case MEM_REF:
        return value(TREE_OPERAND(expression, 0));
    case BIT_FIELD_REF:
    case REALPART_EXPR:
    case IMAGPART_EXPR:
        return place(TREE_OPERAND(expression, 0));
    case TARGET_EXPR:
        declare(TARGET_EXPR_SLOT(expression));
        initialise(variable_path(TARGET_EXPR_SLOT(expression)), TARGET_EXPR_INITIAL(expression));
        return variable_path(TARGET_EXPR_SLOT(expression));
    case COND_EXPR: {
        value(TREE_OPERAND(expression, 0));
        Paths paths = place(TREE_OPERAND(expression, 1));
        return paths += place(TREE_OPERAND(expression, 2));
    }
    case COMPOUND_EXPR:
        value(TREE_OPERAND(expression, 0));
        return place(TREE_OPERAND(expression, 1));
    default:
        value(expression);
        return {};
    }
}

Paths Evaluator::place_of_member(tree member) {
    tree field = TREE_OPERAND(member, 1);
    if (is_stream_code(field, "at"))
        return variable_path(field);
    if (tree object = is_this_name(field) ? captured_this(lambda_function(DECL_CONTEXT(field))) : NULL_TREE)
        return variable_path(object);
    Paths objects = place(TREE_OPERAND(member, 0));
    if (TREE_CODE(field) != FIELD_DECL || DECL_FIELD_IS_BASE(field))
        return objects;
    return each(objects, [&](const Path &path) { return path.then({Step::FIELD, TREE_TYPE(field), field}); });
}

Paths Evaluator::elements(const Paths &arrays, tree type, const Sum &index) {
    return each(arrays, [&](const Path &path) {
        return path.then({Step::ELEMENT, type, NULL_TREE, index * bytes_of(type)});
    });
}

Sum Evaluator::index_in(tree expression) {
    value(expression);
    return number(expression);
}

// It evaluates no call.
Sum Evaluator::number(tree expression) {
    expression = stripped(expression);
    const auto operand = [&](int index) { return number(TREE_OPERAND(expression, index)); };
    switch (TREE_CODE(expression)) {
    case INTEGER_CST:
        return sum_of(NULL_TREE, TYPE_PRECISION(TREE_TYPE(expression)) == HOST_BITS_PER_WIDE_INT ||
                                         tree_fits_shwi_p(expression)
                                     ? static_cast<HOST_WIDE_INT>(TREE_INT_CST_LOW(expression))
                                     : 0);
    case PLUS_EXPR:
        return operand(0) + operand(1);
    case MINUS_EXPR:
        return operand(0) + operand(1) * sum_of(NULL_TREE, -1);
    case NEGATE_EXPR:
        return operand(0) * sum_of(NULL_TREE, -1);
    case MULT_EXPR:
        return operand(0) * operand(1);
    case COMPOUND_EXPR:
        return operand(1);
    case CONST_DECL:
    case SIZEOF_EXPR:
        return sum_of(FIXED_FACTOR);
    default:
        return is_step(expression) ? operand(0) : named_number(expression);
    }
}

Sum Evaluator::named_number(tree expression) {
    if (is_call(expression)) {
        const Call call(expression);
        for (tree argument : call.arguments)
            if (!is_steady(POINTER_TYPE_P(TREE_TYPE(argument)) ? Sum() : number(argument)) ||
                leads_to_item(argument))
                return sum_of(DATA_FACTOR);
        return sum_of(call.function && !call.arguments.empty() ? call.function : DATA_FACTOR);
    }
    if (BINARY_CLASS_P(expression))
        return sum_of(is_steady(number(TREE_OPERAND(expression, 0)) +
                                sum_of(FIXED_FACTOR) * number(TREE_OPERAND(expression, 1)))
                          ? FIXED_FACTOR
                          : DATA_FACTOR);
    if (TREE_SIDE_EFFECTS(expression) || (!DECL_P(expression) && !REFERENCE_CLASS_P(expression)))
        return sum_of(DATA_FACTOR);
    const Paths objects = place(expression);
    tree variable = lone_variable(objects);
    if (!variable) {
        const bool is_member = objects.size() == 1 && !objects.begin()->steps.empty() &&
                               objects.begin()->steps.back().field && !own_.count(objects.begin()->root) &&
                               !found_.counters.may_differ_between_items(*objects.begin());
        return sum_of(is_member ? objects.begin()->steps.back().field : DATA_FACTOR);
    }
    if (unsteady_.count(variable))
        return sum_of(DATA_FACTOR);
    const auto first = numbers_.find(variable);
    if (first == numbers_.end())
        return sum_of(own_.count({variable, NULL_TREE}) ? DATA_FACTOR : variable);
    return found_.counters.inner.count(variable) ? first->second + sum_of(variable) : first->second;
}

bool Evaluator::is_steady(const Sum &sum) const {
    return !found_.counters.may_differ_between_items({{}, {{Step::ELEMENT, NULL_TREE, NULL_TREE, sum}}});
}

bool Evaluator::leads_to_item(tree argument) {
    const Paths paths = TREE_SIDE_EFFECTS(argument) ? Paths() : value(argument);
    return std::any_of(paths.begin(), paths.end(), [&](const Path &path) {
        return own_.count(path.root) || found_.counters.may_differ_between_items(path);
    });
}

void Evaluator::declare(tree variable) {
    if (is_global_var(variable))
        return;
    const Root root = {variable, NULL_TREE};
    known_.insert(root);
    if (is_in_item() || !calls_.empty())
        own_.insert(root);
    if (!calls_.empty())
        contents_.erase(root);
}

void Evaluator::initialise(const Paths &objects, tree initial) {
    if (!initial)
        return;
    tree inner = stripped(initial);
    if (TREE_CODE(inner) == TARGET_EXPR && !POINTER_TYPE_P(TREE_TYPE(initial))) {
        store(objects, contents_of(place(inner)));
    } else if (TREE_CODE(inner) == AGGR_INIT_EXPR && AGGR_INIT_VIA_CTOR_P(inner)) {
        evaluate_call(inner, &objects);
    } else if (TREE_CODE(inner) == CONSTRUCTOR && !is_closure(TREE_TYPE(inner))) {
        for (unsigned index = 0; index < CONSTRUCTOR_NELTS(inner); index++) {
            const constructor_elt &part = *CONSTRUCTOR_ELT(inner, index);
            tree field = part.index && TREE_CODE(part.index) == FIELD_DECL ? part.index : NULL_TREE;
            initialise(each(objects,
                            [&](const Path &path) {
                                return path.then({Step::FIELD, NULL_TREE, field});
                            }),
                       part.value);
        }
    } else {
        store(objects, value(initial));
    }
    if (tree variable = lone_variable(objects);
        variable && own_.count({variable, NULL_TREE}) && INTEGRAL_TYPE_P(TREE_TYPE(variable)))
        numbers_[variable] = number(initial);
}

// `x = x + n`, `p = p->next`
bool Evaluator::is_made_from(tree expression, const Paths &objects) {
    expression = stripped(expression);
    const tree_code code = TREE_CODE(expression);
    if (code == PLUS_EXPR || code == MINUS_EXPR || code == POINTER_PLUS_EXPR)
        expression = TREE_OPERAND(expression, 0);
    else if (code == COMPONENT_REF && POINTER_TYPE_P(TREE_TYPE(expression)) &&
             INDIRECT_REF_P(TREE_OPERAND(expression, 0)))
        expression = TREE_OPERAND(TREE_OPERAND(expression, 0), 0);
    else
        return false;
    return lone_variable(objects) && variable_named_by(expression) &&
           lone_variable(place(expression)) == lone_variable(objects);
}

Paths Evaluator::assign(tree assignment) {
    const Paths objects = place(TREE_OPERAND(assignment, 0));
    tree source = TREE_OPERAND(assignment, 1);
    if (TREE_CODE(assignment) == INIT_EXPR) {
        initialise(objects, source);
        touch(objects, true);
        return {};
    }
    tree change = stripped(source);
    while (TREE_CODE(change) == COMPOUND_EXPR)
        change = stripped(TREE_OPERAND(change, 1));
    const bool steps = is_made_from(change, objects) && (is_in_stream_ || !calls_.empty());
    Paths pointers = value(source);
    note_change(objects, steps, steps && BINARY_CLASS_P(change) && integer_onep(TREE_OPERAND(change, 1)));
    if (!steps)
        store(objects, pointers);
    if (tree variable = lone_variable(objects); variable && !steps)
        assigned_.insert({variable, NULL_TREE});
    return pointers;
}

// The item's slots come to point at their variables here.
void Evaluator::bind_slots(tree sending) {
    const auto visit = [](tree *node, int *descends, void *context) {
        auto &self = *static_cast<Evaluator *>(context);
        *descends = TREE_CODE(*node) != LAMBDA_EXPR;
        if (is_call(*node) && Call(*node).is_of_slot())
            self.bind_slot(Call(*node));
        return NULL_TREE;
    };
    cp_walk_tree_without_duplicates(&sending, visit, this);
}

void Evaluator::bind_slot(const Call &call) {
    if (!DECL_CONSTRUCTOR_P(call.function) || call.arguments.size() < 3)
        return;
    tree pointer = pointer_of_slot(DECL_CONTEXT(call.function));
    known_.insert({pointer, NULL_TREE});
    store(variable_path(pointer), value(call.arguments[1]));
}

Paths Evaluator::read(tree expression) {
    tree proxy = stripped(expression);
    // A reference that a lambda has captured stands for its variable, which may be none.
    if (is_capture_proxy(proxy) && is_normal_capture_proxy(proxy) && !is_this_name(proxy)) {
        tree variable = DECL_CAPTURED_VARIABLE(proxy);
        if (TYPE_REF_P(TREE_TYPE(proxy)) != TYPE_REF_P(TREE_TYPE(variable)))
            return TYPE_REF_P(TREE_TYPE(proxy)) ? place(variable) : read(convert_from_reference(variable));
    }
    const Paths objects = place(expression);
    touch(objects, false);
    Paths pointers = load(objects, TREE_TYPE(expression));
    const auto copy = stream_.copies.find(lone_variable(objects));
    if (copy == stream_.copies.end() || part_ < copy->second)
        return pointers;
    return each(pointers, [](Path path) { return path.copy_at = path.steps.size(), path; });
}

// The statements of a lambda count where it is written, and wherever it is called.
Paths Evaluator::make_closure(tree type) {
    tree function = lambda_function(type);
    if (!function)
        return {};
    if (is_in_item() && !generic_lambda_fn_p(function))
        follow(function, {}, NULL_TREE);
    return variable_path(function);
}

void Evaluator::declare_and_initialise(tree variable) {
    if (!VAR_P(variable) || is_capture_proxy(variable) || is_global_var(variable))
        return;
    declare(variable);
    if (is_closure(TREE_TYPE(variable)))
        store(variable_path(variable), make_closure(TREE_TYPE(variable)));
    initialise(variable_path(variable), DECL_INITIAL(variable));
}

// The pointers in the value of an expression; or does a statement.
Paths Evaluator::value(tree node) {
    if (!node || TYPE_P(node) || CONSTANT_CLASS_P(node))
        return {};
    if (node == stream_.sending) {
        bind_slots(node);
        return {};
    }
    if (calls_.empty() && EXPR_HAS_LOCATION(node) && !in_system_header_at(EXPR_LOCATION(node)))
        location_ = EXPR_LOCATION(node);
    if (is_conversion(node))
        return value(TREE_OPERAND(node, 0));
    if (is_call(node))
        return evaluate_call(node, nullptr);
    if (is_step(node)) {
        const Paths objects = place(TREE_OPERAND(node, 0));
        note_change(objects, true, true);
        touch(lone_variable(objects) ? Paths() : objects, false);
        return load(objects, TREE_TYPE(node));
    }
    if (VAR_P(node) || TREE_CODE(node) == PARM_DECL || TREE_CODE(node) == RESULT_DECL ||
        TREE_CODE(node) == TARGET_EXPR || REFERENCE_CLASS_P(node))
        return TREE_TYPE(node) && TREE_CODE(node) != SCOPE_REF && TREE_CODE(node) != OFFSET_REF &&
                       TREE_CODE(node) != TARGET_MEM_REF && TREE_CODE(node) != ARRAY_RANGE_REF
                   ? read(node)
                   : Paths();
    return compound_value(node);
}

Paths Evaluator::compound_value(tree node) {
    Paths pointers;
    switch (TREE_CODE(node)) {
    case STATEMENT_LIST:
        for (tree_stmt_iterator next = tsi_start(node); !tsi_end_p(next); tsi_next(&next))
            pointers = value(tsi_stmt(next));
        return pointers;
    case BIND_EXPR: {
        const bool had_guard = has_guard_;
        pointers = value(BIND_EXPR_BODY(node));
        has_guard_ = had_guard;
        return pointers;
    }
    case DECL_EXPR:
        declare_and_initialise(DECL_EXPR_DECL(node));
        return {};
    case SIZEOF_EXPR:
    case ALIGNOF_EXPR:
        return {};
    case RETURN_EXPR: // the source waits for the stages before it returns
        return part_ == 0 && calls_.empty() ? Paths() : value(TREE_OPERAND(node, 0));
    case ADDR_EXPR:
        return place(TREE_OPERAND(node, 0));
    case INIT_EXPR:
    case MODIFY_EXPR:
        return assign(node);
    case POINTER_PLUS_EXPR: {
        pointers = value(TREE_OPERAND(node, 0));
        const Sum bytes = index_in(TREE_OPERAND(node, 1));
        return each(pointers,
                    [&](const Path &path) { return path.moved(bytes, TREE_TYPE(TREE_TYPE(node))); });
    }
    case COMPOUND_EXPR:
        value(TREE_OPERAND(node, 0));
        return value(TREE_OPERAND(node, 1));
    case IF_STMT:
    case COND_EXPR:
    case TRUTH_ANDIF_EXPR:
    case TRUTH_ORIF_EXPR:
        if (const std::optional<tree> live = live_part(node))
            return value(*live);
        return value_of_operands(node);
    case LAMBDA_EXPR:
        return make_closure(TREE_TYPE(node));
    case CONSTRUCTOR:
        if (is_closure(TREE_TYPE(node)))
            return make_closure(TREE_TYPE(node));
        for (unsigned index = 0; index < CONSTRUCTOR_NELTS(node); index++)
            pointers += value(CONSTRUCTOR_ELT(node, index)->value);
        return pointers;
    default:
        return value_of_operands(node);
    }
}

Paths Evaluator::value_of_operands(tree node) {
    const tree_code code = TREE_CODE(node);
    const bool is_loop = code == FOR_STMT || code == WHILE_STMT || code == DO_STMT || code == LOOP_EXPR;
    Paths pointers;
    loop_depth_ += is_loop;
    for (int index = 0; EXPR_P(node) && index < TREE_OPERAND_LENGTH(node); index++) {
        // A statement that is still being parsed leads to the open lists around it and in it.
        if (stmt_list_stack->contains(TREE_OPERAND(node, index)))
            continue;
        const Paths more = value(TREE_OPERAND(node, index));
        if (code == COND_EXPR ? index > 0 : index == 0 || code == PLUS_EXPR || code == BIT_IOR_EXPR)
            pointers += more;
    }
    loop_depth_ -= is_loop;
    // A handle may have an offset or a tag.
    const bool is_handle =
        code == PLUS_EXPR || code == BIT_IOR_EXPR || code == BIT_AND_EXPR || code == COND_EXPR;
    return TREE_TYPE(node) && (may_hold_pointers(TREE_TYPE(node)) ||
                               (is_handle && is_wide_enough_for_pointer(TREE_TYPE(node))))
               ? pointers
               : Paths();
}
