// Two paths from one root are apart once they take different fields, or the same element of each item's own.
// Paths through different pointers are apart if the types say so.
#define WITH_CXX_FRONT_END
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/library.h"
#include "plugin/gcc/streams/paths.h"

namespace {

// Past these, a path stands for all that lies beyond it and a sum for any number.
constexpr size_t longest_path = 12;
constexpr size_t most_terms = 8;
constexpr HOST_WIDE_INT largest_number = HOST_WIDE_INT_1 << 30;

Sum limited(Sum sum) {
    for (auto term = sum.begin(); term != sum.end();) {
        if (abs_hwi(term->second) > largest_number || term->first.size() > most_terms)
            return sum_of(DATA_FACTOR);
        term = term->second ? std::next(term) : sum.erase(term);
    }
    return sum.size() > most_terms ? sum_of(DATA_FACTOR) : sum;
}

bool is_same_type(tree one, tree other) {
    return one && other && same_type_ignoring_top_level_qualifiers_p(one, other);
}

template <class Set>
tree factor_in(const std::multiset<tree> &factors, const Set &set) {
    const auto found =
        std::find_if(factors.begin(), factors.end(), [&](tree factor) { return set.count(factor); });
    return found == factors.end() ? NULL_TREE : *found;
}

// What tells an item's own element, or row, from its neighbours'; nothing if it has none. A row is taken to
// be as long as the distance between two.
std::optional<Sum> own_place(const Step &step, const Counters &counters) {
    const auto counted = std::find_if(step.bytes.begin(), step.bytes.end(), [&](const auto &term) {
        return factor_in(term.first, counters.of_items);
    });
    if (step.kind != Step::ELEMENT || counted == step.bytes.end() || counted->first.count(DATA_FACTOR) ||
        factor_in(counted->first, counters.inner))
        return std::nullopt;
    std::multiset<tree> width = counted->first;
    tree counter = factor_in(width, counters.of_items);
    width.erase(width.find(counter));
    const HOST_WIDE_INT times = abs_hwi(counted->second);
    const bool has_fixed_width = width.empty() && counters.of_items.at(counter);
    const bool is_row =
        !has_fixed_width || !step.type || times > std::max<HOST_WIDE_INT>(int_size_in_bytes(step.type), 1);
    Sum place;
    for (const auto &[all_factors, number] : step.bytes) {
        std::multiset<tree> factors = all_factors;
        tree inner = factors.count(DATA_FACTOR) ? DATA_FACTOR : factor_in(factors, counters.inner);
        if (inner) {
            factors.erase(factors.find(inner));
            if (!is_row || (factors == width && counters.of_items.at(counter) && abs_hwi(number) >= times))
                return std::nullopt;
        } else if (!factors.empty()) {
            place[factors] = number;
        } else if (has_fixed_width) {
            place[factors] = number >= 0 ? number / times : -1 - (-number - 1) / times;
        }
    }
    return limited(place);
}

bool is_constant(const Sum &sum) {
    return sum.empty() || (sum.size() == 1 && sum.begin()->first.empty());
}

bool are_apart(const Step &one, const Step &other, const Counters &counters) {
    if (one.kind == Step::FIELD && other.kind == Step::FIELD)
        return one.field && other.field && one.field != other.field &&
               TREE_CODE(DECL_CONTEXT(one.field)) != UNION_TYPE;
    if (one.kind != Step::ELEMENT || other.kind != Step::ELEMENT)
        return one.kind != other.kind && one.kind != Step::POINTEE && other.kind != Step::POINTEE &&
               !one.field && !other.field;
    if (is_constant(one.bytes) && is_constant(other.bytes))
        return one.bytes != other.bytes && is_same_type(one.type, other.type);
    const std::optional<Sum> place = own_place(one, counters);
    return place && place == own_place(other, counters);
}

bool has_pointee_from(const Path &path, size_t first) {
    return std::any_of(path.steps.begin() + first, path.steps.end(),
                       [](const Step &step) { return step.kind == Step::POINTEE; });
}

// Given that the steps before these lead to one object.
bool meet_from(const Reach &one, size_t first, const Reach &other, size_t second, const Counters &counters) {
    const std::vector<Step> &left = one.path.steps;
    const std::vector<Step> &right = other.path.steps;
    for (; first < left.size() && second < right.size(); first++, second++) {
        if (are_apart(left[first], right[second], counters))
            return false;
        if (left[first].kind != right[second].kind)
            break;
    }
    const bool one_goes_on = has_pointee_from(one.path, first);
    const bool other_goes_on = has_pointee_from(other.path, second);
    return one_goes_on == other_goes_on || (one_goes_on ? other.is_deep : one.is_deep);
}

// The position of the last POINTEE, or the number of steps.
size_t last_pointee(const Path &path) {
    for (size_t index = path.steps.size(); index-- > 0;)
        if (path.steps[index].kind == Step::POINTEE)
            return index;
    return path.steps.size();
}

bool is_parameter_itself(const Path &path, size_t steps) {
    return steps == 2 && TREE_CODE(path.root.first) == PARM_DECL && path.steps[1].bytes.empty() &&
           DECL_CONTEXT(path.root.first) == current_function_decl &&
           POINTER_TYPE_P(TREE_TYPE(path.root.first));
}

// Whether the last unknown pointer of `one` could lead to an object on the path of `other`. A pointer that
// came from outside the function cannot lead to its variables.
Meeting meeting_by_type(const Reach &one, const Reach &other, const Counters &counters) {
    const size_t pointee = last_pointee(one.path);
    tree root = other.path.root.first;
    const bool is_global = VAR_P(root) && is_global_var(root) && !TREE_READONLY(root);
    if (pointee + 1 >= one.path.steps.size() || one.path.is_restrict || other.path.is_restrict ||
        (!is_global && !other.path.has_pointee()))
        return Meeting::NEVER;
    // Then each item has a pointer of its own, though two may be equal.
    const bool varies =
        counters.is_items_own({one.path.root, {one.path.steps.begin(), one.path.steps.begin() + pointee}});
    tree type = one.path.steps[pointee].type;
    if (!type || class_name(type) == "_IO_FILE")
        return Meeting::NEVER;
    const size_t start = other.path.has_pointee() ? last_pointee(other.path) + 2 : 0;
    for (size_t count = start; count <= other.path.steps.size(); count++) {
        tree there = count ? other.path.steps[count - 1].type : TREE_TYPE(root);
        const bool is_last = count == other.path.steps.size();
        if (!is_same_type(type, there && is_last ? strip_array_types(there) : there))
            continue;
        if (!varies && one.path.root == other.path.root && count == pointee + 2 &&
            !(one.path.steps[pointee ? pointee - 1 : 0] < other.path.steps[pointee ? pointee - 1 : 0]) &&
            !(other.path.steps[pointee ? pointee - 1 : 0] < one.path.steps[pointee ? pointee - 1 : 0]))
            continue; // the same pointer
        if (CLASS_TYPE_P(type) && !meet_from(one, pointee + 2, other, count, counters))
            continue;
        return CLASS_TYPE_P(type) && is_parameter_itself(one.path, pointee + 2) &&
                       is_parameter_itself(other.path, count) && other.path.has_pointee()
                   ? Meeting::IF_SAME_PARAMETERS
                   : Meeting::IF_OVERLAPPING;
    }
    return Meeting::NEVER;
}

// What members that are out of view may point to.
#define ANY_TYPE void_type_node

// What the pointers in an object of the program's own class could change, and theirs in turn. Bytes could be
// anything, and are most often the object's own buffer.
void add_types_behind(tree type, std::set<tree> &types) {
    type = type ? strip_array_types(type) : NULL_TREE;
    if (!type || !may_hold_pointers(type))
        return;
    if (tree target = pointee_of(type)) {
        tree plain = TYPE_MAIN_VARIANT(target);
        const bool is_candidate = CLASS_TYPE_P(plain)
                                      ? TYPE_NAME(plain) && !is_library_class(plain)
                                      : ARITHMETIC_TYPE_P(plain) && int_size_in_bytes(plain) > 1;
        if (is_candidate && !(POINTER_TYPE_P(type) && TYPE_RESTRICT(type)) && types.insert(plain).second)
            add_types_behind(plain, types);
        return;
    }
    if (has_unseen_members(type))
        types.insert(ANY_TYPE);
    for (tree field = CLASS_TYPE_P(type) ? TYPE_FIELDS(type) : NULL_TREE; field; field = DECL_CHAIN(field))
        if (TREE_CODE(field) == FIELD_DECL && !DECL_VIRTUAL_P(field))
            add_types_behind(TREE_TYPE(field), types);
}

tree type_at_end(const Path &path) {
    return path.steps.empty() ? TREE_TYPE(path.root.first) : path.steps.back().type;
}

// Whether a function that is out of view, given an object that came from elsewhere, could follow its pointers
// to what `other` reaches.
bool meets_behind(const Reach &deep, const Reach &other, const Counters &counters) {
    if (!deep.is_deep || !deep.path.has_pointee() || !other.path.has_pointee() || deep.path.is_restrict ||
        other.path.is_restrict || counters.is_items_own(deep.path))
        return false;
    std::set<tree> behind;
    std::set<tree> reached;
    add_types_behind(type_at_end(deep.path), behind);
    if (other.is_deep)
        add_types_behind(type_at_end(other.path), reached);
    if (tree target = other.path.steps[last_pointee(other.path)].type)
        reached.insert(TYPE_MAIN_VARIANT(target));
    return behind.count(ANY_TYPE) ||
           std::any_of(reached.begin(), reached.end(), [&](tree type) { return behind.count(type); });
}

} // namespace

Sum sum_of(tree factor, HOST_WIDE_INT times) {
    return limited({{factor ? std::multiset<tree>{factor} : std::multiset<tree>(), times}});
}

Sum operator+(Sum left, const Sum &right) {
    for (const auto &[factors, number] : right)
        left[factors] += number;
    return limited(left);
}

Sum operator*(const Sum &left, const Sum &right) {
    Sum product;
    for (const auto &[first, first_number] : left)
        for (const auto &[second, number] : right) {
            std::multiset<tree> factors = second;
            factors.insert(first.begin(), first.end());
            product[factors] += first_number * number;
        }
    return limited(product);
}

Path Path::then(const Step &step) const {
    Path longer = *this;
    if (steps.size() < longest_path)
        longer.steps.push_back(step);
    return longer;
}

Path Path::moved(const Sum &bytes, tree type) const {
    const Step *last = steps.empty() ? nullptr : &steps.back();
    // Going back from a member leads to the object that has it.
    if (last && last->field && is_constant(bytes) && !bytes.empty() && bytes.begin()->second < 0) {
        Path whole = *this;
        whole.steps.pop_back();
        return whole;
    }
    if (!last || last->kind != Step::ELEMENT ||
        (last->type && TREE_CODE(last->type) == ARRAY_TYPE && !is_same_type(last->type, type)))
        return then({Step::ELEMENT, type, NULL_TREE, bytes});
    Path path = *this;
    path.steps.back().bytes = last->bytes + bytes;
    path.steps.back().type = type && !VOID_TYPE_P(type) ? type : last->type;
    return path;
}

bool Path::has_pointee() const {
    return has_pointee_from(*this, 0);
}

bool Path::ends_in_copy() const {
    return copy_at && !has_pointee_from(*this, *copy_at);
}

bool Counters::is_items_own(const Path &path) const {
    return std::any_of(path.steps.begin(), path.steps.end(),
                       [&](const Step &step) { return own_place(step, *this).has_value(); });
}

bool Counters::may_differ_between_items(const Path &path) const {
    for (const Step &step : path.steps)
        for (const auto &[factors, number] : step.bytes)
            if (factors.count(DATA_FACTOR) || factor_in(factors, of_items))
                return true;
    return false;
}

// A call that is out of view gives memory with such an index, which only stands for not knowing which.
bool Path::is_indexed_by_data() const {
    for (size_t index = DECL_P(root.first) ? 0 : 1; index < steps.size(); index++)
        for (const auto &[factors, number] : steps[index].bytes)
            if (factors.count(DATA_FACTOR))
                return true;
    return false;
}

Meeting find_meeting(const Reach &one, const Reach &other, const Counters &counters) {
    if (one.path.root == other.path.root && meet_from(one, 0, other, 0, counters))
        return Meeting::MAYBE;
    if (meets_behind(one, other, counters) || meets_behind(other, one, counters))
        return Meeting::IF_OVERLAPPING;
    return std::max(meeting_by_type(one, other, counters), meeting_by_type(other, one, counters));
}
