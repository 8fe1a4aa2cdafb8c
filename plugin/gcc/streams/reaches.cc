// Evaluates the function so far, and then the stream, with sets of paths for values. What is stored in an
// object is added to its contents, in no order. A call of a function that is in view is followed with its own
// arguments. It all runs twice, since a variable may change below where it is used.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/reaches.h"
#include "plugin/gcc/streams/trees.h"

namespace {

// Past these, a function is judged by its type.
constexpr size_t deepest_call = 12;
constexpr unsigned most_followed_calls = 4000;
constexpr size_t most_paths = 16;

Paths &operator+=(Paths &paths, const Paths &more) {
    for (const Path &path : more)
        if (paths.size() < most_paths || std::none_of(paths.begin(), paths.end(), [&](const Path &known) {
                return known.root == path.root;
            }))
            paths.insert(path);
    return paths;
}

template <class Change>
Paths each(const Paths &paths, Change change) {
    Paths changed;
    for (const Path &path : paths)
        changed.insert(change(path));
    return changed;
}

Paths variable_path(tree variable) {
    return {{{variable, NULL_TREE}}};
}

Sum bytes_of(tree type) {
    return sum_of(NULL_TREE, type ? std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 1) : 1);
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

class Evaluator {
public:
    explicit Evaluator(const StreamTrees &stream) : stream_(stream) {
        found_.counters.inner.insert(INNER_FACTOR);
    }

    Reaches run() {
        evaluate_all();
        // What the first round found was for counters that it did not know yet.
        contents_.clear();
        evaluate_all();
        evaluate_all();
        for (std::vector<Reach> &reaches : found_.of_part)
            reaches.erase(std::remove_if(reaches.begin(), reaches.end(),
                                         [&](const Reach &reach) {
                                             return own_.count(reach.path.root) &&
                                                    !carried_.count(reach.path.root);
                                         }),
                          reaches.end());
        return found_;
    }

private:
    struct Argument {
        Paths value;
        Sum number;
        tree type;
    };
    using Arguments = std::vector<Argument>;

    void evaluate_all() {
        found_.of_part.assign(stream_.stages.size() + 1, {});
        seen_.clear();
        followed_ = 0;
        part_ = 0;
        is_in_stream_ = false;
        for (unsigned index = 0; index + 1 < vec_safe_length(stmt_list_stack); index++)
            value((*stmt_list_stack)[index]);
        followed_ = 0;
        is_in_stream_ = true;
        assigned_.clear();
        value(stream_.loop);
        loop_depth_ = 2;
        for (tree stage : stream_.stages) {
            part_++;
            assigned_.clear();
            value(stage);
        }
        loop_depth_ = 0;
    }

    bool is_in_item() const { return is_in_stream_ && loop_depth_ > 0; }

    void touch(const Paths &paths, bool writes, bool is_deep = false) {
        for (const Path &path : paths) {
            if (!is_in_item() || (path.ends_in_copy() && !is_deep) || is_exempt(path))
                continue;
            // All that is shared of a copy is what its pointers lead to.
            const Path shared = path.ends_in_copy() ? path.then({Step::POINTEE, NULL_TREE}) : path;
            if (seen_.insert({part_, shared, writes, is_deep, calls_.empty()}).second)
                found_.of_part[part_].push_back({shared, writes, is_deep, calls_.empty(), location_});
        }
    }

    static bool is_exempt(const Path &path) {
        tree root = path.root.first;
        if (DECL_P(root) && !path.has_pointee() &&
            (is_stream_code(root) || (TREE_CODE(root) != FUNCTION_DECL && is_synchronised(TREE_TYPE(root)))))
            return true;
        tree type = path.steps.empty() ? NULL_TREE : path.steps.back().type;
        return (type && is_synchronised(type)) || (DECL_P(root) && is_for_diagnostics(root));
    }

    // The pointers in an object of this type.
    Paths load(const Paths &objects, tree type) {
        Paths pointers;
        if (!may_hold_pointers(type))
            return pointers;
        for (const Path &object : objects) {
            tree field = object.steps.empty() ? NULL_TREE : object.steps.back().field;
            const bool is_own_element = !own_.count(object.root) && found_.counters.is_items_own(object);
            Paths held;
            for (const auto &[key, paths] : contents_[object.root])
                if (!is_own_element && !object.has_pointee() &&
                    (!key || !field || key == field || !POINTER_TYPE_P(type)))
                    held += paths;
            if ((is_own_element || object.has_pointee() || !known_.count(object.root)) && !is_closure(type)) {
                tree target = pointee_of(type);
                Path unknown = object.then({Step::POINTEE, target}).then({Step::ELEMENT, target});
                unknown.is_restrict = is_restrict(object, type);
                held.insert(unknown);
            }
            note_carried(object, held);
            pointers += object.steps.empty() ? with_own_steps(held, object.root.first, type) : held;
        }
        return pointers;
    }

    // Whatever their types, as a std::function holds a lambda.
    Paths contents_of(const Paths &objects) {
        Paths pointers;
        for (const Path &object : objects)
            for (const auto &[field, paths] : contents_[object.root])
                pointers += paths;
        return pointers;
    }

    // A lasting variable that this part has not set yet has what an earlier item left in it.
    void note_carried(const Path &object, const Paths &held) {
        if (!is_in_item() || !object.steps.empty() || object.copy_at || own_.count(object.root) ||
            assigned_.count(object.root) || !DECL_P(object.root.first) || is_stream_code(object.root.first))
            return;
        for (const Path &pointer : held)
            if (!DECL_P(pointer.root.first))
                carried_.insert(pointer.root);
    }

    static bool is_restrict(const Path &object, tree type) {
        return object.is_restrict || (POINTER_TYPE_P(type) && TYPE_RESTRICT(type)) ||
               (object.steps.empty() && DECL_P(object.root.first) &&
                POINTER_TYPE_P(TREE_TYPE(object.root.first)) && TYPE_RESTRICT(TREE_TYPE(object.root.first)));
    }

    // A pointer that is stepped is its first value plus a counter.
    Paths with_own_steps(const Paths &pointers, tree variable, tree type) const {
        if (!found_.counters.of_items.count(variable) && !found_.counters.inner.count(variable))
            return pointers;
        tree target = pointee_of(type);
        return each(pointers, [&](const Path &path) {
            return path.moved(sum_of(variable) * bytes_of(target), target);
        });
    }

    void store(const Paths &objects, const Paths &pointers) {
        for (const Path &object : objects) {
            if (pointers.empty())
                return;
            contents_[object.root][object.steps.empty() ? NULL_TREE : object.steps.back().field] += pointers;
            tree holder = object.root.first;
            for (const Path &pointer : pointers)
                if (calls_.empty() && DECL_P(holder) && DECL_NAME(holder))
                    found_.names.insert({pointer.root, holder});
        }
    }

    static tree lone_variable(const Paths &paths) {
        const bool is_lone =
            paths.size() == 1 && paths.begin()->steps.empty() && DECL_P(paths.begin()->root.first);
        return is_lone ? paths.begin()->root.first : NULL_TREE;
    }

    void note_change(const Paths &objects, bool is_step, bool is_by_one) {
        tree variable = lone_variable(objects);
        touch(objects, true);
        if (!variable || !is_in_stream_)
            return;
        if (is_step && part_ == 0 && loop_depth_ == 1 && !own_.count({variable, NULL_TREE}))
            found_.counters.of_items.insert({variable, is_by_one});
        else if (own_.count({variable, NULL_TREE}) && is_step)
            found_.counters.inner.insert(variable);
        else
            unsteady_.insert(variable);
    }

    Paths place(tree expression) {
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

    Paths place_of_member(tree member) {
        tree field = TREE_OPERAND(member, 1);
        if (is_stream_code(field, "at"))
            return variable_path(field);
        if (tree object =
                is_this_name(field) ? captured_this(lambda_function(DECL_CONTEXT(field))) : NULL_TREE)
            return variable_path(object);
        const Paths objects = place(TREE_OPERAND(member, 0));
        if (TREE_CODE(field) != FIELD_DECL || DECL_FIELD_IS_BASE(field))
            return objects;
        return each(objects, [&](const Path &path) {
            return path.then({Step::FIELD, TREE_TYPE(field), field});
        });
    }

    static Paths elements(const Paths &arrays, tree type, const Sum &index) {
        return each(arrays, [&](const Path &path) {
            return path.then({Step::ELEMENT, type, NULL_TREE, index * bytes_of(type)});
        });
    }

    Sum index_in(tree expression) {
        value(expression);
        return number(expression);
    }

    // It evaluates no call.
    Sum number(tree expression) {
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

    Sum named_number(tree expression) {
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
                                   objects.begin()->steps.back().field &&
                                   !own_.count(objects.begin()->root) &&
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

    bool is_steady(const Sum &sum) const {
        return !found_.counters.may_differ_between_items({{}, {{Step::ELEMENT, NULL_TREE, NULL_TREE, sum}}});
    }

    bool leads_to_item(tree argument) {
        const Paths paths = TREE_SIDE_EFFECTS(argument) ? Paths() : value(argument);
        return std::any_of(paths.begin(), paths.end(), [&](const Path &path) {
            return own_.count(path.root) || found_.counters.may_differ_between_items(path);
        });
    }

    void declare(tree variable) {
        if (is_global_var(variable))
            return;
        const Root root = {variable, NULL_TREE};
        known_.insert(root);
        if (is_in_item() || !calls_.empty())
            own_.insert(root);
        if (!calls_.empty())
            contents_.erase(root);
    }

    void initialise(const Paths &objects, tree initial) {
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
    bool is_made_from(tree expression, const Paths &objects) {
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

    Paths assign(tree assignment) {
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
        const Paths pointers = value(source);
        note_change(objects, steps, steps && BINARY_CLASS_P(change) && integer_onep(TREE_OPERAND(change, 1)));
        if (!steps)
            store(objects, pointers);
        if (tree variable = lone_variable(objects); variable && !steps)
            assigned_.insert({variable, NULL_TREE});
        return pointers;
    }

    // The item's slots come to point at their variables here.
    void bind_slots(tree sending) {
        const auto visit = [](tree *node, int *descends, void *context) {
            auto &self = *static_cast<Evaluator *>(context);
            *descends = TREE_CODE(*node) != LAMBDA_EXPR;
            if (is_call(*node) && Call(*node).is_of_slot())
                self.bind_slot(Call(*node));
            return NULL_TREE;
        };
        cp_walk_tree_without_duplicates(&sending, visit, this);
    }

    void bind_slot(const Call &call) {
        if (!DECL_CONSTRUCTOR_P(call.function) || call.arguments.size() < 3)
            return;
        tree pointer = pointer_of_slot(DECL_CONTEXT(call.function));
        known_.insert({pointer, NULL_TREE});
        store(variable_path(pointer), value(call.arguments[1]));
    }

    Paths read(tree expression) {
        tree proxy = stripped(expression);
        // A reference that a lambda has captured stands for its variable, which may be none.
        if (is_capture_proxy(proxy) && is_normal_capture_proxy(proxy) && !is_this_name(proxy)) {
            tree variable = DECL_CAPTURED_VARIABLE(proxy);
            if (TYPE_REF_P(TREE_TYPE(proxy)) != TYPE_REF_P(TREE_TYPE(variable)))
                return TYPE_REF_P(TREE_TYPE(proxy)) ? place(variable)
                                                    : read(convert_from_reference(variable));
        }
        const Paths objects = place(expression);
        touch(objects, false);
        const Paths pointers = load(objects, TREE_TYPE(expression));
        const auto copy = stream_.copies.find(lone_variable(objects));
        if (copy == stream_.copies.end() || part_ < copy->second)
            return pointers;
        return each(pointers, [](Path path) { return path.copy_at = path.steps.size(), path; });
    }

    // The statements of a lambda count where it is written, and wherever it is called.
    Paths make_closure(tree type) {
        tree function = lambda_function(type);
        if (!function)
            return {};
        if (is_in_item() && !generic_lambda_fn_p(function))
            follow(function, {}, NULL_TREE);
        return variable_path(function);
    }

    void declare_and_initialise(tree variable) {
        if (!VAR_P(variable) || is_capture_proxy(variable) || is_global_var(variable))
            return;
        declare(variable);
        if (is_closure(TREE_TYPE(variable)))
            store(variable_path(variable), make_closure(TREE_TYPE(variable)));
        initialise(variable_path(variable), DECL_INITIAL(variable));
    }

    // The pointers in the value of an expression; or does a statement.
    Paths value(tree node) {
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

    Paths compound_value(tree node) {
        Paths pointers;
        switch (TREE_CODE(node)) {
        case STATEMENT_LIST:
            for (tree_stmt_iterator next = tsi_start(node); !tsi_end_p(next); tsi_next(&next))
                pointers = value(tsi_stmt(next));
            return pointers;
        case BIND_EXPR:
            return value(BIND_EXPR_BODY(node));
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

    Paths value_of_operands(tree node) {
        const tree_code code = TREE_CODE(node);
        const bool is_loop = code == FOR_STMT || code == WHILE_STMT || code == DO_STMT || code == LOOP_EXPR;
        Paths pointers;
        loop_depth_ += is_loop;
        for (int index = 0; EXPR_P(node) && index < TREE_OPERAND_LENGTH(node); index++) {
            // A statement that is still being parsed leads to the open lists around it and in it.
            if (stmt_list_stack->contains(TREE_OPERAND(node, index)))
                continue;
            const Paths more = value(TREE_OPERAND(node, index));
            if (code == COND_EXPR ? index > 0 : index == 0)
                pointers += more;
        }
        loop_depth_ -= is_loop;
        return TREE_TYPE(node) && may_hold_pointers(TREE_TYPE(node)) ? pointers : Paths();
    }

    // `object` is what a constructor makes, if the call does not say.
    Paths evaluate_call(tree node, const Paths *object) {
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

    bool may_follow(tree function) const {
        return DECL_SAVED_TREE(function) && calls_.size() < deepest_call && followed_ < most_followed_calls &&
               std::find(calls_.begin(), calls_.end(), function) == calls_.end();
    }

    Paths follow(tree function, const Arguments &arguments, tree call) {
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
        for (tree parameter = DECL_ARGUMENTS(function); parameter;
             parameter = DECL_CHAIN(parameter), index++) {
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
        value(DECL_SAVED_TREE(function));
        loop_depth_ -= is_text ? 2 : 0;
        if (!is_text)
            calls_.pop_back();
        site_ = outer_site;
        return result ? load(variable_path(result), TREE_TYPE(result)) : Paths();
    }

    void call_back(const Paths &paths, const Arguments &arguments, tree call) {
        for (const Path &path : paths)
            if (tree function = path.root.first;
                TREE_CODE(function) == FUNCTION_DECL && !is_from_library(function))
                follow(function, arguments, call);
    }

    Paths new_memory(tree call, tree type, bool is_own) {
        const Root root = {call, site_};
        if (is_own && is_in_item())
            own_.insert(root);
        if (is_own)
            known_.insert(root);
        const Sum bytes = is_own || !is_in_item() ? Sum() : sum_of(DATA_FACTOR);
        return {Path{root}.then({Step::ELEMENT, pointee_of(type), NULL_TREE, bytes})};
    }

    // An iterator, a view or a shared pointer.
    Paths use_pointer_class(tree method, const Arguments &arguments) {
        const Paths &objects = arguments[0].value;
        tree type = DECL_CONTEXT(method);
        const MethodKind kind = kind_of_pointer_method(method);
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
        const Paths pointers = each(load(objects, type), [&](const Path &path) {
            return path.moved(index * bytes_of(target), target);
        });
        if (kind == MethodKind::OTHER)
            touch(whole_ranges(pointers), false);
        return may_hold_pointers(TREE_TYPE(TREE_TYPE(method))) ? pointers : Paths();
    }

    // What a view is made from: a pointer, another view, or a container.
    Paths pointers_given(const Argument &argument) {
        if (!TYPE_REF_P(argument.type))
            return argument.value;
        tree type = TREE_TYPE(argument.type);
        return refers_elsewhere(type) ? load(argument.value, type) : elements(argument.value, NULL_TREE, {});
    }

    // A function may go on from a pointer, but is taken to keep to an item's own element or row.
    Paths whole_ranges(const Paths &pointers) const {
        return each(pointers, [&](const Path &path) {
            const bool is_element = !path.steps.empty() && path.steps.back().kind == Step::ELEMENT;
            return is_element && !found_.counters.may_differ_between_items({{}, {path.steps.back()}})
                       ? path.moved(sum_of(INNER_FACTOR), path.steps.back().type)
                       : path;
        });
    }

    std::optional<Paths> call_library(tree function, const Arguments &arguments) {
        if (arguments.empty())
            return std::nullopt;
        if (is_placement_new(function))
            return arguments[1].value;
        if (is_identity(function))
            return arguments[0].value;
        if (TREE_CODE(TREE_TYPE(function)) != METHOD_TYPE)
            return std::nullopt;
        if (refers_elsewhere(DECL_CONTEXT(function)))
            return use_pointer_class(function, arguments);
        const MethodKind kind = kind_of_container_method(function);
        if (kind == MethodKind::OTHER)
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

    // Returns whether it may write.
    bool pass_to_unseen(const Call &call, const Argument &argument, unsigned index, tree node) {
        tree type = argument.type;
        const bool is_library = call.is_known();
        tree target = POINTER_TYPE_P(type) ? TREE_TYPE(type) : pointee_of(type);
        const bool is_const = target && TYPE_READONLY(strip_array_types(target));
        const bool writes = !is_const && !(is_library && only_looks(call.function, index, type));
        call_back(argument.value, {}, node);
        if (POINTER_TYPE_P(type) &&
            (is_closure(target) || (is_library && calls_back(call.function) && index == 0)))
            call_back(load(argument.value, ptr_type_node), {}, node);
        if (is_library && !reaches_through(call.function, type)) {
            touch(POINTER_TYPE_P(type) && TYPE_REF_P(type) ? argument.value : Paths(), false);
            return false;
        }
        const bool is_one_object =
            TYPE_REF_P(type) || (index == 0 && call.type && TREE_CODE(call.type) == METHOD_TYPE);
        touch(is_one_object ? argument.value : whole_ranges(argument.value), writes, !is_library);
        if (tree variable = lone_variable(argument.value); variable && writes && is_in_stream_)
            unsteady_.insert(variable);
        // The library follows a view, and a pointer that it is to fill in, as getline does.
        const bool follows =
            POINTER_TYPE_P(type) && may_hold_pointers(target) &&
            (!is_library || (TYPE_REF_P(type) ? !POINTER_TYPE_P(target) && refers_elsewhere(target)
                                              : POINTER_TYPE_P(target)));
        for (const Path &object : argument.value)
            if (follows && writes)
                known_.erase(object.root);
        if (follows)
            touch(whole_ranges(load(argument.value, target)), writes, !is_library);
        return writes && !argument.value.empty();
    }

    // Whether the second argument is the end of the first's range, which is not touched.
    static bool is_range(const Arguments &arguments) {
        const Paths &first = arguments[0].value;
        const Paths &last = arguments[1].value;
        return arguments[0].type == arguments[1].type && !TYPE_REF_P(arguments[0].type) && !first.empty() &&
               !last.empty() && first.begin()->root == last.begin()->root;
    }

    Paths call_unseen(const Call &call, const Arguments &arguments, tree node) {
        const bool is_library = call.is_known();
        if (call.function && frees(call.function) && !arguments.empty())
            for (const Path &path : arguments[0].value)
                if (!DECL_P(path.root.first) && in_stream_results_.count(path.root))
                    own_.insert(path.root);
        if (tree state = is_library ? hidden_state_of(call.function) : NULL_TREE)
            touch(variable_path(state), true);
        bool writes = false;
        Paths given;
        for (unsigned index = 0; index < arguments.size(); index++) {
            if (!may_hold_pointers(arguments[index].type) ||
                (is_library && index == 1 && is_range(arguments)))
                continue;
            writes |= pass_to_unseen(call, arguments[index], index, node);
            if (given.empty())
                given = arguments[index].value;
            // An object may keep the pointers that its methods are given.
            if (index > 0 && call.type && TREE_CODE(call.type) == METHOD_TYPE &&
                keeps(call.function, arguments[index].type))
                store(arguments[0].value, TYPE_REF_P(arguments[index].type) && is_library
                                              ? load(arguments[index].value, TREE_TYPE(arguments[index].type))
                                              : arguments[index].value);
        }
        tree result = call.type && FUNC_OR_METHOD_TYPE_P(call.type) ? TREE_TYPE(call.type) : NULL_TREE;
        if (!result || !may_hold_pointers(result))
            return {};
        if (call.function && allocates(call.function))
            return new_memory(node, result, true);
        if (is_library && !hidden_state_of(call.function))
            return given;
        // It may be the same memory each time, filled again.
        const Paths memory = new_memory(node, result, false);
        if (is_in_item())
            in_stream_results_.insert(memory.begin()->root);
        touch(memory, writes || given.empty() || is_library, true);
        return memory;
    }

    const StreamTrees &stream_;
    Reaches found_;
    std::set<std::tuple<size_t, Path, bool, bool, bool>> seen_;
    std::map<Root, std::map<tree, Paths>> contents_; // by the field that they are stored in, or null
    std::set<Root> known_;                           // its contents are all that it can hold
    std::set<Root> own_;                             // each item has its own
    std::set<Root> carried_;                         // but the next item reaches it too
    std::set<Root> assigned_;                        // so far in this part
    std::set<Root> in_stream_results_;               // own too, if the stream frees it
    std::map<tree, Sum> numbers_;                    // the first values of an item's own integers
    std::set<tree> unsteady_;                        // variables that change, and are no counters

    size_t part_ = 0;
    bool is_in_stream_ = false;
    unsigned loop_depth_ = 0;
    std::vector<tree> calls_;
    tree site_ = NULL_TREE;
    unsigned followed_ = 0;
    location_t location_ = BUILTINS_LOCATION;
};

} // namespace

Reaches find_reaches(const StreamTrees &stream) {
    return Evaluator(stream).run();
}
