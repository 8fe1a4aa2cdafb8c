// What private and reduced variables have in common, and the rest of the private ones.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/copy_code.h"
#include "plugin/gcc/keywords/syntax.h"
#include "plugin/gcc/streams/names.h"

namespace {

unsigned variable_count = 0;

// A member's name is about to mean a local, which a lambda that lists `this` has to capture too.
void capture_locals_with_this(Tokens &body, const Tokens &name) {
    for (size_t close = 1; close + 1 < body.size(); close++) {
        const size_t open = body[close].type == CPP_CLOSE_SQUARE ? start_of_group(body, close) : no_end;
        const std::vector<Tokens> captures =
            open == no_end ? std::vector<Tokens>() : split(slice(body, open + 1, close), CPP_COMMA);
        const auto is_this = [](const Tokens &capture) {
            return capture.size() == 1 && is_name(capture[0], "this");
        };
        if (std::none_of(captures.begin(), captures.end(), is_this) || captures[0].empty() ||
            captures[0][0].type == CPP_EQ || (captures[0].size() == 1 && captures[0][0].type == CPP_AND) ||
            (body[close + 1].type != CPP_OPEN_PAREN && body[close + 1].type != CPP_OPEN_BRACE) ||
            find_use(slice(body, close), name[0]) == no_end)
            continue;
        Tokens list = quote(body[open].src_loc, "&");
        for (const Tokens &capture : captures)
            if (capture.size() != 2 || capture[0].type != CPP_AND)
                list += quote(body[open].src_loc, ", $0", {capture});
        replace(body, open + 1, close - open - 1, list);
        close = open + 1 + list.size();
    }
}

// outline.cc makes the copy of an automatic variable or a member, and libofl that of a static one. Where the
// host lets an iteration use the variable itself, the copy serves to put its value back.
class PrivateWriter : CopyWriter {
public:
    PrivateWriter(const Tokens &variable, size_t clause, Iteration &iteration)
        : CopyWriter(clause, iteration), variable_(variable), address_(address_of(variable)),
          copy_(address_) {}

    CopyCode write() {
        const bool is_name = variable_.size() == 1;
        const Tokens traits =
            code("$0, $1, $2", {address_, number(iteration_.quiet, iteration_.copies_privates_at_launch),
                                number(iteration_.quiet, is_name)});
        Tokens declarations = code("$0;", {call_builtin("check_private", traits, variable_)});
        declarations += take_address(variable_);
        if (is_name)
            iteration_.privates.push_back({variable_, code("(__ofl_whole# *)__ofl_original#")});
        iteration_.prologue += code("__builtin_offload_make_private(__offload_private, $0, $1);",
                                    {address_, number(iteration_.quiet, clause_)});
        if (is_name)
            bind(variable_);
        if (lang_GNU_CXX() && !iteration_.copies_privates_at_launch)
            declarations += copy_static_object();
        const Tokens start = route("private", copy_);
        iteration_.body = lang_GNU_CXX() ? code("$0 $1 $2", {start, restore_at_exit(), iteration_.body})
                                         : code("$0 $1 $2", {start, iteration_.body, restore()});
        return {declarations,
                code(", $0, $1", {call_builtin("private_kind", address_, variable_), address_}),
                {}};
    }

private:
    // Its name goes on meaning the original, which is one more route. Any other variable gets an unused char.
    Tokens copy_static_object() {
        const auto pick = [&](const Tokens &then, const Tokens &otherwise) {
            return code("__builtin_offload_pick((__ofl_private_kind#)0, $0, $1, $2)",
                        {number(iteration_.quiet, PRIVATE_IS_STATIC_OBJECT), then, otherwise});
        };
        iteration_.privates.push_back({code("__ofl_copy#"), pick(code("(__ofl_whole# *)__ofl_original#"),
                                                                 code("(char *)&__ofl_original#"))});
        copy_ = pick(address_of(code("__ofl_copy#")), address_);
        return code("typedef __typeof__(__builtin_offload_private_tag($0)) __ofl_private_kind#;", {address_});
    }

    Tokens restore() const {
        return code("if (__ofl_route# != (void *)$0) __builtin_memcpy(__ofl_route#, (void *)$0, "
                    "sizeof(__ofl_whole#));",
                    {address_});
    }

    // The box lets an array be moved, and a class that has no assignment.
    Tokens restore_at_exit() const {
        return code(R"(
            struct __attribute__((may_alias)) __ofl_box# {
                __ofl_whole# value;
                static void *operator new(__typeof__(sizeof 0), void *place) { return place; }
                static void operator delete(void *, void *) {}
            };
            struct __ofl_restorer# {
                __ofl_box# *__ofl_used;
                __ofl_box# *__ofl_copy;
                __attribute__((always_inline)) ~__ofl_restorer#() {
                    if (__ofl_used != __ofl_copy) {
                        __ofl_used->~__ofl_box#();
                        new (__ofl_used) __ofl_box#((__ofl_box# &&)*__ofl_copy);
                    }
                }
            } __ofl_restore# = {(__ofl_box# *)__ofl_route#, (__ofl_box# *)$0};)",
                    {copy_});
    }

    const Tokens &variable_;
    const Tokens address_;
    Tokens copy_; // the address of the iteration's copy
};

} // namespace

CopyWriter::CopyWriter(size_t clause, Iteration &iteration)
    : iteration_(iteration), clause_(clause), number_(variable_count++) {}

Tokens CopyWriter::code(std::string_view text, std::initializer_list<Tokens> arguments) const {
    return quote(iteration_.quiet, numbered(text, number_), arguments);
}

Tokens CopyWriter::take_address(const Tokens &variable) {
    iteration_.copied_locals.push_back(code("__ofl_original#"));
    return code(R"(
        $0;
        typedef __typeof__(*__builtin_offload_member_type(__ofl_variable#)) __ofl_whole#;
        void *__ofl_original# = (void *)__ofl_variable#;)",
                {code(lang_GNU_CXX() ? "auto __ofl_variable# = $0"
                                     : "__auto_type __ofl_variable# = __builtin_offload_or_null($0)",
                      {address_of(variable)})});
}

Tokens CopyWriter::route(const char *function, const Tokens &copy) const {
    return code(R"(
        void *const __ofl_route# = $0((void *)$1, __ofl_original#, sizeof(__ofl_whole#),
                                      __builtin_offload_route_facts((__ofl_whole# *)0, $2));)",
                {code(std::string("__offload_route_") + function), copy, number(iteration_.quiet, clause_)});
}

void CopyWriter::bind(const Tokens &name) {
    Tokens &body = iteration_.body;
    // Messages would show the typedef's name.
    const Tokens type = code("__typeof__(*__builtin_offload_member_type(__ofl_variable#))");
    if (!lang_GNU_CXX()) {
        body = code("{ $2 $0 __attribute__((offload_alias(($2 *)__ofl_route#))); $1 }",
                    {quietly(name), body, type});
        return;
    }
    capture_locals_with_this(body, name);
    // The name is a reference now, which `decltype` must not show.
    const Tokens asked = code("decltype($0)", {name});
    for (size_t index = 0;
         !is_declared_again(body, name[0]) && (index = find_sequence(body, asked, index)) != no_end;)
        replace(body, index, asked.size(), code("__ofl_whole#"));
    body = code("{ $2 &$0 __attribute__((offload_unless_static)) = *($2 *)__ofl_route#; $1 }",
                {quietly(name), body, type});
}

CopyCode write_private(const Tokens &variable, size_t clause, Iteration &iteration) {
    return PrivateWriter(variable, clause, iteration).write();
}
