// The program that the passes work on, and what they all need to know of it.
#pragma once

#include "plugin/compiler/compile.h"
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/flow.h"

enum object_home { OBJECT_OF_LANE, OBJECT_OF_GROUP, OBJECT_IN_PLACE };

// A reduction of anything but a scalar. The steps take the addresses of two copies.
struct reduced_object {
    struct ir_function *reducer;
    uint64_t bytes; // of a copy
    struct ir_function *start;
    struct ir_function *merge;
    enum object_home home;
};

struct module {
    struct arena *arena;
    const struct compile_request *request;
    const struct compile_options *options;
    struct compile_result *result;
    struct kernel *kernel;
    ir_function_list functions;            // each at the position of its id
    struct ir_function *root;              // the entry, then `iteration`, then the kernel
    ir_function_list other_roots;          // what the kernel will call besides `iteration`
    struct reduced_object *objects;        // by the number of the reduction
    uint64_t *lane_variable_offsets;       // on the stack, for each of the request's
    struct ir_location first_deferred_sum; // where to report a bad address in the table
    bool softens_doubles;        // all of them are those of the portable <math.h>, and the device has none
    bool is_large;               // after inlining: a second build would cost more than an assumption can save
    bool overlaps_gathers;       // an inner loop has many indexed loads in flight, which takes registers
    bool kernel_has_frame;       // its own function keeps something on the stack
    uint32_t broken_assumptions; // the kernel must be compiled again without these
    // Null unless lanes suspend: each function's plan for that, by id; and whether any has an ordered store.
    struct suspension *suspensions;
};

// NOLINTBEGIN(bugprone-macro-parentheses): `function` is a name being declared
#define IR_FOR_FUNCTIONS(function, module)                                  \
    for (struct ir_function *function = function_at((module), 0); function; \
         function = function_at((module), function->id + 1))
// NOLINTEND(bugprone-macro-parentheses)

// Null past the end.
struct ir_function *function_at(const struct module *module, uint32_t id);
void add_function(struct module *module, struct ir_function *function);
// A function with an empty entry block.
struct ir_function *new_function(struct module *module, const char *name, enum ir_type result,
                                 struct ir_location location);

// Turns a call into an IR_INVOKE of `callee`, with the operands from `first_argument` on.
void retarget_call(struct ir_value *call, struct ir_function *callee, uint32_t first_argument);
// Makes an empty function that takes all of the call's operands, its target included, and gives its result.
// Code that replaces a call goes in such a function, so that the call keeps its unwind edge.
struct ir_function *new_stand_in(struct module *module, const struct ir_value *call, const char *name);

// Ends the builder's block with a failure of the launch. `detail` may be null.
void emit_failure(const struct ir_builder *at, enum kernel_fault fault, const char *message,
                  struct ir_value *detail);
// Gives a builder for a new block that is entered if `condition` holds. `at` moves to the block where it does
// not.
struct ir_builder branch_off_if(struct ir_builder *at, struct ir_value *condition);
// The same, and the new block fails the launch.
void emit_failure_if(struct ir_builder *at, struct ir_value *condition, enum kernel_fault fault,
                     const char *message);

// for (counter = 0; counter < count; counter++), built at the end of a block.
struct counted_loop {
    struct ir_value *counter;
    struct ir_block *exit;
};

// The builder moves into the body, and then to the loop's exit.
struct counted_loop begin_counted_loop(struct ir_builder *at, struct ir_value *count);
void end_counted_loop(struct ir_builder *at, struct counted_loop loop);

// Says why there can be no kernel.
void add_problem(struct module *module, struct ir_location location, const char *message);
// Adds a line to the kernel's report.
void add_report(struct module *module, struct ir_location location, const char *line);
uint32_t add_site(struct module *module, struct ir_location location, const char *message);
// How many words ofl_argument can give so far.
uint32_t argument_words(const struct module *module);

bool is_named(const struct ir_value *value, enum ir_opcode opcode, const char *name);
uint64_t round_up(uint64_t value, uint64_t multiple);
// The alignment of an address that is `offset` bytes past one with this alignment.
uint32_t alignment_at(uint32_t alignment, uint64_t offset);

// The failures for an exception that leaves the iteration.
ir_value_list find_throws(struct ir_function *function);
// Whether the root has inner loops that the lanes of a work-group could share.
bool may_become_group(const struct module *module);
// In instructions.
uint64_t program_size(const struct module *module);
bool may_assume(const struct module *module, enum assumption assumption);
// Whether a driver would take minutes to optimise the function.
bool is_huge(const struct ir_function *function);
