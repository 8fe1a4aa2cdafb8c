// The parts of link_program.
#pragma once

#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/utilities/module.h"

typedef LIST(uint32_t) position_list;

// Calls that share their targets and a signature go through one function.
struct dispatcher {
    position_list targets;
    const char *signature;
    struct ir_function *function;
};

// A call that one of the request's functions may make of another.
struct link_edge {
    uint32_t caller;
    uint32_t callee;
    bool is_direct;
    bool has_host_code;
    bool is_kept;
};

struct linker {
    struct module *module;
    struct ir_function **loaded;  // by position in the request
    struct ir_summary *summaries; // the same, for the members of the domain; made at the first indirect call
    position_list unlinked;
    uint32_t caller; // the function that is being linked
    LIST(struct dispatcher) dispatchers;
    uint32_t searches;  // for the targets of a call
    uint32_t *found_in; // by place: the last of them that met it

    // What it has linked, for choose_kept_calls.
    LIST(struct link_edge) edges;
    uint32_t *sizes; // by position in the request
    bool *is_tied;   // likewise: the function would do something else in a host call

    bool leaves_calls_out;
    struct compile_edge *kept; // in ascending order
    uint32_t kept_count;
};

// Given a linker that has linked the whole program, tells another which calls to leave to the host.
void choose_kept_calls(const struct linker *whole, struct linker *linker);
// Whether the function that is being linked is to call this one on the device.
bool keeps_call(const struct linker *linker, uint32_t callee);

// The code of one of the request's functions. Null if it runs on the host, or is damaged and has been
// reported.
struct ir_function *load_function(struct linker *linker, uint32_t index);

// Turns calls of functions that always return one constant into that constant, so that a wrapper of
// ofl_on_device() hides host code as well as the real thing does.
void fold_constant_results(struct module *module);
// For a linker that has linked the program: see untranslated.c.
void leave_untranslated_to_host(const struct linker *linker);
// Likewise: see deep_calls.c.
void leave_deep_calls_to_host(const struct linker *linker);

// Each of these turns an IR_CALL into an IR_INVOKE.
void call_device_code(struct module *module, struct ir_value *call, struct ir_function *callee);
void call_through_domain(struct linker *linker, struct ir_value *call);
void run_launch_in_place(struct module *module, struct ir_value *call, struct ir_function *entry);
// For a function whose first argument is a handle: gives `result` for a launch that ran in place.
void skip_for_finished_handle(struct module *module, struct ir_value *call, const char *name,
                              uint32_t result);

// Adds a copy of `call` to a stand-in, with the stand-in's parameters as operands, and returns its result.
struct ir_value *forward_call(const struct ir_builder *at, const struct ir_value *call);
