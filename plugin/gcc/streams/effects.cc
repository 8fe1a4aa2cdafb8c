// Walks the statements in order, and keeps the references and pointers that have come to stand for the
// variable. What it is handed to as const is taken to leave it alone.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/streams/effects.h"
#include "plugin/gcc/streams/library.h"
#include "plugin/gcc/streams/trees.h"

namespace {

bool is_this(tree object) {
    while (is_conversion(object) || TREE_CODE(object) == INDIRECT_REF ||
           (TREE_CODE(object) == COMPONENT_REF && DECL_FIELD_IS_BASE(TREE_OPERAND(object, 1))))
        object = TREE_OPERAND(object, 0);
    tree pointer = TREE_CODE(object) == COMPONENT_REF ? TREE_OPERAND(object, 1) : object;
    return DECL_P(pointer) && DECL_NAME(pointer) &&
           (id_equal(DECL_NAME(pointer), "this") || id_equal(DECL_NAME(pointer), "__this"));
}

// The same, but a reference is not followed.
tree declaration_of(tree expression) {
    if (TREE_CODE(expression) == COMPONENT_REF) {
        tree field = TREE_OPERAND(expression, 1);
        return TREE_CODE(field) == FIELD_DECL && !DECL_FIELD_IS_BASE(field) &&
                       (is_stream_code(field, "at") || is_this(TREE_OPERAND(expression, 0)))
                   ? field
                   : NULL_TREE;
    }
    if (is_normal_capture_proxy(expression))
        return DECL_CAPTURED_VARIABLE(expression);
    return VAR_P(expression) || TREE_CODE(expression) == PARM_DECL ? expression : NULL_TREE;
}

bool is_method_of_pointer(tree function) {
    return DECL_CLASS_SCOPE_P(function) && is_pointer_like(DECL_CONTEXT(function));
}

// Calls `visit` for each node of the statements, of their lambdas, and of the user's functions that they
// call.
class Walk {
public:
    Walk(const Walk &) = delete;
    Walk &operator=(const Walk &) = delete;
    virtual ~Walk() = default;

protected:
    explicit Walk(tree skipped) : skipped_(skipped) {}
    virtual void visit(tree node) = 0;

    void walk(tree statements) {
        hash_set<tree> seen;
        cp_walk_tree(&statements, step, this, &seen);
    }

    void walk_afresh(tree statements) {
        walked_.clear();
        walk(statements);
    }

    void walk_callee(tree function, bool again) {
        if (!walked_.insert(function).second && !again)
            return;
        const location_t call = location_;
        callees_.push_back(function);
        walk_function(function);
        callees_.pop_back();
        location_ = call;
    }

    tree callee() const { return callees_.empty() ? NULL_TREE : callees_.back(); }
    // The place in the statements themselves.
    location_t location() const { return location_; }

private:
    static tree step(tree *node, int *descends, void *context) {
        auto *self = static_cast<Walk *>(context);
        const tree_code code = TREE_CODE(*node);
        // The source waits for the stages before it returns.
        const bool leaves_source = code == RETURN_EXPR && self->skipped_ && !self->depth_;
        if (*node == self->skipped_ || leaves_source || TYPE_P(*node) || code == SIZEOF_EXPR ||
            code == ALIGNOF_EXPR) {
            *descends = 0;
            return NULL_TREE;
        }
        if (!self->callee() && EXPR_HAS_LOCATION(*node) && !in_system_header_at(EXPR_LOCATION(*node)))
            self->location_ = EXPR_LOCATION(*node);
        self->visit(*node);
        if (code == DECL_EXPR && VAR_P(DECL_EXPR_DECL(*node)))
            self->walk(DECL_INITIAL(DECL_EXPR_DECL(*node)));
        else if (code == BIND_EXPR)
            self->walk(BIND_EXPR_BODY(*node));
        *descends = code != DECL_EXPR && code != BIND_EXPR;
        if (EXPR_P(*node) || VAR_P(*node) || code == CONSTRUCTOR)
            self->walk_lambda(TREE_TYPE(*node));
        return NULL_TREE;
    }

    void walk_lambda(tree type) {
        tree function = is_closure(type) ? lambda_function(type) : NULL_TREE;
        if (function && !generic_lambda_fn_p(function) && walked_.insert(function).second)
            walk_function(function);
    }

    void walk_function(tree function) {
        depth_++;
        walk(DECL_SAVED_TREE(function));
        depth_--;
    }

    tree skipped_;
    unsigned depth_ = 0;
    std::set<tree> walked_;
    std::vector<tree> callees_;
    location_t location_ = BUILTINS_LOCATION;
};

class EffectWalk : Walk {
public:
    EffectWalk(tree subject, tree skipped) : Walk(skipped), subject_(subject) {
        (is_stream_code(subject, "at") ? pointers_ : names_)[subject] = Extent::WHOLE;
    }

    // A pointer may be used, in a loop or a lambda, above where it is set.
    Effect run(tree statements) {
        size_t known = 0;
        do {
            known = pointers_.size();
            walk_afresh(statements);
        } while (pointers_.size() > known);
        return effect_;
    }

private:
    using Extents = std::map<tree, Extent>;

    static Extent find(const Extents &extents, tree key) {
        const auto found = extents.find(key);
        return found == extents.end() ? Extent::NONE : found->second;
    }

    static bool widen(Extents &extents, tree key, Extent extent) {
        const bool is_wider = extent > find(extents, key);
        if (is_wider)
            extents[key] = extent;
        return is_wider;
    }

    Extent use(tree name) {
        const Extent extent = find(names_, name);
        if (extent != Extent::NONE && !effect_.uses())
            effect_.use = location();
        return extent;
    }

    bool subject_is_pointer() const { return is_pointer_like(type_of_value(subject_)); }

    // Whether the subject is const through a value of this type. A reference to an iterator stands for that.
    bool points_to_const(tree type) const {
        return POINTER_TYPE_P(type) && TYPE_READONLY(strip_array_types(TREE_TYPE(type))) &&
               (subject_is_pointer() || !is_pointer_like(TREE_TYPE(type)));
    }

    // How much of the subject an lvalue is.
    Extent place(tree expression) {
        expression = stripped(expression);
        if (tree variable = variable_named_by(expression); variable && names_.count(variable))
            return use(variable);
        switch (TREE_CODE(expression)) {
        case COMPONENT_REF:
            return std::min(place(TREE_OPERAND(expression, 0)),
                            DECL_FIELD_IS_BASE(TREE_OPERAND(expression, 1)) ? Extent::WHOLE : Extent::MEMBER);
        case ARRAY_REF:
            return std::min(place(TREE_OPERAND(expression, 0)), Extent::ELEMENT);
        case INDIRECT_REF:
        case MEM_REF:
            return target(TREE_OPERAND(expression, 0));
        case COND_EXPR:
            return std::max(place(TREE_OPERAND(expression, 1)), place(TREE_OPERAND(expression, 2)));
        case COMPOUND_EXPR:
            return place(TREE_OPERAND(expression, 1));
        default:
            return Extent::NONE;
        }
    }

    // How much of the subject a value points at.
    Extent target(tree expression) {
        if (!expression || !TREE_TYPE(expression))
            return Extent::NONE;
        expression = stripped(expression);
        if (tree variable = declaration_of(expression); variable && TYPE_REF_P(TREE_TYPE(expression)))
            return std::max(use(variable), find(pointers_, variable));
        if (tree variable = variable_named_by(expression))
            return find(pointers_, variable);
        if (is_call(expression))
            return result(expression);
        switch (TREE_CODE(expression)) {
        case ADDR_EXPR:
            return std::max(place(TREE_OPERAND(expression, 0)),
                            is_pointer_like(TREE_TYPE(TREE_OPERAND(expression, 0)))
                                ? target(TREE_OPERAND(expression, 0))
                                : Extent::NONE);
        case COND_EXPR:
            return std::max(target(TREE_OPERAND(expression, 1)), target(TREE_OPERAND(expression, 2)));
        case COMPOUND_EXPR:
        case TARGET_EXPR:
            return target(TREE_OPERAND(expression, 1));
        case CONSTRUCTOR:
            return widest_target(expression);
        default:
            return TREE_CODE(expression) == POINTER_PLUS_EXPR || is_step(expression)
                       ? std::min(target(TREE_OPERAND(expression, 0)), Extent::ELEMENT)
                       : Extent::NONE;
        }
    }

    Extent widest_target(tree constructor) {
        Extent widest = Extent::NONE;
        for (unsigned index = 0; index < CONSTRUCTOR_NELTS(constructor); index++)
            widest = std::max(widest, target(CONSTRUCTOR_ELT(constructor, index)->value));
        return kept_in(TREE_TYPE(constructor), widest);
    }

    // What a lambda does with its captures shows in its own statements, unless it is a template.
    Extent kept_in(tree type, Extent extent) {
        tree function = is_closure(type) ? lambda_function(type) : NULL_TREE;
        if (function && generic_lambda_fn_p(function) && extent > Extent::BEYOND)
            change(Extent::ELEMENT);
        return function ? std::min(extent, Extent::BEYOND) : extent;
    }

    Extent result(tree expression) {
        const Call call(expression);
        if (call.body()) {
            follow(call);
            return find(results_, call.body());
        }
        if (!call.is_known() || call.arguments.empty() ||
            (subject_is_pointer() && !is_identity(call.function)))
            return Extent::NONE;
        if (DECL_CONSTRUCTOR_P(call.function))
            return call.arguments.size() > 1 && is_pointer_like(DECL_CONTEXT(call.function))
                       ? std::min(target(call.arguments[1]), Extent::ELEMENT)
                       : Extent::NONE;
        tree type = TREE_TYPE(call.type);
        if (!is_pointer_like(type))
            return Extent::NONE;
        const Extent extent = target(call.arguments[0]);
        if (is_identity(call.function))
            return extent;
        return std::min(extent, points_to_const(call.parameter_type(0)) && !points_to_const(type)
                                    ? Extent::BEYOND
                                    : Extent::ELEMENT);
    }

    void change(Extent extent) {
        if (extent > effect_.change) {
            effect_.change = extent;
            effect_.change_location = location();
        }
    }

    bool bind(tree variable, Extent extent) {
        const bool is_name = TYPE_REF_P(TREE_TYPE(variable)) &&
                             (subject_is_pointer() || !is_pointer_like(type_of_value(variable)));
        return widen(is_name ? names_ : pointers_, variable, extent);
    }

    // A pointer that cannot be followed counts as a change.
    void note_pointer(tree destination, Extent extent) {
        if (extent == Extent::NONE)
            return;
        if (TREE_CODE(destination) == COMPONENT_REF)
            extent = kept_in(TREE_TYPE(TREE_OPERAND(destination, 0)), extent);
        tree variable = declaration_of(stripped(destination));
        if (variable && is_pointer_like(TREE_TYPE(variable)))
            bind(variable, extent);
        else if (extent > Extent::BEYOND && !points_to_const(TREE_TYPE(destination)))
            change(Extent::ELEMENT);
        while (handled_component_p(destination))
            destination = TREE_OPERAND(destination, 0);
        if (tree holder = variable_named_by(destination))
            effect_.pointers[holder] =
                extent <= Extent::ELEMENT && keeps_elements_when_moved(type_of_value(subject_));
    }

    void follow(const Call &call) {
        bool has_more = false;
        tree parameter = DECL_ARGUMENTS(call.body());
        for (size_t index = 0; parameter && index < call.arguments.size();
             index++, parameter = DECL_CHAIN(parameter))
            has_more |= bind(parameter, target(call.arguments[index]));
        walk_callee(call.body(), has_more);
    }

    void visit_call(const Call &call) {
        if (call.body())
            return follow(call);
        // A stream inside this one reaches the variable through a slot.
        if (call.is_of_slot()) {
            if (DECL_CONSTRUCTOR_P(call.function))
                bind(pointer_of_slot(DECL_CONTEXT(call.function)), target(call.arguments[1]));
            return;
        }
        const bool is_seen = call.is_known() || SCALAR_TYPE_P(type_of_value(subject_));
        for (unsigned index = 0; index < call.arguments.size(); index++) {
            tree type = call.parameter_type(index);
            const bool is_harmless = call.is_known() && (index == 0 && is_method_of_pointer(call.function)
                                                             ? !subject_is_pointer()
                                                             : only_looks(call.function, index, type));
            if (!points_to_const(type) && !is_harmless)
                change(std::min(target(call.arguments[index]), is_seen ? Extent::WHOLE : Extent::ELEMENT));
        }
    }

    void visit(tree node) override {
        const tree_code code = TREE_CODE(node);
        if (declaration_of(node) == subject_ || code == INDIRECT_REF || code == MEM_REF)
            place(node);
        if (code == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node)))
            note_pointer(DECL_EXPR_DECL(node), target(DECL_INITIAL(DECL_EXPR_DECL(node))));
        else if (is_call(node))
            visit_call(Call(node));
        if (code == MODIFY_EXPR || is_step(node))
            change(place(TREE_OPERAND(node, 0)));
        if (code != MODIFY_EXPR && code != INIT_EXPR)
            return;
        if (TREE_CODE(TREE_OPERAND(node, 0)) == RESULT_DECL)
            widen(results_, callee(), target(TREE_OPERAND(node, 1)));
        else
            note_pointer(TREE_OPERAND(node, 0), target(TREE_OPERAND(node, 1)));
    }

    tree subject_;
    Extents names_;    // the subject, and references into it
    Extents pointers_; // variables that point into it
    Extents results_;  // functions that return such a pointer
    Effect effect_;
};

class BehaviourWalk : Walk {
public:
    explicit BehaviourWalk(tree skipped) : Walk(skipped) {}

    Behaviour run(tree statements) {
        walk(statements);
        return behaviour_;
    }

private:
    void visit_call(const Call &call) {
        for (tree argument : call.arguments)
            behaviour_.locks |=
                POINTER_TYPE_P(TREE_TYPE(argument)) && is_lock(TREE_TYPE(TREE_TYPE(argument)));
        behaviour_.uses_thread_local |= call.function && variable_wrapped_by(call.function);
        behaviour_.has_unseen_effects |= call.is_known() ? calls_back(call.function) : !call.body();
        if (call.body())
            walk_callee(call.body(), false);
    }

    void visit(tree node) override {
        if (is_call(node))
            visit_call(Call(node));
        if (TREE_CODE(node) == MODIFY_EXPR || is_step(node))
            behaviour_.has_unseen_effects |= !variable_named_by(TREE_OPERAND(node, 0));
        if (TREE_CODE(node) == DECL_EXPR && VAR_P(DECL_EXPR_DECL(node)) && !callee())
            behaviour_.declared.push_back(DECL_EXPR_DECL(node));
        tree variable = declaration_of(node);
        behaviour_.uses_thread_local |= variable && is_thread_local(variable);
        if (variable && !callee() && DECL_NAME(variable) && !is_stream_code(variable))
            behaviour_.named.push_back(variable);
    }

    Behaviour behaviour_;
};

} // namespace

tree variable_named_by(tree expression) {
    expression = stripped(expression);
    if (REFERENCE_REF_P(expression) && TYPE_REF_P(TREE_TYPE(stripped(TREE_OPERAND(expression, 0)))))
        return declaration_of(stripped(TREE_OPERAND(expression, 0)));
    return declaration_of(expression);
}

bool is_stream_code(tree declaration, const char *role) {
    const std::string prefix = std::string("__ofl_") + role;
    return DECL_NAME(declaration) &&
           strncmp(IDENTIFIER_POINTER(DECL_NAME(declaration)), prefix.c_str(), prefix.size()) == 0;
}

tree pointer_of_slot(tree slot) {
    tree field = TYPE_FIELDS(slot);
    while (!is_stream_code(field, "at"))
        field = DECL_CHAIN(field);
    return field;
}

tree type_of_value(tree variable) {
    return is_stream_code(variable, "at") ? TREE_TYPE(TREE_TYPE(variable))
                                          : non_reference(TREE_TYPE(variable));
}

Effect effect_on(tree subject, tree statements, tree skipped) {
    return EffectWalk(subject, skipped).run(statements);
}

Behaviour behaviour_of(tree statements, tree skipped) {
    return BehaviourWalk(skipped).run(statements);
}
