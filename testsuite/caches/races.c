// OFL_CHECK=races reports stale bytes that are read and bytes that both sides change, and not their
// neighbours.
//
// test-run: -O2 OFL_CACHE=paged OFL_CHECK=races
#include "expect.h"

#include <ofl.h>
#include <string.h>

enum { COUNT = 30000 };

static int data[COUNT];
static char message[200];

static void record(const ofl_error *error) {
    snprintf(message, sizeof message, "%s", error->message);
}

static int copy(int to, int from) {
    int *cells = data;
    __offload_handle_t handle = __offload(to, from, cells) {
        cells[to] = cells[from] + 1;
    };
    return __offload_join(handle);
}

static void check_stale_reads(void) {
    EXPECT(copy(COUNT - 1, 5000) == OFL_OK);
    data[5000]++;
    EXPECT(copy(COUNT - 1, 5001) == OFL_OK);
    EXPECT(copy(COUNT - 1, 5000) == OFL_ERROR_RACE && strstr(message, "stale"));
    EXPECT(ofl_update_device(&data[5000], sizeof *data) == OFL_OK);
    EXPECT(copy(COUNT - 1, 5000) == OFL_OK);
}

int main(void) {
    ofl_set_error_handler(record);
    data[5000] = 1;

    EXPECT(ofl_resident_begin(data, sizeof data) == OFL_OK);
    check_stale_reads();
    data[9001] = 50;
    EXPECT(copy(9000, 0) == OFL_OK && ofl_update_host(data, sizeof data) == OFL_OK);
    EXPECT(data[9000] == 1 && data[9001] == 50 && data[COUNT - 1] == 3);
    data[9002] = 60;
    EXPECT(copy(9002, 0) == OFL_OK);
    EXPECT(ofl_update_host(data, sizeof data) == OFL_ERROR_RACE && strstr(message, "both"));
    EXPECT(ofl_resident_end(data) == OFL_OK);
}
