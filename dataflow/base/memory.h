// Allocation that ends the program if it fails, growing arrays, and text.
#pragma once

#include <ofl/systemc/scheduler.h>

#include <stdarg.h>
#include <stdlib.h>

// It has the shape of struct ofl_sc_list, and the macros below take both.
#define ARRAY(type)        \
    struct {               \
        type *items;       \
        uint32_t count;    \
        uint32_t capacity; \
    }

// The new last item, to be assigned. The value must not depend on the array.
#define APPEND(array)                                                                              \
    (*(OFL_SC_RARELY((array).count == (array).capacity)                                            \
           ? (void)((array).items = grow((array).items, &(array).capacity, sizeof *(array).items)) \
           : (void)0,                                                                              \
       &(array).items[(array).count++]))

#define RELEASE(array) (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

// Frees a variable's block when its scope ends, which a report's exception may bring about.
#define SCOPED __attribute__((cleanup(free_variable)))

static inline void free_variable(void *variable) {
    free(*(void **)variable);
}

// The block is zeroed.
void *allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *grow(void *items, uint32_t *capacity, size_t size) __attribute__((returns_nonnull));

// Puts the last item in the place of the last one that equals `item`. Returns whether there was one.
bool list_remove(struct ofl_sc_list *list, const void *item);
bool list_has(const struct ofl_sc_list *list, const void *item);

char *copy_text(const char *text) __attribute__((returns_nonnull));
char *format_text(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *format_text_from(const char *format, va_list arguments) __attribute__((returns_nonnull));

#define PUT(bytes, variable) ofl_sc_put(bytes, &(variable), sizeof(variable))
#define GET(cursor, variable) ofl_sc_get(cursor, &(variable), sizeof(variable))

// With its terminator. The result of get_text points into the cursor's bytes.
void put_text(struct ofl_sc_bytes *bytes, const char *text);
const char *get_text(struct ofl_sc_cursor *cursor);
