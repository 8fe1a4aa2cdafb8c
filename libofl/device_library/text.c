// The str* functions that search, compare or copy. None reads past a terminator, where memory may be
// unmapped.
#include "libofl/device_library/fortify.h"
#include "libofl/device_library/tables.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>

static size_t bounded_length(const char *text, size_t limit) {
    size_t count = 0;
    while (count < limit && text[count])
        count++;
    return count;
}

static size_t length(const char *text) {
    return bounded_length(text, SIZE_MAX);
}

static int fold_case(unsigned char character) {
    return (tolower)(character);
}

static int bounded_compare(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        if (left[i] != right[i] || !left[i])
            return (unsigned char)left[i] - (unsigned char)right[i];
    }
    return 0;
}

static int compare(const char *left, const char *right) {
    return bounded_compare(left, right, SIZE_MAX);
}

static int bounded_compare_folded(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        int difference = left[i] == right[i] ? 0 : fold_case(left[i]) - fold_case(right[i]);
        if (difference != 0 || !left[i])
            return difference;
    }
    return 0;
}

static int compare_folded(const char *left, const char *right) {
    return bounded_compare_folded(left, right, SIZE_MAX);
}

static const char *find_or_end(const char *text, int character) {
    while (*text && *text != (char)character)
        text++;
    return text;
}

static const char *find(const char *text, int character) {
    text = find_or_end(text, character);
    return *text == (char)character ? text : NULL;
}

static const char *find_last(const char *text, int character) {
    const char *found = NULL;
    do {
        if (*text == (char)character)
            found = text;
    } while (*text++);
    return found;
}

static const char *find_text(const char *text, const char *wanted) {
    size_t count = length(wanted);
    for (; bounded_compare(text, wanted, count) != 0; text++) {
        if (!*text)
            return NULL;
    }
    return text;
}

static const char *find_text_folded(const char *text, const char *wanted) {
    size_t count = length(wanted);
    for (; bounded_compare_folded(text, wanted, count) != 0; text++) {
        if (!*text)
            return NULL;
    }
    return text;
}

static size_t span(const char *text, const char *set, bool is_inside) {
    size_t count = 0;
    while (text[count] && (find(set, text[count]) != NULL) == is_inside)
        count++;
    return count;
}

static size_t span_inside(const char *text, const char *set) {
    return span(text, set, true);
}

static size_t span_outside(const char *text, const char *set) {
    return span(text, set, false);
}

static const char *find_any(const char *text, const char *set) {
    text += span_outside(text, set);
    return *text ? text : NULL;
}

static char *split(char **rest, const char *separators) {
    char *field = *rest;
    if (!field)
        return NULL;
    char *end = field + span_outside(field, separators);
    *rest = *end ? end + 1 : NULL;
    if (*end)
        *end = 0;
    return field;
}

static char *next_token(char *text, const char *separators, char **rest) {
    char *token = text ? text : *rest;
    token += span_inside(token, separators);
    char *end = token + span_outside(token, separators);
    *rest = *end ? end + 1 : end;
    if (*end)
        *end = 0;
    return token == end ? NULL : token;
}

// Returns the address of the terminator that it adds.
static char *put(char *to, const char *from, size_t count) {
    __builtin_memmove(to, from, count);
    to[count] = 0;
    return to + count;
}

static char *copy_to_end(char *to, const char *from) {
    return put(to, from, length(from));
}

static char *copy(char *to, const char *from) {
    copy_to_end(to, from);
    return to;
}

static char *copy_padded_to_end(char *to, const char *from, size_t size) {
    size_t count = bounded_length(from, size);
    __builtin_memmove(to, from, count);
    __builtin_memset(to + count, 0, size - count);
    return to + count;
}

static char *copy_padded(char *to, const char *from, size_t size) {
    copy_padded_to_end(to, from, size);
    return to;
}

static char *bounded_append(char *to, const char *from, size_t limit) {
    put(to + length(to), from, bounded_length(from, limit));
    return to;
}

static char *append(char *to, const char *from) {
    return bounded_append(to, from, SIZE_MAX);
}

static char *checked_copy_to_end(char *to, const char *from, size_t room) {
    return put(to, from, within_room(length(from) + 1, room) - 1);
}

static char *checked_copy(char *to, const char *from, size_t room) {
    checked_copy_to_end(to, from, room);
    return to;
}

static char *checked_copy_padded_to_end(char *to, const char *from, size_t size, size_t room) {
    return copy_padded_to_end(to, from, within_room(size, room));
}

static char *checked_copy_padded(char *to, const char *from, size_t size, size_t room) {
    return copy_padded(to, from, within_room(size, room));
}

static char *checked_bounded_append(char *to, const char *from, size_t limit, size_t room) {
    within_room(length(to) + bounded_length(from, limit) + 1, room);
    return bounded_append(to, from, limit);
}

static char *checked_append(char *to, const char *from, size_t room) {
    return checked_bounded_append(to, from, SIZE_MAX, room);
}

const struct replacement text_replacements[] = {
    {"strlen", length},
    {"strnlen", bounded_length},
    {"strcmp", compare},
    {"strncmp", bounded_compare},
    {"strcasecmp", compare_folded},
    {"strncasecmp", bounded_compare_folded},
    {"strchr", find},
    {"strchrnul", find_or_end},
    {"strrchr", find_last},
    {"strstr", find_text},
    {"strcasestr", find_text_folded},
    {"strspn", span_inside},
    {"strcspn", span_outside},
    {"strpbrk", find_any},
    {"strsep", split},
    {"strtok_r", next_token},
    {"strcpy", copy},
    {"stpcpy", copy_to_end},
    {"strncpy", copy_padded},
    {"stpncpy", copy_padded_to_end},
    {"strcat", append},
    {"strncat", bounded_append},
    {"__strcpy_chk", checked_copy},
    {"__stpcpy_chk", checked_copy_to_end},
    {"__strncpy_chk", checked_copy_padded},
    {"__stpncpy_chk", checked_copy_padded_to_end},
    {"__strcat_chk", checked_append},
    {"__strncat_chk", checked_bounded_append},
    {NULL, NULL},
};
