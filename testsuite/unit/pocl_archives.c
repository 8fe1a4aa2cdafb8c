// A binary that POCL would abort on is known to be damaged.
#include "libofl/execute/pocl/archives.h"
#include "tap.h"

#include <stdint.h>
#include <string.h>

enum { VERSION = 16, ENTRY_COUNT = 32, FOLDER = 36, FOLDER_LENGTH = 40, ENTRIES = 77, ENTRY_BYTES = 4 };

// The archive has two entries, and room for ENTRY_BYTES in each.
static bool is_whole(uint64_t second_length) {
    const uint64_t first_length = ENTRY_BYTES;
    char archive[ENTRIES + 2 * (sizeof(uint64_t) + ENTRY_BYTES)] = "poclbin";
    archive[VERSION] = 9;
    archive[ENTRY_COUNT] = 2;
    memset(archive + FOLDER, 'A', FOLDER_LENGTH);
    archive[FOLDER + 2] = '/';
    memcpy(archive + ENTRIES, &first_length, sizeof first_length);
    memcpy(archive + ENTRIES + sizeof first_length + ENTRY_BYTES, &second_length, sizeof second_length);
    return archive_is_whole(archive, sizeof archive);
}

int main(void) {
    tap_ok(is_whole(ENTRY_BYTES), "entries that fill the archive");
    tap_ok(!is_whole(0), "an empty entry");
    tap_ok(!is_whole(ENTRY_BYTES + 1), "an entry that runs past the end");
    return tap_done();
}
