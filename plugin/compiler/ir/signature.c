// Parses the grammar in signature.h.
#include "plugin/compiler/ir/signature.h"

#include <ctype.h>
#include <string.h>

static bool accept(const char **text, char wanted) {
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static bool parse_number(const char **text, uint64_t *number) {
    const char *start = *text;
    for (*number = 0; isdigit((unsigned char)**text) && *number < UINT64_MAX / 16; ++*text)
        *number = *number * 10 + (uint64_t)(**text - '0');
    return *text != start;
}

// size "," alignment "," class* "}"
static bool parse_aggregate(const char **text, struct ir_item *item) {
    uint64_t alignment = 0;
    if (!parse_number(text, &item->size) || !accept(text, ',') || !parse_number(text, &alignment) ||
        !accept(text, ','))
        return false;
    if (!alignment || alignment & (alignment - 1) || alignment > UINT32_MAX)
        return false;
    item->type = IR_PTR;
    item->is_aggregate = true;
    item->alignment = (uint32_t)alignment;
    for (size_t i = 0; i + 1 < sizeof item->classes && **text && strchr("ISUNMXC", **text); i++)
        item->classes[i] = *(*text)++;
    return accept(text, '}');
}

static bool parse_item(const char **text, struct ir_item *item) {
    static const char letters[] = "vbBhHilqpfdec";
    static const enum ir_type types[] = {IR_VOID, IR_I8,  IR_I8,  IR_I16, IR_I16, IR_I32, IR_I64,
                                         IR_I128, IR_PTR, IR_F32, IR_F64, IR_F80, IR_PTR};
    if (accept(text, '{'))
        return parse_aggregate(text, item);
    const char *letter = **text ? strchr(letters, **text) : NULL;
    if (!letter)
        return false;
    ++*text;
    item->type = types[letter - letters];
    item->is_signed = ir_is_integer(item->type) && islower((unsigned char)*letter);
    item->is_chain = *letter == 'c';
    item->size = item->type == IR_F80 ? 16 : ir_type_size(item->type);
    item->alignment = item->size ? (uint32_t)item->size : 1;
    return true;
}

bool ir_parse_signature(struct arena *arena, const char *text, struct ir_signature *signature) {
    *signature = (struct ir_signature){0};
    if (!text || !parse_item(&text, &signature->result) || signature->result.is_chain || !accept(&text, '('))
        return false;
    while (!accept(&text, ')')) {
        if (!signature->is_variadic && accept(&text, '.')) {
            signature->is_variadic = true;
            continue;
        }
        struct ir_item item = {0};
        if (!parse_item(&text, &item) || item.type == IR_VOID || (item.is_chain && *text != ')'))
            return false;
        LIST_PUSH(arena, signature->arguments, item);
    }
    return !*text;
}
