// The compiler's one entry point: a block and the functions that it can reach go in, and OpenCL C comes out.
//
// libofl calls it at a block's first launch. The plugin calls it with `check_only` to find what a block
// reaches that cannot run on a device. It has no global state, and sees no host address: each distinct
// address that the functions name is a *relocation*, numbered by the caller.
#pragma once

#include "plugin/compiler/ir/ir.h"

#ifdef __cplusplus
extern "C" {
#endif

#define COMPILE_NONE UINT32_MAX

struct compile_symbol {
    uint32_t relocation;
    uint32_t function; // its device code, or COMPILE_NONE
    // From a variable's address on, how many can be read without a fault. It need not count them all.
    uint32_t readable_bytes;
    uint32_t has_host_code; // it is a function whose device code was made from the code at its relocation
};

struct compile_function {
    const uint8_t *code; // from ir_encode; null for a member of the domain that runs on the host
    size_t code_size;
    const struct compile_symbol *symbols; // one for each of the code's
    uint32_t symbol_count;
    // Its own host address if it is in the block's domain, else COMPILE_NONE. A function with two addresses
    // is listed twice.
    uint32_t domain_relocation;
    ir_string_list cast_keys; // beside its own: those of the types that its address is cast to
};

// A call between two of the request's functions, direct or not. A caller of COMPILE_NONE stands for any.
struct compile_edge {
    uint32_t caller;
    uint32_t callee;
};

// For qsort and bsearch.
int compare_edges(const void *a, const void *b);

// In instructions: what a GPU's driver builds in about twenty seconds.
enum { LARGEST_WHOLE_PROGRAM = 12000 };

// What a kernel may take for granted, to be quicker. If a pass or a launch finds that one does not hold, the
// block is compiled again without it.
enum assumption {
    ASSUME_MANY_ITERATIONS = 1 << 0, // the loop has at least two
    ASSUME_HOST_LOADS = 1 << 1,      // the host can make the loads of its kernel_host_loads
    ASSUME_NO_LOOKUPS = 1 << 2,      // its ranges are all that it touches, and the cache can preload them
    // The words of its atomic operations are resident, or the cache can merge their sums. Only a kernel that
    // `has_resident_form` gains by it.
    ASSUME_RESIDENT_WORDS = 1 << 3,
};

// Every field is a uint32_t or is packed, so that the struct has no padding and can be hashed.
struct compile_options {
    uint32_t check_only;
    uint32_t stops_after_routes; // only `has_routes` is wanted
    uint32_t fills_groups;       // a work-group has many lanes, even if the kernel is not grouped
    uint32_t shares_memory;      // the `direct` cache: every address is a device address
    uint32_t suspends;           // a lane cannot wait: see passes/suspend/suspension.h
    uint32_t cuts_loops;         // the driver ends those that are long
    uint32_t lacks_double;
    uint32_t lacks_subnormals;      // of floats
    uint32_t lacks_wide_atomics;    // so a lane takes a lock for those
    uint32_t rounds_loosely;        // its division and square root of floats may differ from the host's
    uint32_t has_warps;             // its lanes run in step, as on a GPU
    uint32_t has_persistent_kernel; // a lookup-free kernel is written in a second form
    uint32_t runs_host_code;        // it is x86-64 code in this process, and may use ofl_libm
    uint32_t vector_lanes;          // iterations that one lane should run at once; 1 for none
    uint32_t scratch_bytes;         // scratch-pad that a work-group's variables may use; 0 for no work-groups
    uint32_t maps_ranges;           // ofl_map_range and ofl_map_bytes are worth trying
    uint32_t has_probes;            // for the profile
    uint32_t heeds_weights;         // the driver makes use of OFL_WEIGHT
    uint32_t finds_ranges;          // the kernel may have kernel_accesses
    uint32_t defers_sums;           // the kernel may have deferred_sums
    uint32_t assumptions;           // those that it may make
    uint32_t listed_domain;         // a call outside the domain fails, instead of running on the host
    uint32_t moves_deep_calls;      // to the host, instead of failing when a stack runs out
    uint32_t is_loop;
    uint32_t dimensions; // 1 to 3
    uint32_t float_mode; // of float_mode
    uint32_t check_dma;  // OFL_CHECK=dma
    uint32_t verify;     // runs the verifier after each pass
    // A bit for each number of compile_optional_pass.
    uint64_t disabled_passes __attribute__((packed));
};

// Where a lane keeps its own copy of a thread-local variable.
enum lane_memory {
    // On its stack. It starts from the bytes at `relocation`, and what it changes is stored at
    // `second_relocation`.
    LANE_MEMORY_STACK,
    LANE_MEMORY_ERRNO, // the same, at ofl_errno_address
    // In the host's memory, at `relocation` plus the lane's number times `second_relocation`, which is a
    // size.
    LANE_MEMORY_LASTING,
};

enum { LANE_COPY_ALIGNMENT = 16 };

// It has no padding, so that it can be hashed.
struct lane_variable {
    uint64_t size;
    uint32_t alignment;
    uint32_t grain; // the bytes that are compared and stored as one
    uint32_t relocation;
    uint32_t second_relocation;
    // If not 0, a word that starts as 0. The first lane to set it stores the variables that have it in a
    // third copy, which follows the second.
    uint32_t claim_relocation;
    uint32_t storage; // a lane_memory
};

// Where a thread's floating-point arithmetic differs from the default. The bits are those of x86's MXCSR,
// but a trap's is set if the trap is on.
enum float_mode {
    FLOAT_DENORMALS_ARE_ZERO = 1 << 6,
    FLOAT_TRAPS_INVALID = 1 << 7,
    FLOAT_TRAPS_DIVISION = 1 << 9,
    FLOAT_TRAPS_OVERFLOW = 1 << 10,
    FLOAT_FLUSHES_TO_ZERO = 1 << 15,
    FLOAT_TRAPS = FLOAT_TRAPS_INVALID | FLOAT_TRAPS_DIVISION | FLOAT_TRAPS_OVERFLOW,
};

struct compile_request {
    const struct compile_function *functions; // the entry is first
    uint32_t function_count;
    uint32_t relocation_count;
    // The size of the launch's copied parameters. They end with the address and size of each reduced object.
    uint32_t parameter_bytes;
    const uint32_t *reductions; // the clause word of each; see libofl/abi/abi.h
    uint32_t reduction_count;
    const struct lane_variable *lane_variables;
    uint32_t lane_variable_count;
    bool writes_thread_locals; // so one lane must run a whole iteration, and only one at a time
    // If this is not null, the kernel may leave any other call to the host. They are in ascending order.
    const struct compile_edge *reached;
    uint32_t reached_count;
    bool has_private_statics; // some loop of it has a copy of a variable that callees may name
    bool has_routes;          // any function may use the copy of a private or reduced variable
    struct compile_options options;
    const char *dump_after; // the name of a pass, "all" or null: its result goes to `dump`
};

// The functions of the host's C library that native code calls. Each has two numbers: for float, and for
// double.
// clang-format off
#define KERNEL_LIBM_FUNCTIONS(X)                                                                             \
    X(sin) X(cos) X(tan) X(asin) X(acos) X(atan) X(atan2) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh) \
    X(exp) X(exp2) X(exp10) X(expm1) X(log) X(log2) X(log10) X(log1p) X(pow) X(cbrt) X(hypot) X(erf) X(erfc) \
    X(tgamma) X(fmod) X(remainder) X(round)
// clang-format on

// Why device code stops a launch.
enum kernel_fault {
    KERNEL_FAULT_NONE,
    KERNEL_FAULT_TRAP, // the site's message says why; detail: the float_mode of a floating-point trap
    KERNEL_FAULT_STACK_OVERFLOW, // detail: the stack's bytes << 32 | the bytes that it lacks, or UINT32_MAX
    KERNEL_FAULT_DOMAIN_MISS,    // detail: the address called
    KERNEL_FAULT_EXCEPTION,      // detail: the exception that left the iteration
    KERNEL_FAULT_UNSUPPORTED,    // the site's message says what
    KERNEL_FAULT_DMA_RACE,
    KERNEL_FAULT_RUNTIME, // this and above belong to the device's runtime
};

// A place in the source that the kernel can name by number. Site 0 is the block itself.
struct kernel_site {
    const char *file;
    uint32_t line;
    const char *message; // may be null
};

// The call's area holds 16 bytes for the result and then 16 for each IR operand, in order. So an aggregate is
// there as its address, and the address for an aggregate result comes before the arguments.
struct kernel_host_call {
    const char *name; // null for a call through a pointer
    const char *signature;
    uint32_t site;
    uint32_t heap_role;  // an ofl_heap_role
    uint32_t relocation; // of its target, if it has such a role
};

// An outer domain: ofl_domain_find gives the position in `relocations` of an address, or any larger number.
struct kernel_domain {
    const uint32_t *relocations;
    uint32_t relocation_count;
};

enum kernel_host_load_base {
    KERNEL_FROM_ARGUMENT, // `index` is that of a word of the parameters, or of an earlier host load's result
    KERNEL_FROM_CHAIN,
    KERNEL_FROM_RELOCATION,
};

// A load that has one value throughout the launch, which the host makes so that the kernel need not wait for
// a miss. Its result, zero-extended, follows the copied parameters: host load k is
// ofl_argument((parameter_bytes
// + 7) / 8 + k). The kernel might never have made the load. So if the host cannot read the address, or the
// device may have newer bytes for it, the launch needs a kernel compiled without ASSUME_HOST_LOADS.
struct kernel_host_load {
    uint32_t base; // a kernel_host_load_base
    uint32_t index;
    int32_t offset;
    uint32_t bytes; // 1 to 8
};

enum {
    KERNEL_MOST_TERMS = 512,
    KERNEL_MOST_COUNTERS = 64,
    KERNEL_MOST_ACCESSES = 256,
    KERNEL_MOST_RANGES = 32
};

// What a term does, if it is not an ir_opcode of integers. Of the leaves, IR_PARAMETER is x, y or z, and
// IR_UNDEFINED a value that the host cannot know.
enum kernel_operation {
    KERNEL_ARGUMENT = IR_OPCODE_COUNT,
    KERNEL_CHAIN,
    KERNEL_COUNTER,   // (start, step, bound): of a loop that goes on while `counter predicate bound`
    KERNEL_TRIP,      // (start, step, counter): how many steps the counter has taken
    KERNEL_GROWING,   // (start, factor, bound): as a counter, but multiplied at each step
    KERNEL_SHRINKING, // (start): divided at each step
};

enum kernel_counter_flag {
    KERNEL_TESTS_NEXT = 1 << 0, // the loop tests the counter plus the step
    KERNEL_HAS_PASSED = 1 << 1, // only the trips that pass the test
    KERNEL_IS_UNSIGNED = 1 << 2,
};

// An integer of the kernel, as a function of the launch. The first term is 0, and stands for no operand.
struct kernel_term {
    uint8_t operation; // a kernel_operation
    uint8_t bits;
    uint8_t predicate;
    uint8_t flags;        // of kernel_counter_flag
    uint32_t operands[3]; // earlier terms
    int64_t number; // a constant, or that of a relocation, an argument or a counter; x, y and z are 0 to 2
};

// A load or store whose addresses the host can bound before the launch. Those that differ by small constants
// make one *range*; see ofl_ranges_are_preloaded in docs/internals/kernel_interface.md.
struct kernel_access {
    uint32_t address;    // a term
    uint32_t is_reached; // a term that is true if and only if the access is made, unless the launch fails
    uint8_t range;
    uint8_t bytes;
    uint8_t alignment; // that each address must have
    uint8_t is_write;
    uint8_t is_atomic; // only in a lookup-free kernel, and see ASSUME_RESIDENT_WORDS
};

// For lanes that suspend.
enum {
    KERNEL_RUNTIME_WORDS = 2,   // that start a lane's record, before one for each reduction
    KERNEL_DEAREST_TRIP = 1024, // the most fuel that one trip round a loop takes
};

enum kernel_size {
    KERNEL_SMALL, // one short function with no arrays, host calls or overlapped gathers
    KERNEL_MEDIUM,
    KERNEL_LARGE,
};

enum kernel_sums {
    KERNEL_SUMS_OF_32 = 1 << 0, // bits
    KERNEL_SUMS_OF_64 = 1 << 1,
    KERNEL_SUMS_RELEASE = 1 << 2, // they must come after their iterations' stores
};

// How a kernel could meet host threads through memory.
enum kernel_sharing {
    KERNEL_ADDS_32 = 1 << 0, // atomically, to words of so many bits, and does not use the result
    KERNEL_ADDS_64 = 1 << 1,
    KERNEL_SHARES_OTHERWISE = 1 << 2, // any other atomic or volatile access, or a fence
    KERNEL_SHARES_LOCALS = 1 << 3,    // it has an atomic local, or is a block that may
    KERNEL_ORDERS = 1 << 4,           // not all of those are relaxed
    KERNEL_STORES = 1 << 5,           // it has plain stores too
};

// Every field is a uint32_t, so that the struct can be stored as it is.
struct kernel_traits {
    uint32_t stack_bytes;        // that a lane needs; if unbounded, the least that it needs
    uint32_t stack_is_unbounded; // it has recursion or alloca
    uint32_t lasting_bytes;      // of thread-local variables, for each lane, in the host's memory
    uint32_t has_atomics;
    uint32_t sharing;        // of kernel_sharing
    uint32_t mapped_sharing; // the same, for the atomic operations of a lookup-free kernel
    uint32_t deferred_sums;  // of kernel_sums
    uint32_t has_weights;    // OFL_WEIGHT says how often each block runs
    uint32_t has_inner_loop; // in an iteration's own function
    uint32_t has_probes;     // the message of such a site is its function's name
    uint32_t is_large;       // a build takes the driver many seconds
    uint32_t function_count; // that were not inlined
    uint32_t instruction_count;
    uint32_t holds_addresses; // across its misses, so no frame may be taken from it while it runs
    uint32_t outer_accesses;  // how many there are in the text
    uint32_t vector_lanes;    // 1 unless widened; chunks should be multiples of it
    uint32_t is_grouped;      // each iteration is a work-group
    uint32_t is_one_group;    // and it is a block, so there is only one
    uint32_t scratch_bytes;
    uint32_t assumptions; // those that it has made
    uint32_t needs_double;
    uint32_t has_unsupported; // a statement that fails the launch if it is reached
    uint32_t can_fail;        // by a statement of its own; lookups and requests always can
    uint32_t size;            // a kernel_size
    // It has no lookups and asks the host for nothing, so all of its ranges must be preloaded.
    uint32_t is_lookup_free;
    uint32_t has_resident_form; // it would be, with ASSUME_RESIDENT_WORDS
    uint32_t has_indexed_loads; // that skip their lookups inside a window
    uint32_t is_brief;          // it is, and an iteration is a few instructions with no loop
    // Of reduced objects: the words of one copy of each, which follow a row's partial results; whether each
    // lane of a group puts such words; the bytes of a lane's own copies; and a bit for each that has no copy.
    uint32_t object_words;
    uint32_t puts_objects_of_each_lane;
    uint32_t lane_object_bytes;
    uint32_t objects_in_place;
    uint32_t saved_words; // in the record of a lane that suspends
    uint32_t held_words;  // the last of them, which the kernel's own function uses; 0 if no lane suspends
    // If no lane needs fuel: what an iteration would take of each lane's, and of its whole group's besides.
    uint32_t round_cost;
    uint32_t shared_round_cost;
    uint32_t has_prompt_atomics; // which are not deferred
    uint32_t swaps;              // the lanes of a group swap values at some of its barriers
    uint32_t leaves_by_joins;    // a lane that suspends passes the places where its warp meets
    uint32_t releases;           // a lane may have to suspend for its stores to be seen
    uint32_t is_tiled;           // it uses ofl_cell_of: fewer than 2^32 iterations, and 2^30 in a row
    uint32_t argument_words;     // if it is lookup-free: the copied parameters and the host loads
};

struct kernel {
    const char *name;   // for files and reports; the __kernel function is always `ofl_kernel`
    const char *source; // to follow the device's runtime: see docs/internals/kernel_interface.md
    const char *report; // lines for people: what was widened, and what was not and why
    struct kernel_traits traits;
    LIST(uint32_t) slots; // ofl_slot(k) must give the address of relocation slots.items[k]
    LIST(struct kernel_site) sites;
    LIST(struct kernel_host_call) host_calls;
    LIST(struct kernel_domain) domains;
    LIST(struct kernel_host_load) host_loads;
    LIST(struct kernel_term) terms;
    LIST(struct kernel_access) accesses;
};

struct compile_call {
    struct ir_location location;
    const char *caller; // source names
    const char *callee;
};

struct compile_problem {
    struct ir_location location;
    const char *message;
    LIST(struct compile_call) chain; // from the block down to the function that has the problem
    bool is_hosts_too;               // the host could not run the block either
};

struct compile_result {
    struct kernel kernel;
    // With `check_only`: each IR_UNSUPPORTED that direct calls reach, with its name as the message. Otherwise
    // such a statement fails the launch when it runs, and a problem means that there is no kernel.
    LIST(struct compile_problem) problems;
    bool has_routes; // an access had to be sent to the copy of a private or reduced variable
    struct text dump;
};

// The name of a pass that may be left out, or null if there are not that many.
const char *compile_optional_pass(uint32_t number);

// The result lives in `arena`, and may point into the request's code. Returns false if memory ran out.
bool compile_kernel(struct arena *arena, const struct compile_request *request,
                    struct compile_result *result);

#ifdef __cplusplus
}
#endif
