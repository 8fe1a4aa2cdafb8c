// The flags that a loop raises are there for a function of another file to test.
// test-link-plain: parts/flag_helper.c
// test-declined
// test-no-launch
#include "expect.h"

#include <stdbool.h>

bool has_divided_by_zero(void);

enum { COUNT = 4096 };
static float lengths[COUNT], inverses[COUNT];

int main(void) {
    for (int last = 0; last < 2; last++) {
        for (int i = 0; i < COUNT; i++)
            lengths[i] = (float)(i + 1 < COUNT ? 1 : last);
        __offload_for (int i = 0; i < COUNT; i++)
            inverses[i] = 1 / lengths[i];
        EXPECT(has_divided_by_zero() == !last);
        EXPECT(inverses[0] == 1);
    }
}
