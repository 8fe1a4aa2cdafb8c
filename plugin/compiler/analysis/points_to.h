// A guess at what each pointer points to. It leaves out what the host writes, and what is stored through
// outer memory, so code may be made quick by it, but must be right without it.
#pragma once

#include "plugin/compiler/ir/ir.h"

enum { GUESS_MOST_TARGETS = 8 };

struct guess {
    enum ir_space space; // IR_NOWHERE if nothing is known
    bool is_vague;       // it may point to a local that is not among the targets
    uint32_t target_count;
    struct guess_target {
        struct guess_object *object;
        int64_t offset;
    } targets[GUESS_MOST_TARGETS];
};

// By function id, and then by value id; null for a value that holds no address. Needs the slots, and so no
// frames laid out.
struct guess *const *const *guess_pointers(struct arena *arena, const ir_function_list *functions);
