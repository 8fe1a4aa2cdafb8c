// Writes the code of a stream, which calls the functions of libofl/abi/stream.h.
//
//   [[spar::ToStream]] for (init; test; step) { SOURCE  [[spar::Stage, spar::Input(x)]] S }
//
//   { init;
//     guard stream;                            closes it, however the loop is left
//     for (; test; step) {
//         SOURCE
//         struct item { slot<T> x; };          a pointer to x, or to the copy beside it
//         if (!stream) stream = open(..., [&](items, count) { T &x = *items[0]->x.at; S });
//         new (reserve(stream)) item{{&x, way}};
//         commit(stream);
//     }
//     plan(way); }                             at compile time, sets what `way` starts as
//
// The stages are declared in the loop, where the types of its variables are known. Their closures refer only
// to what is outside it, so those of the first round serve for all.
#include "plugin/gcc/gcc.h"

#include "libofl/abi/stream.h"
#include "plugin/gcc/keywords/builtins.h"
#include "plugin/gcc/keywords/outline.h"
#include "plugin/gcc/streams/names.h"
#include "plugin/gcc/streams/stream.h"

namespace {

class StreamCode {
public:
    explicit StreamCode(const Stream &stream)
        : stream_(stream), quiet_(quiet_location(stream.annotation.to_stream->src_loc)) {}

    Tokens lower() const {
        const Tokens checks = check_names();
        if (const std::optional<Tokens> map = lower_as_map(stream_))
            return code("{ $0 $1 $2 }", {checks, settings(), *map});
        Tokens before;
        Tokens loop =
            code("{ $0 $1; }", {lower_loop(before, code("{ $0 { $1 } }", {source(), send_item()})), plan()});
        if (flag_exceptions)
            loop = code("try { $0 } catch (...) { __ofl_stream.close(); throw; }", {loop});
        return code(R"({
            $0 $1 $2 $4
            struct __ofl_guard {
                void *handle;
                void close() {
                    void *open = handle;
                    handle = nullptr;
                    if (open)
                        __offload_stream_close(open);
                }
                ~__ofl_guard() noexcept(false) { close(); }
            } __ofl_stream = {nullptr};
            $3 })",
                    {before, checks, settings(), loop, declare_lasting()});
    }

private:
    Tokens code(std::string_view text, std::initializer_list<Tokens> arguments = {}) const {
        return quote(quiet_, text, arguments);
    }

    Tokens numbered(const char *role, size_t index) const {
        return code(std::string("__ofl_") + role + std::to_string(index));
    }

    // Has the compiler look up, before the loop, each listed name that is taken to come from outside it. So a
    // declaration whose shape names.cc does not know gives an error, not a reference to a finished iteration.
    Tokens check_names() const {
        Tokens checks;
        for (const Stage &stage : stream_.stages)
            for (const cpp_token &name : listed_names(stream_, stage))
                if (find_use(stream_.declared, name) == no_end && find_use(checks, name) == no_end)
                    checks += code("(void)sizeof($0);", {address_of({name})});
        return checks;
    }

    // A stage's value goes back into a variable only if the source has not overwritten it since that item.
    // `tokens` are those from number `first` of the header and the source.
    Tokens with_overwrites_noted(const Tokens &tokens, size_t first) const {
        std::map<size_t, size_t> routes;
        for (size_t index = 0; index < stream_.routes.size(); index++)
            if (stream_.routes[index].owner == 0)
                routes[stream_.routes[index].overwrite] = index;
        Tokens noted;
        for (size_t index = 0; index < tokens.size(); index++)
            if (const auto route = routes.find(first + index); route != routes.end())
                noted += quote(tokens[index].src_loc, "((void)($0 = true), $1)",
                               {numbered("is_newer", route->second), {tokens[index]}});
            else
                noted.push_back(tokens[index]);
        return noted;
    }

    // What the header declares or ranges over has to outlast the stages, so it goes `before` the guard.
    Tokens lower_loop(Tokens &before, const Tokens &body) const {
        Tokens header = with_overwrites_noted(stream_.header, 0);
        if (is_name(stream_.keyword, "do"))
            return code("do $0 while ($1);", {body, header});
        const size_t parts = split(header, CPP_SEMICOLON).size();
        if (is_name(stream_.keyword, "for") && parts > 1) {
            const size_t semicolon = find_outermost(header, CPP_SEMICOLON);
            before = slice(header, 0, semicolon + 1);
            header = slice(header, parts == 2 ? semicolon + 1 : semicolon);
        }
        if (const size_t colon = find_outermost(header, CPP_COLON);
            is_name(stream_.keyword, "for") && parts < 3 && colon != no_end) {
            before += code("auto &&__ofl_range = $0;", {slice(header, colon + 1)});
            header = code("$0 __ofl_range", {slice(header, 0, colon + 1)});
        }
        return code("$0 ($1) $2", {{stream_.keyword}, header, body});
    }

    // A `return` may read what the stages have done, so it waits for them.
    Tokens source() const {
        const Tokens source = with_overwrites_noted(stream_.source, stream_.header.size());
        Tokens statements;
        size_t start = 0;
        for (const size_t index : find_returns(source)) {
            statements += code("$0 switch (__ofl_stream.close(), 0) default:", {slice(source, start, index)});
            start = index;
        }
        return statements += slice(source, start);
    }

    // A struct of one member is copied and moved as that member is, even if it is an array. Laundered, so
    // that a variable that only a stage will set draws no warning when it is copied.
    Tokens declare_slot(size_t index) const {
        const Route &route = stream_.routes[index];
        const Tokens name = quietly({route.name});
        const Tokens type = numbered("variable", index);
        const Tokens copy = numbered("copy", index);
        const Copying copying = route.kind == Route::LASTING ? route.copying : Copying::NOTHING;
        Tokens value = type;
        if (route.kind == Route::LASTING || route.kind == Route::REFERENCE)
            value = code("__typeof__(*$0)", {call_builtin("copy_type",
                                                          code("($0 *)0, $1, (__ofl_local *)0",
                                                               {type, number(quiet_, unsigned(copying))}),
                                                          name)});
        return code(R"(
            typedef __typeof__($0) $1;
            struct __attribute__((may_alias)) $2 {
                $3 __ofl_value;
                static void *operator new(unsigned long, void *place) { return place; }
            };
            struct $4 {
                $1 *__ofl_at;
                union { $2 __ofl_copy; };
                $4($1 *variable, bool copies) : __ofl_at(variable) {
                    if (copies)
                        __ofl_take(variable);
                }
                bool __ofl_is_copy() const { return __ofl_at == ($1 *)&__ofl_copy; }
                void __ofl_take($1 *variable) {
                    new (&__ofl_copy) $2(($5)*__builtin_launder(($2 *)variable));
                    __ofl_at = ($1 *)&__ofl_copy;
                }
                void __ofl_give($1 *variable) {
                    if (__ofl_is_copy())
                        $6;
                }
                ~$4() {
                    if (__ofl_is_copy())
                        __ofl_copy.~$2();
                }
            };)",
                    {name, type, copy, value, numbered("slot", index),
                     code(route.kind == Route::MOVED ? "$0 &&" : "$0 const &", {copy}),
                     code(may_give_back(route)
                              ? "(($0 *)variable)->~$0(), new ((void *)variable) $0(($0 &&)__ofl_copy)"
                              : "",
                          {copy})});
    }

    static bool may_give_back(const Route &route) { return route.overwrite != no_end; }

    Tokens has_way(size_t index, Way way) const {
        return code("($0 == $1)", {numbered("way", index), number(quiet_, unsigned(way))});
    }

    // What plan() sets, and the slots of the variables that outlast a round. A stage that overwrites its own
    // copy of one starts from the value before the loop, since the variable changes meanwhile.
    Tokens declare_lasting() const {
        Tokens statements = code("struct __ofl_local; int __ofl_is_serial = 0;");
        for (size_t index = 0; index < stream_.stages.size(); index++)
            statements += code("int $0 = 0;", {numbered("gathers", index)});
        for (size_t index = 0; index < stream_.routes.size(); index++) {
            const Route &route = stream_.routes[index];
            if (route.kind != Route::LASTING)
                continue;
            const Tokens original = numbered("original", index);
            statements += code("$0 int $1 = 0; bool $2 = false; $3 *const $4 = $5;",
                               {declare_slot(index), numbered("way", index), numbered("is_newer", index),
                                numbered("variable", index), original, address_of(quietly({route.name}))});
            if (route.owner && may_give_back(route))
                statements +=
                    code("$0 const $1($2, $3);", {numbered("slot", index), numbered("initial", index),
                                                  original, has_way(index, Way::PRIVATE)});
        }
        return statements;
    }

    // The arguments are those of resolve_plan.
    Tokens plan() const {
        Tokens arguments = code("__ofl_is_serial, $0", {number(quiet_, stream_.stages.size())});
        for (size_t index = 0; index < stream_.stages.size(); index++)
            arguments += code(", $0, $1",
                              {number(quiet_, stream_.has_items_at_once(index)), numbered("gathers", index)});
        for (size_t index = 0; index < stream_.routes.size(); index++)
            if (const Route &route = stream_.routes[index]; route.kind == Route::LASTING)
                arguments +=
                    code(", $0, ($1 *)0, $2, $3, $4, $5, $6",
                         {quietly({route.name}), numbered("slot", index), numbered("way", index),
                          number(quiet_, unsigned(route.copying)), number(quiet_, route.owner),
                          number(quiet_, may_give_back(route)), number(quiet_, unsigned(route.elements))});
        return call_builtin("plan", arguments, {*stream_.annotation.to_stream});
    }

    // What is evaluated once, before the loop.
    Tokens settings() const {
        const Annotation &annotation = stream_.annotation;
        Tokens statements =
            code("long const __ofl_batch = ($0);", {annotation.batch ? annotation.batch_size : code("1")});
        for (size_t index = 0; index < stream_.stages.size(); index++) {
            const Stage &stage = stream_.stages[index];
            // With two, one batch is on its way while the device works on another.
            const Tokens usual = code(stage.pure_header && annotation.batch ? "2" : "1");
            const Tokens &replicas = stage.annotation.replicas;
            statements += code("long const $0 = ($1);",
                               {numbered("replicas", index), replicas.empty() ? usual : replicas});
        }
        return statements;
    }

    // The slots that may be given back outlast the others, until the item is retired.
    Tokens field(const Tokens &item, size_t index) const {
        return code("((__ofl_item *)$0)->$1.$2",
                    {item, code(may_give_back(stream_.routes[index]) ? "retired" : "destroyed"),
                     numbered("field", index)});
    }

    Tokens field(size_t index) const { return field(code("__ofl_items[__ofl_index]"), index); }

    Tokens bindings(size_t stage) const {
        const Annotation &annotation = stream_.stages[stage].annotation;
        Tokens listed = annotation.inputs;
        listed += annotation.outputs;
        Tokens declarations;
        for (size_t index = 0; index < stream_.routes.size(); index++)
            if (const Route &route = stream_.routes[index];
                route.is_declared || find_use(listed, route.name) != no_end)
                declarations += code("$0 &$1 = *($0 *)$2.__ofl_at;",
                                     {numbered("variable", index), quietly({route.name}), field(index)});
        return declarations;
    }

    // A stage either changes what it owns in place and then copies that into the item, or works on a copy.
    Tokens stage_body(size_t number) const {
        const Stage &stage = stream_.stages[number];
        if (stage.pure_header)
            return code("$0 return 1;",
                        {lower_pure_batch(stage, bindings(number), listed_names(stream_, stage))});
        Tokens before;
        Tokens after;
        for (size_t index = 0; index < stream_.routes.size(); index++) {
            if (stream_.routes[index].owner != number + 1)
                continue;
            after += code("if ($0) $1.__ofl_take($2);",
                          {has_way(index, Way::COPY), field(index), numbered("original", index)});
            if (may_give_back(stream_.routes[index]))
                before += code("if ($0) $1.__ofl_take(($2 *)&$3.__ofl_copy);",
                               {has_way(index, Way::PRIVATE), field(index), numbered("variable", index),
                                numbered("initial", index)});
        }
        return code(
            "unsigned long const __ofl_index = 0; $0 $1 do { { $2 } $3 return 1; } while (0); return 0;",
            {before, bindings(number), stage.statement, after});
    }

    // Declares the stage, and adds its five arguments.
    Tokens declare_stage(size_t index, Tokens &arguments) const {
        const Stage &stage = stream_.stages[index];
        const Tokens closure = numbered("stage", index);
        const Tokens type = numbered("closure", index);
        const bool is_on_each_core = stage.annotation.replicate && stage.annotation.replicas.empty();
        const unsigned fixed_flags = (stage.pure_header ? OFFLOAD_STAGE_TAKES_BATCHES : 0) |
                                     (is_on_each_core ? OFFLOAD_STAGE_ON_EACH_CORE : 0);
        const Tokens flags = code("(unsigned)($0 | $1 * $2 | __ofl_is_serial * $3)",
                                  {number(quiet_, fixed_flags), numbered("gathers", index),
                                   number(quiet_, stage.gathers ? OFFLOAD_STAGE_GATHERS : 0),
                                   number(quiet_, OFFLOAD_STAGE_HOLDS_SOURCE)});
        arguments += code(R"(, $0, $1 + 0,
                          +[](void *closure, void *const *items, unsigned long count) { return (*($2 *)closure)(items, count); },
                          &$3, sizeof $3)",
                          {flags, numbered("replicas", index), type, closure});
        Tokens body = stage_body(index);
        const Tokens function_names = keep_function_names(body, quiet_);
        return code("$0 auto $1 = ([&](void *const *__ofl_items, unsigned long __ofl_count) -> int { $2 }); "
                    "typedef decltype($1) $3;",
                    {function_names, closure, body, type});
    }

    Tokens open_stream() const {
        Tokens stages;
        Tokens arguments;
        for (size_t index = 0; index < stream_.stages.size(); index++)
            stages += declare_stage(index, arguments);
        Tokens open = code(R"($0
            __ofl_stream.handle = __offload_stream_open(__builtin_FILE(), __builtin_LINE(), sizeof(__ofl_item), alignof(__ofl_item),
                (void *)+[](void *item) { ((__ofl_item *)item)->destroyed.~__ofl_destroyed(); }, __ofl_batch, $1 $2);)",
                           {stages, number(quiet_, stream_.stages.size()), arguments});
        if (std::any_of(stream_.routes.begin(), stream_.routes.end(), may_give_back))
            open += code(R"(__offload_stream_retire_with(__ofl_stream.handle,
                (void *)+[](void *item) { ((__ofl_item *)item)->retired.~__ofl_retired(); });)");
        return open;
    }

    // The slot's own initialiser.
    Tokens slot_value(size_t index) const {
        const Route &route = stream_.routes[index];
        if (route.kind != Route::LASTING)
            return code("{$0, $1},", {address_of(quietly({route.name})),
                                      code(route.kind == Route::REFERENCE ? "false" : "!__ofl_is_serial")});
        return code("{$0, $1},",
                    {numbered("original", index),
                     route.owner ? code("false") : code("!$0", {has_way(index, Way::IN_PLACE)})});
    }

    // Follows a slot in the item, and so is destroyed just before it.
    Tokens declare_giver(size_t index) const {
        return code(R"(
            struct $0 {
                $1 *slot;
                $2 *variable;
                bool const *is_newer;
                ~$0() {
                    if (variable && !*is_newer)
                        slot->__ofl_give(variable);
                }
            } $3;)",
                    {numbered("giver", index), numbered("slot", index), numbered("variable", index),
                     numbered("giving", index)});
    }

    Tokens giver_value(size_t index) const {
        return code("{&$0, $1 ? $2 : nullptr, &$3},",
                    {field(code("__ofl_place"), index), has_way(index, Way::PRIVATE),
                     numbered("original", index), numbered("is_newer", index)});
    }

    // plan.cc knows this block by `__ofl_place`.
    Tokens send_item() const {
        struct Half {
            Tokens fields;
            Tokens values;
        } destroyed, retired;
        Tokens slots;
        Tokens sent;
        for (size_t index = 0; index < stream_.routes.size(); index++) {
            const Route &route = stream_.routes[index];
            if (route.kind != Route::LASTING)
                slots += declare_slot(index);
            if (route.kind == Route::REFERENCE)
                slots += code("$0;", {call_builtin("check_reference", {route.name}, {route.name})});
            Half &half = may_give_back(route) ? retired : destroyed;
            half.fields += code("$0 $1;", {numbered("slot", index), numbered("field", index)});
            half.values += slot_value(index);
            if (may_give_back(route)) {
                half.fields += declare_giver(index);
                half.values += giver_value(index);
                sent += code("$0 = false;", {numbered("is_newer", index)});
            }
        }
        return code(
            R"($0
            struct __ofl_destroyed { $1 };
            struct __ofl_retired { $2 };
            struct __ofl_item {
                __ofl_destroyed destroyed;
                __ofl_retired retired;
                static void *operator new(unsigned long, void *place) { return place; }
            };
            if (!__ofl_stream.handle) { $3 }
            void *__ofl_place = __offload_stream_reserve(__ofl_stream.handle);
            if (!__ofl_place)
                break;
            (new (__ofl_place) __ofl_item{{$4}, {$5}});
            $6
            __offload_stream_commit(__ofl_stream.handle);)",
            {slots, destroyed.fields, retired.fields, open_stream(), destroyed.values, retired.values, sent});
    }

    const Stream &stream_;
    const location_t quiet_;
};

} // namespace

Tokens lower_stream(const Stream &stream) {
    return StreamCode(stream).lower();
}
