// An arena is a chain of zeroed chunks. A list or text that grows leaves its old copy behind in them.
#include "plugin/compiler/ir/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 32 * 1024 };

struct arena_chunk {
    struct arena_chunk *older;
    max_align_t bytes[];
};

static char *add_chunk(struct arena *arena, size_t bytes) {
    struct arena_chunk *chunk = bytes < SIZE_MAX / 2 ? calloc(1, sizeof *chunk + bytes) : NULL;
    if (!chunk)
        longjmp(*arena->exhausted, 1);
    chunk->older = arena->chunks;
    arena->chunks = chunk;
    return (char *)chunk->bytes;
}

void *arena_allocate(struct arena *arena, size_t bytes) {
    // A large request gets its own chunk, so that the current one is not abandoned half empty.
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    size_t rounded = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->next || rounded > arena->left) {
        arena->next = add_chunk(arena, CHUNK_BYTES);
        arena->left = CHUNK_BYTES;
    }
    char *memory = arena->next;
    arena->next += rounded;
    arena->left -= rounded;
    return memory;
}

void *arena_copy(struct arena *arena, const void *from, size_t bytes) {
    void *copy = arena_allocate(arena, bytes);
    return bytes ? memcpy(copy, from, bytes) : copy;
}

char *arena_string(struct arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text) + 1);
}

void arena_release(struct arena *arena) {
    while (arena->chunks) {
        struct arena_chunk *older = arena->chunks->older;
        free(arena->chunks);
        arena->chunks = older;
    }
    arena->next = NULL;
    arena->left = 0;
}

void *arena_make_room(struct arena *arena, void *items, uint32_t count, uint32_t *capacity,
                      size_t item_size) {
    if (count < *capacity)
        return items;
    *capacity = count < 2 ? 2 : 2 * count;
    void *larger = arena_allocate(arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

static void reserve_text(struct arena *arena, struct text *text, size_t more, size_t spare) {
    if (text->length + more < text->capacity)
        return;
    size_t capacity = text->length + more + 1 + spare;
    char *larger = arena_allocate(arena, capacity);
    if (text->length)
        memcpy(larger, text->bytes, text->length);
    text->bytes = larger;
    text->capacity = capacity;
}

void text_append(struct arena *arena, struct text *text, const void *bytes, size_t length) {
    reserve_text(arena, text, length, text->length + 64);
    if (length)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_format_list(struct arena *arena, struct text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t room = text->capacity - text->length;
    int printed = vsnprintf(room ? text->bytes + text->length : NULL, room, format, arguments);
    size_t length = printed < 0 ? 0 : (size_t)printed;
    if (length >= room) {
        reserve_text(arena, text, length, text->length);
        vsnprintf(text->bytes + text->length, length + 1, format, again);
    }
    va_end(again);
    text->length += length;
}

void text_format(struct arena *arena, struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(arena, text, format, arguments);
    va_end(arguments);
}

char *arena_format(struct arena *arena, const char *format, ...) {
    struct text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(arena, &text, format, arguments);
    va_end(arguments);
    return text.bytes;
}
