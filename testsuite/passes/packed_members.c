// The members of packed structs, at every alignment, in a kernel with no lookups and in one with joined
// lookups.
// test-run: -O2 OFL_CACHE=paged
#include "expect.h"
#include "seeded.h"

#include <ofl.h>
#include <string.h>

enum { COUNT = 5000 };

struct __attribute__((packed)) record {
    char kind;
    short small;
    float weight;
    long large;
    int partner;
};

static struct record records[COUNT], got[COUNT], wanted[COUNT];

static inline void mix(struct record *to, const struct record *from) {
    to->small += from->small + from->kind;
    to->weight += from->weight;
    to->large ^= from->large;
    to->partner = from->partner;
}

int main(void) {
    uint64_t state = 1;
    for (int i = 0; i < COUNT; i++)
        records[i] = (struct record){(char)i, (short)random_word(&state), (float)i / 7,
                                     (long)random_word(&state), (int)random_below(&state, COUNT)};
    // On a CPU, lookups are joined only while something is resident.
    ofl_resident_begin(records, sizeof records);
    __offload_for (int i = 0; i < COUNT; i++)
        mix(&got[i], &records[i]);
    __offload_for (int i = 0; i < COUNT; i++)
        mix(&got[records[i].kind ? i : i + records[i].kind], &records[records[i].partner]);
    ofl_resident_end(records);
    for (int i = 0; i < COUNT; i++) {
        mix(&wanted[i], &records[i]);
        mix(&wanted[i], &records[records[i].partner]);
    }
    EXPECT(memcmp(got, wanted, sizeof got) == 0); // NOLINT(bugprone-suspicious-memory-comparison)
}
