// Writes the entry of a block or loop: a nested function in C, and a lambda with a function that calls it in
// C++. Either way GCC itself finds the variables that the body uses in place. See copies.cc for the
// attributes.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/outline.h"
#include "plugin/gcc/keywords/syntax.h"

namespace {

Tokens iteration_arguments(location_t quiet) {
    return quote(quiet,
                 "void *__ofl_partials, unsigned long __ofl_x, unsigned long __ofl_y, unsigned long __ofl_z");
}

std::vector<Tokens> copied_at_launch(const Iteration &iteration, bool with_privates) {
    std::vector<Tokens> names = iteration.copied_locals;
    names.insert(names.end(), iteration.parameters.begin(), iteration.parameters.end());
    if (with_privates && iteration.copies_privates_at_launch)
        for (const PrivateName &variable : iteration.privates)
            names.push_back(variable.name);
    return names;
}

// The entry is declared where warnings are given, so it must not shadow an enclosing one. A precompiled
// header may have taken some names.
std::string unused_entry_name() {
    static unsigned count = 0;
    for (;;) {
        std::string name = "__ofl_entry_" + std::to_string(count++);
        if (!maybe_get_identifier(name.c_str()))
            return name;
    }
}

// The declarations that start a nested function.
Tokens declare_copies(const Iteration &iteration) {
    const location_t quiet = iteration.quiet;
    const Tokens copies = quote(quiet, "((struct __ofl_copies *)__ofl_parameters)->");
    Tokens declarations;
    for (const Tokens &name : copied_at_launch(iteration, false))
        declarations +=
            quote(quiet, "__typeof__($0) $0 __attribute__((offload_copy(&$1$0)));", {quietly(name), copies});
    for (const auto &[name, original] : iteration.privates) {
        const Tokens source =
            iteration.copies_privates_at_launch ? quote(quiet, "&$0$1", {copies, quietly(name)}) : original;
        declarations += quote(quiet, "__typeof__(*$2) $0 __attribute__((offload_private($1)));",
                              {quietly(name), source, original});
    }
    return declarations;
}

// A lambda that copies `names`, and takes all else in place. GCC skips a static variable in the list.
Tokens lambda(const Iteration &iteration, const std::vector<Tokens> &names, const Tokens &arguments,
              const Tokens &body) {
    Tokens captures;
    for (const Tokens &name : names)
        captures += quote(iteration.quiet, ", $0", {quietly(name)});
    const Tokens attributes =
        quote(iteration.quiet, iteration.is_pure ? "offload_body, offload_pure" : "offload_body");
    return quote(iteration.quiet, "($0&$1]($2) mutable __attribute__(($3)) -> void { $4 })",
                 {quote(iteration.location, "["), captures, arguments, attributes, body});
}

// Gives a lambda something to copy under the name of a global or a member.
Tokens declare_stand_in(const Tokens &name, size_t index, const char *attribute, location_t quiet) {
    const Tokens address = quote(quiet, "__ofl_address_" + std::to_string(index));
    return quote(quiet, "auto *$1 = $2; __typeof__(*$1) &$0 __attribute__(($3)) = *$1;",
                 {quietly(name), address, address_of(name), quote(quiet, attribute)});
}

} // namespace

Outline outline_as_nested_function(const Iteration &iteration) {
    const Tokens entry = quote(iteration.location, unused_entry_name());
    const location_t quiet = iteration.quiet;
    Tokens members;
    Tokens copying;
    for (const Tokens &name : copied_at_launch(iteration, true)) {
        const Tokens same = quietly(name);
        members += quote(quiet, "__typeof__(*__builtin_offload_member_type(&$0)) $0;", {same});
        copying +=
            quote(quiet, "__builtin_memcpy((void *)&__ofl_copies.$0, (void *)&$0, sizeof $0);", {same});
    }
    // The call at the end only makes GCC work out the static chain; see entries.cc.
    return {quote(quiet, R"(
                struct __ofl_copies { $0 } __ofl_copies;
                $1
                __attribute__((offload_entry, offload_body)) void $2(void *__ofl_parameters, $3) { $4 $8 { $5 { $6 } $7 } }
                $2(0, 0, 0, 0, 0);)",
                  {members, copying, entry, iteration_arguments(quiet), declare_copies(iteration),
                   iteration.prologue, iteration.body, iteration.epilogue, iteration.entry_statements}),
            quote(quiet, "&$0", {entry}), quote(quiet, "__ofl_copies")};
}

Outline outline_as_lambda(const Iteration &iteration) {
    const location_t quiet = iteration.quiet;
    Tokens stand_ins;
    size_t count = 0;
    for (const Tokens &name : iteration.parameters)
        stand_ins += declare_stand_in(name, count++, "offload_stand_in", quiet);
    // The closure must not capture a private variable in place, or routes.cc would take that for a route.
    Tokens originals;
    std::vector<Tokens> private_names;
    for (const auto &[name, original] : iteration.privates) {
        private_names.push_back(name);
        if (iteration.copies_privates_at_launch)
            stand_ins += declare_stand_in(name, count++, "offload_member", quiet);
        else
            originals += quote(quiet, "__typeof__(*$1) &$0 __attribute__((offload_unless_static)) = *$1;",
                               {quietly(name), original});
    }
    Tokens body = iteration.body;
    if (!private_names.empty())
        body = quote(quiet, "$0();", {lambda(iteration, private_names, {}, body)});
    body = quote(quiet, "$0 { $1 { $2 } $3 }", {originals, iteration.prologue, body, iteration.epilogue});
    const Tokens arguments = iteration_arguments(quiet);
    const Tokens entry = quote(iteration.location, "__ofl_entry");
    return {quote(quiet, R"(
                $0
                auto __ofl_body = $1;
                typedef decltype(__ofl_body) __ofl_closure;
                struct __ofl_block {
                    __attribute__((offload_entry)) static void $2(void *__ofl_parameters, $3) {
                        $4
                        (*(__ofl_closure *)__ofl_parameters)(__ofl_partials, __ofl_x, __ofl_y, __ofl_z);
                    }
                };)",
                  {stand_ins, lambda(iteration, copied_at_launch(iteration, true), arguments, body), entry,
                   arguments, iteration.entry_statements}),
            quote(quiet, "&__ofl_block::$0", {entry}), quote(quiet, "__ofl_body")};
}

Tokens address_of(const Tokens &variable) {
    return quote(quiet_location(variable[0].src_loc), lang_GNU_CXX() ? "__builtin_addressof($0)" : "&($0)",
                 {variable});
}

Tokens keep_function_names(Tokens &body, location_t quiet) {
    Tokens declarations;
    for (const char *name : {"__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"}) {
        if (!contains_name(body, name))
            continue;
        const Tokens pointer = quote(quiet, std::string("__ofl") + name);
        declarations += quote(quiet, lang_GNU_CXX() ? "" : "static");
        declarations += quote(quiet, "__typeof__(&$0) const $1 = &$0;", {quote(quiet, name), pointer});
        Tokens replaced;
        for (const cpp_token &token : body)
            replaced += is_name(token, name) ? moved_to(token.src_loc, quote(quiet, "(*$0)", {pointer}))
                                             : Tokens{token};
        body = replaced;
    }
    return declarations;
}
