// Splits the IR's text into tokens, whatever the locale of the process.
#include "plugin/compiler/ir/scanner.h"

#include <inttypes.h>
#include <string.h>

enum { NOT_A_DIGIT = 16 };

static uint32_t digit_value(char character) {
    if (character >= '0' && character <= '9')
        return (uint32_t)(character - '0');
    return character >= 'a' && character <= 'f' ? (uint32_t)(character - 'a') + 10 : NOT_A_DIGIT;
}

static bool is_in_name(char character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           digit_value(character) < 10 || character == '_';
}

void scan_fail(struct scanner *scanner, const char *message) {
    if (!scanner->error)
        scanner->error = arena_format(scanner->arena, "%" PRIu32 ": %s", scanner->line, message);
    scanner->next = "";
}

static void fail_expecting(struct scanner *scanner, const char *wanted) {
    int length = (int)strcspn(scanner->next, " \n");
    const char *found = "the end of the line";
    if (length != 0)
        found = arena_format(scanner->arena, "`%.*s`", length, scanner->next);
    scan_fail(scanner, arena_format(scanner->arena, "expected %s, but found %s", wanted, found));
}

char scan_peek(struct scanner *scanner) {
    scanner->next += strspn(scanner->next, " \t\r");
    if (strncmp(scanner->next, "//", 2) == 0)
        scanner->next += strcspn(scanner->next, "\n");
    return *scanner->next;
}

bool scan_accept(struct scanner *scanner, const char *token) {
    size_t length = strlen(token);
    if (scan_peek(scanner) != *token || strncmp(scanner->next, token, length) != 0)
        return false;
    if (is_in_name(token[length - 1]) && is_in_name(scanner->next[length]))
        return false;
    scanner->next += length;
    if (*token == '\n')
        scanner->line++;
    return true;
}

void scan_expect(struct scanner *scanner, const char *token) {
    if (!scan_accept(scanner, token))
        fail_expecting(scanner, *token == '\n' ? "a new line" : arena_format(scanner->arena, "`%s`", token));
}

bool scan_accept_word(struct scanner *scanner, const struct spellings *spellings, uint32_t *number) {
    for (uint32_t i = 0; i < spellings->count; i++) {
        if (spellings->words[i] && scan_accept(scanner, spellings->words[i])) {
            *number = i;
            return true;
        }
    }
    return false;
}

uint32_t scan_word(struct scanner *scanner, const struct spellings *spellings) {
    uint32_t number = 0;
    if (digit_value(scan_peek(scanner)) < 10)
        return (uint32_t)scan_number(scanner);
    if (!scan_accept_word(scanner, spellings, &number))
        fail_expecting(scanner, arena_format(scanner->arena, "a word such as `%s`", spellings->words[0]));
    return number;
}

const char *scan_name(struct scanner *scanner) {
    if (!is_in_name(scan_peek(scanner)))
        fail_expecting(scanner, "a name");
    const char *start = scanner->next;
    while (is_in_name(*scanner->next))
        scanner->next++;
    return arena_format(scanner->arena, "%.*s", (int)(scanner->next - start), start);
}

static char scan_string_byte(struct scanner *scanner) {
    const char *next = scanner->next++;
    if (*next != '\\')
        return *next;
    if (digit_value(next[1]) == NOT_A_DIGIT || digit_value(next[2]) == NOT_A_DIGIT) {
        scan_fail(scanner, "a backslash needs two hexadecimal digits");
        return 0;
    }
    scanner->next += 2;
    return (char)(digit_value(next[1]) * 16 + digit_value(next[2]));
}

const char *scan_string(struct scanner *scanner) {
    scan_expect(scanner, "\"");
    char *text = arena_allocate(scanner->arena, strcspn(scanner->next, "\"\n") + 1);
    for (char *end = text; !strchr("\"\n", *scanner->next); end++)
        *end = scan_string_byte(scanner);
    scan_expect(scanner, "\"");
    return text;
}

__uint128_t scan_number(struct scanner *scanner) {
    bool is_negative = scan_accept(scanner, "-");
    uint32_t base = 10;
    if (scan_peek(scanner) == '0' && scanner->next[1] == 'x') {
        base = 16;
        scanner->next += 2;
    }
    if (digit_value(*scanner->next) >= base)
        fail_expecting(scanner, "a number");
    __uint128_t number = 0;
    while (digit_value(*scanner->next) < base)
        number = number * base + digit_value(*scanner->next++);
    return is_negative ? -number : number;
}

bool scan_accept_fraction(struct scanner *scanner, long double *number) {
    scan_peek(scanner);
    if (scanner->next[strspn(scanner->next, "-0123456789")] != '.')
        return false;
    long double divisor = scan_accept(scanner, "-") ? -1 : 1;
    *number = (long double)scan_number(scanner);
    scan_expect(scanner, ".");
    for (; digit_value(*scanner->next) < 10; scanner->next++) {
        *number = *number * 10 + digit_value(*scanner->next);
        divisor *= 10;
    }
    *number /= divisor;
    return true;
}
