// What the standard library's types and functions do, going by their names.
#pragma once

#include "plugin/gcc/gcc.h"

// Empty if it has none, or is no class.
std::string_view class_name(tree type);
bool is_library_class(tree type);
bool is_from_library(tree function);
// Whether such a function may be another library's, whose headers are among the system's.
bool may_be_installed(tree function);

// A pointer, a reference, an iterator or a view.
bool is_pointer_like(tree type);
bool is_lock(tree type);
// Whether threads may use one object of the type at the same time: it has an atomic or a lock in it.
bool is_synchronised(tree type);
// Whether pointers to the elements of such an object stay right when it is moved.
bool keeps_elements_when_moved(tree type);

// Whether a function of the library leaves alone what argument number `index` points at, though it is not
// const.
bool only_looks(tree function, unsigned index, tree argument_type);
// Whether it is the call of a std::function or the like.
bool calls_back(tree function);
// Whether it gives back its argument, as std::move does.
bool is_identity(tree function);

// A pointer or a class that stands for one, and does not own what it leads to alone.
bool refers_elsewhere(tree type);
// Any other class of the library that has a pointer in it and no destructor, and so owns nothing: a tuple of
// references, a bound function, a range's view.
bool is_library_handle(tree type);
// Whether it is a class of the program's that is incomplete, or whose virtual methods a derived one may have.
bool has_unseen_members(tree type);
// Whether a value of the type may lead outside itself. A container's elements count as its own.
bool may_hold_pointers(tree type);
// An integer that could be made from a pointer, and back.
bool is_wide_enough_for_pointer(tree type);
// Whether a pointer to `part`, which may be null, could be had from one to `whole`.
bool may_contain(tree whole, tree part);
// What such a value leads to, or null if that is unknown.
tree pointee_of(tree type);

enum class MethodKind { SETS, STEPS, GIVES_FIRST, GIVES_ANY, OTHER };
// For a class that refers elsewhere. GIVES_FIRST touches no element.
MethodKind kind_of_pointer_method(tree method);
// For any other class. Only GIVES_FIRST and GIVES_ANY leave it as it is; they may give nothing but its size.
MethodKind kind_of_container_method(tree method);

// Whether a function of the library touches what an argument of this type leads to, or only keeps or compares
// it.
bool reaches_through(tree function, tree type);
// Whether a method, which may be null or the user's, may keep such an argument in its object.
bool keeps(tree method, tree type);
// Whether it wraps its arguments in a value of the type `result`, or takes such a value out of them.
bool is_generic_holder(tree function, tree result);
// Whether it exchanges its first two arguments.
bool swaps(tree function);
// What a function that is given a lock does with it.
enum class Locking { FOR_SCOPE, TAKES, GIVES_UP, NEITHER };
Locking locking_by(tree function);
// Whether a method of a library handle changes what the handle leads to.
bool changes_through_handle(tree function);
bool is_function_object(tree type);
// A C++ stream that may have been given another's buffer.
bool is_plain_stream(tree type);
bool is_inserter(tree type);
bool is_placement_new(tree function);
bool allocates(tree function);
bool maps_file(tree function);
bool frees(tree function);
bool is_runtime_call(tree function);
// Whether it reads, writes or seeks in the file whose descriptor is its first argument.
bool uses_descriptor(tree function);
// Whether it only reads that file, or its hidden state.
bool only_reads_state(tree function);
bool is_initializer_list(tree type);
// Whether it copies the bytes at its second argument to its first.
bool copies_bytes(tree function);
// Whether it is one of GCC's atomic operations, and whether that only loads.
bool is_atomic_operation(tree function);
bool only_loads(tree function);
// Whether it gives the address of `errno`, or reads that.
bool locates_errno(tree function);
bool reads_errno(tree function);
// A name for what a function of the library changes besides its arguments, or null.
tree hidden_state_of(tree function);
// That name if the variable is `stdout`, `std::cin` or the like, and else the variable.
tree standard_stream_of(tree variable);
// `stderr` and its kin, whose lines are expected in any order.
bool is_for_diagnostics(tree declaration);
