// The parts of link_program.
#pragma once

#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/utilities/module.h"

// Calls that share a key and a signature go through one function.
struct dispatcher {
    const char *key;
    const char *signature;
    struct ir_function *function;
};

struct linker {
    struct module *module;
    struct ir_function **loaded;  // by position in the request
    struct ir_summary *summaries; // the same, for the members of the domain; made at the first indirect call
    LIST(uint32_t) unlinked;
    LIST(struct dispatcher) dispatchers;
};

// The code of one of the request's functions. Null if it runs on the host, or is damaged and has been
// reported.
struct ir_function *load_function(struct linker *linker, uint32_t index);

// Each of these turns an IR_CALL into an IR_INVOKE.
void call_device_code(struct module *module, struct ir_value *call, struct ir_function *callee);
void call_through_domain(struct linker *linker, struct ir_value *call);
void run_launch_in_place(struct module *module, struct ir_value *call, struct ir_function *entry);
// For a function whose first argument is a handle: gives `result` for a launch that ran in place.
void skip_for_finished_handle(struct module *module, struct ir_value *call, const char *name,
                              uint32_t result);

// Adds a copy of `call` to a stand-in, with the stand-in's parameters as operands, and returns its result.
struct ir_value *forward_call(const struct ir_builder *at, const struct ir_value *call);
