// Turns one of GCC's functions, in SSA form at any -O, into the IR. It changes nothing of GCC's.
//
// A statement that no device can run ends its block with IR_UNSUPPORTED. To read the rest of this folder,
// start with body.h and function.cc.
#pragma once

#include "plugin/gcc/gcc.h"

#include "plugin/compiler/ir/ir.h"

// What one of the IR's symbols stands for.
struct Reference {
    // A function's or variable's declaration, or a constant that must be in memory. Null for a library
    // function that the source does not name.
    tree target = NULL_TREE;
    std::string name;
    bool is_only_called = true;
};

struct Translation {
    ir_function *function = nullptr;
    std::vector<Reference> references; // one for each symbol
    std::set<std::string> called_keys;
    bool asks_on_device = false;
};

// Whether the function has statements, or is a thunk.
bool can_translate(cgraph_node *node);
Translation translate_function(arena *memory, cgraph_node *node);

// Null unless the call is a launch.
tree entry_of_launch(gcall *call);
Translation translate_launch_site(arena *memory, gcall *call);
