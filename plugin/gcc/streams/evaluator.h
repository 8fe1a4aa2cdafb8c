// Evaluates the function so far, and then the stream, with sets of paths for values. What is stored in an
// object is added to its contents, in no order. A call of a function that is in view is followed with its own
// arguments. It all runs twice, since a variable may change below where it is used.
#pragma once

#include "plugin/gcc/streams/reaches.h"
#include "plugin/gcc/streams/trees.h"

class Evaluator {
public:
    explicit Evaluator(const StreamTrees &stream);
    Reaches run();

private:
    struct Argument {
        Paths value;
        Sum number;
        tree type;
    };
    using Arguments = std::vector<Argument>;

    bool is_in_item() const { return is_in_stream_ && loop_depth_ > 0; }

    // reaches.cc
    void evaluate_all();
    void touch(const Paths &paths, bool writes, bool is_deep = false);
    void add_reach(const Reach &reach, bool is_atomic);
    void touch_despite_const(const Paths &paths);
    void note_errno(bool writes);
    Paths load(const Paths &objects, tree type);
    Paths load_handles(const Paths &objects);
    Paths contents_of(const Paths &objects);
    void note_carried(const Path &object, const Paths &held);
    static bool is_restrict(const Path &object, tree type);
    Paths with_own_steps(const Paths &pointers, tree variable, tree type) const;
    void store(const Paths &objects, const Paths &pointers);
    static tree lone_variable(const Paths &paths);
    void note_change(const Paths &objects, bool is_step, bool is_by_one);

    // reaches_of_expressions.cc
    Paths place(tree expression);
    Paths place_of_member(tree member);
    static Paths elements(const Paths &arrays, tree type, const Sum &index);
    Sum index_in(tree expression);
    Sum number(tree expression);
    Sum named_number(tree expression);
    bool is_steady(const Sum &sum) const;
    bool leads_to_item(tree argument);
    void declare(tree variable);
    void initialise(const Paths &objects, tree initial);
    bool is_made_from(tree expression, const Paths &objects);
    Paths assign(tree assignment);
    void bind_slots(tree sending);
    void bind_slot(const Call &call);
    Paths read(tree expression);
    Paths make_closure(tree type);
    void declare_and_initialise(tree variable);
    Paths value(tree node);
    Paths compound_value(tree node);
    Paths value_of_operands(tree node);

    // reaches_of_calls.cc
    Paths evaluate_call(tree node, const Paths *object);
    bool may_follow(tree function) const;
    Paths follow(tree function, const Arguments &arguments, tree call);
    void call_back(const Paths &paths, const Arguments &arguments, tree call);
    Paths new_memory(tree call, tree type, bool is_own);
    Paths whole_ranges(const Paths &pointers) const;
    bool pass_to_unseen(const Call &call, const Argument &argument, unsigned index, tree node);
    void pass_const_to_unseen(const Paths &objects, tree type);
    static bool is_range(const Arguments &arguments);
    void note_unseen(tree callee);
    void call_function_object(tree method, const Paths &objects, tree call);
    void connect_arguments(tree function, const Arguments &arguments);
    Paths connect_result(const Paths &memory, tree type, const Arguments &arguments);
    Paths call_unseen(const Call &call, const Arguments &arguments, tree node);

    // reaches_of_library.cc
    void note_locking(tree function, const Arguments &arguments);
    Paths use_pointer_class(tree method, const Arguments &arguments);
    Paths pointers_given(const Argument &argument);
    std::optional<Paths> call_library(tree function, const Arguments &arguments);
    Paths held_by(const Arguments &arguments);
    Paths handles_of(const Arguments &arguments, size_t first);

    const StreamTrees &stream_;
    Reaches found_;
    std::set<std::tuple<size_t, Path, bool, bool, bool, bool, bool, bool>> seen_;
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
    bool has_guard_ = false;          // of a lock, in a scope around this place
    bool has_lock_ = false;           // that it has taken by a call
    bool may_have_set_errno_ = false; // so far in this part
    unsigned loop_depth_ = 0;
    std::vector<tree> calls_;
    tree site_ = NULL_TREE;
    unsigned followed_ = 0;
    location_t location_ = BUILTINS_LOCATION;
};

Paths &operator+=(Paths &paths, const Paths &more);
Paths variable_path(tree variable);
Sum bytes_of(tree type);

template <class Change>
Paths each(const Paths &paths, Change change) {
    Paths changed;
    for (const Path &path : paths)
        changed.insert(change(path));
    return changed;
}
