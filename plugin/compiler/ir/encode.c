// Writes a function as the bytes that object files embed. decode.c mirrors it, function by function.
#include "plugin/compiler/ir/format.h"
#include "plugin/compiler/ir/forms.h"
#include "plugin/compiler/ir/numbering.h"

#include <string.h>

struct written_string {
    const char *text;
    uint32_t position;
};

struct encoder {
    struct arena *arena;
    struct text *to;
    struct ir_numbering numbering;
    uint32_t next_value;
    struct ir_location location; // the last one written

    // An open-addressed table, at most half full.
    struct written_string *strings;
    uint32_t string_count;
    uint32_t string_capacity;
};

static void put_number(struct encoder *encoder, uint64_t number) {
    uint8_t bytes[10];
    size_t length = 0;
    for (; number >= 0x80; number >>= 7)
        bytes[length++] = (uint8_t)(number | 0x80);
    bytes[length++] = (uint8_t)number;
    text_append(encoder->arena, encoder->to, bytes, length);
}

// Interleaves the signs, so that small differences of either sign stay small.
static uint64_t fold_sign(int64_t number) {
    return number < 0 ? ~(uint64_t)number << 1 | 1 : (uint64_t)number << 1;
}

static struct written_string *find_string(const struct encoder *encoder, const char *text) {
    for (uint64_t probe = ir_hash(0, text, strlen(text));; probe++) {
        struct written_string *entry = &encoder->strings[probe & (encoder->string_capacity - 1)];
        if (!entry->text || strcmp(entry->text, text) == 0)
            return entry;
    }
}

static void grow_strings(struct encoder *encoder) {
    const struct written_string *old = encoder->strings;
    uint32_t old_capacity = encoder->string_capacity;
    encoder->string_capacity = old_capacity == 0 ? 32 : old_capacity * 2;
    encoder->strings = ARENA_NEW(encoder->arena, struct written_string, encoder->string_capacity);
    for (uint32_t i = 0; i < old_capacity; i++) {
        if (old[i].text)
            *find_string(encoder, old[i].text) = old[i];
    }
}

static void put_string(struct encoder *encoder, const char *text) {
    if (!text) {
        put_number(encoder, FORMAT_STRING_NULL);
        return;
    }
    if (encoder->string_count * 2 >= encoder->string_capacity)
        grow_strings(encoder);
    struct written_string *entry = find_string(encoder, text);
    if (entry->text) {
        put_number(encoder, FORMAT_STRING_EARLIER + (uint64_t)entry->position);
        return;
    }
    *entry = (struct written_string){text, encoder->string_count++};
    put_number(encoder, FORMAT_STRING_NEW);
    text_append(encoder->arena, encoder->to, text, strlen(text) + 1);
}

static void put_strings(struct encoder *encoder, const ir_string_list *list) {
    put_number(encoder, list->count);
    for (uint32_t i = 0; i < list->count; i++)
        put_string(encoder, list->items[i]);
}

static bool same_string(const char *left, const char *right) {
    return left == right || (left && right && strcmp(left, right) == 0);
}

static bool contains(const ir_string_list *list, const char *text) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (same_string(list->items[i], text))
            return true;
    }
    return false;
}

static ir_string_list called_keys(struct arena *arena, const struct ir_function *function) {
    ir_string_list keys = {0};
    IR_FOR_ALL_INSTRUCTIONS (value, function) {
        bool is_indirect = value->opcode == IR_CALL && value->operands[0]->opcode != IR_SYMBOL;
        if (is_indirect && value->name && !contains(&keys, value->name))
            LIST_PUSH(arena, keys, value->name);
    }
    return keys;
}

static void put_symbol(struct encoder *encoder, const struct ir_symbol *symbol) {
    put_number(encoder, symbol->kind);
    put_string(encoder, symbol->name);
    put_number(encoder, symbol->flags);
    if (symbol->kind != IR_SYMBOL_THREAD_LOCAL)
        return;
    put_number(encoder, symbol->size);
    put_number(encoder, symbol->alignment);
    put_number(encoder, symbol->grain);
}

static void put_summary(struct encoder *encoder, const struct ir_function *function) {
    put_number(encoder, IR_FORMAT_VERSION);
    put_string(encoder, function->name);
    put_string(encoder, function->source_name);
    put_string(encoder, function->location.file);
    put_number(encoder, function->location.line);
    put_number(encoder, function->location.column);
    put_number(encoder, function->flags);
    put_number(encoder, function->symbols.count);
    for (uint32_t i = 0; i < function->symbols.count; i++)
        put_symbol(encoder, &function->symbols.items[i]);
    put_strings(encoder, &function->keys);
    ir_string_list called = called_keys(encoder->arena, function);
    put_strings(encoder, &called);
}

static void put_constant_bits(struct encoder *encoder, const struct ir_value *constant) {
    if (ir_type_bits(constant->type) > 64) {
        put_number(encoder, constant->bits[0]);
        put_number(encoder, constant->bits[1]);
    } else {
        put_number(encoder, fold_sign((int64_t)constant->bits[0]));
    }
}

static void put_operand(struct encoder *encoder, const struct ir_value *operand) {
    enum format_operand kind = FORMAT_OPERAND_VALUE;
    uint64_t payload = operand->type;
    if (operand->opcode == IR_CONSTANT) {
        kind = FORMAT_OPERAND_CONSTANT;
    } else if (operand->opcode == IR_UNDEFINED) {
        kind = FORMAT_OPERAND_UNDEFINED;
    } else if (operand->opcode == IR_SYMBOL) {
        kind = FORMAT_OPERAND_SYMBOL;
        payload = operand->index;
    } else {
        payload = fold_sign((int64_t)encoder->next_value - ir_value_number(&encoder->numbering, operand));
    }
    put_number(encoder, payload << FORMAT_OPERAND_BITS | kind);
    if (kind == FORMAT_OPERAND_CONSTANT)
        put_constant_bits(encoder, operand);
}

static uint32_t fields_of(const struct encoder *encoder, const struct ir_value *value) {
    const struct ir_location *last = &encoder->location;
    bool has_moved = value->location.line != last->line || value->location.column != last->column;
    bool is_access = value->alignment != 0 || value->alias != IR_ALIAS_ANY;
    uint32_t fields = 0;
    fields |= has_moved ? FORMAT_FIELD_POSITION : 0;
    fields |= value->flags != 0 ? FORMAT_FIELD_FLAGS : 0;
    fields |= value->index != 0 ? FORMAT_FIELD_INDEX : 0;
    fields |= is_access ? FORMAT_FIELD_ACCESS : 0;
    fields |= value->block_count != 0 ? FORMAT_FIELD_BLOCKS : 0;
    fields |= same_string(value->location.file, last->file) ? 0 : FORMAT_FIELD_FILE;
    fields |= value->signature ? FORMAT_FIELD_SIGNATURE : 0;
    fields |= value->name ? FORMAT_FIELD_NAME : 0;
    fields |= value->size != 0 ? FORMAT_FIELD_SIZE : 0;
    return fields;
}

static void put_blocks(struct encoder *encoder, const struct ir_value *value) {
    put_number(encoder, value->block_count);
    for (uint32_t i = 0; i < value->block_count; i++)
        put_number(encoder, ir_block_number(&encoder->numbering, value->blocks[i]));
    for (uint32_t i = 0; value->opcode == IR_SWITCH && i + 1 < value->block_count; i++) {
        put_number(encoder, value->cases[i].low);
        put_number(encoder, value->cases[i].high - value->cases[i].low);
    }
}

static void put_fields(struct encoder *encoder, const struct ir_value *value) {
    uint32_t fields = fields_of(encoder, value);
    put_number(encoder, fields);
    if (fields & FORMAT_FIELD_POSITION) {
        put_number(encoder, fold_sign((int64_t)value->location.line - encoder->location.line));
        put_number(encoder, value->location.column);
    }
    if (fields & FORMAT_FIELD_FLAGS)
        put_number(encoder, value->flags);
    if (fields & FORMAT_FIELD_INDEX)
        put_number(encoder, value->index);
    if (fields & FORMAT_FIELD_ACCESS) {
        put_number(encoder, value->alignment);
        put_number(encoder, value->alias);
    }
    if (fields & FORMAT_FIELD_BLOCKS)
        put_blocks(encoder, value);
    if (fields & FORMAT_FIELD_FILE)
        put_string(encoder, value->location.file);
    if (fields & FORMAT_FIELD_SIGNATURE)
        put_string(encoder, value->signature);
    if (fields & FORMAT_FIELD_NAME)
        put_string(encoder, value->name);
    if (fields & FORMAT_FIELD_SIZE)
        put_number(encoder, value->size);
    encoder->location = value->location;
}

static void put_instruction(struct encoder *encoder, const struct ir_value *value) {
    put_number(encoder, value->opcode);
    put_number(encoder, value->type);
    put_number(encoder, value->operand_count);
    for (uint32_t i = 0; i < value->operand_count; i++)
        put_operand(encoder, value->operands[i]);
    put_fields(encoder, value);
    if (value->type != IR_VOID)
        encoder->next_value++;
}

static void put_body(struct encoder *encoder, const struct ir_function *function) {
    put_string(encoder, function->signature);
    put_number(encoder, function->result);
    put_number(encoder, function->parameters.count);
    for (uint32_t i = 0; i < function->parameters.count; i++)
        put_number(encoder, function->parameters.items[i]->type);
    put_number(encoder, function->slots.count);
    for (uint32_t i = 0; i < function->slots.count; i++)
        put_fields(encoder, function->slots.items[i]);
    encoder->next_value = function->parameters.count + function->slots.count;
    put_number(encoder, encoder->numbering.value_count - encoder->next_value);
    put_number(encoder, encoder->numbering.block_count);
    IR_FOR_ALL_INSTRUCTIONS (value, function)
        put_instruction(encoder, value);
}

void ir_encode(struct arena *arena, struct text *to, const struct ir_function *function) {
    struct encoder encoder = {
        .arena = arena,
        .to = to,
        .numbering = ir_number(arena, function),
        .location = function->location,
    };
    size_t start = to->length;
    put_summary(&encoder, function);
    put_body(&encoder, function);
    uint64_t checksum = ir_hash(0, to->bytes + start, to->length - start);
    text_append(arena, to, &checksum, FORMAT_CHECKSUM_BYTES);
}
