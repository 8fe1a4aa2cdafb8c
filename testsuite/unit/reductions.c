// The host's identities and combinations, for each type and operator.
#include "libofl/launch/launch.h"
#include "tap.h"

static uint32_t word(enum offload_operator operation, enum offload_type type) {
    return OFFLOAD_REDUCE | operation << 8 | type << 16;
}

static uint64_t combine(uint32_t clause, uint64_t a, uint64_t b) {
    uint64_t into[2] = {a};
    const uint64_t from[2] = {b};
    reduction_combine(clause, into, from);
    return into[0];
}

static bool identity_keeps(uint32_t clause, uint64_t value) {
    uint64_t identity[2];
    reduction_set_identity(clause, identity);
    return combine(clause, identity[0], value) == value && combine(clause, value, identity[0]) == value;
}

static void test_identities(void) {
    bool kept = true;
    for (enum offload_operator operation = OFFLOAD_ADD; operation <= OFFLOAD_MAX; operation++) {
        for (enum offload_type type = OFFLOAD_I8; type <= OFFLOAD_U64; type++) {
            uint64_t top = UINT64_C(1) << ((8 << type / 2) - 1);
            const uint64_t extremes[] = {0, top - 1, top, top + (top - 1)};
            for (size_t i = 0; i < sizeof extremes / sizeof *extremes; i++)
                kept &= identity_keeps(word(operation, type), extremes[i]);
        }
        kept &= identity_keeps(word(operation, OFFLOAD_BOOL), 0) &&
                identity_keeps(word(operation, OFFLOAD_BOOL), 1);
    }
    tap_ok(kept, "an identity keeps the extremes of every integer type");
    tap_ok(identity_keeps(word(OFFLOAD_ADD, OFFLOAD_F32), 0x80000000), "a sum keeps negative zero");
    tap_ok(identity_keeps(word(OFFLOAD_MIN, OFFLOAD_F32), 0x7f800000), "a minimum keeps infinity");
    tap_ok(identity_keeps(word(OFFLOAD_MAX, OFFLOAD_F64), 0xfff0000000000000),
           "a maximum keeps its negation");
}

int main(void) {
    test_identities();
    tap_ok(combine(word(OFFLOAD_MIN, OFFLOAD_I8), 0xff, 1) == 0xff, "signed order");
    tap_ok(combine(word(OFFLOAD_MIN, OFFLOAD_U8), 0xff, 1) == 1, "unsigned order");
    tap_ok(combine(word(OFFLOAD_ADD, OFFLOAD_U16), 0xffff, 2) == 1, "a sum wraps within its type");
    tap_ok(combine(word(OFFLOAD_ADD, OFFLOAD_BOOL), 1, 1) == 1, "a sum of bools stays a bool");
    tap_ok(combine(word(OFFLOAD_MULTIPLY, OFFLOAD_F32), 0x40000000, 0x40400000) == 0x40c00000, "2 * 3 is 6");
    return tap_done();
}
