// The strings that match an indirect call with the functions that it can reach.
//
//   5Shape#2        a virtual call: the class that declares the method, and its slot
//   i(*Item,*Item)  a call through a pointer: the types, without signs or qualifiers
//   i(...)          the same in C, with no prototype: any function with that result
//   ::v(f)          a call through a pointer to member: the types, without the class
//
// A function also lists the key of its type with every pointer made `void *`, because callbacks are commonly
// cast so. The export adds the keys of the types that its address is cast to where it is taken.
#pragma once

#include "plugin/gcc/gcc.h"

std::string key_of_type(tree function_type);
std::string key_of_call(gcall *call);
// The same before GIMPLE, from the expression that gives the function's address.
std::string key_of_target(tree target);
std::set<std::string> keys_of_function(cgraph_node *node);

// The virtual method that a thunk leads to. Any other function is its own.
tree method_behind(tree function);
