// Reads the text that print.c writes, so that passes can be tested without GCC.
//
// Values and blocks may have any names, and may be used before they are defined, as may functions. The parser
// checks only what it needs to build the function; the rest is for ir_verify.
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/ir/scanner.h"

#include <string.h>

struct definition {
    const char *name;
    void *item;
};

// A pointer to be set once all the names of its kind are known.
struct reference {
    const char *name;
    uint32_t line;
    struct ir_value *user;
    uint32_t position;
};

struct scope {
    const char *kind;
    void (*bind)(const struct reference *reference, void *item);
    LIST(struct definition) definitions;
    LIST(struct reference) references;
};

struct parser {
    struct arena *arena;
    struct scanner *scanner;
    struct ir_function *function;
    struct scope functions;
    struct scope values;
    struct scope blocks;
};

static void bind_callee(const struct reference *reference, void *item) {
    reference->user->callee = item;
}

static void bind_operand(const struct reference *reference, void *item) {
    reference->user->operands[reference->position] = item;
}

static void bind_block(const struct reference *reference, void *item) {
    reference->user->blocks[reference->position] = item;
}

static void *look_up(const struct scope *scope, const char *name) {
    for (uint32_t i = 0; i < scope->definitions.count; i++) {
        if (strcmp(scope->definitions.items[i].name, name) == 0)
            return scope->definitions.items[i].item;
    }
    return NULL;
}

static void define(struct parser *parser, struct scope *scope, const char *name, void *item) {
    if (look_up(scope, name))
        scan_fail(parser->scanner,
                  arena_format(parser->arena, "%s `%s` is defined twice", scope->kind, name));
    LIST_PUSH(parser->arena, scope->definitions, {name, item});
}

static void refer(struct parser *parser, struct scope *scope, const char *name, struct ir_value *user,
                  uint32_t position) {
    LIST_PUSH(parser->arena, scope->references, {name, parser->scanner->line, user, position});
}

static void resolve(struct parser *parser, const struct scope *scope) {
    for (uint32_t i = 0; i < scope->references.count && !parser->scanner->error; i++) {
        const struct reference *reference = &scope->references.items[i];
        void *item = look_up(scope, reference->name);
        scope->bind(reference, item);
        if (item)
            continue;
        parser->scanner->line = reference->line;
        scan_fail(parser->scanner,
                  arena_format(parser->arena, "%s `%s` is not defined", scope->kind, reference->name));
    }
}

static bool accept_type_name(struct scanner *scanner, enum ir_type *type) {
    for (enum ir_type candidate = 0; candidate < IR_TYPE_COUNT; candidate++) {
        if (scan_accept(scanner, ir_type_name(candidate))) {
            *type = candidate;
            return true;
        }
    }
    return false;
}

static enum ir_type parse_type_name(struct scanner *scanner) {
    enum ir_type type = IR_VOID;
    if (!accept_type_name(scanner, &type))
        scan_fail(scanner, "expected a type");
    return type;
}

// type = type-name ["." space] ["<" lanes ">"]
static void parse_type(struct scanner *scanner, struct ir_value *value) {
    value->type = parse_type_name(scanner);
    if (scan_accept(scanner, "."))
        value->space = scan_word(scanner, &ir_space_words);
    if (scan_accept(scanner, "<")) {
        value->lanes = (uint32_t)scan_number(scanner);
        scan_expect(scanner, ">");
    }
}

// definition = "%" name ":" type
static void parse_definition(struct parser *parser, struct ir_value *value) {
    scan_expect(parser->scanner, "%");
    const char *name = scan_name(parser->scanner);
    scan_expect(parser->scanner, ":");
    parse_type(parser->scanner, value);
    if (value->type != IR_VOID)
        define(parser, &parser->values, name, value);
}

static __uint128_t parse_constant_bits(struct scanner *scanner, enum ir_type type) {
    union {
        float f32;
        double f64;
        long double f80;
        __uint128_t bits;
    } constant = {.bits = 0};
    long double number = 0;
    if (!ir_is_float(type) || !scan_accept_fraction(scanner, &number))
        return scan_number(scanner);
    if (type == IR_F32)
        constant.f32 = (float)number;
    else if (type == IR_F64)
        constant.f64 = (double)number;
    else
        constant.f80 = number;
    return constant.bits;
}

// literal = type (number | "undefined" | "symbol" number | "relocation" number [string])
static struct ir_value *parse_literal(struct parser *parser) {
    struct scanner *scanner = parser->scanner;
    struct ir_value *literal = ir_undefined(parser->function, IR_VOID);
    parse_type(scanner, literal);
    if (scan_accept(scanner, "symbol")) {
        literal->opcode = IR_SYMBOL;
        literal->index = (uint32_t)scan_number(scanner);
    } else if (scan_accept(scanner, "relocation")) {
        literal->opcode = IR_RELOCATION;
        literal->index = (uint32_t)scan_number(scanner);
        if (scan_peek(scanner) == '"')
            refer(parser, &parser->functions, scan_string(scanner), literal, 0);
    } else if (!scan_accept(scanner, "undefined")) {
        __uint128_t bits = parse_constant_bits(scanner, literal->type);
        const struct ir_value *truncated =
            ir_wide_constant(parser->function, literal->type, (uint64_t)bits, (uint64_t)(bits >> 64));
        literal->opcode = IR_CONSTANT;
        memcpy(literal->bits, truncated->bits, sizeof literal->bits);
    }
    return literal;
}

static bool at_operand(const struct scanner *scanner) {
    struct scanner ahead = *scanner;
    enum ir_type type = IR_VOID;
    return scan_peek(&ahead) == '%' || accept_type_name(&ahead, &type);
}

// operands = operand ("," operand)*
// operand  = "%" name | literal
static void parse_operands(struct parser *parser, struct ir_value *value) {
    ir_value_list operands = {0};
    do {
        bool is_named = scan_accept(parser->scanner, "%");
        if (is_named)
            refer(parser, &parser->values, scan_name(parser->scanner), value, operands.count);
        LIST_PUSH(parser->arena, operands, is_named ? NULL : parse_literal(parser));
    } while (scan_accept(parser->scanner, ","));
    value->operands = operands.items;
    value->operand_count = operands.count;
}

// case = "if" number [":" number]
static struct ir_case parse_case(struct scanner *scanner) {
    scan_expect(scanner, "if");
    uint64_t low = (uint64_t)scan_number(scanner);
    return (struct ir_case){low, scan_accept(scanner, ":") ? (uint64_t)scan_number(scanner) : low};
}

// blocks = name ("," name [case])*
static void parse_blocks(struct parser *parser, struct ir_value *value) {
    LIST(struct ir_case) cases = {0};
    do {
        refer(parser, &parser->blocks, scan_name(parser->scanner), value, value->block_count++);
        if (value->opcode == IR_SWITCH && value->block_count > 1)
            LIST_PUSH(parser->arena, cases, parse_case(parser->scanner));
    } while (scan_accept(parser->scanner, ","));
    value->blocks = ARENA_NEW(parser->arena, struct ir_block *, value->block_count);
    value->cases = cases.items;
}

// flag = word | "flags=" number
static bool accept_flag(struct scanner *scanner, const struct spellings *spellings, uint32_t *flags) {
    uint32_t bit = 0;
    if (scan_accept_word(scanner, spellings, &bit))
        *flags |= 1U << bit;
    else if (scan_accept(scanner, "flags="))
        *flags |= (uint32_t)scan_number(scanner);
    else
        return false;
    return true;
}

// location = "at" string ":" number ":" number
static void parse_optional_location(struct scanner *scanner, struct ir_location *location) {
    if (!scan_accept(scanner, "at"))
        return;
    location->file = scan_string(scanner);
    scan_expect(scanner, ":");
    location->line = (uint32_t)scan_number(scanner);
    scan_expect(scanner, ":");
    location->column = (uint32_t)scan_number(scanner);
}

// field = ("callee=" | "name=" | "signature=") string | ("index=" | "size=" | "alignment=") number
//       | "alias=" word | flag
static bool accept_field(struct parser *parser, struct ir_value *value) {
    struct scanner *scanner = parser->scanner;
    if (scan_accept(scanner, "callee="))
        refer(parser, &parser->functions, scan_string(scanner), value, 0);
    else if (scan_accept(scanner, "name="))
        value->name = scan_string(scanner);
    else if (scan_accept(scanner, "signature="))
        value->signature = scan_string(scanner);
    else if (scan_accept(scanner, "index="))
        value->index = (uint32_t)scan_number(scanner);
    else if (scan_accept(scanner, "size="))
        value->size = (uint64_t)scan_number(scanner);
    else if (scan_accept(scanner, "alignment="))
        value->alignment = (uint32_t)scan_number(scanner);
    else if (scan_accept(scanner, "alias="))
        value->alias = scan_word(scanner, &ir_alias_words);
    else
        return accept_flag(scanner, &ir_flag_words, &value->flags);
    return true;
}

static enum ir_opcode parse_opcode(struct parser *parser) {
    const char *name = scan_name(parser->scanner);
    for (enum ir_opcode opcode = IR_SLOT; opcode < IR_OPCODE_COUNT; opcode++) {
        if (opcode != IR_RELOCATION && strcmp(name, ir_opcode_name(opcode)) == 0)
            return opcode;
    }
    scan_fail(parser->scanner, arena_format(parser->arena, "`%s` is not an instruction", name));
    return IR_SLOT;
}

// instruction = [definition "="] opcode [word] [operands] [("to" | "from") blocks] field* [location]
static void parse_instruction(struct parser *parser) {
    struct scanner *scanner = parser->scanner;
    struct ir_function *function = parser->function;
    struct ir_value *value = ir_undefined(function, IR_VOID);
    if (scan_peek(scanner) == '%') {
        parse_definition(parser, value);
        scan_expect(scanner, "=");
    }
    value->opcode = parse_opcode(parser);
    if (ir_index_words(value->opcode))
        value->index = scan_word(scanner, ir_index_words(value->opcode));
    if (at_operand(scanner))
        parse_operands(parser, value);
    if (scan_accept(scanner, value->opcode == IR_PHI ? "from" : "to"))
        parse_blocks(parser, value);
    while (accept_field(parser, value))
        continue;
    parse_optional_location(scanner, &value->location);

    if (value->opcode == IR_SLOT)
        LIST_PUSH(parser->arena, function->slots, value);
    else if (function->last)
        ir_insert(&(struct ir_builder){.block = function->last}, value);
    else
        scan_fail(scanner, "an instruction needs a block before it");
}

static bool at_label(const struct scanner *scanner) {
    struct scanner ahead = *scanner;
    if (scan_peek(&ahead) == '%')
        return false;
    scan_name(&ahead);
    return scan_peek(&ahead) == ':';
}

// symbol = word string ["flags=" number] ["size=" number] ["alignment=" number] ["grain=" number]
static struct ir_symbol parse_symbol(struct scanner *scanner) {
    struct ir_symbol symbol = {.kind = scan_word(scanner, &ir_symbol_words)};
    symbol.name = scan_string(scanner);
    symbol.flags = scan_accept(scanner, "flags=") ? (uint32_t)scan_number(scanner) : 0;
    symbol.size = scan_accept(scanner, "size=") ? (uint64_t)scan_number(scanner) : 0;
    symbol.alignment = scan_accept(scanner, "alignment=") ? (uint32_t)scan_number(scanner) : 0;
    symbol.grain = scan_accept(scanner, "grain=") ? (uint32_t)scan_number(scanner) : 0;
    return symbol;
}

// line = name ":" | "symbol" symbol | "key" string | instruction
static void parse_line(struct parser *parser) {
    struct scanner *scanner = parser->scanner;
    if (at_label(scanner)) {
        define(parser, &parser->blocks, scan_name(scanner), ir_add_block(parser->function));
        scan_expect(scanner, ":");
    } else if (scan_accept(scanner, "symbol")) {
        LIST_PUSH(parser->arena, parser->function->symbols, parse_symbol(scanner));
    } else if (scan_accept(scanner, "key")) {
        LIST_PUSH(parser->arena, parser->function->keys, scan_string(scanner));
    } else {
        parse_instruction(parser);
    }
    scan_expect(scanner, "\n");
}

// attribute = ("source=" | "signature=") string | flag
static bool accept_attribute(struct scanner *scanner, struct ir_function *function) {
    if (scan_accept(scanner, "source="))
        function->source_name = scan_string(scanner);
    else if (scan_accept(scanner, "signature="))
        function->signature = scan_string(scanner);
    else
        return accept_flag(scanner, &ir_function_flag_words, &function->flags);
    return true;
}

// heading = "function" string "(" [definition ("," definition)*] ")" ":" type-name attribute* [location]
static void parse_heading(struct parser *parser) {
    struct scanner *scanner = parser->scanner;
    scan_expect(scanner, "function");
    struct ir_function *function = ir_new_function(parser->arena, scan_string(scanner), IR_VOID);
    parser->function = function;
    scan_expect(scanner, "(");
    for (bool more = scan_peek(scanner) != ')'; more; more = scan_accept(scanner, ","))
        parse_definition(parser, ir_add_parameter(function, IR_VOID));
    scan_expect(scanner, ")");
    scan_expect(scanner, ":");
    function->result = parse_type_name(scanner);
    while (accept_attribute(scanner, function))
        continue;
    parse_optional_location(scanner, &function->location);
}

// Returns whether there is more to read.
static bool skip_empty_lines(struct scanner *scanner) {
    while (scan_accept(scanner, "\n"))
        continue;
    return scan_peek(scanner) != 0;
}

// function = heading "{" line* "}"
static void parse_function(struct parser *parser) {
    parser->values = (struct scope){.kind = "value", .bind = bind_operand};
    parser->blocks = (struct scope){.kind = "block", .bind = bind_block};
    parse_heading(parser);
    scan_expect(parser->scanner, "{");
    while (skip_empty_lines(parser->scanner) && scan_peek(parser->scanner) != '}')
        parse_line(parser);
    scan_expect(parser->scanner, "}");
    resolve(parser, &parser->values);
    resolve(parser, &parser->blocks);
}

const char *ir_parse(struct arena *arena, const char *text, ir_function_list *functions) {
    struct scanner scanner = {.arena = arena, .next = text, .line = 1};
    struct parser parser = {arena, &scanner, .functions = {.kind = "function", .bind = bind_callee}};
    while (skip_empty_lines(&scanner)) {
        parse_function(&parser);
        parser.function->id = functions->count;
        LIST_PUSH(arena, *functions, parser.function);
        // Static functions of different files may share a name, and then it means the first.
        LIST_PUSH(arena, parser.functions.definitions, {parser.function->name, parser.function});
    }
    resolve(&parser, &parser.functions);
    return scanner.error;
}
