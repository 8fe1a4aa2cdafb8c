// Evaluates the calls of the standard library's that do more with pointers and locks than their types tell.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/evaluator.h"

void Evaluator::note_locking(tree function, const Arguments &arguments) {
    const auto is_of_lock = [](const Argument &argument) {
        return POINTER_TYPE_P(argument.type) && is_lock(TREE_TYPE(argument.type));
    };
    if (std::none_of(arguments.begin(), arguments.end(), is_of_lock))
        return;
    const Locking locking = locking_by(function);
    has_guard_ |= locking == Locking::FOR_SCOPE;
    has_lock_ = locking == Locking::TAKES || (has_lock_ && locking != Locking::GIVES_UP);
}

// An iterator, a view or a shared pointer.
Paths Evaluator::use_pointer_class(tree method, const Arguments &arguments) {
    const Paths &objects = arguments[0].value;
    tree type = DECL_CONTEXT(method);
    const MethodKind kind = kind_of_pointer_method(method);
    if (is_inserter(type) && DECL_ASSIGNMENT_OPERATOR_P(method))
        touch(load(objects, type), true);
    if (is_inserter(type) && !DECL_CONSTRUCTOR_P(method))
        return TYPE_REF_P(TREE_TYPE(TREE_TYPE(method))) ? objects : load(objects, type);
    if (kind == MethodKind::SETS) {
        for (size_t index = 1; index < std::min<size_t>(arguments.size(), 2); index++)
            store(objects, pointers_given(arguments[index]));
        touch(objects, true);
        return objects;
    }
    const Sum index = arguments.size() > 1 ? arguments[1].number : Sum();
    if (kind == MethodKind::STEPS) {
        note_change(objects, true, index.empty() || index == sum_of(NULL_TREE));
        return TYPE_REF_P(TREE_TYPE(TREE_TYPE(method))) ? objects : load(objects, type);
    }
    touch(objects, false);
    tree target = pointee_of(TREE_TYPE(TREE_TYPE(method)));
    const Paths pointers = each(
        load(objects, type), [&](const Path &path) { return path.moved(index * bytes_of(target), target); });
    if (kind == MethodKind::OTHER)
        touch(whole_ranges(pointers), false);
    return may_hold_pointers(TREE_TYPE(TREE_TYPE(method))) ? pointers : Paths();
}

// What a view is made from: a pointer, another view, or a container.
Paths Evaluator::pointers_given(const Argument &argument) {
    if (!TYPE_REF_P(argument.type))
        return argument.value;
    tree type = TREE_TYPE(argument.type);
    return refers_elsewhere(type) ? load(argument.value, type) : elements(argument.value, NULL_TREE, {});
}

std::optional<Paths> Evaluator::call_library(tree function, const Arguments &arguments) {
    if (locates_errno(function))
        return variable_path(get_identifier("errno"));
    if (arguments.empty())
        return std::nullopt;
    if (swaps(function) && arguments.size() == 2) {
        const Paths first = load(arguments[0].value, TREE_TYPE(arguments[0].type));
        store(arguments[0].value, load(arguments[1].value, TREE_TYPE(arguments[1].type)));
        store(arguments[1].value, first);
    }
    if (copies_bytes(function) && arguments.size() > 1)
        store(arguments[0].value, contents_of(arguments[1].value));
    for (const Path &path : is_atomic_operation(function) ? arguments[0].value : Paths())
        add_reach({path, !only_loads(function), false, calls_.empty(), location_, false}, true);
    if (is_placement_new(function))
        return arguments[1].value;
    if (is_identity(function))
        return arguments[0].value;
    if (TREE_CODE(TREE_TYPE(function)) != METHOD_TYPE)
        return std::nullopt;
    if (refers_elsewhere(DECL_CONTEXT(function)))
        return use_pointer_class(function, arguments);
    const bool is_handle = is_library_handle(DECL_CONTEXT(function));
    if (is_handle && DECL_CONSTRUCTOR_P(function)) {
        store(arguments[0].value, handles_of(arguments, 1));
        return arguments[0].value;
    }
    const MethodKind kind = kind_of_container_method(function);
    if (kind == MethodKind::OTHER || is_handle)
        return std::nullopt;
    const Paths &objects = arguments[0].value;
    touch(each(objects, [](const Path &path) { return path.then({Step::FIELD, NULL_TREE}); }), false);
    tree result = TREE_TYPE(TREE_TYPE(function));
    if (!may_hold_pointers(result))
        return Paths();
    const bool has_number = arguments.size() == 2 && INTEGRAL_TYPE_P(arguments[1].type);
    if (arguments.size() > 1 && !has_number)
        touch(elements(objects, NULL_TREE, sum_of(INNER_FACTOR)), false);
    return elements(objects, pointee_of(result),
                    has_number                        ? arguments[1].number
                    : kind == MethodKind::GIVES_FIRST ? Sum()
                                                      : sum_of(DATA_FACTOR));
}

// What a function of the library may put in a value that it makes, as make_optional does, or take out of one.
Paths Evaluator::held_by(const Arguments &arguments) {
    Paths held;
    for (const Argument &argument : arguments)
        held += TYPE_REF_P(argument.type) ? contents_of(argument.value) : argument.value;
    return held;
}

// A handle may also point at the very objects that it was made from.
Paths Evaluator::handles_of(const Arguments &arguments, size_t first) {
    Paths held;
    for (size_t index = first; index < arguments.size(); index++) {
        held += arguments[index].value;
        if (POINTER_TYPE_P(arguments[index].type) && may_hold_pointers(TREE_TYPE(arguments[index].type)))
            held += contents_of(arguments[index].value);
    }
    return held;
}
