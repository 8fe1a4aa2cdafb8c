// Follows a call into a function that is in view. Any other is judged by its type.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/const_objects.h"
#include "plugin/gcc/streams/evaluator.h"
#include "plugin/gcc/translate/keys.h"

// Past these, a function is judged by its type.
constexpr size_t deepest_call = 12;
constexpr unsigned most_followed_calls = 4000;

// `object` is what a constructor makes, if the call does not say.
Paths Evaluator::evaluate_call(tree node, const Paths *object) {
    const Call call(node);
    if (call.is_of_slot()) {
        bind_slot(call);
        return {};
    }
    Arguments arguments;
    tree body = call.body();
    tree parameter = body ? DECL_ARGUMENTS(body) : NULL_TREE;
    for (unsigned index = 0; index < call.arguments.size(); index++) {
        tree argument = call.arguments[index];
        const bool is_by_reference =
            parameter && DECL_BY_REFERENCE(parameter) && !POINTER_TYPE_P(TREE_TYPE(argument));
        const Paths paths = index == 0 && object ? *object
                            : is_by_reference    ? place(argument)
                                                 : value(argument);
        arguments.push_back({paths, INTEGRAL_TYPE_P(TREE_TYPE(argument)) ? number(argument) : Sum(),
                             call.parameter_type(index)});
        parameter = parameter ? DECL_CHAIN(parameter) : NULL_TREE;
    }
    if (call.function)
        note_locking(call.function, arguments);
    if (body && may_follow(body))
        return follow(body, arguments, node);
    if (call.function && is_runtime_call(call.function))
        return {};
    if (!call.function)
        call_back(value(cp_get_callee(node)), arguments, node);
    if (call.is_known())
        if (const std::optional<Paths> result = call_library(call.function, arguments))
            return *result;
    return call_unseen(call, arguments, node);
}

bool Evaluator::may_follow(tree function) const {
    return DECL_SAVED_TREE(function) && calls_.size() < deepest_call && followed_ < most_followed_calls &&
           std::find(calls_.begin(), calls_.end(), function) == calls_.end();
}

Paths Evaluator::follow(tree function, const Arguments &arguments, tree call) {
    if (!may_follow(function))
        return {};
    followed_++;
    // A lambda that is written in the part is the part's own text.
    const bool is_text = !call && calls_.empty();
    tree outer_site = std::exchange(site_, site_ ? site_ : call);
    if (!is_text)
        calls_.push_back(function);
    loop_depth_ += is_text ? 2 : 0;
    size_t index = 0;
    for (tree parameter = DECL_ARGUMENTS(function); parameter; parameter = DECL_CHAIN(parameter), index++) {
        declare(parameter);
        numbers_.erase(parameter);
        if (index >= arguments.size())
            continue;
        store(variable_path(parameter), arguments[index].value);
        if (INTEGRAL_TYPE_P(TREE_TYPE(parameter)))
            numbers_[parameter] = arguments[index].number;
    }
    tree result = DECL_RESULT(function);
    if (result)
        declare(result);
    const bool had_guard = has_guard_;
    const bool had_lock = has_lock_;
    value(DECL_SAVED_TREE(function));
    // A guard of the program's own gives its lock up in a destructor, which is not evaluated.
    has_guard_ = had_guard || (DECL_CONSTRUCTOR_P(function) && (has_guard_ || (has_lock_ && !had_lock)));
    has_lock_ = DECL_CONSTRUCTOR_P(function) ? had_lock : has_lock_;
    loop_depth_ -= is_text ? 2 : 0;
    if (!is_text)
        calls_.pop_back();
    site_ = outer_site;
    return result ? load(variable_path(result), TREE_TYPE(result)) : Paths();
}

void Evaluator::call_back(const Paths &paths, const Arguments &arguments, tree call) {
    for (const Path &path : paths)
        if (tree function = path.root.first;
            TREE_CODE(function) == FUNCTION_DECL && !is_from_library(function))
            follow(function, arguments, call);
}

Paths Evaluator::new_memory(tree call, tree type, bool is_own) {
    const Root root = {call, site_};
    if (is_own && is_in_item())
        own_.insert(root);
    if (is_own)
        known_.insert(root);
    const Sum bytes = is_own || !is_in_item() ? Sum() : sum_of(DATA_FACTOR);
    return {Path{root}.then({Step::ELEMENT, pointee_of(type), NULL_TREE, bytes})};
}

// A function may go on from a pointer, but is taken to keep to an item's own element or row.
Paths Evaluator::whole_ranges(const Paths &pointers) const {
    return each(pointers, [&](const Path &path) {
        const bool is_element = !path.steps.empty() && path.steps.back().kind == Step::ELEMENT;
        return is_element && !found_.counters.may_differ_between_items({{}, {path.steps.back()}})
                   ? path.moved(sum_of(INNER_FACTOR), path.steps.back().type)
                   : path;
    });
}

void Evaluator::pass_const_to_unseen(const Paths &objects, tree type) {
    if (may_change_if_const(type))
        touch_despite_const(objects);
    if (!may_change_behind(type))
        return;
    const Paths pointers = load(objects, may_hold_pointers(type) ? type : ptr_type_node);
    touch_despite_const(whole_ranges(pointers));
    touch_despite_const(whole_ranges(contents_of(pointers)));
}

// Returns whether it may write.
bool Evaluator::pass_to_unseen(const Call &call, const Argument &argument, unsigned index, tree node) {
    tree type = argument.type;
    const bool is_library = call.is_known();
    tree target = POINTER_TYPE_P(type) ? TREE_TYPE(type) : pointee_of(type);
    const bool is_const = target && TYPE_READONLY(strip_array_types(target));
    const bool writes = !is_const && !(is_library && only_looks(call.function, index, type));
    call_back(argument.value, {}, node);
    if (POINTER_TYPE_P(type) && is_closure(target))
        call_back(load(argument.value, ptr_type_node), {}, node);
    else if (POINTER_TYPE_P(type) && !is_library && is_function_object(target))
        call_back(contents_of(argument.value), {}, node);
    else if (POINTER_TYPE_P(type) && is_library && calls_back(call.function) && index == 0)
        call_function_object(call.function, argument.value, node);
    if (is_library && !reaches_through(call.function, type)) {
        touch(POINTER_TYPE_P(type) && TYPE_REF_P(type) ? argument.value : Paths(), false);
        return false;
    }
    const bool is_one_object =
        TYPE_REF_P(type) || (index == 0 && call.type && TREE_CODE(call.type) == METHOD_TYPE);
    touch(is_one_object ? argument.value : whole_ranges(argument.value), writes, !is_library);
    if (is_one_object && writes && !lone_variable(argument.value))
        touch(argument.value, false, !is_library);
    if (tree variable = lone_variable(argument.value); variable && writes && is_in_stream_)
        unsteady_.insert(variable);
    // The library follows a view, and a pointer that it is to fill in, as getline does.
    const bool follows =
        POINTER_TYPE_P(type) && may_hold_pointers(target) &&
        (!is_library ||
         (TYPE_REF_P(type) ? !POINTER_TYPE_P(target) && refers_elsewhere(target) : POINTER_TYPE_P(target)));
    for (const Path &object : argument.value)
        if (follows && writes)
            known_.erase(object.root);
    if (is_library && POINTER_TYPE_P(type) && (is_library_handle(target) || is_plain_stream(target))) {
        Paths held = contents_of(argument.value);
        touch(whole_ranges(held += contents_of(held)),
              is_plain_stream(target) || (index == 0 && changes_through_handle(call.function)));
    }
    if (is_const && !is_library)
        pass_const_to_unseen(argument.value, strip_array_types(target));
    if (follows)
        touch(whole_ranges(load(argument.value, target)), writes, !is_library);
    return writes && !argument.value.empty();
}

// Whether the second argument is the end of the first's range, which is not touched.
bool Evaluator::is_range(const Arguments &arguments) {
    const Paths &first = arguments[0].value;
    const Paths &last = arguments[1].value;
    return arguments[0].type == arguments[1].type && !TYPE_REF_P(arguments[0].type) && !first.empty() &&
           !last.empty() && first.begin()->root == last.begin()->root;
}

void Evaluator::note_unseen(tree callee) {
    std::vector<tree> &unseen = found_.unseen_calls[part_];
    if (is_in_item() && std::find(unseen.begin(), unseen.end(), callee) == unseen.end())
        unseen.push_back(callee);
}

// Two that came from elsewhere may have captured the same variable.
void Evaluator::call_function_object(tree method, const Paths &objects, tree call) {
    const Paths held = load(objects, ptr_type_node);
    call_back(held, {}, call);
    if (std::any_of(held.begin(), held.end(), [](const Path &path) { return path.has_pointee(); })) {
        touch(variable_path(get_identifier("a std::function")), true);
        note_unseen(method);
    }
}

// A file goes by the variable or the number that its descriptor comes from.
static tree state_of_descriptor(const Sum &descriptor) {
    if (descriptor.empty() || descriptor == sum_of(NULL_TREE))
        return get_identifier(descriptor.empty() ? "stdin" : "stdout");
    const auto &[factors, number] = *descriptor.begin();
    tree variable = factors.empty() ? NULL_TREE : *factors.begin();
    const bool is_named = variable && DECL_P(variable) && DECL_NAME(variable);
    return is_named ? DECL_NAME(variable) : get_identifier(("file " + std::to_string(number)).c_str());
}

// What sets a stream up may leave any of its pointers in a global, or in any object that it can change.
void Evaluator::connect_arguments(tree function, const Arguments &arguments) {
    for (const Argument &holder : arguments) {
        for (const Path &path : function ? holder.value : Paths())
            found_.keepers[path.root].insert(function);
        tree target = pointee_of(holder.type);
        if (!target || TYPE_READONLY(target) || !may_hold_pointers(target))
            continue;
        for (const Argument &other : arguments)
            if (&other != &holder && may_hold_pointers(other.type))
                store(holder.value, other.value);
    }
}

// Or in the memory that it gives, which may also be a part of what it was given. `type` may be null.
Paths Evaluator::connect_result(const Paths &memory, tree type, const Arguments &arguments) {
    Paths result = memory;
    for (const Argument &argument : arguments) {
        if (!may_hold_pointers(argument.type))
            continue;
        if (!type || may_hold_pointers(type))
            store(memory, argument.value);
        tree given = pointee_of(argument.type);
        if (given && may_contain(given, type) && (!TYPE_READONLY(given) || (type && TYPE_READONLY(type))))
            result += whole_ranges(argument.value);
    }
    return result;
}

Paths Evaluator::call_unseen(const Call &call, const Arguments &arguments, tree node) {
    const bool is_library = call.is_known();
    if (!call.function && call.type && FUNC_OR_METHOD_TYPE_P(call.type))
        note_unseen(get_identifier(key_of_target(cp_get_callee(node)).c_str()));
    else if (call.function && (!is_library || may_be_installed(call.function)))
        note_unseen(call.function);
    if (is_library && uses_descriptor(call.function) && !arguments.empty() && is_steady(arguments[0].number))
        touch(variable_path(state_of_descriptor(arguments[0].number)), !only_reads_state(call.function));
    if (call.function && frees(call.function) && !arguments.empty())
        for (const Path &path : arguments[0].value)
            if (!DECL_P(path.root.first) && in_stream_results_.count(path.root))
                own_.insert(path.root);
    if (tree state = is_library ? hidden_state_of(call.function) : NULL_TREE)
        touch(variable_path(state), !only_reads_state(call.function));
    note_errno(!is_library || !reads_errno(call.function));
    bool writes = false;
    Paths given;
    for (unsigned index = 0; index < arguments.size(); index++) {
        const bool is_handle = !is_library && is_wide_enough_for_pointer(arguments[index].type);
        if ((!may_hold_pointers(arguments[index].type) && !is_handle) ||
            (is_library && index == 1 && is_range(arguments)))
            continue;
        writes |= pass_to_unseen(call, arguments[index], index, node);
        if (given.empty())
            given = arguments[index].value;
        if (index > 0 && is_library && is_initializer_list(arguments[index].type))
            store(arguments[0].value, contents_of(arguments[index].value));
        // An object may keep the pointers that its methods are given.
        if (index > 0 && call.type && TREE_CODE(call.type) == METHOD_TYPE &&
            keeps(call.function, arguments[index].type))
            store(arguments[0].value, TYPE_REF_P(arguments[index].type) && is_library
                                          ? load(arguments[index].value, TREE_TYPE(arguments[index].type))
                                          : arguments[index].value);
    }
    if (!is_library && !is_in_item())
        connect_arguments(call.function, arguments);
    tree result = call.type && FUNC_OR_METHOD_TYPE_P(call.type) ? TREE_TYPE(call.type) : NULL_TREE;
    if (result && is_library && is_generic_holder(call.function, result))
        return held_by(arguments);
    if (!result || !may_hold_pointers(result))
        return {};
    // Two mappings of one file may show the same bytes.
    if (is_library && maps_file(call.function) && arguments.size() > 4 && is_steady(arguments[4].number) &&
        arguments[4].number != sum_of(NULL_TREE, -1))
        return elements(variable_path(state_of_descriptor(arguments[4].number)), NULL_TREE,
                        arguments.back().number);
    if (call.function && allocates(call.function))
        return new_memory(node, result, true);
    if (is_library && (!hidden_state_of(call.function) || only_reads_state(call.function))) {
        if (is_library_handle(result))
            return handles_of(arguments, 0);
        // It may be a pointer that it has found in an argument.
        for (const Argument &argument : arguments)
            if (POINTER_TYPE_P(argument.type) && may_hold_pointers(TREE_TYPE(argument.type)) &&
                (!TYPE_REF_P(result) || is_library_handle(TREE_TYPE(argument.type))))
                given += contents_of(argument.value);
        return given;
    }
    // It may be the same memory each time, filled again.
    Paths memory = new_memory(node, result, false);
    if (is_in_item())
        in_stream_results_.insert(memory.begin()->root);
    touch(memory, writes || given.empty() || is_library, true);
    return is_library || is_in_item() ? memory : connect_result(memory, pointee_of(result), arguments);
}
