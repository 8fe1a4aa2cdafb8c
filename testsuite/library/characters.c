// <ctype.h> runs on the device, as macros and as functions, with the tables of the launching thread's locale.
// test-run: -O0 OFL_CACHE=paged
// test-run: -O2
// test-flags: -D_GNU_SOURCE
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include "seeded.h"

#include <ctype.h>
#include <locale.h>
#include <string.h>

static uint64_t digest_of(int character, locale_t other) {
    const int results[] = {
        isalnum(character),
        (isalpha)(character),
        isblank(character),
        (iscntrl)(character),
        (isdigit)(character),
        isgraph(character),
        (islower)(character),
        isprint(character),
        (ispunct)(character),
        isspace(character),
        (isupper)(character),
        isxdigit(character),
        tolower(character),
        (toupper)(character),
        (tolower)(character + 999),
        (isascii)(character),
        (toascii)(character),
        (isalpha_l)(character, other),
        (toupper_l)(character, other),
    };
    uint64_t digest = 0;
    for (size_t k = 0; k < sizeof results / sizeof *results; k++)
        digest_add(&digest, results[k]);
    return digest;
}

static void check(locale_t other) {
    static uint64_t digests[384];
    __offload_for (int character = -128; character < 256; character++)
        digests[character + 128] = digest_of(character, other);
    for (int character = -128; character < 256; character++)
        EXPECT(digests[character + 128] == digest_of(character, other));
}

int main(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    check(plain);
    // No other 8-bit locale need be installed, so this thread is given tables that make 0xe9 a letter.
    static unsigned short classes[384];
    memcpy(classes, *__ctype_b_loc() - 128, sizeof classes);
    classes[128 + 0xe9] = classes[128 + 'e'];
    *__ctype_b_loc() = classes + 128;
    EXPECT((isalpha)(0xe9));
    check(plain);
}
