// Parses the loop of a stream into its source and its stages, and turns the Pure loops inside a stage into
// __offload_for.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/streams/names.h"
#include "plugin/gcc/streams/stream.h"

namespace {

// A Pure loop, with its attributes taken off.
struct PureLoop {
    LoopHeader header;
    Tokens body;
    size_t end = 0;
};

// Leaves the variables of the iterations alone, and those that Output lets an iteration set, such as a flag.
bool check_assignments(const Stream &stream, const Stage &stage, const PureLoop &loop, Mistake &mistake) {
    for (const cpp_token &name : listed_names(stream, stage)) {
        const Use use = use_of(loop.body, name);
        const bool is_counter = find_use(loop.header.counter_names(), name) != no_end;
        const bool may_be_set =
            find_use(stage.annotation.outputs, name) != no_end && find_use(stream.source, name) != no_end;
        if (!is_counter && (use.access == Access::UPDATES || (use.access == Access::ASSIGNS && !may_be_set)))
            return mistake.set(
                use.strongest,
                "a %<Pure%> loop cannot write %qs, which is a global or shared by its iterations",
                spelling_of(name));
    }
    return true;
}

// for ( header ) statement
bool parse_pure_loop(const cpp_token &attribute, TokenSource &source, size_t start, PureLoop &loop,
                     Mistake &mistake) {
    loop.end = end_of_statement(source, start);
    if (!is_name(source[start], "for") || source[start + 1].type != CPP_OPEN_PAREN || loop.end == no_end)
        return mistake.set(attribute, "%<Pure%> needs a %<for%> loop");
    const size_t body = end_of_group(source, start + 1);
    loop.body = source.slice(body, loop.end);
    return parse_loop_header(source[start + 1], source.slice(start + 2, body - 1), loop.header, mistake);
}

bool check_is_only_pure(Annotation annotation, Mistake &mistake) {
    const bool is_pure = std::exchange(annotation.pure, std::nullopt).has_value();
    const bool has_more = annotation.stage || annotation.batch || annotation.replicate;
    return (is_pure && !has_more) || reject_misplaced(annotation, mistake);
}

// Replicas see their items at the same time, so one may as well begin an item before it has ended another.
// But an exception from a launch could not be handed to a `catch` of each item.
bool may_gather(const Stream &stream, const Stage &stage) {
    return stream.annotation.batch && stage.annotation.replicate && !contains_name(stage.statement, "try");
}

// Only the ordinary form reports a jump out of the loop, or a sum that all its iterations write.
bool needs_diagnosis(const PureLoop &loop) {
    return !find_escaping_jumps(loop.body, true).empty() ||
           std::any_of(loop.body.begin(), loop.body.end(), [&](const cpp_token &name) {
               return name.type == CPP_NAME && use_of(loop.body, name).access == Access::UPDATES;
           });
}

// Rewrites each [[spar::Pure]] loop among `statements`, as one that gathers if `gathers` and it is in the
// stage's own function. A stream in there is left for its own turn.
bool lower_inner_pure_loops(const Stream &stream, Stage &stage, Tokens &statements, bool gathers,
                            Mistake &mistake) {
    TokenSource source(statements);
    Tokens lowered;
    size_t own_function_end = 0;
    for (size_t index = 0; index < statements.size();) {
        if (!begins_annotation(source, index)) {
            if (const size_t end = after_own_function(source, index); end > index + 1)
                own_function_end = std::max(own_function_end, end);
            lowered.push_back(statements[index++]);
            continue;
        }
        const size_t start = index;
        Annotation annotation;
        if (!parse_annotation(source, index, annotation, mistake))
            return false;
        if (annotation.to_stream) {
            index = end_of_statement(source, index);
            lowered += slice(statements, start, index);
            continue;
        }
        PureLoop loop;
        if (!check_is_only_pure(annotation, mistake) ||
            !parse_pure_loop(*annotation.pure, source, index, loop, mistake) ||
            !check_assignments(stream, stage, loop, mistake) ||
            !lower_inner_pure_loops(stream, stage, loop.body, false, mistake))
            return false;
        const bool is_gathered = gathers && start >= own_function_end && !needs_diagnosis(loop);
        stage.gathers |= is_gathered;
        lowered += (is_gathered ? lower_gathered_loop : lower_pure_loop)(
            loop.header, loop.body, listed_names(stream, stage), annotation.pure->src_loc);
        index = loop.end;
    }
    statements = lowered;
    return true;
}

// The first statement of a Pure stage is the Pure loop.
bool parse_pure_stage(const Stream &stream, Stage &stage, Mistake &mistake) {
    const cpp_token attribute = *stage.annotation.pure;
    const Tokens statements = without_braces(stage.statement);
    TokenSource source(statements);
    PureLoop loop;
    if (!parse_pure_loop(attribute, source, 0, loop, mistake))
        return false;
    if (loop.end < statements.size()) {
        stage.statement = quote(attribute.src_loc, "{ [[spar::Pure]] $0 }", {statements});
        return lower_inner_pure_loops(stream, stage, stage.statement, may_gather(stream, stage), mistake);
    }
    stage.pure_header = loop.header;
    stage.pure_body = loop.body;
    return check_assignments(stream, stage, loop, mistake) &&
           lower_inner_pure_loops(stream, stage, stage.pure_body, false, mistake);
}

bool check_jumps(const Stage &stage, Mistake &mistake) {
    const char *message =
        "%qs cannot leave a stage; %<continue%> skips the later stages, and the source may end the loop";
    if (const std::vector<size_t> returns = find_returns(stage.statement); !returns.empty())
        return mistake.set(stage.statement[returns[0]], message, "return");
    if (const std::vector<size_t> jumps = find_escaping_jumps(stage.statement, true); !jumps.empty())
        return mistake.set(stage.statement[jumps[0]], message, spelling_of(stage.statement[jumps[0]]));
    return true;
}

bool parse_stage(const Stream &stream, Stage &stage, Mistake &mistake) {
    if (stage.annotation.batch)
        return mistake.set(*stage.annotation.batch, "%<Batch%> belongs with %<ToStream%>");
    if (!check_jumps(stage, mistake))
        return false;
    if (stage.annotation.pure)
        return parse_pure_stage(stream, stage, mistake);
    return lower_inner_pure_loops(stream, stage, stage.statement, may_gather(stream, stage), mistake);
}

// Any annotation in the source but that of another stream is out of place.
bool check_source(const Tokens &statements, Mistake &mistake) {
    TokenSource source(statements);
    for (size_t index = 0; index < statements.size();) {
        Annotation annotation;
        if (!begins_annotation(source, index))
            index++;
        else if (!parse_annotation(source, index, annotation, mistake))
            return false;
        else if (annotation.to_stream)
            index = end_of_statement(source, index);
        else
            return reject_misplaced(annotation, mistake);
    }
    return true;
}

// body: statement* (annotation statement)+
bool parse_body(const Tokens &body, Stream &stream, Mistake &mistake) {
    TokenSource source(body);
    for (size_t start = 0, end = 0; start < body.size(); start = end) {
        Stage stage;
        size_t position = start;
        if (!parse_annotation(source, position, stage.annotation, mistake))
            return false;
        end = end_of_statement(source, position);
        if (end == no_end)
            return mistake.set(source[position], "expected a complete statement");
        stage.statement = source.slice(position, end);
        if (stage.annotation.stage && !stage.annotation.to_stream)
            stream.stages.push_back(stage);
        else if (stream.stages.empty())
            stream.source += source.slice(start, end);
        else if (position > start && !stage.annotation.to_stream)
            return reject_misplaced(stage.annotation, mistake);
        else if (source[start].type != CPP_SEMICOLON)
            return mistake.set(source[start],
                               "after the first %<Stage%>, each statement of the loop must be one");
    }
    return check_source(stream.source, mistake) &&
           (!stream.stages.empty() ||
            mistake.set(*stream.annotation.to_stream, "this %<ToStream%> loop has no %<Stage%>"));
}

} // namespace

Tokens listed_names(const Stream &stream, const Stage &stage) {
    Tokens names;
    for (const Annotation *annotation : {&stage.annotation, &stream.annotation})
        for (const Tokens *list : {&annotation->inputs, &annotation->outputs})
            for (const cpp_token &name : *list)
                if (find_use(names, name) == no_end)
                    names.push_back(name);
    return names;
}

// for ( header ) body | while ( header ) body | do body while ( header ) ;
bool parse_stream(const Tokens &statement, Stream &stream, Mistake &mistake) {
    const Annotation &annotation = stream.annotation;
    for (const std::optional<cpp_token> &other : {annotation.stage, annotation.pure, annotation.replicate})
        if (other)
            return mistake.set(*other,
                               "%qs cannot stand with %<ToStream%>; it belongs on a statement of the loop",
                               spelling_of(*other));
    TokenSource source(statement);
    const bool is_do = is_name(stream.keyword, "do");
    const size_t header = is_do ? end_of_statement(source, 1) + 1 : 1;
    if (source[header].type != CPP_OPEN_PAREN)
        return mistake.set(source[header], "expected %<(%> in the loop");
    const size_t header_end = end_of_group(source, header);
    stream.header = slice(statement, header + 1, header_end - 1);
    if (!parse_body(without_braces(is_do ? slice(statement, 1, header - 1) : slice(statement, header_end)),
                    stream, mistake))
        return false;
    for (Stage &stage : stream.stages)
        if (!parse_stage(stream, stage, mistake))
            return false;
    return true;
}
