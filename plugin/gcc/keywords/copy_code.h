// Writes the code that gives an iteration its own copy of a private or reduced variable.
//
// In the body, the variable's name is bound to what `__offload_route_*(&copy, &variable, ...)` returns. That
// call also tells the device's compiler to send other accesses to the copy, and lets the host use the
// variable itself instead. routes.cc removes it where nothing but the name leads to the variable.
#pragma once

#include "plugin/gcc/keywords/construct.h"
#include "plugin/gcc/keywords/outline.h"

// What one variable adds to the launching function.
struct CopyCode {
    Tokens declarations;
    Tokens clause;      // its three arguments, after a comma
    Tokens last_clause; // one that comes after those of all variables
};

// Both add to `iteration` too. `clause` counts over private variables and then reductions, and `number` over
// reductions alone.
CopyCode write_private(const Tokens &variable, size_t clause, Iteration &iteration);
CopyCode write_reduction(const Reduction &reduction, size_t clause, size_t number, Iteration &iteration);

// The parts that the two have in common.
class CopyWriter {
protected:
    CopyWriter(size_t clause, Iteration &iteration);

    // As `quote`, with a number for each `#` that no other variable in the file has.
    Tokens code(std::string_view text, std::initializer_list<Tokens> arguments = {}) const;
    // Declares __ofl_variable#, its __ofl_whole# type, and the __ofl_original# that the entry gets.
    Tokens take_address(const Tokens &variable);
    // Declares __ofl_route#.
    Tokens route(const char *function, const Tokens &copy) const;
    // Puts the body in a scope where `name` means *__ofl_route#, unless it is static.
    void bind(const Tokens &name);

    Iteration &iteration_;
    const size_t clause_;

private:
    const unsigned number_;
};
