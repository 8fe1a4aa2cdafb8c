// Blocks, lists, texts and buffers of bytes.
#include "dataflow/base/memory.h"

#include "dataflow/base/failure.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *block) {
    if (!block)
        fatal("the host is out of memory");
    return block;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

void *grow(void *items, uint32_t *capacity, size_t size) {
    if (*capacity > UINT32_MAX / 2)
        fatal("a list has more than 2^31 items");
    *capacity = *capacity ? 2 * *capacity : 2;
    return checked(reallocarray(items, *capacity, size));
}

bool list_remove(struct ofl_sc_list *list, const void *item) {
    for (uint32_t i = list->count; i-- > 0;) {
        if (list->items[i] == item) {
            list->items[i] = list->items[--list->count];
            return true;
        }
    }
    return false;
}

bool list_has(const struct ofl_sc_list *list, const void *item) {
    for (uint32_t i = list->count; i-- > 0;)
        if (list->items[i] == item)
            return true;
    return false;
}

char *copy_text(const char *text) {
    return checked(strdup(text));
}

char *format_text_from(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_from(format, arguments);
    va_end(arguments);
    return text;
}

void ofl_sc_put(struct ofl_sc_bytes *bytes, const void *data, size_t size) {
    if (!bytes->is_measured && size > 0) {
        if (size > bytes->capacity - bytes->size) {
            bytes->capacity = 2 * bytes->size + size + 128;
            bytes->data = checked(realloc(bytes->data, bytes->capacity));
        }
        memcpy(bytes->data + bytes->size, data, size);
    }
    bytes->size += size;
}

void ofl_sc_get(struct ofl_sc_cursor *cursor, void *data, size_t size) {
    if (size > (size_t)(cursor->end - cursor->at))
        fatal("a codec reads more bytes than it wrote");
    if (size > 0)
        memcpy(data, cursor->at, size);
    cursor->at += size;
}

void put_text(struct ofl_sc_bytes *bytes, const char *text) {
    ofl_sc_put(bytes, text, strlen(text) + 1);
}

const char *get_text(struct ofl_sc_cursor *cursor) {
    const char *text = cursor->at;
    cursor->at += strlen(text) + 1;
    return text;
}
