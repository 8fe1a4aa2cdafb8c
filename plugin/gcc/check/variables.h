// The user's functions and variables, behind the closures of C++ and the frames of C's nested functions.
#pragma once

#include "plugin/gcc/gcc.h"

bool is_closure(const_tree type);
bool is_lambda(tree function);

// Whether `function` is a block's body or entry.
bool is_generated(tree function);

// The same, or whether it is written inside one.
bool is_block_text(tree function);

// Whether `declaration` belongs to the system, to GCC or to ofl itself, so that the user cannot change it.
bool is_library(tree declaration);

bool name_begins(const_tree identifier, std::string_view prefix);
bool has_name(const_tree declaration, const char *name);

// A variable or parameter that is written in the source.
bool is_user_variable(const_tree declaration);

// How many parameters of its function come before `parameter`.
unsigned position_of(const_tree parameter);

// The variable that an operand is a version of, or null.
tree variable_of(tree operand);

// The field that `reference` names if it is part of a lambda's closure, or of a nested function's frame.
tree captured_field(tree reference);
tree frame_field(tree reference);

// The function that makes the closure which has `field`; null at namespace scope.
tree maker_of(tree field);

// What the source calls a variable, member or capture.
std::string name_of(tree declaration);

// Finds what the fields of all closures and frames in the file stand for.
class Captures {
public:
    Captures();

    // The variable that a frame's field is, or that a closure's field refers to; null if there is none. What
    // a lambda has copied is represented by the field that holds the copy.
    tree variable_behind(tree field) const;

    // The variable that `reference` is the whole of, or null.
    tree variable_at(tree reference) const;

    // The first value that the closure's or frame's own function stores in the field, or null.
    tree first_value(tree field) const;

private:
    void add_frame(tree function, tree frame);
    void add_stores(function &body);

    std::map<tree, tree> frame_variables_;
    std::map<tree, tree> first_values_;
};

// Calls `visit` with each variable that `function` declares, and the BLOCK that is its scope.
void for_each_variable(tree function, const std::function<void(tree variable, tree scope)> &visit);
