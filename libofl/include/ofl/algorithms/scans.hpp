// The standard algorithms that are made of scan_template.h's passes: reductions, scans, and the
// least and greatest elements.
#pragma once
#pragma GCC system_header

#include <functional>
#include <ofl/algorithms/loops.hpp>
#include <ofl/algorithms/scan_plan.h>

namespace ofl::algorithms {

// clang-format off
#define OFL_SCAN_TEMPLATE template <class Job>
#define OFL_SCAN_NAME(name) name
#define OFL_SCAN_JOB Job
#define OFL_SCAN_COPY_JOB(job, shared) Job own_job = *(shared), *job = &own_job
#define OFL_SCAN_VALUE typename Job::Total
#define OFL_SCAN_IF_TILED if constexpr (Job::tiled_bytes != 0)
#define OFL_SCAN_HAS_OUTPUT Job::has_output
#define OFL_SCAN_READ(job, index) Job::Total::of((job)->read(index))
#define OFL_SCAN_COMBINE(job, left, right) Job::Total::of((*(job)->operation)(*(left), *(right)))
#define OFL_SCAN_WRITE(job, index, value) (job)->write(index, *(value))
// clang-format on
#include <ofl/algorithms/scan_template.h>

struct NoWrite {
    template <class T>
    void operator()(size_t, T &) const {}
};

template <class T, class Operation, class Read, class Write>
struct ScanJob {
    using Total = Cell<T>;
    static constexpr size_t tiled_bytes = is_plain_bytes<T, OFL_SCAN_LARGEST_TILED> ? sizeof(T) : 0;
    static constexpr bool has_output = !std::is_same_v<Write, NoWrite>;

    Total initial;
    Held<Operation> operation;
    Read read;
    Write write;
};

// Holds the totals between the passes over `count` items, which is not 0.
template <class T, class Operation, class Read, class Write>
class Scanner {
public:
    using Job = ScanJob<T, Operation, Read, Write>;

    Scanner(size_t count, std::optional<T> initial, Operation &operation, Read read, Write write)
        : job{initial ? Cell<T>::of(std::move(*initial)) : Cell<T>{}, hold(operation), read, write},
          plan(ofl_plan_scan(count, Job::tiled_bytes, initial.has_value())),
          totals(plan.parts, ofl_use_of_totals(plan)) {}

    // Makes the first pass, and gives all the items combined.
    T total() noexcept {
        scan_pass(&job, plan, totals.data(), OFL_SCAN_TOTALS);
        if (plan.tiles_each)
            ofl_update_host(totals.data(), plan.parts * sizeof(Cell<T>));
        Cell<T> all = fold(&job, totals.data(), static_cast<uint32_t>(plan.parts));
        if (plan.has_initial)
            return (*job.operation)(*job.initial, *all);
        return std::move(*all);
    }

    void write(ofl_scan_pass pass) noexcept {
        if (plan.parts > 1)
            scan_pass(&job, plan, totals.data(), OFL_SCAN_TOTALS);
        scan_pass(&job, plan, totals.data(), pass);
    }

private:
    Job job;
    ofl_scan_plan plan;
    Workspace<Cell<T>> totals;
};

template <class T, class Operation>
constexpr bool is_sum_of_numbers =
    std::is_arithmetic_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8 &&
    (std::is_same_v<Operation, std::plus<>> || std::is_same_v<Operation, std::plus<T>>);

template <class T, class Operation, class Transform, class... Iterators>
T reduce_all(size_t count, T initial, Operation &&operation, Transform &&transform, Iterators... firsts) {
    auto body = applying<T>(transform, firsts...);
    if (count == 0)
        return initial;
    if constexpr (is_sum_of_numbers<T, std::decay_t<Operation>>)
        return add_up(count, initial, body);
    else
        return Scanner(count, std::optional<T>(std::in_place, std::move(initial)), operation, body, NoWrite())
            .total();
}

template <class T, class Iterator, class Output, class Operation, class Transform>
Output scan_all(ofl_scan_pass pass, Iterator first, size_t count, Output to, std::optional<T> initial,
                Operation &&operation, Transform &&transform) {
    auto write = [to](size_t index, T &value) { *advanced(to, index) = value; };
    if (count != 0)
        Scanner(count, std::move(initial), operation, applying<T>(transform, first), write).write(pass);
    return advanced(to, count);
}

// An element that may be the least or the greatest. A small one is carried along, and others are read again.
template <class Iterator, bool = is_plain_bytes<Value<Iterator>, 16>>
struct Candidate {
    static Candidate at(const Iterator &first, size_t index) {
        return {index, Cell<Value<Iterator>>::of(*advanced(first, index))};
    }
    template <class Less>
    bool precedes(Candidate &other, const Iterator &, Less &less) {
        return static_cast<bool>(less(*element, *other.element));
    }
    size_t index;
    Cell<Value<Iterator>> element;
};

template <class Iterator>
struct Candidate<Iterator, false> {
    static Candidate at(const Iterator &, size_t index) { return {index}; }
    template <class Less>
    bool precedes(Candidate &other, const Iterator &first, Less &less) {
        return static_cast<bool>(less(*advanced(first, index), *advanced(first, other.index)));
    }
    size_t index;
};

enum class Extreme { first_least, first_greatest, last_greatest };

template <Extreme Wanted, class Iterator, class Less>
Iterator find_extreme(Iterator first, size_t count, Less &&less) {
    using Best = Candidate<Iterator>;
    auto better = [first, held = hold(less)](Best &earlier, Best &later) mutable -> Best {
        bool is_later = Wanted == Extreme::first_least      ? later.precedes(earlier, first, *held)
                        : Wanted == Extreme::first_greatest ? earlier.precedes(later, first, *held)
                                                            : !later.precedes(earlier, first, *held);
        if (is_later)
            return later;
        return earlier;
    };
    auto read = [first](size_t index) { return Best::at(first, index); };
    if (count == 0)
        return first;
    return advanced(first, Scanner(count, std::optional<Best>(), better, read, NoWrite()).total().index);
}

template <class Iterator, class Less>
std::pair<Iterator, Iterator> find_extremes(Iterator first, size_t count, Less &&less) {
    return {find_extreme<Extreme::first_least>(first, count, less),
            find_extreme<Extreme::last_greatest>(first, count, less)};
}

} // namespace ofl::algorithms
