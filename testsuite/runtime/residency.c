// The rules for resident ranges are the same on every device, and breaking one changes nothing.
// test-run: -O1 OFL_DEVICE=host
// test-run: -O1 OFL_CACHE=paged
#include "expect.h"

#include <ofl.h>
#include <string.h>

enum { COUNT = 1000 };

static int values[2 * COUNT];
static long total;
static char last_message[256];

static void record(const ofl_error *error) {
    strncpy(last_message, error->message, sizeof last_message - 1);
}

static int is_refused(int code, const char *reason) {
    return code == OFL_ERROR_USAGE && strstr(last_message, reason);
}

// The device doubles the total, a reduction adds to that, and so on.
static void accumulate(void) {
    for (int round = 0; round < 2; round++) {
        __blockingoffload {
            total *= 2;
        }
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : total) total++;
    }
}

static void test_reduction_in_device_memory(void) {
    EXPECT(ofl_resident_begin(&total, sizeof total) == OFL_OK);
    accumulate();
    EXPECT(ofl_resident_end(&total) == OFL_OK && total == 3 * COUNT);
    total = 0;
    ofl_keep_begin();
    accumulate();
    ofl_keep_end();
    EXPECT(total == 3 * COUNT);
}

int main(void) {
    test_reduction_in_device_memory();
    ofl_set_error_handler(record);
    size_t half = COUNT * sizeof *values;
    EXPECT(ofl_resident_begin(values, half) == OFL_OK);
    EXPECT(is_refused(ofl_resident_begin(&values[COUNT - 1], half), "overlaps"));
    EXPECT(ofl_resident_begin(&values[COUNT], half) == OFL_OK);
    EXPECT(is_refused(ofl_resident_begin(NULL, half), "not a range"));
    EXPECT(is_refused(ofl_update_host(values, SIZE_MAX), "not a range"));
    EXPECT(is_refused(ofl_resident_end(&values[1]), "no resident range starts"));

    __offload_for (int i = 0; i < 2 * COUNT; i++)
        values[i] = i;
    EXPECT(ofl_resident_end(values) == OFL_OK && ofl_resident_end(&values[COUNT]) == OFL_OK);
    EXPECT(is_refused(ofl_resident_end(values), "no resident range starts"));
    for (int i = 0; i < 2 * COUNT; i++)
        EXPECT(values[i] == i);
}
