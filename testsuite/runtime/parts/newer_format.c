// Stands for an object file from a later release: it registers a record by hand, and launches it.
#include "libofl/abi/abi.h"

static void entry(void) {}

int main(void) {
    static const struct offload_record record = {.version = 999};
    static const struct offload_index_entry index[] = {{.address = entry, .record = &record}};
    __offload_register(index, sizeof index);
    __offload_launch(OFFLOAD_BLOCKING, entry, NULL, NULL, 0, 1, 1, 1, 0);
}
