// Expressions on classes, as the C++ front end builds them from the user's operators. Each gives
// error_mark_node, and no message, if there is no such expression. Only for C++.
#pragma once

#include "plugin/gcc/gcc.h"

tree cxx_binary(location_t location, tree_code code, tree left, tree right);
// `left code= right`, or a plain assignment for NOP_EXPR.
tree cxx_assignment(location_t location, tree left, tree_code code, tree right);
tree cxx_dereference(location_t location, tree operand);
// `type(argument)`; the argument may be null.
tree cxx_construction(location_t location, tree type, tree argument);
// `object.name()`
tree cxx_method_call(tree object, const char *name);

// An lvalue of that type, to ask what would compile.
tree cxx_lvalue_of(tree type);
// Builds an expression that is not meant to run, even while a template is being parsed.
tree cxx_trial(const std::function<tree()> &build);
bool cxx_is_copyable(tree type);

// What a built-in returns in place of `expression` while a template is being parsed, when only the type and
// the kind of value count.
tree cxx_result(tree expression);

// Whether the type is the standard library's class, or an instance of its template, with this name.
bool is_standard_class(tree type, const char *name);
