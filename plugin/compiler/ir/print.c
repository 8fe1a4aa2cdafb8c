// Writes a function as text. parse.c reads it back, and has the grammar.
//
// Malformed functions print too, since they are the ones that people need to look at: `?` stands for a value
// or block that is not in the function.
#include "plugin/compiler/ir/print.h"

#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/ir/spelling.h"

#include <inttypes.h>
#include <string.h>

struct printer {
    struct arena *arena;
    struct text *to;
    const struct ir_numbering *numbering;
};

#define PRINT(printer, ...) text_format((printer)->arena, (printer)->to, __VA_ARGS__)

static void print_string(const struct printer *printer, const char *prefix, const char *text) {
    if (!text)
        return;
    PRINT(printer, "%s\"", prefix);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next < ' ' || *next == '"' || *next == '\\' || *next == 0x7f)
            PRINT(printer, "\\%02x", *next);
        else
            text_append(printer->arena, printer->to, next, 1);
    }
    PRINT(printer, "\"");
}

static void print_number(const struct printer *printer, const char *prefix, uint64_t number) {
    if (number != 0)
        PRINT(printer, "%s%" PRIu64, prefix, number);
}

static void print_word(const struct printer *printer, const char *prefix, const struct spellings *spellings,
                       uint32_t number) {
    const char *word = ir_spell(spellings, number);
    if (word)
        PRINT(printer, "%s%s", prefix, word);
    else
        PRINT(printer, "%s%" PRIu32, prefix, number);
}

static void print_flags(const struct printer *printer, const struct spellings *spellings, uint32_t flags) {
    for (uint32_t bit = 0; bit < spellings->count; bit++) {
        if (flags & 1U << bit && spellings->words[bit]) {
            PRINT(printer, " %s", spellings->words[bit]);
            flags &= ~(1U << bit);
        }
    }
    print_number(printer, " flags=", flags);
}

static void print_location(const struct printer *printer, const struct ir_location *location) {
    if (!location->file)
        return;
    print_string(printer, " at ", location->file);
    PRINT(printer, ":%" PRIu32 ":%" PRIu32, location->line, location->column);
}

static void print_type(const struct printer *printer, const struct ir_value *value) {
    PRINT(printer, "%s", ir_type_name(value->type));
    if (value->space != IR_NOWHERE)
        print_word(printer, ".", &ir_space_words, value->space);
    if (value->lanes > 1)
        PRINT(printer, "<%" PRIu32 ">", value->lanes);
}

static void print_label(const struct printer *printer, const char *prefix, uint32_t number) {
    if (number == IR_NOT_NUMBERED)
        PRINT(printer, "%s?", prefix);
    else
        PRINT(printer, "%s%" PRIu32, prefix, number);
}

static void print_constant(const struct printer *printer, const struct ir_value *constant) {
    if (constant->bits[1] != 0)
        PRINT(printer, " 0x%" PRIx64 "%016" PRIx64, constant->bits[1], constant->bits[0]);
    else if (constant->type >= IR_I8 && constant->type <= IR_I64)
        PRINT(printer, " %" PRId64, ir_signed_value(constant));
    else if (constant->bits[0] <= 1)
        PRINT(printer, " %" PRIu64, constant->bits[0]);
    else
        PRINT(printer, " 0x%" PRIx64, constant->bits[0]);
}

static void print_operand(const struct printer *printer, const struct ir_value *operand) {
    if (!operand || !ir_is_literal(operand)) {
        print_label(printer, "%", ir_value_number(printer->numbering, operand));
        return;
    }
    print_type(printer, operand);
    if (operand->opcode == IR_CONSTANT) {
        print_constant(printer, operand);
    } else if (operand->opcode == IR_UNDEFINED) {
        PRINT(printer, " undefined");
    } else {
        PRINT(printer, " %s %" PRIu32, ir_opcode_name(operand->opcode), operand->index);
        print_string(printer, " ", operand->callee ? operand->callee->name : NULL);
    }
}

static void print_definition(const struct printer *printer, const struct ir_value *value) {
    if (value->type != IR_VOID)
        print_label(printer, "%", ir_value_number(printer->numbering, value));
    else
        PRINT(printer, "%%_");
    PRINT(printer, ": ");
    print_type(printer, value);
}

static void print_blocks(const struct printer *printer, const struct ir_value *value) {
    for (uint32_t i = 0; i < value->block_count; i++) {
        PRINT(printer, "%s", i > 0 ? "," : value->opcode == IR_PHI ? " from" : " to");
        print_label(printer, " b", ir_block_number(printer->numbering, value->blocks[i]));
        if (value->opcode != IR_SWITCH || i == 0 || !value->cases)
            continue;
        const struct ir_case *range = &value->cases[i - 1];
        PRINT(printer, " if %" PRIu64, range->low);
        if (range->high != range->low)
            PRINT(printer, ":%" PRIu64, range->high);
    }
}

static void print_fields(const struct printer *printer, const struct ir_value *value) {
    print_string(printer, " callee=", value->callee ? value->callee->name : NULL);
    print_string(printer, " name=", value->name);
    print_string(printer, " signature=", value->signature);
    if (!ir_index_words(value->opcode))
        print_number(printer, " index=", value->index);
    print_number(printer, " size=", value->size);
    print_number(printer, " alignment=", value->alignment);
    if (value->alias != IR_ALIAS_ANY)
        print_word(printer, " alias=", &ir_alias_words, value->alias);
    print_flags(printer, &ir_flag_words, value->flags);
    print_location(printer, &value->location);
}

void ir_print_instruction(struct arena *arena, struct text *to, const struct ir_numbering *numbering,
                          const struct ir_value *value) {
    const struct printer *printer = &(struct printer){arena, to, numbering};
    if (value->type != IR_VOID || value->space != IR_NOWHERE || value->lanes > 1) {
        print_definition(printer, value);
        PRINT(printer, " = ");
    }
    PRINT(printer, "%s", ir_opcode_name(value->opcode));
    if (ir_index_words(value->opcode))
        print_word(printer, " ", ir_index_words(value->opcode), value->index);
    for (uint32_t i = 0; i < value->operand_count; i++) {
        PRINT(printer, i == 0 ? " " : ", ");
        print_operand(printer, value->operands[i]);
    }
    print_blocks(printer, value);
    print_fields(printer, value);
}

static void print_line(const struct printer *printer, const struct ir_value *value) {
    PRINT(printer, "    ");
    ir_print_instruction(printer->arena, printer->to, printer->numbering, value);
    PRINT(printer, "\n");
}

static void print_heading(const struct printer *printer, const struct ir_function *function) {
    print_string(printer, "function ", function->name);
    PRINT(printer, "(");
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        PRINT(printer, "%s", i == 0 ? "" : ", ");
        print_definition(printer, function->parameters.items[i]);
    }
    PRINT(printer, "): %s", ir_type_name(function->result));
    if (function->source_name && strcmp(function->source_name, function->name) != 0)
        print_string(printer, " source=", function->source_name);
    print_string(printer, " signature=", function->signature);
    print_flags(printer, &ir_function_flag_words, function->flags);
    print_location(printer, &function->location);
    PRINT(printer, " {\n");
}

static void print_declarations(const struct printer *printer, const struct ir_function *function) {
    for (uint32_t i = 0; i < function->symbols.count; i++) {
        const struct ir_symbol *symbol = &function->symbols.items[i];
        print_word(printer, "    symbol ", &ir_symbol_words, symbol->kind);
        print_string(printer, " ", symbol->name);
        print_number(printer, " flags=", symbol->flags);
        print_number(printer, " size=", symbol->size);
        print_number(printer, " alignment=", symbol->alignment);
        print_number(printer, " grain=", symbol->grain);
        PRINT(printer, "\n");
    }
    for (uint32_t i = 0; i < function->keys.count; i++) {
        print_string(printer, "    key ", function->keys.items[i]);
        PRINT(printer, "\n");
    }
    for (uint32_t i = 0; i < function->slots.count; i++)
        print_line(printer, function->slots.items[i]);
}

void ir_print(struct arena *arena, struct text *to, const struct ir_function *function) {
    struct ir_numbering numbering = ir_number(arena, function);
    const struct printer *printer = &(struct printer){arena, to, &numbering};
    print_heading(printer, function);
    print_declarations(printer, function);
    IR_FOR_BLOCKS (block, function) {
        print_label(printer, "b", ir_block_number(&numbering, block));
        PRINT(printer, ":\n");
        IR_FOR_INSTRUCTIONS (value, block)
            print_line(printer, value);
    }
    PRINT(printer, "}\n");
}
