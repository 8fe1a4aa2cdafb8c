// Uses every portable spelling, as C and as C++, and prints what it computed.
#include <ofl.h>
#include <stdio.h>

int announce(int value) OFL_OUTER_CALL;

int announce(int value) {
    return printf("%d\n", value);
}

OFL_EXPORT int twice(const int OFL_OUTER *value);

int twice(const int OFL_OUTER *value) {
    return 2 * *value;
}

static int seed = 7;

static int draw(void) {
    return ++seed;
}

int main(void) {
    int values[10];
    int sum = 0;
    int scratch[2] = {0, 0};
    const int one = 1;
    int offset = 5;
    ofl_handle_t handle;
    OFL_FOR (int i = 0; i < 10; i++)
        OFL_PRIVATE(scratch, one, seed) OFL_REDUCE(+ : sum) {
            scratch[1] += i * i * one;
            values[i] = scratch[1] + draw() - 8;
            if (i == 0)
                continue;
            sum += values[i];
        }
    sum += scratch[1] + seed - 7;
    OFL_OFFLOAD(handle) OFL_DOMAIN(twice) OFL_PARAMETERS(offset) OFL_CACHE(paged) {
        int local = offset;
        const int OFL_INNER *inner = &local;
        const char OFL_WORD *word = (const char OFL_WORD *)values;
        const char OFL_BYTE *byte = word + 4;
        sum += twice(&values[3]) + *inner + *byte;
    };
    if (OFL_JOIN(handle) != OFL_OK)
        return 1;
    OFL_BLOCKING_OFFLOAD {
        announce(sum);
    }
    return 0;
}
