// Evaluates each part of a stream, and keeps what objects hold and what the part touches.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/evaluator.h"

constexpr size_t most_paths = 16;

Paths &operator+=(Paths &paths, const Paths &more) {
    for (const Path &path : more)
        if (paths.size() < most_paths || std::none_of(paths.begin(), paths.end(), [&](const Path &known) {
                return known.root == path.root;
            }))
            paths.insert(path);
    return paths;
}

Paths variable_path(tree variable) {
    return {{{variable, NULL_TREE}}};
}

Sum bytes_of(tree type) {
    return sum_of(NULL_TREE, type ? std::max<HOST_WIDE_INT>(int_size_in_bytes(type), 1) : 1);
}

Evaluator::Evaluator(const StreamTrees &stream) : stream_(stream) {
    found_.counters.inner.insert(INNER_FACTOR);
}

Reaches Evaluator::run() {
    evaluate_all();
    // What the first round found was for counters that it did not know yet.
    contents_.clear();
    evaluate_all();
    evaluate_all();
    for (auto *parts : {&found_.of_part, &found_.synchronised})
        for (std::vector<Reach> &reaches : *parts)
            reaches.erase(std::remove_if(reaches.begin(), reaches.end(),
                                         [&](const Reach &reach) {
                                             return own_.count(reach.path.root) &&
                                                    !carried_.count(reach.path.root);
                                         }),
                          reaches.end());
    return found_;
}

void Evaluator::evaluate_all() {
    found_.of_part.assign(stream_.stages.size() + 1, {});
    found_.synchronised.assign(stream_.stages.size() + 1, {});
    found_.unseen_calls.assign(stream_.stages.size() + 1, {});
    seen_.clear();
    followed_ = 0;
    part_ = 0;
    is_in_stream_ = false;
    for (unsigned index = 0; index + 1 < vec_safe_length(stmt_list_stack); index++)
        value((*stmt_list_stack)[index]);
    followed_ = 0;
    is_in_stream_ = true;
    has_guard_ = has_lock_ = false;
    assigned_.clear();
    value(stream_.loop);
    loop_depth_ = 2;
    // The source reads what it copies.
    for (const auto &[pointer, first_part] : stream_.copies)
        if (first_part == 1)
            touch(contents_of(variable_path(pointer)), false);
    for (tree stage : stream_.stages) {
        part_++;
        may_have_set_errno_ = has_guard_ = has_lock_ = false;
        assigned_.clear();
        value(stage);
    }
    loop_depth_ = 0;
}

void Evaluator::touch(const Paths &paths, bool writes, bool is_deep) {
    for (const Path &path : paths) {
        if (path.root.first == get_identifier("errno"))
            note_errno(writes);
        else
            add_reach({path, writes, is_deep, calls_.empty(), location_, false}, false);
    }
}

void Evaluator::touch_despite_const(const Paths &paths) {
    for (const Path &path : paths)
        add_reach({path, true, true, calls_.empty(), location_, true}, false);
}

void Evaluator::note_errno(bool writes) {
    may_have_set_errno_ |= writes;
    if (part_ > 0 && !may_have_set_errno_)
        found_.foreign_errno = location_;
}

static bool is_exempt(const Path &path) {
    tree root = path.root.first;
    tree type = path.steps.empty() ? TREE_TYPE(root) : path.steps.back().type;
    return (type && is_lock(type)) ||
           (DECL_P(root) && (is_for_diagnostics(root) || (is_stream_code(root) && !path.has_pointee())));
}

static bool is_synchronised(const Path &path) {
    tree root = path.root.first;
    tree type = !path.steps.empty()                                ? path.steps.back().type
                : DECL_P(root) && TREE_CODE(root) != FUNCTION_DECL ? TREE_TYPE(root)
                                                                   : NULL_TREE;
    return type && is_synchronised(type);
}

void Evaluator::add_reach(const Reach &reach, bool is_atomic) {
    const Path &path = reach.path;
    if (!is_in_item() || (path.ends_in_copy() && !reach.is_deep) || is_exempt(path))
        return;
    is_atomic |= is_synchronised(path);
    // All that is shared of a copy is what its pointers lead to.
    Reach shared = reach;
    shared.is_locked = has_guard_ || has_lock_;
    shared.path = path.ends_in_copy() ? path.then({Step::POINTEE, NULL_TREE}) : path;
    if (seen_
            .insert({part_, shared.path, reach.writes, reach.is_deep, reach.is_named, reach.is_despite_const,
                     is_atomic, shared.is_locked})
            .second)
        (is_atomic ? found_.synchronised : found_.of_part)[part_].push_back(shared);
}

// What a call has given is then its own memory, and no part of what the call was given.
static Paths restricted(const Paths &held) {
    const auto is_of_call = [](const Path &path) { return EXPR_P(path.root.first); };
    const bool has_call = std::any_of(held.begin(), held.end(), is_of_call);
    Paths kept;
    for (Path path : held) {
        path.is_restrict = true;
        if (!has_call || is_of_call(path))
            kept.insert(path);
    }
    return kept;
}

// The pointers in an object of this type.
Paths Evaluator::load(const Paths &objects, tree type) {
    Paths pointers;
    if (!may_hold_pointers(type))
        return is_wide_enough_for_pointer(type) ? load_handles(objects) : pointers;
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
        if (POINTER_TYPE_P(type) && TYPE_RESTRICT(type))
            held = restricted(held);
        note_carried(object, held);
        pointers += object.steps.empty() ? with_own_steps(held, object.root.first, type) : held;
    }
    return pointers;
}

// The pointers that have been stored in these very integers, or in the unions that they are part of.
Paths Evaluator::load_handles(const Paths &objects) {
    Paths pointers;
    for (const Path &object : objects) {
        tree field = object.steps.empty() ? NULL_TREE : object.steps.back().field;
        for (const auto &[key, paths] : contents_[object.root])
            if (key == field || (key && field && DECL_CONTEXT(key) == DECL_CONTEXT(field) &&
                                 TREE_CODE(DECL_CONTEXT(key)) == UNION_TYPE))
                pointers += paths;
    }
    return pointers;
}

// Whatever their types, as a std::function holds a lambda.
Paths Evaluator::contents_of(const Paths &objects) {
    Paths pointers;
    for (const Path &object : objects)
        for (const auto &[field, paths] : contents_[object.root])
            pointers += paths;
    return pointers;
}

// A lasting variable that this part has not set yet has what an earlier item left in it.
void Evaluator::note_carried(const Path &object, const Paths &held) {
    if (!is_in_item() || !object.steps.empty() || object.copy_at || own_.count(object.root) ||
        assigned_.count(object.root) || !DECL_P(object.root.first) || is_stream_code(object.root.first))
        return;
    for (const Path &pointer : held)
        if (!DECL_P(pointer.root.first))
            carried_.insert(pointer.root);
}

bool Evaluator::is_restrict(const Path &object, tree type) {
    return object.is_restrict || (POINTER_TYPE_P(type) && TYPE_RESTRICT(type)) ||
           (object.steps.empty() && DECL_P(object.root.first) &&
            POINTER_TYPE_P(TREE_TYPE(object.root.first)) && TYPE_RESTRICT(TREE_TYPE(object.root.first)));
}

// A pointer that is stepped is its first value plus a counter.
Paths Evaluator::with_own_steps(const Paths &pointers, tree variable, tree type) const {
    if (!found_.counters.of_items.count(variable) && !found_.counters.inner.count(variable))
        return pointers;
    tree target = pointee_of(type);
    return each(pointers,
                [&](const Path &path) { return path.moved(sum_of(variable) * bytes_of(target), target); });
}

void Evaluator::store(const Paths &objects, const Paths &pointers) {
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

tree Evaluator::lone_variable(const Paths &paths) {
    const bool is_lone =
        paths.size() == 1 && paths.begin()->steps.empty() && DECL_P(paths.begin()->root.first);
    return is_lone ? paths.begin()->root.first : NULL_TREE;
}

void Evaluator::note_change(const Paths &objects, bool is_step, bool is_by_one) {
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

Reaches find_reaches(const StreamTrees &stream) {
    return Evaluator(stream).run();
}
