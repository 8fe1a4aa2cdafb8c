// Members that share a lookup are right where that fails: across pages and lines, out of alignment, and on
// the stack.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"

#include <ofl.h>
#include <stdlib.h>
#include <string.h>

enum { LINE = 32768, COUNT = 48, BYTES = (COUNT + 1) * LINE };

struct body {
    long mass;
    int untouched;
    int x;
    short y;
    char also_untouched;
    char z;
};

__attribute__((noipa)) static void move(struct body *body) {
    struct body was = {.mass = body->mass, .x = body->x, .y = body->y, .z = body->z};
    body->mass = was.mass * 3 + was.x;
    body->x = was.x + was.y;
    body->y = (short)(was.y - was.z);
    body->z = (char)(was.z + 1);
}

// Each is a byte further before the end of a line, or of a page inside one.
static void move_some(char *bytes, int k) {
    struct body own = {.mass = k, .x = 2, .y = 3, .z = 4};
    struct body *volatile bodies[] = {(struct body *)(bytes + (size_t)(k + 1) * LINE - k),
                                      (struct body *)(bytes + (size_t)k * LINE + 8192 - k), &own};
    for (int i = 0; i < 3; i++)
        move(bodies[i]);
    bodies[0]->mass += own.mass + own.x + own.y + own.z;
}

int main(void) {
    char *bytes = aligned_alloc(LINE, BYTES);
    char *expected = malloc(BYTES);
    for (int i = 0; i < BYTES; i++)
        bytes[i] = expected[i] = (char)(i * 7 % 13);
    for (int round = 0; round < 2; round++) {
        __offload_for (int k = 0; k < COUNT; k++)
            move_some(bytes, k);
        for (int k = 0; k < COUNT; k++)
            move_some(expected, k);
        EXPECT(memcmp(bytes, expected, BYTES) == 0);
    }
    free(bytes);
    free(expected);
}
