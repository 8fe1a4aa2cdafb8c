// What compiled programs know of libofl: the calls that the keywords become, and the records that carry the
// IR. Object files of every release depend on this, so it only grows.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// The body of a block or loop. `parameters` is the launch's own copy of the bytes given to __offload_launch,
// which a block may change and a loop only reads. `partials` has a 16-byte cell for each reduction, which the
// body reads at its start and writes at its end; that of an object holds the address of a copy, or of the
// variable itself. The indices count from 0, and `x` is that of the innermost
// loop; those that are not used are 0. A C entry is a nested function, and may take a static chain too.
typedef void offload_entry(void *parameters, void *partials, uint64_t x, uint64_t y, uint64_t z);

// libofl gives an entry's host code a pointer to this as a sixth argument. An entry that knows of it runs
// the iterations from `x` to `last`, which may not differ above their low 31 bits, and sets `is_done`. Any
// other runs one.
struct offload_row {
    uint64_t last;
    uint64_t is_done;
};

enum offload_flag {
    OFFLOAD_LOOP = 1 << 0,
    OFFLOAD_BLOCKING = 1 << 1,      // joins before it returns, and returns null
    OFFLOAD_LISTED_DOMAIN = 1 << 2, // even if the list is empty
    OFFLOAD_DIMENSIONS_SHIFT = 4,   // two bits: 1 to 3
    OFFLOAD_CACHE_SHIFT = 8,        // three bits: an offload_cache
};

enum offload_cache {
    OFFLOAD_CACHE_DEFAULT,
    OFFLOAD_CACHE_DIRECT,
    OFFLOAD_CACHE_PAGED,
    OFFLOAD_CACHE_ASSOC,
    OFFLOAD_CACHE_STREAM,
};

// A clause is three arguments: `uint32_t word, void *address, size_t size`. The word's low byte is its kind.
enum offload_clause {
    OFFLOAD_DOMAIN = 1, // a function of the list
    // The variable. The word's next two bytes are an offload_operator and the offload_type of its elements,
    // and its last has offload_reduction_flags. These clauses stand together.
    OFFLOAD_REDUCE = 2,
    OFFLOAD_PRIVATE = 3, // a static variable
    OFFLOAD_PRIVATE_THREAD_LOCAL = 4,
    OFFLOAD_COPIED = 5,  // any other private variable, whose copy is the entry's own
    OFFLOAD_REDUCER = 6, // an offload_reducer; one for each object, in order, after the last OFFLOAD_REDUCE
};

enum offload_reduction_flag {
    OFFLOAD_IS_OBJECT = 1 << 24,  // anything but one number of an offload_type
    OFFLOAD_IS_BOXED = 1 << 25,   // a copy is a pointer to an object on the heap
    OFFLOAD_IS_ORDERED = 1 << 26, // its operator may not commute
    OFFLOAD_IS_INEXACT = 1 << 27, // or associate
    // Set by libofl, for a `min` or `max`. Copies then start as NaN too, and those that stay so do not count.
    // Otherwise a NaN is one that the body has let in, and wins.
    OFFLOAD_STARTS_AS_NAN = 1 << 28,
};

enum offload_step {
    OFFLOAD_START,  // makes a copy at `into`
    OFFLOAD_MERGE,  // combines the copy `into` with `from`, that of later iterations, which is then gone
    OFFLOAD_FINISH, // the same, where `into` is the variable
};

// The arithmetic of an object. A copy can be moved as bytes. `bytes` is the variable's size.
typedef void offload_reducer(uint32_t step, void *into, void *from, void *variable, size_t bytes);

enum offload_operator {
    OFFLOAD_ADD,
    OFFLOAD_MULTIPLY,
    OFFLOAD_AND,
    OFFLOAD_OR,
    OFFLOAD_XOR,
    OFFLOAD_MIN,
    OFFLOAD_MAX,
    OFFLOAD_LOGICAL_AND,
    OFFLOAD_LOGICAL_OR,
};

enum offload_type {
    OFFLOAD_I8,
    OFFLOAD_U8,
    OFFLOAD_I16,
    OFFLOAD_U16,
    OFFLOAD_I32,
    OFFLOAD_U32,
    OFFLOAD_I64,
    OFFLOAD_U64,
    OFFLOAD_F32,
    OFFLOAD_F64,
    OFFLOAD_BOOL,
    OFFLOAD_OTHER,
};

#define OFFLOAD_CLAUSE_KIND(word) ((enum offload_clause)((word)&0xff))
#define OFFLOAD_CLAUSE_OPERATOR(word) ((enum offload_operator)((word) >> 8 & 0xff))
#define OFFLOAD_CLAUSE_TYPE(word) ((enum offload_type)((word) >> 16 & 0xff))

// The count of a loop whose step is zero, or leads away from its bound.
#define OFFLOAD_ENDLESS UINT64_MAX

// Starts count_x * count_y * count_z iterations of `entry`; a block has one. The flags, the entry, the size,
// the number of clauses and each clause's word are constants in the IR at every -O, so that a launch met on
// the device can become a plain loop. `entry` is an offload_entry, and `chain` its static chain or null.
void *__offload_launch(uint32_t flags, void *entry, void *chain, void *parameters, size_t parameter_bytes,
                       uint64_t count_x, uint64_t count_y, uint64_t count_z, uint32_t clause_count, ...);
int __offload_join(void *handle);

// An entry starts with this call for each static or thread-local variable that is private. On the device it
// makes the iteration's copy. On the host it sets the variable, as this thread sees it, to the value that
// clause number `clause` had at launch.
void __offload_private(void *variable, size_t size, uint32_t clause);

// An entry makes one of these calls for each private or reduced variable that it may reach other than by
// name. The name then means what the call returns: the iteration's copy, or on the host perhaps the variable
// itself.
void *__offload_route_private(void *copy, void *variable, size_t bytes, uint32_t facts);
void *__offload_route_reduction(void *copy, void *variable, size_t bytes, uint32_t facts);
// Host code asks this instead, which has one answer throughout a launch.
int __offload_uses_variables(void);

enum offload_route_fact {
    OFFLOAD_ROUTE_ALIAS_CLASSES = 0xff,       // a bit for each ir_alias of the variable's parts
    OFFLOAD_ROUTE_BY_POINTERS_ONLY = 1 << 8,  // it has no name, or __offload_private has dealt with that
    OFFLOAD_ROUTE_HAS_PARTS = 1 << 9,         // it is an array or a class
    OFFLOAD_ROUTE_STARTS_WITH_NODE = 1 << 10, // of a linked list, which may point back to it
    OFFLOAD_ROUTE_IS_WHOLE = 1 << 11,         // it is no part of a larger object
    OFFLOAD_ROUTE_CLAUSE_SHIFT = 16,          // the number of its clause
};

// In an entry's IR alone, `__offload_reducer(number of the reduction, offload_reducer, bytes of a copy)`
// describes each object.

// Whether a handler for `type`, a std::type_info, catches the _Unwind_Exception. If so, __cxa_begin_catch
// will give the adjusted pointer. Device code reaches it as a host call.
int __offload_exception_matches(void *exception, const void *type);

// A program's own operator new and operator delete start with these, if libofl is present. The first returns
// a block if it is the OpenCL driver that asks, and else null; `alignment` is 0 if the operator has none. The
// second returns whether it has dealt with the block.
void *__offload_driver_new(size_t bytes, size_t alignment);
int __offload_driver_delete(void *address);

// One for each symbol of a function's IR.
struct offload_symbol {
    // Null if the linker found none, or the function is only called and has `callee`. For a thread-local
    // variable, a function `void *(void)` that gives its address in the calling thread.
    const void *address;
    // The device code of a function that this file has settled: a static or inline one. If null, the code is
    // that of the function at `address`, so the linker's choice holds on the device too.
    const struct offload_record *callee;
};

struct offload_record {
    uint32_t version; // IR_FORMAT_VERSION
    uint32_t symbol_count;
    uint64_t hash; // ir_hash of the code
    uint64_t code_size;
    const uint8_t *code;
    // `symbol_count` of struct offload_symbol follow.
};

// Each executable and shared library has one array of these, in no order.
struct offload_index_entry {
    // The host code of `record`. If null, the entry says instead that the program takes the address of the
    // function called `name`, which another file defines. "name key" says that it casts the address
    // to the type with that key.
    const void *address;
    union {
        const struct offload_record *record;
        const char *name;
    };
};

// Called, if libofl is present, by a constructor and a destructor of each executable and shared library.
void __offload_register(const struct offload_index_entry *index, size_t bytes);
void __offload_unregister(const struct offload_index_entry *index);

#ifdef __cplusplus
}
#endif
