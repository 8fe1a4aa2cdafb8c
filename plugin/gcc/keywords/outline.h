// Turns the statements of an iteration into an offload_entry and the bytes that its launch copies.
#pragma once

#include "plugin/gcc/keywords/tokens.h"

struct PrivateName {
    Tokens name;
    Tokens original; // its address, as the entry has it
};

// The statements may use the entry's arguments as __ofl_partials, __ofl_x, __ofl_y and __ofl_z.
struct Iteration {
    location_t location = UNKNOWN_LOCATION; // of the keyword
    location_t quiet = UNKNOWN_LOCATION;    // the same, for code that must give no warning
    std::vector<Tokens> parameters;         // the user's variables to copy at launch
    std::vector<Tokens> copied_locals;      // automatic variables to copy at launch
    std::vector<PrivateName> privates;      // an automatic one is copied for each iteration
    bool copies_privates_at_launch = false;
    bool is_pure = false;
    Tokens entry_statements; // stand in the entry itself, where no variable is in reach
    Tokens prologue;
    Tokens body;
    Tokens epilogue;
};

struct Outline {
    Tokens definitions; // declarations and statements, to stand before the launch
    Tokens entry;       // its address
    Tokens parameters;  // the object to copy
};

Outline outline_as_nested_function(const Iteration &iteration);
Outline outline_as_lambda(const Iteration &iteration);

// &variable, whatever operators its class has.
Tokens address_of(const Tokens &variable);

// Makes __func__ and its like in `body` still name the function that it was written in, once it has become
// one of its own. Gives the declarations that must come before it.
Tokens keep_function_names(Tokens &body, location_t quiet);
