// The parts of a stream, which are its source and its stages, work on different items at the same time. That
// gives the plain loop's result if no part needs what a later one did to a variable for an earlier item.
// Where one may, the stream runs an item at a time with every variable in place, and a warning says why.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "libofl/abi/stream.h"
#include "plugin/gcc/streams/effects.h"
#include "plugin/gcc/streams/library.h"
#include "plugin/gcc/streams/plan.h"
#include "plugin/gcc/streams/reaches.h"
#include "plugin/gcc/streams/shared_globals.h"
#include "plugin/gcc/streams/trees.h"

namespace {

bool warns_of_serial_streams = true;

// Each item has room for the copy, whether or not it is made.
constexpr HOST_WIDE_INT largest_copy = 1 << 20;

constexpr unsigned arguments_of_stage = 2;
constexpr unsigned arguments_of_variable = 7;

// A container claims a copy constructor even if its elements have none.
bool is_copyable(tree type) {
    type = complete_type(strip_array_types(type));
    if (!CLASS_TYPE_P(type))
        return SCALAR_TYPE_P(type) || VECTOR_TYPE_P(type);
    if (!COMPLETE_TYPE_P(type) || TYPE_POLYMORPHIC_P(type) || !get_copy_ctor(type, tf_none))
        return false;
    if (!CLASSTYPE_TEMPLATE_INFO(type) || !is_library_class(type) || class_name(type) == "shared_ptr")
        return true;
    tree arguments = INNERMOST_TEMPLATE_ARGS(CLASSTYPE_TI_ARGS(type));
    for (int index = 0; index < TREE_VEC_LENGTH(arguments); index++)
        if (tree argument = TREE_VEC_ELT(arguments, index); CLASS_TYPE_P(argument) && !is_copyable(argument))
            return false;
    return true;
}

bool has_room(tree type, Copying copying) {
    if (copying == Copying::NOTHING || is_synchronised(complete_type(type)) || !COMPLETE_TYPE_P(type) ||
        !TYPE_SIZE(type) || !TREE_CONSTANT(TYPE_SIZE(type)) || int_size_in_bytes(type) > largest_copy)
        return false;
    return copying == Copying::SCALAR ? SCALAR_TYPE_P(type) : is_copyable(type);
}

unsigned number_of(tree argument) {
    return TREE_INT_CST_LOW(constant_value(argument));
}

void set_initial_value(tree argument, int value) {
    DECL_INITIAL(variable_named_by(argument)) = build_int_cst(integer_type_node, value);
}

template <class Range>
bool has(const Range &range, tree wanted) {
    return std::find(range.begin(), range.end(), wanted) != range.end();
}

// The blocks in `statements` that declare a generated variable with that role, each with the variable.
std::vector<std::pair<tree, tree>> find_declared(tree statements, const char *role) {
    struct Search {
        const char *role;
        std::vector<std::pair<tree, tree>> found;
    } search = {role, {}};
    const auto step = [](tree *node, int * /*descends*/, void *context) {
        auto &state = *static_cast<Search *>(context);
        for (tree variable = TREE_CODE(*node) == BIND_EXPR ? BIND_EXPR_VARS(*node) : NULL_TREE; variable;
             variable = DECL_CHAIN(variable))
            if (VAR_P(variable) && is_stream_code(variable, state.role))
                state.found.emplace_back(*node, variable);
        return NULL_TREE;
    };
    cp_walk_tree_without_duplicates(&statements, step, &search);
    return search.found;
}

struct Part {
    tree statements;
    tree skipped;
    bool has_items_at_once;
    Behaviour behaviour;
};

struct Variable {
    tree declaration;
    tree slot_pointer = NULL_TREE; // null if no stage lists it
    bool has_room = false;
    size_t owner = 0;
    bool is_overwritten = false;
    Elements elements = Elements::UNKNOWN;
};

// What one part does to one variable.
struct Touch : Effect {
    bool bypasses_slot = false;
};

class Plan {
public:
    Plan(tree loop, const std::vector<bool> &at_once, location_t location) : location_(location) {
        // Those of a stream in the source come earlier.
        tree sending = find_declared(loop, "place").back().first;
        travelling_ = behaviour_of(sending, find_declared(sending, "stage").front().first).named;
        trees_.loop = loop;
        trees_.sending = sending;
        add_part(loop, sending, false);
        for (const auto &[block, closure] : find_declared(sending, "stage"))
            add_part(DECL_SAVED_TREE(lambda_function(TREE_TYPE(closure))), NULL_TREE,
                     at_once[parts_.size() - 1]);
    }

    // Between the items that wait at a Pure loop, these would be held or overwritten.
    bool may_gather(size_t stage) const {
        const Behaviour &behaviour = parts_[stage + 1].behaviour;
        return !behaviour.locks && !behaviour.uses_thread_local;
    }

    Way choose_way(const Variable &variable) {
        seen_.insert(variable.declaration);
        if (is_synchronised(type_of_value(variable.declaration)))
            return Way::IN_PLACE;
        std::vector<Touch> touches;
        for (const Part &part : parts_)
            touches.push_back(touch_of(variable, part));
        const size_t first =
            std::find_if(touches.begin(), touches.end(), [](const Touch &touch) { return touch.changes(); }) -
            touches.begin();
        // The source may change a scalar where that does not show.
        if (first == touches.size())
            return variable.has_room && SCALAR_TYPE_P(type_of_value(variable.declaration)) &&
                           variable.owner == 0 &&
                           (parts_[0].behaviour.has_unseen_effects ||
                            DECL_IN_SYSTEM_HEADER(variable.declaration)) &&
                           !is_pointed_at(touches[0])
                       ? Way::COPY
                       : Way::IN_PLACE;
        if (const std::optional<Way> way = way_with_copy(variable, touches, first))
            return *way;
        check_in_place(variable, touches);
        return Way::IN_PLACE;
    }

    // The variables that the stages use without listing them.
    void check_unlisted() {
        for (const Part &part : parts_)
            for (tree variable : part.behaviour.named)
                if (!seen_.count(variable) && is_shared(variable))
                    choose_way({variable});
    }

    // A variable of one round ends with that round, or moves into the item.
    void check_lifetimes() {
        const Part &source = parts_[0];
        for (tree variable : source.behaviour.declared) {
            if (is_global_var(variable) || !DECL_NAME(variable) || TYPE_REF_P(TREE_TYPE(variable)) ||
                is_normal_capture_proxy(variable))
                continue;
            for (const auto &[pointer, survives_move] :
                 effect_on(variable, source.statements, source.skipped).pointers)
                if (pointer != variable && has(travelling_, pointer) &&
                    !(survives_move && has(travelling_, variable)))
                    make_serial(DECL_SOURCE_LOCATION(pointer),
                                "%qD points into a variable of the loop's body", pointer);
        }
    }

    void note_way(const Variable &variable, Way way) {
        if (way != Way::IN_PLACE)
            trees_.copies[variable.slot_pointer] = variable.owner + (way == Way::COPY);
    }

    // What the parts share by any route, once the ways are known.
    void check_reaches() {
        if (is_serial_)
            return;
        for (size_t part = 1; part < parts_.size(); part++)
            trees_.stages.push_back(parts_[part].statements);
        const Reaches reaches = find_reaches(trees_);
        for (size_t part = 0; part < parts_.size(); part++)
            for (const Reach &reach : reaches.of_part[part])
                if (reach.writes && !is_serial_)
                    check_write(reaches, part, reach);
        const std::vector<std::vector<Reach>> all = with_synchronised(reaches);
        for (size_t part = 0; part < parts_.size(); part++)
            for (const Reach &reach : all[part])
                if (reach.writes && !is_serial_ && !is_thread_local(reach.path.root.first))
                    check_later_readers(reaches, all, part, reach);
        if (reaches.foreign_errno != UNKNOWN_LOCATION)
            make_serial(reaches.foreign_errno, "a stage reads the %qE of another part",
                        get_identifier("errno"));
        std::vector<uint32_t> flags;
        for (const Part &part : parts_)
            flags.push_back((part.has_items_at_once ? OFFLOAD_USE_IS_REPLICATED : 0) |
                            (part.behaviour.locks ? OFFLOAD_USE_IS_LOCKED : 0));
        test_of_globals_ = is_serial_ ? NULL_TREE : test_for_shared_globals(reaches, flags, location_);
    }

    // Whether the stream is serial, for the program to work out.
    tree serial_condition() const {
        tree condition = build_int_cst(integer_type_node, is_serial_);
        for (const auto &[one, other] : is_serial_ ? decltype(distinct_)() : distinct_)
            condition = build2(BIT_IOR_EXPR, integer_type_node, condition,
                               build2(EQ_EXPR, integer_type_node, build1(NOP_EXPR, ptr_type_node, one),
                                      build1(NOP_EXPR, ptr_type_node, other)));
        return test_of_globals_ ? build2(BIT_IOR_EXPR, integer_type_node, condition, test_of_globals_)
                                : condition;
    }

private:
    static tree name_of(const Reaches &reaches, const Path &path) {
        for (auto step = path.steps.rbegin(); step != path.steps.rend(); ++step)
            if (step->field && DECL_NAME(step->field) && !DECL_VIRTUAL_P(step->field))
                return DECL_NAME(step->field);
        const auto holder = reaches.names.find(path.root);
        tree root =
            DECL_P(path.root.first) || holder == reaches.names.end() ? path.root.first : holder->second;
        if (identifier_p(path.root.first))
            return path.root.first;
        return DECL_P(root) && DECL_NAME(root) ? DECL_NAME(root) : get_identifier("a call's result");
    }

    // Each thread has its own scratch, and a stage starts with the launching thread's values.
    void check_thread_local(const Reaches &reaches, size_t part, const Reach &write) {
        tree variable = write.path.root.first;
        for (size_t other = 0; other < parts_.size(); other++) {
            bool reads = false;
            bool writes = false;
            bool names = false;
            for (const Reach &reach : reaches.of_part[other]) {
                if (reach.path.root.first != variable)
                    continue;
                (reach.writes ? writes : reads) = true;
                names |= reach.is_named && !has(parts_[other].behaviour.declared, variable);
            }
            if ((other != part && reads && !writes) || (other > 0 && names))
                make_serial(write.location, "the loop changes the thread-local %qE", DECL_NAME(variable));
        }
    }

    // As `bins[value]++` does, which expects items to meet.
    static bool accumulates_by_data(const Reaches &reaches, size_t part, const Reach &write) {
        const auto reads_it = [&](const Reach &reach) {
            return !reach.writes && !(reach.path < write.path) && !(write.path < reach.path);
        };
        return write.path.is_indexed_by_data() && !write.path.is_restrict &&
               !reaches.counters.is_items_own(write.path) &&
               std::any_of(reaches.of_part[part].begin(), reaches.of_part[part].end(), reads_it);
    }

    static std::vector<std::vector<Reach>> with_synchronised(const Reaches &reaches) {
        std::vector<std::vector<Reach>> all = reaches.of_part;
        for (size_t part = 0; part < all.size(); part++)
            all[part].insert(all[part].end(), reaches.synchronised[part].begin(),
                             reaches.synchronised[part].end());
        return all;
    }

    // A lock or an atomic lets parts update one object in any order. But a later part that only looks at it
    // would see the work of later items.
    void check_later_readers(const Reaches &reaches, const std::vector<std::vector<Reach>> &all, size_t part,
                             const Reach &write) {
        for (size_t later = part + 1; later < parts_.size(); later++) {
            location_t read = UNKNOWN_LOCATION;
            bool writes = false;
            for (const Reach &reach : all[later]) {
                if (find_meeting(write, reach, reaches.counters) != Meeting::MAYBE)
                    continue;
                writes |= reach.writes;
                read = located(reach.location);
            }
            if (read != UNKNOWN_LOCATION && !writes &&
                make_serial(write.location, "this changes %qE before a later stage has read it",
                            name_of(reaches, write.path)))
                inform(read, "it is read here");
        }
    }

    void check_write(const Reaches &reaches, size_t part, const Reach &write) {
        tree root = write.path.root.first;
        if (is_thread_local(root))
            return check_thread_local(reaches, part, write);
        tree name = name_of(reaches, write.path);
        if (parts_[part].has_items_at_once && !identifier_p(root) && !write.is_despite_const &&
            !write.is_locked &&
            (!reaches.counters.may_differ_between_items(write.path) ||
             accumulates_by_data(reaches, part, write)))
            make_serial(write.location, "what %qE holds or leads to would be changed for several at once",
                        name);
        for (size_t other = 0; other < parts_.size(); other++)
            for (const Reach &reach : reaches.of_part[other]) {
                const Meeting meeting = other == part || (write.is_locked && reach.is_locked)
                                            ? Meeting::NEVER
                                            : find_meeting(write, reach, reaches.counters);
                if (meeting == Meeting::IF_SAME_PARAMETERS)
                    distinct_.insert({root, reach.path.root.first});
                else if (meeting != Meeting::NEVER && make_serial(write.location,
                                                                  "this changes what %qE holds or leads to, "
                                                                  "which another part of the loop may reach",
                                                                  name))
                    inform(located(reach.location),
                           meeting == Meeting::MAYBE
                               ? "it is reached here, through %qE"
                               : "%qE may lead there; if not, declare a pointer %<__restrict%>",
                           name_of(reaches, reach.path));
            }
    }

    void add_part(tree statements, tree skipped, bool has_items_at_once) {
        parts_.push_back({statements, skipped, has_items_at_once, behaviour_of(statements, skipped)});
    }

    bool is_shared(tree variable) const {
        if (DECL_IN_SYSTEM_HEADER(variable) || DECL_ARTIFICIAL(variable) || is_thread_local(variable))
            return false;
        if (TREE_CODE(variable) == FIELD_DECL || is_global_var(variable))
            return true;
        tree function = current_function_decl;
        while (function && function != DECL_CONTEXT(variable))
            function = decl_function_context(function);
        return function && !has(parts_[0].behaviour.declared, variable);
    }

    bool is_pointed_at(const Touch &source) const {
        return std::any_of(source.pointers.begin(), source.pointers.end(),
                           [&](const auto &pointer) { return has(travelling_, pointer.first); });
    }

    static Touch touch_of(const Variable &variable, const Part &part) {
        Touch touch = {effect_on(variable.declaration, part.statements, part.skipped)};
        if (!variable.slot_pointer || part.skipped)
            return touch;
        touch.bypasses_slot = touch.uses();
        const Effect listed = effect_on(variable.slot_pointer, part.statements, NULL_TREE);
        if (listed.uses() && listed.change >= touch.change)
            static_cast<Effect &>(touch) = listed;
        return touch;
    }

    // Part number `first` is the first to change it.
    std::optional<Way> way_with_copy(const Variable &variable, const std::vector<Touch> &touches,
                                     size_t first) const {
        bool is_changed_later = false;
        for (size_t index = 0; index < touches.size(); index++) {
            if (touches[index].bypasses_slot && (index != first || parts_[first].has_items_at_once))
                return std::nullopt;
            if (index < first && touches[index].uses())
                return std::nullopt;
            is_changed_later |= index > first && touches[index].changes();
        }
        if (!variable.has_room || variable.owner != first || is_pointed_at(touches[0]))
            return std::nullopt;
        if (!is_changed_later && !parts_[first].has_items_at_once)
            return Way::COPY;
        return variable.is_overwritten && !touches[first].bypasses_slot ? std::optional(Way::PRIVATE)
                                                                        : std::nullopt;
    }

    // Parts may share a variable as threads would: under a lock, or each with elements of its own. But a
    // stage that lists a variable counts on its value for the item, if an earlier part has given it one.
    bool is_exclusive(const Variable &variable, const Touch &touch, size_t part) const {
        if (!touch.changes() || parts_[part].behaviour.locks)
            return false;
        if (touch.change == Extent::WHOLE || !variable.slot_pointer)
            return touch.change == Extent::WHOLE;
        return touch.change == Extent::MEMBER || variable.elements == Elements::THE_SAME ||
               (part == variable.owner && variable.elements != Elements::THEIR_OWN);
    }

    void check_in_place(const Variable &variable, const std::vector<Touch> &touches) {
        for (size_t changer = 0; changer < touches.size(); changer++) {
            if (!is_exclusive(variable, touches[changer], changer))
                continue;
            const location_t change = touches[changer].change_location;
            if (changer == 0 && touches[0].change == Extent::WHOLE && is_pointed_at(touches[0]))
                make_serial(change, "the source changes %qD while an item points into it",
                            variable.declaration);
            if (parts_[changer].has_items_at_once)
                make_serial(change, "%qD would be changed for several at once", variable.declaration);
            for (size_t user = 0; user < touches.size(); user++)
                if (user != changer && touches[user].uses() &&
                    make_serial(change,
                                changer ? "this stage changes %qD, which another part of the loop uses"
                                        : "the source changes %qD, and a copy would not do for a stage",
                                variable.declaration))
                    inform(
                        located(touches[user].changes() ? touches[user].change_location : touches[user].use),
                        touches[user].changes() ? "it is also changed here" : "it is used here");
        }
    }

    location_t located(location_t location) const {
        return location == BUILTINS_LOCATION ? location_ : location;
    }

    // Returns whether it has warned.
    bool make_serial(location_t location, const char *reason, tree variable) {
        if (std::exchange(is_serial_, true) || !warns_of_serial_streams)
            return false;
        const std::string text = std::string("the stream runs one item at a time, because ") + reason +
                                 " [-fplugin-arg-ofl-warn-serial-stream]";
        return warning_at(located(location), 0, text.c_str(), variable);
    }

    location_t location_;
    std::vector<Part> parts_;
    std::vector<tree> travelling_; // of the variables that the loop declares
    std::set<tree> seen_;
    StreamTrees trees_;
    std::set<std::pair<tree, tree>> distinct_; // parameters that have to differ
    tree test_of_globals_ = NULL_TREE;
    bool is_serial_ = false;
};

Variable read_variable(const BuiltinCall &call, unsigned first) {
    tree pointer = pointer_of_slot(TREE_TYPE(TREE_TYPE(call[first + 1])));
    tree variable = variable_named_by(call[first]);
    return {variable ? variable : pointer,
            pointer,
            has_room(type_of_value(pointer), Copying(number_of(call[first + 3]))),
            number_of(call[first + 4]),
            number_of(call[first + 5]) != 0,
            Elements(number_of(call[first + 6]))};
}

} // namespace

tree resolve_copy_type(const BuiltinCall &call) {
    tree type = TREE_TYPE(TREE_TYPE(call[0]));
    return build_zero_cst(
        build_pointer_type(has_room(type, Copying(number_of(call[1]))) ? type : char_type_node));
}

tree resolve_plan(const BuiltinCall &call) {
    if (seen_error())
        return void_node;
    const unsigned stage_count = number_of(call[1]);
    const unsigned first_variable = 2 + stage_count * arguments_of_stage;
    std::vector<bool> at_once;
    for (unsigned stage = 0; stage < stage_count; stage++)
        at_once.push_back(number_of(call[2 + stage * arguments_of_stage]));
    Plan plan(cur_stmt_list, at_once, call.location);
    std::vector<std::pair<tree, Way>> ways;
    for (unsigned first = first_variable; first < call.arguments.length(); first += arguments_of_variable) {
        const Variable variable = read_variable(call, first);
        ways.emplace_back(call[first + 2], plan.choose_way(variable));
        plan.note_way(variable, ways.back().second);
    }
    plan.check_unlisted();
    plan.check_lifetimes();
    plan.check_reaches();
    DECL_INITIAL(variable_named_by(call[0])) = plan.serial_condition();
    for (unsigned stage = 0; stage < stage_count; stage++)
        set_initial_value(call[3 + stage * arguments_of_stage], plan.may_gather(stage));
    for (const auto &[argument, way] : ways)
        DECL_INITIAL(variable_named_by(argument)) = build3(
            COND_EXPR, integer_type_node,
            build2(NE_EXPR, boolean_type_node, variable_named_by(call[0]), integer_zero_node),
            build_int_cst(integer_type_node, int(Way::IN_PLACE)), build_int_cst(integer_type_node, int(way)));
    return void_node;
}

void register_plan(const Options &options) {
    warns_of_serial_streams = options.warn_serial_stream;
}
