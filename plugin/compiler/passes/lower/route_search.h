// What the pass `routes` knows about one private or reduced variable.
#pragma once

#include "libofl/abi/abi.h"
#include "plugin/compiler/analysis/aliases.h"
#include "plugin/compiler/analysis/loops.h"
#include "plugin/compiler/passes/passes.h"

// The operands of RUNTIME_ROUTE. Each function that the iteration calls gets the first three.
enum { COPY, VARIABLE, BYTES, FACTS, NUMBER, PASSED = FACTS };
// A flag during this pass, of the program's own comparisons and differences of pointers.
enum { RELATES_POINTERS = 1 << 22 };

struct route {
    struct module *module;
    struct ir_value *marker;
    uint32_t facts;
    uint64_t bytes; // 0 unless it is a constant
    struct address copy;
    struct address variable;
    const struct ir_block *loop; // the header of the nested loop that has the clause, or null
    ir_value_list region;        // what the iteration runs of the marker's function
    bool *is_called;             // by function id: the iteration may call it
    bool *is_told;               // and it, or a function that it calls, may reach the variable
};

enum aim { AIM_ELSEWHERE, AIM_UNKNOWN, AIM_AT_VARIABLE };

// Another variable of the same loop keeps its own copy even if it is the same one, since both are merged.
ir_value_list find_region(struct ir_value *marker, const struct loops *loops);
ir_value_list all_instructions(struct ir_function *function);
bool is_address(const struct ir_value *user, uint32_t operand);
bool is_private(const struct route *route);
// GCC makes one of a memcpy or a bit_cast of a small object, which may have a private variable in it.
bool is_wider_load(const struct route *route, const struct ir_value *user);
bool is_source_of_copy(const struct ir_value *user, uint32_t operand);
// `is_inside` if the user belongs to the marker's own instance of its function, whose values it can be
// compared with.
enum aim aim_of(const struct route *route, const struct ir_value *user, uint32_t operand, bool is_inside);
// A reduced array of numbers is only updated, and a scalar has no parts to point at.
bool has_inner_pointers(const struct route *route);
// Null unless it is a pointer, or the bits of one.
struct ir_value *as_pointer(struct ir_value *value);
bool relates_pointers(const struct ir_value *value);
// Whether one operand might be in the variable, and the other in the copy.
bool may_mix_addresses(const struct route *route, const struct ir_value *value);
bool is_in_copy(const struct route *route, const struct ir_value *user, uint32_t operand);
// Sets `is_told`, and returns whether any access has to be sent to the copy.
bool find_routes(struct route *route);
