// The standard algorithms that are one parallel loop. A body takes an index, and is copied for each.
//
// The functions that launch are noexcept, because the standard ends a program whose callback throws.
#pragma once
#pragma GCC system_header

#include <ofl/algorithms/storage.hpp>

namespace ofl::algorithms {

template <class Body>
void for_each_index(size_t count, const Body &shared_body) noexcept {
    __offload_for (size_t index = 0; index < count; index++) {
        Body body = shared_body;
        body(index);
    }
}

template <class T, class Body>
T add_up(size_t count, T sum, const Body &shared_body) noexcept {
    const bool has_runs =
        !ofl_on_device() && count >= OFL_LEAST_FOR_RUNS && !__offload_algorithm_groups(count);
    const size_t length = has_runs ? count / OFL_RUNS_AT_ONCE : 0;
    if (has_runs) {
        __offload_for (size_t index = 0; index < length; index++)
            __reduce(+ : sum) {
                Body body = shared_body;
                for (uint32_t run = 0; run < OFL_RUNS_AT_ONCE; run++)
                    sum += body(index + run * length);
            }
    }
    __offload_for (size_t index = OFL_RUNS_AT_ONCE * length; index < count; index++)
        __reduce(+ : sum) {
            Body body = shared_body;
            sum += body(index);
        }
    return sum;
}

// The first index for which the body is true, or `count`. Each launch looks several times as far as the last,
// so that the time follows the distance to the match.
template <class Body>
size_t first_index(size_t count, const Body &shared_body) noexcept {
    const bool has_groups = __offload_algorithm_groups(count) != 0;
    const size_t growth = has_groups ? 8 : 2;
    size_t found = count;
    for (size_t begin = 0, end = has_groups ? 1 << 20 : 1 << 14; begin < found; begin = end, end *= growth) {
        end = ofl_smaller(end, count);
        __offload_for (size_t index = begin; index < end; index++)
            __reduce(min : found) {
                Body body = shared_body;
                size_t candidate = body(index) ? index : ~size_t{};
                found = candidate < found ? candidate : found;
            }
    }
    return found;
}

// A body that gives a callback's result for the elements at an index, as a T.
template <class T, class Function, class... Iterators>
auto applying(Function &function, Iterators... firsts) {
    return [held = hold(function), firsts...](size_t index) mutable -> T {
        return (*held)(*advanced(firsts, index)...);
    };
}

// A body that tells whether the predicate's answer for an element is `Wanted`.
template <bool Wanted, class Iterator, class Predicate>
auto testing(Iterator first, Predicate &predicate) {
    return [first, held = hold(predicate)](size_t index) mutable {
        return static_cast<bool>((*held)(*advanced(first, index))) == Wanted;
    };
}

// An object is not copied, since its == may compare addresses.
template <class T>
auto equalling(const T &value) {
    using Kept = Held<const T, std::is_scalar_v<T>>;
    return [held = Kept(value)](auto &&element) mutable { return element == *held; };
}

template <class Iterator, class Function>
Iterator visit_all(Iterator first, size_t count, Function &function) {
    for_each_index(count, [first, held = hold(function)](size_t index) mutable {
        (void)(*held)(*advanced(first, index));
    });
    return advanced(first, count);
}

template <class Output, class T>
Output fill_with(Output to, size_t count, const T &value) {
    using Kept = Held<const T, is_plain_bytes<T, largest_held> && takes_only_value<Value<Output>, T>>;
    for_each_index(count, [to, held = Kept(value)](size_t index) mutable { *advanced(to, index) = *held; });
    return advanced(to, count);
}

template <class Iterator, class Output>
Output copy_all(Iterator first, size_t count, Output to) {
    for_each_index(count, [first, to](size_t index) { *advanced(to, index) = *advanced(first, index); });
    return advanced(to, count);
}

template <class Output, class Function, class... Iterators>
Output transform_all(size_t count, Output to, Function &function, Iterators... firsts) {
    for_each_index(count, [to, held = hold(function), firsts...](size_t index) mutable {
        *advanced(to, index) = (*held)(*advanced(firsts, index)...);
    });
    return advanced(to, count);
}

template <class Iterator, class Predicate>
Distance<Iterator> count_matches(Iterator first, size_t count, Predicate &&predicate) {
    return static_cast<Distance<Iterator>>(add_up(count, size_t{}, testing<true>(first, predicate)));
}

template <bool Wanted, class Iterator, class Predicate>
Iterator find_first(Iterator first, size_t count, Predicate &&predicate) {
    return advanced(first, first_index(count, testing<Wanted>(first, predicate)));
}

} // namespace ofl::algorithms
