// What the generic back end does once a loop's data is on the device, each against the same code on the host.
// The argument chooses one.
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <ofl.h>
#include <string>
#include <sys/time.h>
#include <unordered_map>
#include <vector>

#include "expect.h"

namespace {

constexpr size_t line_bytes = 32768;

struct __attribute__((packed)) account {
    unsigned balance;
    unsigned visits;
    unsigned last;
};

struct bank {
    static constexpr unsigned count = 4096;
    static constexpr size_t bytes = 256 * line_bytes;
    char *vault = static_cast<char *>(memset(aligned_alloc(line_bytes, bytes), 0, bytes));
    std::vector<unsigned *> own = std::vector<unsigned *>(count);
    std::vector<account *> accounts = std::vector<account *>(count);
    std::vector<unsigned> tally = std::vector<unsigned>(count);

    bank() {
        for (size_t i = 0; i < count; i++) {
            own[i] = reinterpret_cast<unsigned *>(vault + 32 * i);
            accounts[i] = reinterpret_cast<account *>(vault + 32 * i + 8);
        }
    }
    bank(const bank &) = delete;
    ~bank() { free(vault); }
};

// Nothing that comes before a failed lookup may happen twice.
__attribute__((noinline)) unsigned pay(unsigned *own, account *to, unsigned *tally, unsigned rounds) {
    unsigned sum = 0;
    for (unsigned round = 0; round < rounds; round++) {
        ++*tally;
        sum = sum * 3 + (*own += round + 1);
        account next = {to->balance + sum, to->visits + 1, round};
        to->balance = next.balance;
        to->visits = next.visits;
        to->last = next.last;
    }
    return sum;
}

template <class Change>
void play(unsigned frames, Change change) {
    bank device;
    bank host;
    EXPECT(ofl_prepare() == OFL_OK);
    for (unsigned frame = 0; frame < frames; frame++) {
        change(device, frame);
        change(host, frame);
        unsigned total = 0;
        __offload_for (unsigned i = 0; i < bank::count; i++)
            __reduce(+ : total) total += pay(device.own[i], device.accounts[i], &device.tally[i], 1 + i % 5);
        for (unsigned i = 0; i < bank::count; i++)
            total -= pay(host.own[i], host.accounts[i], &host.tally[i], 1 + i % 5);
        EXPECT(total == 0 && device.tally == host.tally);
    }
    EXPECT(memcmp(device.vault, host.vault, bank::bytes) == 0);
}

void steady() {
    play(8, [](bank &, unsigned) {});
}

// In every third frame one lane meets a new line, another an account across two, and a third a stray word.
void diverted() {
    play(24, [](bank &bank, unsigned frame) {
        if (frame % 3 != 2)
            return;
        char *fresh = bank.vault + (16 + 9 * frame) * line_bytes;
        bank.own[frame + 70] = reinterpret_cast<unsigned *>(fresh);
        bank.accounts[frame + 900] = reinterpret_cast<account *>(fresh + 3 * line_bytes - 6);
        bank.accounts[frame + 897] = reinterpret_cast<account *>(fresh + 64);
    });
}

// No lookup of these ever succeeds.
void misaligned() {
    play(40, [](bank &bank, unsigned frame) {
        for (size_t i = 0; i < bank::count && frame == 0; i++)
            bank.own[i] = reinterpret_cast<unsigned *>(bank.vault + 32 * i + 1);
    });
}

// Two arrays whose lines want the same frames, and are first met in no order.
void scattered() {
    constexpr unsigned lines = 64;
    constexpr size_t words = line_bytes / sizeof(unsigned);
    auto *first = static_cast<unsigned *>(calloc(1024 + lines, line_bytes));
    unsigned *second = first + 1024 * words;
    for (unsigned frame = 1; frame <= 12; frame++) {
        unsigned known = frame < 8 ? 8 * frame : lines;
        __offload_for (unsigned i = 0; i < known; i++) {
            size_t at = i * 37 % lines * words + first[0];
            first[at + 1]++;
            second[at] += first[at + 1];
        }
    }
    for (unsigned i = 0; i < lines; i++) {
        unsigned visits = 12 - i / 8;
        EXPECT(first[i * 37 % lines * words + 1] == visits);
        EXPECT(second[i * 37 % lines * words] == visits * (visits + 1) / 2);
    }
    free(first);
}

struct chain {
    chain *next;
};

void walk(char *memory, const std::vector<size_t> &lines) {
    chain *head = nullptr;
    for (size_t k = lines.size(); k-- > 0;)
        head = new (memory + lines[k] * line_bytes) chain{head};
    size_t length = 0;
    __offload_for (int i = 0; i < 2; i++)
        __reduce(+ : length) for (const chain *at = head; at; at = at->next) length++;
    EXPECT(length == 2 * lines.size());
}

// A broken row in a cache that has no room to straighten it, and then more new lines than the cache holds.
void no_room() {
    auto *memory = static_cast<char *>(calloc(100000, line_bytes));
    std::vector<size_t> lines;
    for (size_t k = 0; k < 1900; k++)
        lines.push_back(19 * k);
    walk(memory, lines);
    for (size_t k = 0; k < 100; k++)
        lines.push_back(40000 + k * 7 % 100);
    walk(memory, lines);
    walk(memory, lines);
    lines.resize(3000);
    for (size_t k = 0; k < lines.size(); k++)
        lines[k] = 41000 + 19 * k;
    walk(memory, lines);
    free(memory);
}

struct stone {
    unsigned key;
    char padding[line_bytes - sizeof key];
};

inline unsigned follow(const unsigned *table, const stone *from) {
    return table[table[table[table[from->key]]]];
}

// The table is a window from the second frame on. In the last, the stones overflow the cache.
void overflowing() {
    constexpr unsigned count = 1024;
    constexpr unsigned table_size = 20000;
    std::vector<stone> stones(count);
    std::vector<const stone *> starts(count, stones.data());
    std::vector<unsigned> numbers(table_size);
    std::vector<unsigned> found(count);
    for (unsigned k = 0; k < table_size; k++)
        numbers[k] = (k * 7919 + 1) % table_size;
    const unsigned *table = numbers.data();
    const stone *const *from = starts.data();
    unsigned *to = found.data();
    for (unsigned frame = 0; frame < 5; frame++) {
        for (unsigned i = 0; i < count; i++) {
            stones[i].key = i * 19;
            starts[i] = &stones[frame == 4 ? i : i % 16];
        }
        __offload_for (unsigned i = 0; i < count; i++)
            to[i] = follow(table, from[i]);
        for (unsigned i = 0; i < count; i++)
            EXPECT(found[i] == follow(table, from[i]));
    }
}

// Each loop of a group has a known count, so the kernel needs no fuel.
void counted_groups() {
    constexpr int groups = 4;
    constexpr int share = 300;
    constexpr int frames = 12;
    std::vector<unsigned char> bytes(size_t{groups} * share);
    std::vector<int> counts(16);
    std::vector<int> expected(counts.size());
    for (size_t k = 0; k < bytes.size(); k++)
        expected[bytes[k] = k * k % 16] += frames;
    const unsigned char *data = bytes.data();
    int *bins = counts.data();
    ofl_resident_begin(bytes.data(), bytes.size());
    ofl_resident_begin(bins, counts.size() * sizeof *bins);
    for (int frame = 0; frame < frames; frame++) {
        __offload_for (int group = 0; group < groups; group++) {
            int own[16];
            __offload_for (int i = 0; i < 16; i++)
                own[i] = 0;
            __offload_for (int i = 0; i < share; i++)
                __atomic_fetch_add(&own[data[group * share + i]], 1, __ATOMIC_RELAXED);
            __offload_for (int i = 0; i < 16; i++)
                __atomic_fetch_add(&bins[i], own[i], __ATOMIC_RELAXED);
        }
    }
    ofl_resident_end(bins);
    ofl_resident_end(bytes.data());
    EXPECT(counts == expected);
}

std::atomic<int> alarms;

// A handler does not keep lanes from their own atomics, and can still end their wait.
void handler() {
    signal(SIGALRM, [](int) { alarms++; });
    std::atomic<unsigned> tickets{0};
    std::vector<unsigned> drawn(5000);
    __offload_for (unsigned i = 0; i < 5000; i++)
        drawn[tickets++] = 1;
    EXPECT(drawn == std::vector<unsigned>(5000, 1));
    EXPECT(ofl_prepare() == OFL_OK);
    const itimerval soon = {{0, 0}, {0, 200000}};
    setitimer(ITIMER_REAL, &soon, nullptr);
    __offload_for (int i = 0; i < 2; i++)
        while (alarms == 0)
            continue;
}

} // namespace

int main(int argc, char **argv) {
    const std::unordered_map<std::string, void (*)()> cases = {
        {"steady", steady},
        {"diverted", diverted},
        {"misaligned", misaligned},
        {"scattered", scattered},
        {"no_room", no_room},
        {"overflowing", overflowing},
        {"counted_groups", counted_groups},
        {"handler", handler},
    };
    for (int i = 1; i < argc; i++)
        cases.at(argv[i])();
    return 0;
}
