// What the replacement of a keyword cannot say in tokens, because it depends on types or on storage.
//
// It calls functions named __builtin_offload_NAME, which the front end asks the plugin to resolve as soon as
// it knows the types of the arguments: in a template, at each instantiation. No such call reaches GIMPLE.
#pragma once

#include "plugin/gcc/keywords/tokens.h"
#include "plugin/gcc/plugin.h"

void register_builtins(const Options &options);
void register_copy_attributes(const Options &options);
void register_entry_pass(const Options &options);
void register_route_pass(const Options &options);
void register_openmp_check(const Options &options);

// Declares those functions, __offload_handle_t and the functions of libofl that compiled code calls.
void declare_builtins();

// __builtin_offload_NAME(arguments), placed so that its errors point at `subject`.
Tokens call_builtin(const std::string &name, const Tokens &arguments, const Tokens &subject);

struct BuiltinCall {
    location_t location;
    vec<tree, va_gc> &arguments;

    tree operator[](unsigned index) const { return arguments[index]; }
    // An argument that the plugin has written as a number.
    unsigned literal(unsigned index) const;
};

// A *kind* is one bit, which says how some code is to be written for the types that it meets. It travels in
// the type of a null pointer, its *tag*, since a template knows types sooner than values.
tree tag_of_kind(unsigned kind);
unsigned kind_of(tree tag);
// The kind of what has had its error. Among a pick's kinds, it makes the result an error too, which silences
// all that uses it.
constexpr unsigned KIND_IS_REFUSED = 1;
// (tag, kinds, then, otherwise): `then` if the kind is one of those. The other is never evaluated.
tree resolve_pick(const BuiltinCall &call);

// counts.cc
tree resolve_is_constant(const BuiltinCall &call); // (value): 1 for an integer constant, else 0
tree resolve_folded(const BuiltinCall &call);  // (value): the same, as a number if it is an integer constant
tree resolve_counter(const BuiltinCall &call); // (start): the same, once its type is checked
tree resolve_check_cast(const BuiltinCall &call); // (pointers to the type of the cast and to the counter's)
tree resolve_step(const BuiltinCall &call);       // (step, pointer to the counter's type): as a long
tree resolve_count(const BuiltinCall &call);  // (cpp_ttype of the test, start, bound, step, bound - start)
tree resolve_offset(const BuiltinCall &call); // (start, step, index): what to add to the start

// ranges.cc, for C++ only
enum RangeKind : unsigned {
    RANGE_IS_REFUSED = KIND_IS_REFUSED,
    RANGE_IS_INDEXED = 2,   // it has `first + k` and `last - first`
    RANGE_IS_COUNTED = 4,   // it has only `first + k`
    RANGE_OF_ITERATORS = 8, // the host stores each iterator
    RANGE_OF_VALUES = 16,   // or what it gives
    RANGE_IS_STORED = RANGE_OF_ITERATORS | RANGE_OF_VALUES,
    RANGE_IS_WALKED = RANGE_IS_COUNTED | RANGE_IS_STORED,
};
// The words in the declaration of a range's element.
enum ElementWord : unsigned { ELEMENT_IS_AUTO = 1, ELEMENT_IS_CONST = 2, ELEMENT_IS_REFERENCE = 4 };
tree resolve_range_kind(const BuiltinCall &call);    // (range, ElementWords): the tag of a RangeKind
tree resolve_iterator_kind(const BuiltinCall &call); // (first, last): likewise
tree resolve_begin(const BuiltinCall &call);         // (tag, range): as in a range-for
tree resolve_end(const BuiltinCall &call);           // (tag, range)
tree resolve_bound(const BuiltinCall &call);       // (start, bound): `bound + 0`, unless it ends an iterator
tree resolve_check_range(const BuiltinCall &call); // (range), of an asynchronous loop
// Reports a class that cannot be a counter with any test and step.
bool check_iterator(location_t location, tree type);

// clauses.cc
tree resolve_check_parameter(const BuiltinCall &call); // (&variable)
// (&variable): a null pointer to the type of the member that holds its copy.
tree resolve_member_type(const BuiltinCall &call);
// A static variable that is not trivially copyable has its copy made by the entry, and not by libofl.
enum PrivateKind : unsigned { PRIVATE_IS_STATIC_OBJECT = 2, PRIVATE_IS_OTHER = 4 };
tree resolve_private_tag(const BuiltinCall &call); // (&variable): the tag of a PrivateKind
// (&variable, whether the launch copies it, whether its name is unqualified)
tree resolve_check_private(const BuiltinCall &call);
tree resolve_private_kind(const BuiltinCall &call); // (&variable): its clause word
tree resolve_make_private(const BuiltinCall &call); // (__offload_private, &variable, clause)
tree resolve_or_null(const BuiltinCall &call);      // (&variable): the same, or after an error a null pointer
tree resolve_address(const BuiltinCall &call);      // (&function): the same, with no trampoline
tree resolve_function(const BuiltinCall &call);     // ((void *)function): the same, once checked
// (__offload_launch, flags, entry, &parameters, x, y, z, word, address, ...): leaves out a clause whose word
// is 0
tree resolve_launch(const BuiltinCall &call);

// reductions.cc
enum CopyKind : unsigned {
    COPY_IS_SCALAR = 2,
    COPY_IS_BYTES = 4,   // an object that can be moved as they are
    COPY_IS_OWNER = 8,   // any other, such as a string or an array of variable length
    COPY_IS_VECTOR = 16, // a container that is reduced element by element
    COPY_IS_BOXED = COPY_IS_OWNER | COPY_IS_VECTOR,
    COPY_IS_OBJECT = COPY_IS_BYTES | COPY_IS_BOXED,
};
// What the body's tokens do with the whole of a reduced variable.
enum VariableUse : unsigned { VARIABLE_IS_ASSIGNED = 1, VARIABLE_IS_RESIZED = 2 };
// These three take (offload_operator, VariableUses, &variable).
tree resolve_reduction_kind(const BuiltinCall &call); // the tag of a CopyKind
tree resolve_element_type(const BuiltinCall &call);   // a null pointer to what the operator combines
tree resolve_reduction(const BuiltinCall &call);      // the clause word
tree resolve_combine(const BuiltinCall &call);        // (offload_operator, into, from), in C++
tree resolve_is_nan(const BuiltinCall &call);         // (&element), of any type
enum NameKind : unsigned { NAME_IS_MEMBER = 2, NAME_IS_OTHER = 4 };
tree resolve_is_member(const BuiltinCall &call); // ("name"): the tag of a NameKind

// routes.cc
tree resolve_route_facts(const BuiltinCall &call); // (pointer to the variable's type, number of its clause)
bool is_route(const_tree function);

// cxx.cc, for C++ only
tree resolve_load(const BuiltinCall &call);            // (variable): its value if it is a scalar, else itself
tree resolve_check_reference(const BuiltinCall &call); // (reference), which travels with an item of a stream
bool is_parsing_template();
bool is_coroutine(tree function);
bool is_trivially_copyable(const_tree type);
// The thread-local variable whose address `function` gives after it has run the initialiser, or null.
tree variable_wrapped_by(tree function);

// The INTEGER_CST that `expression` is known to be, or null.
tree constant_value(tree expression);
