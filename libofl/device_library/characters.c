// <ctype.h>, by the tables of the launching thread's locale. In C, glibc's macros read those themselves.
#include "libofl/device_library/launch_answers.h"
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/tables.h"

#include <ctype.h>
#include <locale.h>

struct launch_answers launch_answers;

void ask_for_launch(struct launch_answers *answers) {
    *answers = (struct launch_answers){*__ctype_b_loc(), *__ctype_tolower_loc(), *__ctype_toupper_loc(),
                                       host_default_resource ? host_default_resource() : NULL};
}

static const unsigned short **classes(void) {
    return &launch_answers.classes;
}

static const int32_t **lower_case(void) {
    return &launch_answers.lower_case;
}

static const int32_t **upper_case(void) {
    return &launch_answers.upper_case;
}

static int changed_by(const int32_t *table, int character) {
    return character >= -128 && character < 256 ? table[character] : character;
}

#define FOR_EACH_CLASS(X) \
    X(alnum)              \
    X(alpha) X(blank) X(cntrl) X(digit) X(graph) X(lower) X(print) X(punct) X(space) X(upper) X(xdigit)

#define DEFINE_TESTS(name)                                      \
    static int is_##name(int character) {                       \
        return launch_answers.classes[character] & _IS##name;   \
    }                                                           \
    static int is_##name##_in(int character, locale_t locale) { \
        return locale->__ctype_b[character] & _IS##name;        \
    }

FOR_EACH_CLASS(DEFINE_TESTS)

static int to_lower(int character) {
    return changed_by(launch_answers.lower_case, character);
}

static int to_upper(int character) {
    return changed_by(launch_answers.upper_case, character);
}

static int to_lower_in(int character, locale_t locale) {
    return locale->__ctype_tolower[character];
}

static int to_upper_in(int character, locale_t locale) {
    return locale->__ctype_toupper[character];
}

static int is_ascii(int character) {
    return (character & ~0x7f) == 0;
}

static int to_ascii(int character) {
    return character & 0x7f;
}

OUT_OF_LINE static char *set_locale_on_host(int category, const char *name,
                                            struct launch_answers *answers) __outer_call;
static char *set_locale_on_host(int category, const char *name, struct launch_answers *answers) {
    char *result = setlocale(category, name);
    if (name)
        ask_for_launch(answers);
    return result;
}

static char *set_locale(int category, const char *name) {
    return set_locale_on_host(category, name, &launch_answers);
}

#define LIST_TESTS(name) {"is" #name, is_##name}, {"is" #name "_l", is_##name##_in},

// clang-format off
const struct replacement character_replacements[] = {
    {"__ctype_b_loc", classes},
    {"__ctype_tolower_loc", lower_case},
    {"__ctype_toupper_loc", upper_case},
    FOR_EACH_CLASS(LIST_TESTS)
    {"tolower", to_lower},
    {"toupper", to_upper},
    {"tolower_l", to_lower_in},
    {"toupper_l", to_upper_in},
    {"isascii", is_ascii},
    {"toascii", to_ascii},
    {"setlocale", set_locale},
    {NULL, NULL},
};
// clang-format on
