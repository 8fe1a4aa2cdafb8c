// A step that is known only at run time, and never reaches the bound, is an error and runs nothing.
// test-run: -O2 OFL_DEVICE=serial
#include "expect.h"
#include <ofl.h>

static int failures;
static int failed_line;

static void count_failure(const ofl_error *error) {
    failures += error->code == OFL_ERROR_USAGE;
    failed_line = error->line;
}

#define FROM_TO(start, bound) __offload_for (unsigned long i = (start); i != (bound); i++)

static int below(int start, int bound, int step) {
    int count = 0;
    __offload_for (int i = start; i < bound; i += step)
        count++;
    return count;
}

static int until(int start, int bound, int step) {
    int count = 0;
    __offload_for (int i = start; i != bound; i += step)
        count++;
    return count;
}

int main(void) {
    ofl_set_error_handler(count_failure);
    EXPECT(below(5, 5, 0) == 0 && below(6, 5, -1) == 0 && until(5, 5, 0) == 0 && failures == 0);
    EXPECT(below(0, 5, 0) == 0 && below(0, 5, -1) == 0 && failures == 2);
    EXPECT(until(0, 5, 0) == 0 && until(0, 5, -1) == 0 && until(0, 5, 2) == 0 && failures == 5);

    // The plain loop would wrap around, and meet 252 some rounds later.
    __offload_for (unsigned char i = 0; i < 250; i += 100)
        abort();
    EXPECT(failures-- == 6);

    // A loop in a macro is reported where the macro is used.
    FROM_TO(failures, 2UL) abort();
    EXPECT(failures == 6 && failed_line == __LINE__ - 1);
}
