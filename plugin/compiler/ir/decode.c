// Reads what encode.c wrote. The bytes come from users' object files, so every number is checked before use.
//
// After the first error each read gives zero, which is in range for every field. So the readers carry on
// without testing, and only the loops over counts that cannot be trusted look at `error`.
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/format.h"
#include "plugin/compiler/ir/forms.h"

#include <string.h>

static const char cut_short[] = "the device code is cut short";
static const char damaged[] = "the device code is damaged";

struct decoder {
    struct arena *arena;
    const uint8_t *next;
    const uint8_t *end;
    const char *error;
    ir_string_list strings;
    struct ir_location location; // the last one read

    struct ir_function *function;
    ir_value_list values; // by number; they are all made first, since a use can come before its definition
    ir_block_list blocks;
    uint32_t next_value;
};

static uint64_t fail(struct decoder *decoder, const char *error) {
    if (!decoder->error)
        decoder->error = error;
    decoder->next = decoder->end;
    return 0;
}

static uint64_t get_number(struct decoder *decoder) {
    uint64_t number = 0;
    for (uint32_t shift = 0; shift < 64; shift += 7) {
        if (decoder->next == decoder->end)
            return fail(decoder, cut_short);
        uint8_t byte = *decoder->next++;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    return fail(decoder, damaged);
}

static uint32_t check_below(struct decoder *decoder, uint64_t number, uint64_t limit) {
    return (uint32_t)(number < limit ? number : fail(decoder, damaged));
}

static uint32_t get_below(struct decoder *decoder, uint64_t limit) {
    return check_below(decoder, get_number(decoder), limit);
}

static uint32_t get_word(struct decoder *decoder) {
    return get_below(decoder, (uint64_t)UINT32_MAX + 1);
}

// Each item takes at least a byte, which bounds what a false count can make us allocate.
static uint32_t get_count(struct decoder *decoder) {
    uint32_t count = get_word(decoder);
    return count <= (size_t)(decoder->end - decoder->next) ? count : (uint32_t)fail(decoder, cut_short);
}

static uint64_t unfold_sign(uint64_t folded) {
    return folded & 1 ? ~(folded >> 1) : folded >> 1;
}

static const char *get_optional_string(struct decoder *decoder) {
    uint32_t kind = get_below(decoder, FORMAT_STRING_EARLIER + (uint64_t)decoder->strings.count);
    if (kind == FORMAT_STRING_NULL)
        return NULL;
    if (kind >= FORMAT_STRING_EARLIER)
        return decoder->strings.items[kind - FORMAT_STRING_EARLIER];
    const char *text = (const char *)decoder->next;
    const uint8_t *terminator = memchr(text, 0, (size_t)(decoder->end - decoder->next));
    if (!terminator) {
        fail(decoder, cut_short);
        return NULL;
    }
    decoder->next = terminator + 1;
    LIST_PUSH(decoder->arena, decoder->strings, text);
    return text;
}

static const char *get_string(struct decoder *decoder) {
    const char *text = get_optional_string(decoder);
    return text ? text : "";
}

static ir_string_list get_strings(struct decoder *decoder) {
    ir_string_list list = {0};
    for (uint32_t left = get_count(decoder); left > 0; left--)
        LIST_PUSH(decoder->arena, list, get_string(decoder));
    return list;
}

static struct ir_symbol get_symbol(struct decoder *decoder, uint64_t version) {
    struct ir_symbol symbol = {.kind = get_below(decoder, IR_SYMBOL_KIND_COUNT)};
    symbol.name = get_string(decoder);
    if (version < 3)
        return symbol;
    symbol.flags = get_word(decoder);
    if (symbol.kind != IR_SYMBOL_THREAD_LOCAL)
        return symbol;
    symbol.size = get_number(decoder);
    symbol.alignment = get_word(decoder);
    symbol.grain = get_word(decoder);
    if (symbol.size && (!symbol.alignment || !symbol.grain || 8 % symbol.grain || symbol.size % symbol.grain))
        fail(decoder, damaged);
    return symbol;
}

static void get_summary(struct decoder *decoder, struct ir_summary *summary) {
    uint64_t version = get_number(decoder);
    if (version == 0)
        fail(decoder, damaged);
    if (version > IR_FORMAT_VERSION)
        fail(decoder, "the device code is from a newer release of ofl than this library");
    *summary = (struct ir_summary){0};
    summary->name = get_string(decoder);
    summary->source_name = get_optional_string(decoder);
    summary->location.file = get_optional_string(decoder);
    summary->location.line = get_word(decoder);
    summary->location.column = get_word(decoder);
    summary->flags = get_word(decoder);
    for (uint32_t left = get_count(decoder); left > 0; left--)
        LIST_PUSH(decoder->arena, summary->symbols, get_symbol(decoder, version));
    summary->keys = get_strings(decoder);
    summary->called_keys = get_strings(decoder);
}

static struct ir_value *get_constant(struct decoder *decoder, enum ir_type type) {
    uint64_t low = get_number(decoder);
    if (ir_type_bits(type) > 64)
        return ir_wide_constant(decoder->function, type, low, get_number(decoder));
    return ir_constant(decoder->function, type, unfold_sign(low));
}

// May give null after an error.
static struct ir_value *get_operand(struct decoder *decoder) {
    struct ir_function *function = decoder->function;
    uint64_t word = get_number(decoder);
    uint64_t payload = word >> FORMAT_OPERAND_BITS;
    switch (word & ((1 << FORMAT_OPERAND_BITS) - 1)) {
    case FORMAT_OPERAND_CONSTANT:
        return get_constant(decoder, check_below(decoder, payload, IR_TYPE_COUNT));
    case FORMAT_OPERAND_UNDEFINED:
        return ir_undefined(function, check_below(decoder, payload, IR_TYPE_COUNT));
    case FORMAT_OPERAND_SYMBOL:
        payload = check_below(decoder, payload, function->symbols.count);
        return decoder->error ? NULL : ir_symbol(function, (uint32_t)payload);
    default:
        payload = check_below(decoder, decoder->next_value - unfold_sign(payload), decoder->values.count);
        return decoder->error ? NULL : decoder->values.items[payload];
    }
}

static void get_blocks(struct decoder *decoder, struct ir_value *value) {
    value->block_count = get_count(decoder);
    value->blocks = ARENA_NEW(decoder->arena, struct ir_block *, value->block_count);
    for (uint32_t i = 0; i < value->block_count; i++) {
        uint32_t number = get_below(decoder, decoder->blocks.count);
        value->blocks[i] = decoder->error ? NULL : decoder->blocks.items[number];
    }
    if (value->opcode != IR_SWITCH)
        return;
    value->cases = ARENA_NEW(decoder->arena, struct ir_case, value->block_count);
    for (uint32_t i = 0; i + 1 < value->block_count; i++) {
        value->cases[i].low = get_number(decoder);
        value->cases[i].high = value->cases[i].low + get_number(decoder);
    }
}

static void get_fields(struct decoder *decoder, struct ir_value *value) {
    uint32_t fields = get_below(decoder, FORMAT_FIELD_LIMIT);
    if (fields & FORMAT_FIELD_POSITION) {
        decoder->location.line += (uint32_t)unfold_sign(get_number(decoder));
        decoder->location.column = get_word(decoder);
    }
    if (fields & FORMAT_FIELD_FLAGS)
        value->flags = get_word(decoder);
    if (fields & FORMAT_FIELD_INDEX)
        value->index = get_word(decoder);
    if (fields & FORMAT_FIELD_ACCESS) {
        value->alignment = get_word(decoder);
        value->alias = get_below(decoder, IR_ALIAS_COUNT);
    }
    if (fields & FORMAT_FIELD_BLOCKS)
        get_blocks(decoder, value);
    if (fields & FORMAT_FIELD_FILE)
        decoder->location.file = get_optional_string(decoder);
    if (fields & FORMAT_FIELD_SIGNATURE)
        value->signature = get_string(decoder);
    if (fields & FORMAT_FIELD_NAME)
        value->name = get_string(decoder);
    if (fields & FORMAT_FIELD_SIZE)
        value->size = get_number(decoder);
    value->location = decoder->location;
}

static struct ir_value *blank_value(struct decoder *decoder) {
    return ir_new_value(decoder->function, IR_UNDEFINED, IR_VOID, 0, 0);
}

static struct ir_value *next_result(struct decoder *decoder) {
    uint32_t number = check_below(decoder, decoder->next_value++, decoder->values.count);
    return decoder->error ? blank_value(decoder) : decoder->values.items[number];
}

static struct ir_value *get_instruction(struct decoder *decoder) {
    enum ir_opcode opcode = get_below(decoder, FORMAT_OPCODE_LIMIT);
    enum ir_type type = get_below(decoder, IR_TYPE_COUNT);
    uint32_t operand_count = get_count(decoder);
    struct ir_value **operands = ARENA_NEW(decoder->arena, struct ir_value *, operand_count);
    for (uint32_t i = 0; i < operand_count; i++)
        operands[i] = get_operand(decoder);

    struct ir_value *value = type == IR_VOID ? blank_value(decoder) : next_result(decoder);
    value->opcode = opcode;
    value->type = type;
    value->operand_count = operand_count;
    value->operands = operands;
    get_fields(decoder, value);
    if (ir_is_leaf(value))
        fail(decoder, damaged);
    return value;
}

static void get_block(struct decoder *decoder, struct ir_block *block) {
    while (!decoder->error && !(block->last && ir_is_terminator(block->last))) {
        struct ir_value *value = get_instruction(decoder);
        struct ir_builder at = ir_at_end(block, value->location);
        ir_insert(&at, value);
    }
}

static void get_body(struct decoder *decoder) {
    struct ir_function *function = decoder->function;
    function->signature = get_optional_string(decoder);
    function->result = get_below(decoder, IR_TYPE_COUNT);
    for (uint32_t left = get_count(decoder); left > 0; left--) {
        enum ir_type type = get_below(decoder, IR_TYPE_COUNT);
        LIST_PUSH(decoder->arena, decoder->values, ir_add_parameter(function, type));
    }
    for (uint32_t left = get_count(decoder); left > 0; left--) {
        struct ir_value *slot = ir_add_slot(function, 0, 0);
        get_fields(decoder, slot);
        LIST_PUSH(decoder->arena, decoder->values, slot);
    }
    decoder->next_value = decoder->values.count;
    for (uint32_t left = get_count(decoder); left > 0; left--)
        LIST_PUSH(decoder->arena, decoder->values, blank_value(decoder));
    for (uint32_t left = get_count(decoder); left > 0; left--)
        LIST_PUSH(decoder->arena, decoder->blocks, ir_add_block(function));
    IR_FOR_BLOCKS (block, function)
        get_block(decoder, block);
    if (decoder->next != decoder->end || decoder->next_value != decoder->values.count)
        fail(decoder, damaged);
}

static struct decoder start_decoding(struct arena *arena, const uint8_t *bytes, size_t size) {
    size_t contents = size < FORMAT_CHECKSUM_BYTES ? 0 : size - FORMAT_CHECKSUM_BYTES;
    return (struct decoder){.arena = arena, .next = bytes, .end = bytes + contents};
}

const char *ir_decode_summary(struct arena *arena, const uint8_t *bytes, size_t size,
                              struct ir_summary *summary) {
    struct decoder decoder = start_decoding(arena, bytes, size);
    get_summary(&decoder, summary);
    return decoder.error;
}

const char *ir_decode(struct arena *arena, const uint8_t *bytes, size_t size, struct ir_function **function) {
    struct decoder decoder = start_decoding(arena, bytes, size);
    struct ir_summary summary;
    *function = NULL;
    get_summary(&decoder, &summary);
    if (decoder.error)
        return decoder.error;
    uint64_t checksum = ir_hash(0, bytes, size - FORMAT_CHECKSUM_BYTES);
    if (memcmp(&checksum, decoder.end, FORMAT_CHECKSUM_BYTES) != 0)
        return damaged;

    decoder.function = ir_new_function(arena, summary.name, IR_VOID);
    decoder.function->source_name = summary.source_name;
    decoder.function->location = summary.location;
    decoder.function->flags = summary.flags;
    decoder.function->keys = summary.keys;
    for (uint32_t i = 0; i < summary.symbols.count; i++)
        LIST_PUSH(arena, decoder.function->symbols, summary.symbols.items[i]);
    decoder.location = summary.location;
    get_body(&decoder);
    if (!decoder.error)
        *function = decoder.function;
    return decoder.error;
}
