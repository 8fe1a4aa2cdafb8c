// The hash that records and the program cache store. Its results must never change.
#include "plugin/compiler/ir/forms.h"

#include <string.h>

// Each step is a bijection of the state, so inputs that differ in one word never collide.
static uint64_t absorb(uint64_t state, uint64_t word) {
    state = (state ^ word) * 0x9e3779b97f4a7c15U;
    state ^= state >> 32;
    state *= 0xd6e8feb86659fd93U;
    return state ^ state >> 29;
}

uint64_t ir_hash(uint64_t seed, const void *bytes, size_t size) {
    const uint8_t *next = bytes;
    uint64_t state = absorb(seed, size + 1);
    uint64_t word = 0;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        state = absorb(state, word);
    }
    word = 0;
    if (size != 0)
        memcpy(&word, next, size);
    return absorb(state, word);
}
