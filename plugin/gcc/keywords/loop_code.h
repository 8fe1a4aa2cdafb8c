// Writes the code that evaluates a loop's header, and that gives an iteration its counters or element.
#pragma once

#include "plugin/gcc/keywords/construct.h"

class LoopCode {
public:
    // `number` keeps this loop's variables apart from those of the loops around it.
    LoopCode(const LoopHeader &header, size_t number, location_t quiet)
        : header_(header), number_(number), quiet_(quiet) {}

    // Statements that declare count() and what the functions below use.
    Tokens evaluate(bool is_asynchronous) const;
    Tokens count() const { return code("__ofl_count#"); }

    // Of what evaluate() declares, the variables that declare_variable() uses.
    std::vector<Tokens> needed_by_iteration() const;

    // Declares the counters or element of iteration number `index`. A range that the launch has copied is
    // looked up again, to find the copy.
    Tokens declare_variable(const Tokens &index, bool range_is_copied) const;

    // Leaves the counters that outlive the loop as a plain loop would.
    Tokens finish() const;

    // For an asynchronous loop: waits for `handle` if the iterations use something that evaluate() has
    // stored.
    Tokens keep_stored_items(const Tokens &handle) const;

private:
    // As `quote`, with the loop's number for each `#`.
    Tokens code(std::string_view text, std::initializer_list<Tokens> arguments = {}) const;
    Tokens of_counter(const char *role, size_t counter) const;

    // loop_code.cc
    bool may_walk() const;
    Tokens start_value(size_t counter) const;
    Tokens advanced(size_t counter, const Tokens &from, const Tokens &steps) const;
    Tokens counter_value(size_t counter, const Tokens &index) const;
    Tokens at_first_test(const Tokens &side) const;
    Tokens evaluate_counter(size_t counter) const;
    Tokens evaluate_test() const;

    // range_code.cc
    Tokens pick(unsigned kinds, const Tokens &then, const Tokens &otherwise) const;
    Tokens pick(unsigned kinds, const Tokens &then) const;
    Tokens define_store() const;
    Tokens walk() const;
    Tokens evaluate_range(bool is_asynchronous) const;
    Tokens iterator_at(const Tokens &position) const;
    Tokens declare_element(const Tokens &index, bool range_is_copied) const;

    const LoopHeader &header_;
    size_t number_;
    location_t quiet_;
};
