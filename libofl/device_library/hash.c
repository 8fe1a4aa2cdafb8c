// The hash function and the growth of std::unordered_map and its kin. The results must be libstdc++'s
// exactly: the host looks up what the device inserted, and the number of buckets decides the order of
// iteration.
#include "libofl/device_library/libstdcxx.h"
#include "libofl/device_library/tables.h"

#include <stdbool.h>

static uint64_t little_endian_word(const unsigned char *bytes, size_t count) {
    uint64_t word = 0;
    for (size_t i = 0; i < count; i++)
        word |= (uint64_t)bytes[i] << 8 * i;
    return word;
}

static uint64_t fold_down(uint64_t word) {
    return word ^ word >> 47;
}

// Austin Appleby's MurmurHash64A.
static uint64_t hash_bytes(const unsigned char *bytes, size_t count, uint64_t seed) {
    const uint64_t factor = 0xc6a4a7935bd1e995U;
    uint64_t hash = seed ^ count * factor;
    for (; count >= 8; count -= 8, bytes += 8)
        hash = (hash ^ fold_down(little_endian_word(bytes, 8) * factor) * factor) * factor;
    if (count != 0)
        hash = (hash ^ little_endian_word(bytes, count)) * factor;
    return fold_down(fold_down(hash) * factor);
}

struct policy {
    float greatest_load;
    size_t capacity; // the items that fit without a rehash; 0 until there are buckets
};

struct verdict {
    bool must_rehash;
    size_t buckets;
};

// libstdc++ scales by the load factor in double, which some devices lack. Integers give the same for any
// table of fewer than 2^29 buckets, and for any table at all if the factor is a power of two.
struct factor {
    uint64_t digits;
    int point; // how many of them are after the binary point
};

// More buckets or items than memory can hold.
#define TOO_MANY (SIZE_MAX / 4)

static struct factor factor_of(const struct policy *policy) {
    uint32_t bits;
    __builtin_memcpy(&bits, &policy->greatest_load, sizeof bits);
    return (struct factor){(bits & 0x7fffff) | 0x800000, 150 - (int)(bits >> 23 & 0xff)};
}

// Rounds down.
static uint64_t times_power_of_two(uint64_t number, int power) {
    if (power <= 0)
        return power > -64 ? number >> -power : 0;
    return power < 64 && number <= UINT64_MAX >> power ? number << power : TOO_MANY;
}

static size_t capacity_of(const struct policy *policy, size_t buckets) {
    struct factor load = factor_of(policy);
    return times_power_of_two(buckets * load.digits, -load.point);
}

static size_t buckets_filled_by(const struct policy *policy, size_t items) {
    struct factor load = factor_of(policy);
    return times_power_of_two(items, load.point) / load.digits;
}

OUT_OF_LINE static size_t choose_buckets(struct policy *policy, size_t least) {
    if (least == 0)
        return 1;
    size_t low = 0;
    for (size_t high = BUCKET_PRIME_COUNT - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (bucket_primes[middle] < least)
            low = middle + 1;
        else
            high = middle;
    }
    policy->capacity = low == BUCKET_PRIME_COUNT - 1 ? SIZE_MAX : capacity_of(policy, bucket_primes[low]);
    return bucket_primes[low];
}

static struct verdict judge_insertion(struct policy *policy, size_t buckets, size_t items, size_t added) {
    // A container's first buckets are for at least this many items.
    const size_t first_items = 11;
    items += added;
    if (items <= policy->capacity)
        return (struct verdict){false, 0};
    if (policy->capacity == 0 && items < first_items)
        items = first_items;
    size_t filled = buckets_filled_by(policy, items);
    if (filled >= buckets)
        return (struct verdict){true,
                                choose_buckets(policy, filled < 2 * buckets ? 2 * buckets : filled + 1)};
    policy->capacity = capacity_of(policy, buckets);
    return (struct verdict){false, 0};
}

const struct replacement hash_replacements[] = {
    {"_ZSt11_Hash_bytesPKvmm", hash_bytes},
    {"_ZNKSt8__detail20_Prime_rehash_policy11_M_next_bktEm", choose_buckets},
    {"_ZNKSt8__detail20_Prime_rehash_policy14_M_need_rehashEmmm", judge_insertion},
    {NULL, NULL},
};
