// Every pass, in the order of pipeline.c. Each has a file of its own, which explains it.
#pragma once

#include "plugin/compiler/utilities/module.h"

void link_program(struct module *module);
// Leaves no call out. Returns the code of each of the request's functions, or null where there is no call of
// it.
struct ir_function *const *link_whole_program(struct module *module);
void report_unsupported(struct module *module);
void wrap_entry(struct module *module);
void lower_transfers(struct module *module);
void separate_once_requests(struct module *module);
void relax_static_guards(struct ir_function *function);
void thread_private_variables(struct module *module);
void give_lanes_thread_locals(struct module *module);
void follow_float_mode(struct module *module);
void make_unwinding_explicit(struct module *module);
void mark_route_ends(struct module *module);
void inline_calls(struct module *module);
void follow_routes(struct module *module);
void keep_throwing_reductions_serial(struct module *module);
void lower_exceptions(struct ir_function *function);
void split_small_copies(struct ir_function *function);
void outline_domain_misses(struct module *module);

void fuse_products(struct ir_function *function);
void approximate_fast_math(struct module *module);
void make_atomics_private(struct module *module);
void make_selects(struct ir_function *function);
void unroll_loops(struct module *module);
void hoist_invariants(struct module *module);
void sink_stores(struct ir_function *function);
void make_host_loads(struct module *module);
void flag_waitless_atomics(struct module *module);
void find_ranges(struct module *module);
void pair_accesses(struct module *module);
void defer_sums(struct module *module);
void share_nested_loops(struct module *module);
void widen_nested_loops(struct module *module);
void share_accumulators(struct module *module);
void build_kernel_loops(struct module *module);
void copy_thread_locals(struct module *module);
void set_native_float_mode(struct module *module);
void finish_serial_reductions(struct ir_function *function);
void drop_lookups(struct module *module);
void version_preloaded_loops(struct module *module);
void overlap_iterations(struct module *module);
void index_resident_arrays(struct module *module);
void index_resident_atomics(struct module *module);
void guard_divisions(struct ir_function *function);
void flag_likely_spaces(struct module *module);
void lower_host_calls(struct module *module);
// An ofl_heap_role; 0 unless the host call is to the allocator.
uint32_t heap_role_of(const struct ir_value *call);
void lay_out_frames(struct module *module);
void remove_recursion(struct module *module);
void duplicate_by_space(struct module *module);
void check_lookup_free(struct module *module);
void flag_aligned_locals(struct module *module);
void share_locks(struct module *module);
void back_off_from_locks(struct module *module);
void hide_powers(struct module *module);
void flatten_loops(struct module *module);
void merge_exits(struct module *module);
void gather_lanes(struct module *module);
void add_probes(struct module *module);
void mark_joins(struct module *module);
void decide_on_weights(struct module *module);
void weigh_blocks(struct module *module);
void join_lookups(struct module *module);
void drop_iteration_numbers(struct module *module);
void make_flow_reducible(struct module *module);
void round_exactly(struct module *module);
void keep_subnormals(struct module *module);
void find_own_doubles(struct module *module);
void soften_doubles(struct module *module);
void funnel_loops(struct module *module);
void choose_resume_points(struct module *module);

// Clean-ups that passes call as they go. Those that return a bool say whether they changed anything.
void simplify(struct ir_function *function);
bool promote_slots(struct ir_function *function);
bool forward_loads(struct ir_function *function);
// Repeats the three while that helps.
void optimise(struct ir_function *function);
// For the inliner alone: later passes may give a frame another layout.
bool split_captures(struct ir_function *function);

// Replaces one IR_INVOKE with its callee's body. The caller must be simplified afterwards.
void inline_call(struct ir_value *call);
// Fails the launch unless the stack has `bytes` free above `top`. The builder moves to where it has.
void check_stack_room(struct ir_builder *at, struct ir_value *top, struct ir_value *bytes);
// Whether make_host_loads will take over this load of `iteration` once it is flagged IR_PURE.
bool can_load_on_host(const struct module *module, struct ir_value *load);

// With the facts of a RUNTIME_ROUTE.
enum { ROUTE_IS_PRIVATE = 1 << 15 };
