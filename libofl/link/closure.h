// Links a block: finds every function that it can reach, and numbers the addresses that they name.
#pragma once

#include "libofl/base/errors.h"
#include "libofl/base/hash_table.h"
#include "plugin/compiler/compile.h"

#include <stdatomic.h>

// What a launch says about the functions that it may call.
struct closure_request {
    const void *entry;
    bool is_loop;
    bool has_listed_domain;
    const void *const *listed;
    uint32_t listed_count;
    bool lists_globals;
};

// Whose a thread-local variable is while a launch runs: see docs/internals/threads.md.
enum thread_local_kind {
    LOCAL_OF_LAUNCHER,
    LOCAL_READ_ONLY, // the same, but a copy of its bytes will do
    LOCAL_COPIED,    // each lane starts from the launching thread's value, and its changes go back
    LOCAL_ERRNO,     // likewise
    LOCAL_LASTING,   // each lane has one that starts as in a new thread
    // These are LOCAL_LASTING while the launching thread's own is as new. After that:
    LOCAL_LASTING_OR_LAUNCHERS, // the lanes read the launching thread's
    LOCAL_LASTING_OR_HOST,      // the launching thread runs the loop
    LOCAL_DESTRUCTORS,          // each lane's struct thread_destructors, which lasts
};

struct thread_local_relocation {
    uint32_t relocation;
    void *(*locate)(void);
    enum thread_local_kind kind;
    uint32_t second_relocation; // as in its lane_variable, if it has one
    uint32_t claim_relocation;  // likewise
    uint64_t size;              // 0 if unknown
    uint32_t alignment;
    uint32_t grain;
    void *(*locate_guard)(void); // the byte that is set once it is constructed; null if it needs none
    const void *image;           // of a new thread's, whose other bytes are zero
    uint64_t image_bytes;
};

// What the code wants of the thread that it runs on.
struct thread_needs {
    bool has_host_calls;
    bool names_errno;
    bool reads_exceptions;  // those that are being handled or thrown
    bool uses_float_state;  // reads or sets the floating-point flags or mode
    bool asks_for_thread;   // its identity
    bool uses_keys;         // pthread_getspecific and its kin
    bool takes_locks;       // of any kind
    bool takes_owned_locks; // that may be recursive or robust
    bool waits;             // for other threads, in device or host code
    bool host_takes_owned_locks;
    bool host_keeps_locks;   // a host call may return with one held
    bool host_uses_thread;   // its thread-local variables, keys or identity
    bool host_has_pointers;  // the program's host code is given some, or names a variable that may hold one
    bool host_has_variables; // it names any of the program's
    bool calls_unseen_code;  // by name: the program's or a library's that was built without the plugin
    bool calls_indirectly;
    bool may_lock_streams;   // its executable or library calls flockfile
    const char *host_reason; // if no device could run it right
};

struct global_use {
    const void *address; // or an offload_library_state
    const char *name;
    bool is_written;       // or what it points to is, other than by an atomic operation
    bool is_updated;       // by any means
    bool may_get_argument; // the entry may leave a pointer in it that it was given
};

typedef void thread_initialiser(void);

// It holds copies of all that it needs, so a library may be unloaded while its kernel is being built.
struct closure {
    struct arena arena;
    atomic_uint references;
    uint64_t generation; // of the registry
    uint64_t hash;       // of all that the compiler sees of it

    uint64_t entry_hash;
    const char *name;
    const char *link_name;
    struct ir_location location;

    LIST(struct compile_function) functions;
    LIST(uint64_t) relocations; // the address of each; a thread-local's is that of the thread that linked
    LIST(struct thread_local_relocation) thread_locals;
    LIST(struct lane_variable) lane_variables;
    LIST(thread_initialiser *) initialisers; // of variables that the launching thread must have constructed
    bool writes_thread_locals;
    LIST(struct global_use) globals;   // only on request
    LIST(const void *) opaque_callees; // likewise: those of the program's functions that have no IR
    struct thread_needs needs;
    atomic_bool watches_mutexes;  // see launch/host_mutexes.h
    uint32_t answers_relocation;  // plus one, if the code reads its launch_answers
    LIST(uint32_t) guards;        // the relocations that guard the initialisation of static variables
    uint32_t loops_with_privates; // itself or inside it; only static and thread-local variables count
    // For launch/routes.h: whether it has such calls, what they come to, and the variables that host calls
    // name.
    bool has_private_routes;
    bool has_reduced_routes;
    _Atomic enum { ROUTES_UNKNOWN, ROUTES_RULED_OUT, ROUTES_FOUND } routes;
    LIST(const void *) host_variables;

    // A large program's kernel has little more than the calls that are known to be reached: see
    // reached_calls.h.
    atomic_bool is_unsampled;
    struct closure *whole;              // what this one is a copy of, or null
    const struct compile_edge *reached; // null if there is no `whole`
    uint32_t reached_count;
    struct table host_functions; // by address, a struct host_function for each that a kernel could leave out

    // Set by blocks.c.
    struct block *block;
    uint64_t key;
};

// Returns a closure with one reference, or null.
struct closure *closure_link(const struct closure_request *request, struct failure *failure);
// A copy, with one reference, that has reached these calls as well; or null if memory ran out.
struct closure *closure_with_calls(struct closure *closure, const struct compile_edge *calls, uint32_t count);
// The position of the function at this address, if the closure's kernel may have left it out and nobody has
// asked before. Otherwise COMPILE_NONE.
uint32_t closure_claim_function(const struct closure *closure, const void *address);
// Returns the new relocation's number. The address is null for one that each launch fills in.
uint32_t closure_add_relocation(struct closure *closure, const void *address);
// What the compiler needs of the closure. The caller adds the launch's shape and the options.
struct compile_request closure_program(const struct closure *closure);
void closure_release(struct closure *closure);
