// All the reasons for which a lane suspends, and loops that a GPU reshapes, each against the same code on the
// host. The argument chooses one.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <mutex>
#include <ofl.h>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "expect.h"

namespace {

std::atomic_long &of_mock(const char *name) {
    return *static_cast<std::atomic_long *>(dlsym(RTLD_DEFAULT, name));
}

// 0 on any other device.
long kernels_so_far() {
    return dlsym(RTLD_DEFAULT, "strict_kernels") ? of_mock("strict_kernels").load() : 0;
}

// Each lies in a line of its own, so that following a link misses.
struct node {
    node *left;
    node *right;
    unsigned visits;
    unsigned key;
    char padding[32768];
};

constexpr int node_count = 127;

std::vector<node> make_tree() {
    std::vector<node> nodes(node_count);
    for (int i = 0; i < node_count; i++) {
        nodes[i].key = i * 2654435761U;
        nodes[i].left = 2 * i + 1 < node_count ? &nodes[2 * i + 1] : nullptr;
        nodes[i].right = 2 * i + 2 < node_count ? &nodes[2 * i + 2] : nullptr;
    }
    return nodes;
}

unsigned sum_below(const node *top) {
    return top ? sum_below(top->left) * 3 + top->key + sum_below(top->right) : 0;
}

// An update, and then a miss, which must not repeat it; all with a private array and wide values live.
__attribute__((noinline)) unsigned visit(node *nodes, unsigned char *bytes, int i) {
    unsigned seen[8] = {};
    unsigned __int128 wide = i;
    float mean = 0;
    nodes[i].visits++;
    for (const node *at = &nodes[i]; at; at = at->key & 256 ? at->left : at->right) {
        seen[at->key % 8] += at->key;
        wide = (wide << 40) + at->key;
        mean = mean / 2 + static_cast<float>(at->key % 64);
    }
    // It straddles two lines.
    unsigned char *edge = bytes + (2 * i + 1) * size_t{32768} - 2;
    uint32_t word;
    memcpy(&word, edge, sizeof word);
    word += 0x01010101;
    memcpy(edge, &word, sizeof word);
    return seen[i % 8] + static_cast<unsigned>(wide >> 70) + static_cast<unsigned>(mean) +
           sum_below(&nodes[i]);
}

void misses() {
    constexpr size_t byte_count = size_t{2} * node_count * 32768;
    std::vector<node> nodes[] = {make_tree(), make_tree()};
    unsigned char *bytes[2];
    std::vector<unsigned> text[2];
    for (int side = 0; side < 2; side++) {
        bytes[side] = static_cast<unsigned char *>(memset(aligned_alloc(32768, byte_count), 0, byte_count));
        for (unsigned i = 0; i < 300000; i++)
            text[side].push_back(i);
    }
    auto work = [&](int side, int i) {
        if (i == 5)
            memmove(text[side].data() + 3, text[side].data(), 1000000);
        if (i == 9)
            memset(text[side].data() + 260000, 7, 150001);
        return visit(nodes[side].data(), bytes[side], i);
    };
    unsigned totals[2] = {};
    unsigned total = 0;
    __offload_for (int i = 0; i < node_count; i++)
        __reduce(+ : total) total += work(0, i);
    totals[0] = total;
    for (int i = 0; i < node_count; i++) {
        totals[1] += work(1, i);
        EXPECT(nodes[0][i].visits == 1);
    }
    EXPECT(totals[0] == totals[1]);
    EXPECT(text[0] == text[1]);
    EXPECT(memcmp(bytes[0], bytes[1], byte_count) == 0);
    free(bytes[0]);
    free(bytes[1]);
}

// The stores to an object's members share a lookup. A lane that misses in its second line loads them again,
// so it must not have stored to the first.
void straddles() {
    constexpr size_t line = 32768;
    constexpr int count = 24;
    struct members {
        unsigned a, b, c, d;
    };
    char *bytes = static_cast<char *>(memset(aligned_alloc(line, 4 * line * count), 0, 4 * line * count));
    std::vector<members *> objects(count);
    for (int i = 0; i < count; i++)
        objects[i] = new (bytes + (4 * i + 1) * line - sizeof(unsigned) * (1 + i % 3)) members{1, 2, 3, 4};
    __offload_for (int i = 0; i < count; i++) {
        members *object = objects[i];
        unsigned a = object->a;
        unsigned b = object->b;
        unsigned c = object->c;
        unsigned d = object->d;
        object->a = a + 10;
        object->b = b * 3;
        object->c = c ^ 8;
        object->d = d + a;
    }
    for (const members *object : objects)
        EXPECT(object->a == 11 && object->b == 6 && object->c == 11 && object->d == 5);
    free(bytes);
}

OFL_OUTER_CALL void double_on_host(int *number) {
    *number *= 2;
}

// The hash table must grow with no double.
int allocate_and_throw(int i) {
    std::unordered_map<int, int> squares;
    for (int k = 0; k < 15; k++)
        squares[k] = k * k;
    double_on_host(&i);
    try {
        if (i % 3 == 0)
            throw squares[i % 15];
    } catch (int square) {
        return -square;
    }
    return i + static_cast<int>(squares.bucket_count());
}

void calls() {
    std::vector<int> results(100);
    int thrown = -1;
    try {
        __offload_for (int i = 0; i < 100; i++) {
            results[i] = allocate_and_throw(i);
            if (i == 70 || i == 90)
                throw int{i};
        }
    } catch (int iteration) {
        thrown = iteration;
    }
    EXPECT(thrown == 70);
    for (int i = 0; i <= 70; i++)
        EXPECT(results[i] == allocate_and_throw(i));
}

__attribute__((noinline)) unsigned churn(const node *at, unsigned seed) {
    for (int round = 0; round < 3; round++)
        for (const node *below = at; below; below = seed & 64 ? below->left : below->right)
            for (unsigned k = 0; k < below->key % 4; k++)
                for (unsigned bit = 0; bit < seed % 3; bit++)
                    seed = seed * 69069 + below->key / (k + bit + 1) + sum_below(below->left);
    return seed;
}

// A loop whose lanes gather before two costly branches, with values and an array that live across them.
unsigned search(const node *nodes, unsigned seed) {
    unsigned found[4] = {};
    for (int k = 0; k < node_count; k++) {
        unsigned *place = &found[nodes[k].key % 4];
        unsigned mixed = (nodes[k].key ^ seed) % 23;
        if (mixed == 0)
            *place += churn(&nodes[k], seed) + mixed;
        seed += *place + 1;
        if (mixed == 1)
            seed = churn(&nodes[k], *place);
        if (seed % 301 == 0)
            return mixed;
    }
    return seed + found[seed % 4];
}

void searches() {
    const std::vector<node> nodes = make_tree();
    std::vector<unsigned> results(200);
    __offload_for (unsigned i = 0; i < 200; i++)
        results[i] = search(nodes.data(), i);
    for (unsigned i = 0; i < 200; i++)
        EXPECT(results[i] == search(nodes.data(), i));
}

// Each exit of the inner loop takes a value of its own with it, which is too much to funnel.
#define TRY_1(k)                                                     \
    if (unsigned word = at->key / ((k) + 1); word % 509 == wanted) { \
        found[k] += word;                                            \
        break;                                                       \
    }
#define TRY_4(k) TRY_1(k) TRY_1((k) + 1) TRY_1((k) + 2) TRY_1((k) + 3)
#define TRY_16(k) TRY_4(k) TRY_4((k) + 4) TRY_4((k) + 8) TRY_4((k) + 12)
#define TRY_64(k) TRY_16(k) TRY_16((k) + 16) TRY_16((k) + 32) TRY_16((k) + 48)

void try_quotients(const node *nodes, unsigned first, unsigned *found) {
    for (unsigned wanted = first; wanted < 509; wanted += 100) {
        for (const node *at = &nodes[wanted % 7]; at; at = at->key & 256 ? at->left : at->right) {
            TRY_64(0) TRY_64(64) TRY_16(128)
        }
    }
}

void many_exits() {
    constexpr size_t count = 100;
    constexpr size_t exits = 144;
    const std::vector<node> nodes = make_tree();
    std::vector<unsigned> found(count * exits);
    std::vector<unsigned> expected(found.size());
    __offload_for (unsigned i = 0; i < count; i++)
        try_quotients(nodes.data(), i, &found[i * exits]);
    for (unsigned i = 0; i < count; i++)
        try_quotients(nodes.data(), i, &expected[i * exits]);
    EXPECT(found == expected);
}

// A lane that holds a lock suspends, while the others wait for it.
void locks() {
    constexpr int count = 1000;
    std::atomic_flag spin = ATOMIC_FLAG_INIT;
    std::mutex mutex;
    std::atomic<uint64_t> wide{0};
    std::vector<int> order(count * size_t{64});
    int under_spin = 0;
    int under_mutex = 0;
    long before = kernels_so_far();
    __offload_for (int i = 0; i < count; i++) {
        while (spin.test_and_set(std::memory_order_acquire))
            continue;
        order[under_spin++ * size_t{64}] = i;
        spin.clear(std::memory_order_release);
        wide += 0x180000001;
    }
    EXPECT(kernels_so_far() - before < count / 4);
    __offload_for (int i = 0; i < count; i += 50) {
        std::lock_guard<std::mutex> guard(mutex);
        under_mutex += i;
    }
    int sum = 0;
    for (int i : order)
        sum += i;
    EXPECT(under_spin == count && sum == count * (count - 1) / 2);
    EXPECT(wide == 0x180000001U * count);
    EXPECT(under_mutex == 9500);
}

// A group that has a burst to itself, for the lock's sake, waits for blocks that another has asked for.
void locks_and_heap() {
    constexpr int count = 1000;
    std::atomic_flag spin = ATOMIC_FLAG_INIT;
    std::vector<int *> blocks(count);
    int tickets = 0;
    spin.test_and_set(); // for a lane of the last group, so that the first turn is that group's
    __offload_for (int i = 0; i < count; i++) {
        while (i != count - 40 && spin.test_and_set(std::memory_order_acquire))
            continue;
        int ticket = tickets++;
        spin.clear(std::memory_order_release);
        blocks[i] = new int(ticket);
    }
    int sum = 0;
    for (int *block : blocks) {
        sum += *block;
        delete block;
    }
    EXPECT(sum == count * (count - 1) / 2);
}

// Each kind of block from the allocator, in lanes whose lists start empty and whose copies miss.
unsigned grow_and_sum(unsigned i) {
    unsigned *words = static_cast<unsigned *>(calloc(5, sizeof *words));
    unsigned sum = words[i % 5];
    unsigned count = 0;
    for (unsigned room = 7; room < 6000; room = room * 3 + i % 4) {
        words = static_cast<unsigned *>(realloc(words, room * sizeof *words));
        for (; count < room; count++)
            words[count] = count * i + 1;
    }
    for (unsigned k = 0; k < count; k++)
        sum = sum * 31 + words[k];
    free(words);
    return sum;
}

void heap() {
    constexpr unsigned count = 300;
    std::vector<unsigned> sums(count);
    for (unsigned frame = 0; frame < 2; frame++) {
        __offload_for (unsigned i = 0; i < count; i++)
            sums[i] = grow_and_sum(i + frame);
        for (unsigned i = 0; i < count; i++)
            EXPECT(sums[i] == grow_and_sum(i + frame));
    }
}

struct tallies {
    std::vector<unsigned> bins = std::vector<unsigned>(3000);
    std::vector<uint64_t> wide = std::vector<uint64_t>(700);
    std::vector<unsigned> own = std::vector<unsigned>(20000, 5);
    std::vector<unsigned> seen = std::vector<unsigned>(20000);
};

// The bins outrun the group's window and its rows, the wide sums carry, and a lane reads back a word of its
// own.
inline void tally(unsigned *bins, uint64_t *wide, unsigned *own, unsigned *seen, unsigned i) {
    __atomic_fetch_add(&bins[i * i % 3000], i, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&wide[i % 700], 0x7fffffffU * uint64_t{i}, __ATOMIC_RELAXED);
    __atomic_fetch_add(&own[i], 2, __ATOMIC_RELAXED);
    seen[i] = own[i];
}

void sums() {
    tallies device;
    tallies host;
    for (int frame = 0; frame < 2; frame++) {
        unsigned *bins = device.bins.data();
        uint64_t *wide = device.wide.data();
        unsigned *own = device.own.data();
        unsigned *seen = device.seen.data();
        __offload_for (unsigned i = 0; i < 20000; i++)
            tally(bins, wide, own, seen, i);
        for (unsigned i = 0; i < 20000; i++)
            tally(host.bins.data(), host.wide.data(), host.own.data(), host.seen.data(), i);
        EXPECT(device.bins == host.bins && device.wide == host.wide);
        EXPECT(device.own == host.own && device.seen == host.seen);
    }
    std::vector<unsigned> kept(20000);
    unsigned count = 0;
    __offload_for (unsigned i = 0; i < 20000; i++)
        if (i % 3 == 0)
            kept[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED)] = i;
    std::sort(kept.begin(), kept.begin() + count);
    EXPECT(count == 6667);
    for (unsigned k = 0; k < count; k++)
        EXPECT(kept[k] == 3 * k);
}

// No lane of this can suspend, and it needs little of the cache.
void straight() {
    constexpr unsigned count = 100000;
    std::vector<unsigned> numbers(count);
    unsigned *data = numbers.data();
    unsigned total = 0;
    __offload_for (unsigned i = 0; i < count; i++)
        __reduce(+ : total) total += data[i] = i * i;
    for (unsigned i = 0; i < count; i++)
        total -= numbers[i] == i * i ? i * i : 1;
    EXPECT(total == 0);
    EXPECT(of_mock("strict_largest_buffer") <= 32 << 20);
}

// So much code that the kernel's lookups are shared, and moved out of loops.
template <int depth>
__attribute__((always_inline)) inline unsigned ballast(unsigned value) {
    return ballast<depth - 1>(ballast<depth - 1>(value) + depth);
}

template <>
__attribute__((always_inline)) inline unsigned ballast<0>(unsigned value) {
    return (value ^ value >> 7) * 2654435761U;
}

__attribute__((noinline)) unsigned scramble(unsigned value) {
    return ballast<8>(ballast<7>(value));
}

struct station {
    unsigned next;
    unsigned toll;
    char padding[32760];
};

inline unsigned travel(const station *stations, unsigned line, unsigned steps) {
    const station *home = &stations[line];
    unsigned paid = 0;
    for (unsigned step = 0; step < steps; step++) {
        line = stations[line].next;
        paid += line % 2 ? home->toll : home->next;
    }
    return paid;
}

// Between them the lanes touch far more than the cache holds. While it grows or is emptied they hold the
// places of two ranges that were sent ahead, and of their homes.
void crowded() {
    constexpr unsigned lines = 2048;
    auto *stations = static_cast<station *>(calloc(lines, sizeof(station)));
    for (unsigned line = 0; line < lines; line++)
        stations[line].toll = scramble(stations[line].next = (line * 1237 + 11) % lines);
    std::vector<unsigned> starts(1024);
    std::vector<unsigned> paid(starts.size());
    for (unsigned k = 0; k < starts.size(); k++)
        starts[k] = scramble(k) % lines;
    const unsigned *from = starts.data();
    unsigned *to = paid.data();
    __offload_for (unsigned k = 0; k < 1024; k++)
        to[k] = scramble(travel(stations, from[k], 2 + k % 4));
    for (unsigned k = 0; k < starts.size(); k++)
        EXPECT(paid[k] == scramble(travel(stations, starts[k], 2 + k % 4)));
    free(stations);
}

// Arrays that share a line must lie side by side in the cache, though it grows and the lowest comes last.
void neighbours() {
    constexpr unsigned count = (3 << 20) + 100;
    std::vector<unsigned> numbers(size_t{3} * count, 2);
    unsigned *low = numbers.data();
    unsigned *middle = low + count;
    unsigned *high = middle + count;
    for (unsigned *array : {high, middle, low})
        ofl_resident_begin(array, count * sizeof *array);
    unsigned total = 0;
    __offload_for (unsigned i = 0; i < count; i++)
        __reduce(+ : total) total += low[i] + middle[i] * high[i];
    EXPECT(total == 6 * count);
    for (unsigned *array : {high, middle, low})
        ofl_resident_end(array);
}

unsigned churn(unsigned value, unsigned rounds) {
    for (unsigned k = 0; k < rounds; k++)
        value = value * 1664525 + (value >> 9);
    return value;
}

// Some lanes miss or run out of fuel, while the rest of their group is at a barrier with its scratch-pad in
// use.
void groups() {
    std::vector<node> nodes = make_tree();
    auto load = [&](int row, int k) {
        return churn(nodes[(row * 31 + k) % node_count].key, k == 7 ? 50000 : 1);
    };
    unsigned results[6];
    __offload_for (int row = 0; row < 6; row++) {
        unsigned tile[100];
        __offload_for (int k = 0; k < 100; k++)
            tile[k] = load(row, k);
        unsigned sum = 0;
        __offload_for (int k = 0; k < 100; k++)
            __reduce(+ : sum) sum += tile[99 - k] ^ nodes[k].key;
        results[row] = sum;
    }
    for (int row = 0; row < 6; row++) {
        unsigned sum = 0;
        for (int k = 0; k < 100; k++)
            sum += load(row, 99 - k) ^ nodes[k].key;
        EXPECT(results[row] == sum);
    }
}

void churn_on_device(unsigned *value, unsigned rounds) {
    __blockingoffload(value, rounds) {
        *value = churn(*value, rounds);
    }
}

// No kernel gets more than some millions of instructions from a lane.
void long_loop() {
    unsigned value = 1;
    churn_on_device(&value, 1);
    long before = kernels_so_far();
    churn_on_device(&value, 30000000);
    EXPECT(value == churn(1, 30000001));
    EXPECT(kernels_so_far() - before > 20);
}

void print_error(const ofl_error *error) {
    printf("%s:%u: %s\n", error->file, error->line, error->message);
}

void loss() {
    ofl_set_error_handler(print_error);
    std::vector<unsigned> values(2048, 5);
    of_mock("strict_kernels_until_loss") = 4;
    churn_on_device(&values[0], 30000000);
    EXPECT(values == std::vector<unsigned>(2048, 5));
    of_mock("strict_kernels_until_loss") = -1;
    churn_on_device(&values[0], 10);
    EXPECT(values[0] == churn(5, 10));
}

void bad_address() {
    churn_on_device(reinterpret_cast<unsigned *>(0x123450), 1);
}

__outer_call void say(long number) {
    printf("%ld ", number);
    fflush(stdout);
}

// The calls on the way to the failure are in no loop, so their values must not be saved as the loop's.
void last_words() {
    std::vector<long> numbers(1000, 7);
    numbers[500] = -1;
    __blockingoffload {
        long scale = numbers[0] * 3;
        long sum = 0;
        for (size_t k = 0; k < numbers.size(); k++) {
            if (numbers[k] < 0) {
                say(static_cast<long>(k));
                say(sum);
                say(scale);
                __builtin_trap();
            }
            sum += numbers[k] * scale;
        }
        numbers[0] = sum;
    }
}

bool has_same_bits(float one, float other) {
    return std::isnan(one) ? std::isnan(other) : one == other && std::signbit(one) == std::signbit(other);
}

// Every pair of some special numbers, and of some others of any size.
void rounding() {
    constexpr int count = 256;
    std::vector<float> numbers = {0,         -0.F,           1, 2, 3, INFINITY, NAN, 0x1p-149F, 0x3p-149F,
                                  0x1p-126F, 0x1.fffffep127F};
    for (unsigned bits = 1; numbers.size() < count; bits = churn(bits, 3))
        memcpy(&numbers.emplace_back(), &bits, sizeof bits);
    std::vector<float> quotients(size_t{count} * count);
    std::vector<float> roots(quotients.size());
    __offload_for (int i = 0; i < count * count; i++) {
        quotients[i] = numbers[i / count] / numbers[i % count];
        roots[i] = std::sqrt(quotients[i]);
    }
    for (int i = 0; i < count * count; i++)
        EXPECT(has_same_bits(quotients[i], numbers[i / count] / numbers[i % count]) &&
               has_same_bits(roots[i], std::sqrt(quotients[i])));
}

void uses_double() {
    double third = 1;
    __blockingoffload {
        third /= 3;
    }
    EXPECT(third == 1.0 / 3);
}

} // namespace

int main(int argc, char **argv) {
    const std::unordered_map<std::string, void (*)()> cases = {
        {"misses", misses},
        {"straddles", straddles},
        {"rounding", rounding},
        {"crowded", crowded},
        {"calls", calls},
        {"locks", locks},
        {"groups", groups},
        {"long", long_loop},
        {"loss", loss},
        {"double", uses_double},
        {"bad_address", bad_address},
        {"searches", searches},
        {"many_exits", many_exits},
        {"heap", heap},
        {"neighbours", neighbours},
        {"sums", sums},
        {"straight", straight},
        {"last_words", last_words},
        {"locks_and_heap", locks_and_heap},
    };
    for (int i = 1; i < argc; i++)
        cases.at(argv[i])();
    return 0;
}
