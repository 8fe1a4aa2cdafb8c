// Overloads of the standard algorithms for std::execution::par and par_unseq.
//
// Each has the standard's own parameters, but for a narrower type of policy, so it is the better match
// wherever its condition holds. Where that does not, the standard library's overload runs, on the host.
#pragma once
#pragma GCC system_header

#include <algorithm>
#include <numeric>
#include <ofl/algorithms/compaction.hpp>
#include <ofl/algorithms/scans.hpp>
#include <ofl/algorithms/sort.hpp>

namespace std {
struct _Bit_reference;
}

namespace ofl::algorithms {

template <class Policy>
constexpr bool is_parallel =
    std::is_same_v<std::remove_cv_t<Policy>, std::execution::parallel_policy> ||
    std::is_same_v<std::remove_cv_t<Policy>, std::execution::parallel_unsequenced_policy>;

// Neighbouring elements of a vector<bool> share a word, so lanes cannot write them.
template <class Iterator>
constexpr bool has_random_access() {
    using Traits = std::iterator_traits<Iterator>;
    bool can_jump = std::is_base_of_v<std::random_access_iterator_tag, typename Traits::iterator_category>;
#ifdef __cpp_lib_concepts
    can_jump = can_jump || std::random_access_iterator<Iterator>;
#endif
    return can_jump && !std::is_same_v<typename Traits::reference, std::_Bit_reference>;
}

template <class... Iterators>
struct RandomAccess : std::bool_constant<(has_random_access<Iterators>() && ...)> {};

struct Unchanged {
    template <class T>
    T &&operator()(T &&value) const {
        return std::forward<T>(value);
    }
};

template <class Transform, class... Iterators>
using Transformed = std::invoke_result_t<Transform &, typename std::iterator_traits<Iterators>::reference...>;

// A part's total starts as its first item, and totals are copied.
template <class T, class Transform, class... Iterators>
struct CanTotal : std::bool_constant<std::is_convertible_v<Transformed<Transform, Iterators...>, T> &&
                                     std::is_copy_constructible_v<T> && std::is_copy_assignable_v<Cell<T>> &&
                                     RandomAccess<Iterators...>::value> {};

// A scan reads each element twice, and the first read through a move_iterator may empty it.
template <class Iterator, class Reference = typename std::iterator_traits<Iterator>::reference>
struct CanReadAgain : std::bool_constant<!std::is_rvalue_reference_v<Reference> ||
                                         std::is_trivially_copyable_v<std::remove_reference_t<Reference>>> {};

template <class T, class Transform, class Iterator, class Output>
struct CanScan
    : std::conjunction<RandomAccess<Output>, CanReadAgain<Iterator>, CanTotal<T, Transform, Iterator>> {};

// For the scans with no initial value, whose totals have the type of the items.
template <class Transform, class Iterator, class Output>
struct CanScanItems : CanScan<std::decay_t<Transformed<Transform, Iterator>>, Transform, Iterator, Output> {};

template <class Iterator>
size_t length(const Iterator &first, const Iterator &last) {
    return static_cast<size_t>(last - first);
}

template <class Size>
size_t at_least_none(Size count) {
    auto number = std::__size_to_integer(count);
    return number > 0 ? static_cast<size_t>(number) : 0;
}

template <class T>
std::optional<T> starting_from(T &initial) {
    return std::optional<T>(std::in_place, std::move(initial));
}

} // namespace ofl::algorithms

#define OFL_BARE(...) __VA_ARGS__

// Device code that calls an algorithm gets the sequential one, as it would get a plain loop.
#define OFL_OVERLOAD_FOR(policy, is_policy, head, result, name, types, parameters, arguments, condition,   \
                         ...)                                                                              \
    template <OFL_BARE head OFL_BARE types>                                                                \
    enable_if_t<conjunction_v<bool_constant<is_policy>, __ofl::OFL_BARE condition>, OFL_BARE result> name( \
        policy, OFL_BARE parameters) {                                                                     \
        if (ofl_on_device())                                                                               \
            return static_cast<OFL_BARE result>(std::name arguments);                                      \
        return static_cast<OFL_BARE result>(__VA_ARGS__);                                                  \
    }

// An lvalue of either policy, and an rvalue of each.
#define OFL_OVERLOAD(...)                                                                    \
    OFL_OVERLOAD_FOR(_Policy &, __ofl::is_parallel<_Policy>, (class _Policy, ), __VA_ARGS__) \
    OFL_OVERLOAD_FOR(execution::parallel_policy &&, true, (), __VA_ARGS__)                   \
    OFL_OVERLOAD_FOR(execution::parallel_unsequenced_policy &&, true, (), __VA_ARGS__)

// The columns: result, name, template parameters, parameters after the policy, the same as arguments, the
// condition, and the call.
// clang-format off
namespace std {

namespace __ofl = ::ofl::algorithms;

OFL_OVERLOAD((void), for_each, (class _In, class _Function), (_In first, _In last, _Function function),
             (first, last, std::move(function)), (RandomAccess<_In>),
             __ofl::visit_all(first, __ofl::length(first, last), function))
OFL_OVERLOAD((_In), for_each_n, (class _In, class _Size, class _Function),
             (_In first, _Size n, _Function function), (first, n, std::move(function)), (RandomAccess<_In>),
             __ofl::visit_all(first, __ofl::at_least_none(n), function))

OFL_OVERLOAD((_Out), transform, (class _In, class _Out, class _Function),
             (_In first, _In last, _Out to, _Function function), (first, last, to, std::move(function)),
             (RandomAccess<_In, _Out>), __ofl::transform_all(__ofl::length(first, last), to, function, first))
OFL_OVERLOAD((_Out), transform, (class _In, class _Other, class _Out, class _Function),
             (_In first, _In last, _Other other, _Out to, _Function function),
             (first, last, other, to, std::move(function)), (RandomAccess<_In, _Other, _Out>),
             __ofl::transform_all(__ofl::length(first, last), to, function, first, other))

OFL_OVERLOAD((void), fill, (class _Out, class _Tp), (_Out first, _Out last, const _Tp &value),
             (first, last, value), (RandomAccess<_Out>), __ofl::fill_with(first, __ofl::length(first, last), value))
OFL_OVERLOAD((_Out), fill_n, (class _Out, class _Size, class _Tp), (_Out first, _Size n, const _Tp &value),
             (first, n, value), (RandomAccess<_Out>), __ofl::fill_with(first, __ofl::at_least_none(n), value))

OFL_OVERLOAD((_Out), copy, (class _In, class _Out), (_In first, _In last, _Out to), (first, last, to),
             (RandomAccess<_In, _Out>), __ofl::copy_all(first, __ofl::length(first, last), to))
OFL_OVERLOAD((_Out), copy_n, (class _In, class _Size, class _Out), (_In first, _Size n, _Out to), (first, n, to),
             (RandomAccess<_In, _Out>), __ofl::copy_all(first, __ofl::at_least_none(n), to))
OFL_OVERLOAD((_Out), copy_if, (class _In, class _Out, class _Test), (_In first, _In last, _Out to, _Test test),
             (first, last, to, std::move(test)), (RandomAccess<_In, _Out>),
             __ofl::copy_matches(first, __ofl::length(first, last), to, test))

OFL_OVERLOAD((typename iterator_traits<_In>::difference_type), count, (class _In, class _Tp),
             (_In first, _In last, const _Tp &value), (first, last, value), (RandomAccess<_In>),
             __ofl::count_matches(first, __ofl::length(first, last), __ofl::equalling(value)))
OFL_OVERLOAD((typename iterator_traits<_In>::difference_type), count_if, (class _In, class _Test),
             (_In first, _In last, _Test test), (first, last, std::move(test)), (RandomAccess<_In>),
             __ofl::count_matches(first, __ofl::length(first, last), test))

OFL_OVERLOAD((_In), find, (class _In, class _Tp), (_In first, _In last, const _Tp &value), (first, last, value),
             (RandomAccess<_In>), __ofl::find_first<true>(first, __ofl::length(first, last), __ofl::equalling(value)))
OFL_OVERLOAD((_In), find_if, (class _In, class _Test), (_In first, _In last, _Test test),
             (first, last, std::move(test)), (RandomAccess<_In>), __ofl::find_first<true>(first, __ofl::length(first, last), test))
OFL_OVERLOAD((_In), find_if_not, (class _In, class _Test), (_In first, _In last, _Test test),
             (first, last, std::move(test)), (RandomAccess<_In>), __ofl::find_first<false>(first, __ofl::length(first, last), test))
OFL_OVERLOAD((bool), any_of, (class _In, class _Test), (_In first, _In last, _Test test),
             (first, last, std::move(test)), (RandomAccess<_In>),
             __ofl::find_first<true>(first, __ofl::length(first, last), test) != last)
OFL_OVERLOAD((bool), all_of, (class _In, class _Test), (_In first, _In last, _Test test),
             (first, last, std::move(test)), (RandomAccess<_In>),
             __ofl::find_first<false>(first, __ofl::length(first, last), test) == last)
OFL_OVERLOAD((bool), none_of, (class _In, class _Test), (_In first, _In last, _Test test),
             (first, last, std::move(test)), (RandomAccess<_In>),
             __ofl::find_first<true>(first, __ofl::length(first, last), test) == last)

// Each of these comes with a comparison and without.
#define OFL_ORDERING_OVERLOADS(result, name, function)                                                  \
    OFL_OVERLOAD(result, name, (class _In), (_In first, _In last), (first, last), (RandomAccess<_In>), \
                 function(first, __ofl::length(first, last), std::less<>()))                                  \
    OFL_OVERLOAD(result, name, (class _In, class _Less), (_In first, _In last, _Less order),           \
                 (first, last, std::move(order)), (RandomAccess<_In>), function(first, __ofl::length(first, last), order))

OFL_ORDERING_OVERLOADS((_In), min_element, __ofl::find_extreme<__ofl::Extreme::first_least>)
OFL_ORDERING_OVERLOADS((_In), max_element, __ofl::find_extreme<__ofl::Extreme::first_greatest>)
OFL_ORDERING_OVERLOADS((pair<_In, _In>), minmax_element, __ofl::find_extremes)
OFL_ORDERING_OVERLOADS((void), sort, __ofl::sort_all<false>)
OFL_ORDERING_OVERLOADS((void), stable_sort, __ofl::sort_all<true>)

OFL_OVERLOAD((typename iterator_traits<_In>::value_type), reduce, (class _In), (_In first, _In last), (first, last),
             (CanTotal<__ofl::Value<_In>, __ofl::Unchanged, _In>),
             __ofl::reduce_all(__ofl::length(first, last), __ofl::Value<_In>{}, std::plus<>(), __ofl::Unchanged(), first))
OFL_OVERLOAD((_Tp), reduce, (class _In, class _Tp), (_In first, _In last, _Tp initial),
             (first, last, std::move(initial)), (CanTotal<_Tp, __ofl::Unchanged, _In>),
             __ofl::reduce_all(__ofl::length(first, last), std::move(initial), std::plus<>(), __ofl::Unchanged(), first))
OFL_OVERLOAD((_Tp), reduce, (class _In, class _Tp, class _Combine),
             (_In first, _In last, _Tp initial, _Combine combine),
             (first, last, std::move(initial), std::move(combine)),
             (CanTotal<_Tp, __ofl::Unchanged, _In>),
             __ofl::reduce_all(__ofl::length(first, last), std::move(initial), combine, __ofl::Unchanged(), first))

OFL_OVERLOAD((_Tp), transform_reduce, (class _In, class _Other, class _Tp),
             (_In first, _In last, _Other other, _Tp initial), (first, last, other, std::move(initial)),
             (CanTotal<_Tp, multiplies<>, _In, _Other>),
             __ofl::reduce_all(__ofl::length(first, last), std::move(initial), std::plus<>(), std::multiplies<>(), first, other))
OFL_OVERLOAD((_Tp), transform_reduce, (class _In, class _Other, class _Tp, class _Combine, class _Function),
             (_In first, _In last, _Other other, _Tp initial, _Combine combine, _Function function),
             (first, last, other, std::move(initial), std::move(combine), std::move(function)),
             (CanTotal<_Tp, _Function, _In, _Other>),
             __ofl::reduce_all(__ofl::length(first, last), std::move(initial), combine, function, first, other))
OFL_OVERLOAD((_Tp), transform_reduce, (class _In, class _Tp, class _Combine, class _Function),
             (_In first, _In last, _Tp initial, _Combine combine, _Function function),
             (first, last, std::move(initial), std::move(combine), std::move(function)),
             (CanTotal<_Tp, _Function, _In>),
             __ofl::reduce_all(__ofl::length(first, last), std::move(initial), combine, function, first))

OFL_OVERLOAD((_Out), exclusive_scan, (class _In, class _Out, class _Tp), (_In first, _In last, _Out to, _Tp initial),
             (first, last, to, std::move(initial)), (CanScan<_Tp, __ofl::Unchanged, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_EXCLUSIVE, first, __ofl::length(first, last), to, __ofl::starting_from(initial), std::plus<>(),
                      __ofl::Unchanged()))
OFL_OVERLOAD((_Out), exclusive_scan, (class _In, class _Out, class _Tp, class _Combine),
             (_In first, _In last, _Out to, _Tp initial, _Combine combine),
             (first, last, to, std::move(initial), std::move(combine)),
             (CanScan<_Tp, __ofl::Unchanged, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_EXCLUSIVE, first, __ofl::length(first, last), to, __ofl::starting_from(initial), combine, __ofl::Unchanged()))
OFL_OVERLOAD((_Out), transform_exclusive_scan, (class _In, class _Out, class _Tp, class _Combine, class _Function),
             (_In first, _In last, _Out to, _Tp initial, _Combine combine, _Function function),
             (first, last, to, std::move(initial), std::move(combine), std::move(function)),
             (CanScan<_Tp, _Function, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_EXCLUSIVE, first, __ofl::length(first, last), to, __ofl::starting_from(initial), combine, function))

OFL_OVERLOAD((_Out), inclusive_scan, (class _In, class _Out), (_In first, _In last, _Out to), (first, last, to),
             (CanScan<__ofl::Value<_In>, __ofl::Unchanged, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_INCLUSIVE, first, __ofl::length(first, last), to, optional<__ofl::Value<_In>>(), std::plus<>(),
                      __ofl::Unchanged()))
OFL_OVERLOAD((_Out), inclusive_scan, (class _In, class _Out, class _Combine),
             (_In first, _In last, _Out to, _Combine combine), (first, last, to, std::move(combine)),
             (CanScan<__ofl::Value<_In>, __ofl::Unchanged, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_INCLUSIVE, first, __ofl::length(first, last), to, optional<__ofl::Value<_In>>(), combine, __ofl::Unchanged()))
OFL_OVERLOAD((_Out), inclusive_scan, (class _In, class _Out, class _Combine, class _Tp),
             (_In first, _In last, _Out to, _Combine combine, _Tp initial),
             (first, last, to, std::move(combine), std::move(initial)),
             (CanScan<_Tp, __ofl::Unchanged, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_INCLUSIVE, first, __ofl::length(first, last), to, __ofl::starting_from(initial), combine, __ofl::Unchanged()))
OFL_OVERLOAD((_Out), transform_inclusive_scan, (class _In, class _Out, class _Combine, class _Function),
             (_In first, _In last, _Out to, _Combine combine, _Function function),
             (first, last, to, std::move(combine), std::move(function)), (CanScanItems<_Function, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_INCLUSIVE, first, __ofl::length(first, last), to,
                      optional<decay_t<__ofl::Transformed<_Function, _In>>>(), combine, function))
OFL_OVERLOAD((_Out), transform_inclusive_scan, (class _In, class _Out, class _Combine, class _Function, class _Tp),
             (_In first, _In last, _Out to, _Combine combine, _Function function, _Tp initial),
             (first, last, to, std::move(combine), std::move(function), std::move(initial)),
             (CanScan<_Tp, _Function, _In, _Out>),
             __ofl::scan_all(OFL_SCAN_INCLUSIVE, first, __ofl::length(first, last), to, __ofl::starting_from(initial), combine, function))

} // namespace std
// clang-format on

#undef OFL_BARE
#undef OFL_OVERLOAD_FOR
#undef OFL_OVERLOAD
#undef OFL_ORDERING_OVERLOADS
