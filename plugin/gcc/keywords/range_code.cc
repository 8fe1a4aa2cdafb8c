// Loops over ranges and iterators. Iteration k uses `start + k`, so a range that has no such sum is first
// walked by the launching thread, which stores an item for each element; `start` then points to those.
//
// The tokens cannot depend on the range's type, so they are written for every kind of range, and `pick`
// keeps the parts for its own. An operation that would not compile is done on a null `char *` instead, in
// code that never runs. ranges.cc decides the kind.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/loop_code.h"

Tokens LoopCode::pick(unsigned kinds, const Tokens &then, const Tokens &otherwise) const {
    return code("__builtin_offload_pick((__ofl_kind#)0, $0, $1, $2)",
                {number(quiet_, kinds), then, otherwise});
}

Tokens LoopCode::pick(unsigned kinds, const Tokens &then) const {
    return pick(kinds, then, code("(char *)0"));
}

// A growing array of __ofl_item, since the keywords need no header.
Tokens LoopCode::define_store() const {
    return code(R"(
        struct __ofl_cell# {
            __ofl_item# item;
            static void *operator new(__typeof__(sizeof 0), void *place) { return place; }
            static void operator delete(void *, void *) {}
        };
        struct __attribute__((aligned(__alignof__(__ofl_cell#)))) __ofl_room# { char bytes[sizeof(__ofl_cell#)]; };
        struct __ofl_store# {
            __ofl_cell# *cells;
            unsigned long count;
            unsigned long room;
            void *make_room() {
                if (count == room) {
                    const unsigned long larger = 2 * room + 64;
                    __ofl_store# other = {(__ofl_cell# *)new __ofl_room#[larger], 0, larger};
                    for (; other.count < count; other.count++)
                        new (other.cells + other.count) __ofl_cell#((__ofl_cell# &&)cells[other.count]);
                    __ofl_cell# *const old = cells;
                    cells = other.cells;
                    other.cells = old;
                    room = larger;
                }
                return cells + count;
            }
            ~__ofl_store#() {
                while (count)
                    cells[count -= 1].~__ofl_cell#();
                delete[] (__ofl_room# *)cells;
            }
        };)");
}

// Goes from __ofl_first to __ofl_last, unless their distance is known. Declares __ofl_walked, the number of
// steps, and __ofl_items. A counter that outlives its loop needs the last position too.
Tokens LoopCode::walk() const {
    const Tokens at = code("__ofl_at#");
    const Tokens item =
        pick(RANGE_OF_VALUES, code("*$0", {pick(RANGE_OF_VALUES, at)}), pick(RANGE_OF_ITERATORS, at));
    const Tokens store = code(R"(
        if ($0) {
            new (__ofl_stored#->make_room()) __ofl_cell#{$1};
            __ofl_stored#->count++;
        })",
                              {pick(RANGE_IS_STORED, code("true"), code("false")), item});
    const Tokens first = pick(RANGE_IS_STORED, code("(__typeof__(__ofl_first#) &&)__ofl_first#"),
                              pick(RANGE_IS_COUNTED, code("__ofl_first#")));
    const Tokens owner = pick(RANGE_IS_STORED, code("(__ofl_store# *)0"));
    Tokens statements =
        code("auto __ofl_at# = $0; typedef __typeof__($1) __ofl_item#; $2", {first, item, define_store()});
    return statements +=
           code(R"(
               __typeof__(*$0) __ofl_owner# = {};
               __ofl_store# *const __ofl_stored# = $1;
               unsigned long __ofl_walked# = 0;
               if ($2)
                   for (; __ofl_at# != $3; (void)++__ofl_at#, __ofl_walked#++)
                       $4
               $5
               __ofl_item# *const __ofl_items# = $6;)",
                {owner, pick(RANGE_IS_STORED, code("&__ofl_owner#"), code("nullptr")),
                 pick(RANGE_IS_WALKED, code("true"), code("false")),
                 pick(RANGE_IS_WALKED, code("__ofl_last#")), store, header_.is_range() ? Tokens() : store,
                 pick(RANGE_IS_STORED, code("(__ofl_item# *)__ofl_stored#->cells"), code("nullptr"))});
}

Tokens LoopCode::evaluate_range(bool is_asynchronous) const {
    const Tokens &element = header_.element;
    const unsigned binding =
        (contains_name(element, "auto") * ELEMENT_IS_AUTO) |
        (contains_name(element, "const") * ELEMENT_IS_CONST) |
        (contains(element, CPP_AND) || contains(element, CPP_AND_AND)) * ELEMENT_IS_REFERENCE;
    Tokens statements =
        code("auto &&__ofl_range# = $0; typedef __typeof__($1) __ofl_kind#;",
             {header_.range, call_builtin("range_kind", code("__ofl_range#, $0", {number(quiet_, binding)}),
                                          header_.range)});
    if (is_asynchronous)
        statements +=
            code("$0;",
                 {call_builtin("check_range", code("(decltype(__ofl_range#))__ofl_range#"), header_.range)});
    const Tokens range = code("(__ofl_kind#)0, __ofl_range#");
    return statements +=
           code(R"(
        auto __ofl_first# = $0;
        auto __ofl_last# = $1;
        $2
        auto const __ofl_start# = $3;
        unsigned long const __ofl_count# = __ofl_walked# + (unsigned long)($4 - $5);)",
                {call_builtin("begin", range, header_.range), call_builtin("end", range, header_.range),
                 walk(), pick(RANGE_IS_STORED | RANGE_IS_REFUSED, code("__ofl_items#"), code("__ofl_first#")),
                 pick(RANGE_IS_INDEXED, code("__ofl_last#")), pick(RANGE_IS_INDEXED, code("__ofl_first#"))});
}

Tokens LoopCode::iterator_at(const Tokens &position) const {
    return pick(RANGE_OF_ITERATORS, code("*$0", {pick(RANGE_OF_ITERATORS, position)}), position);
}

Tokens LoopCode::declare_element(const Tokens &index, bool range_is_copied) const {
    Tokens start = code("__ofl_start#");
    if (range_is_copied)
        start = pick(RANGE_IS_STORED | RANGE_IS_REFUSED, start,
                     call_builtin("begin", code("(__ofl_kind#)0, $0", {header_.range}), header_.range));
    const Tokens position = code("__ofl_position#");
    const Tokens value =
        code("(__ofl_item# &&)*$0", {pick(RANGE_OF_VALUES, position, code("(__ofl_item# *)0"))});
    return code("auto $0 = $1 + (long)$2; $3 = $4;",
                {position, start, index, header_.element,
                 pick(RANGE_OF_VALUES, value, code("*$0", {iterator_at(position)}))});
}

Tokens LoopCode::keep_stored_items(const Tokens &handle) const {
    if (!may_walk())
        return {};
    return code("if ($0) __offload_wait($1, -1);",
                {pick(RANGE_IS_STORED, code("true"), code("false")), handle});
}
