// Memory that is freed all at once, and growable lists that live in it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Zero-initialise one, and point `exhausted` at the place to resume when malloc fails: allocation never
// returns null.
struct arena {
    struct arena_chunk *chunks;
    char *next;
    size_t left;
    jmp_buf *exhausted;
};

// Returns zeroed memory, aligned for any type.
void *arena_allocate(struct arena *arena, size_t bytes);
void *arena_copy(struct arena *arena, const void *from, size_t bytes);
char *arena_string(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
void arena_release(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_allocate((arena), sizeof(type) * (size_t)(count)))

// A list is empty when zeroed. Pushing may move `items`.
#define LIST(type)         \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

// Returns `items`, or a larger copy if there is no room for one more.
void *arena_make_room(struct arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size);

#define LIST_PUSH(arena, list, ...)                                                                     \
    do {                                                                                                \
        __typeof__(*(list).items) pushed_item = __VA_ARGS__;                                            \
        (list).items = (__typeof__((list).items))arena_make_room((arena), (list).items, (list).count,   \
                                                                 &(list).capacity, sizeof pushed_item); \
        (list).items[(list).count++] = pushed_item;                                                     \
    } while (0)

// Text that grows at its end, and is empty when zeroed. `bytes` is null-terminated once anything is added.
struct text {
    char *bytes;
    size_t length;
    size_t capacity;
};

void text_append(struct arena *arena, struct text *text, const void *bytes, size_t length);
void text_format(struct arena *arena, struct text *text, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void text_format_list(struct arena *arena, struct text *text, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));

#ifdef __cplusplus
}
#endif
