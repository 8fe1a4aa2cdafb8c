// Streams whose parts meet by a route that no type shows, and similar ones that stay apart. Each has batches,
// so that a stage which overlapped its source would always be late.
// test-run: -O0
#include "expect.h"
#include <any>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <sys/mman.h>
#include <tuple>
#include <unistd.h>
#include <vector>

struct Decoder {
    int *frame;
};

struct Dice {
    mutable int rolls = 0;
    int roll() const;
};

struct Hidden {
    std::unique_ptr<int> count = std::make_unique<int>();
    int next() const;
};

struct Settings {
    const char *name;
    int scale;
};

struct World {
    std::mutex lock;
    int tick = 0;

    void step() {
        const std::lock_guard guard(lock);
        tick++;
    }

    int now() {
        const std::lock_guard guard(lock);
        return tick;
    }
};

// These are out of view.
static void decode(const Decoder &decoder, int value);
static int scaled(const Settings &settings, int value);
static int peek(const Decoder &decoder);
static void fire(const std::function<void(int)> &callback, int value);
static void watch(int *place);
static void bump();
static int next_number();
static void advance_clock();
static int read_clock();

// NOLINTBEGIN(misc-unused-parameters): the attributes use them
// clang-format off
static void despite_const() {
    int pixel = 0;
    const Decoder decoder = {&pixel};
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        decode(decoder, i);                                      // expect-warning: changes what 'pixel'
        [[spar::Stage]] sum += pixel;
    }
    EXPECT(sum == 28);

    const Dice dice;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int first = dice.roll();                                 // expect-warning: changes what 'dice'
        [[spar::Stage, spar::Input(first)]] EXPECT(dice.roll() == first + 1);
    }

    const Hidden hidden;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int first = hidden.next();                               // expect-warning: changes what 'hidden'
        [[spar::Stage, spar::Input(first)]] EXPECT(hidden.next() == first + 1);
    }

    const Settings settings = {"double", 2};
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int value = scaled(settings, i);
        [[spar::Stage, spar::Input(value), spar::Output(value), spar::Replicate(2)]] value += peek(decoder);
        [[spar::Stage, spar::Input(value)]] sum += scaled(settings, value);
    }
    EXPECT(sum == 28 + 2 * (2 * 28 + 8 * 7));
}

static void in_wrappers() {
    int sum = 0;
    const auto ship = std::make_shared<int>();
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        *ship = i;                                               // expect-warning: changes what 'ship'
        std::weak_ptr<int> weak = ship;
        [[spar::Stage, spar::Input(weak)]] sum += *weak.lock();
    }
    int value = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        value = i;                                               // expect-warning: 'value'
        std::any anything = &value;
        [[spar::Stage, spar::Input(anything)]] sum += *std::any_cast<int *>(anything);
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        value = i;                                               // expect-warning: 'value'
        auto maybe = std::make_optional(std::ref(value));
        [[spar::Stage, spar::Input(maybe)]] sum += maybe->get();
    }
    EXPECT(sum == 3 * 28);
}

static void in_handles() {
    int sum = 0;
    int value = 0;
    auto tied = std::tie(value);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        tied = std::make_tuple(i);                               // expect-warning: 'value'
        [[spar::Stage]] sum += value;
    }
    const std::function<void(int)> set = [&](int next) { value = next; };
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        fire(set, i);                                            // expect-warning: 'value'
        [[spar::Stage]] sum += value;
    }
    std::vector<int> list;
    list.reserve(8);
    auto inserter = std::back_inserter(list);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        *inserter++ = i;                                         // expect-warning: 'list'
        [[spar::Stage]] sum += static_cast<int>(list.size()) - 1;
    }
    int one[1] = {};
    int other[1] = {};
    int *front = one;
    int *back = other;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        back[0] = i;                                             // expect-warning: changes what
        std::swap(front, back);
        [[spar::Stage, spar::Input(front)]] sum += front[0];
    }
    EXPECT(sum == 4 * 28);
}

static void through_files() {
    int sum = 0;
    const int file = memfd_create("ring", 0);
    EXPECT(ftruncate(file, sizeof sum) == 0);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        EXPECT(pwrite(file, &i, sizeof i, 0) > 0);               // expect-warning: 'file'
        [[spar::Stage]] {
            int value = 0;
            sum += pread(file, &value, sizeof value, 0) > 0 ? value : -1;
        }
    }
    int *head = static_cast<int *>(mmap(nullptr, sizeof sum, PROT_WRITE, MAP_SHARED, file, 0));
    const int *tail = static_cast<int *>(mmap(nullptr, sizeof sum, PROT_READ, MAP_SHARED, file, 0));
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        *head = i;                                               // expect-warning: 'file'
        [[spar::Stage]] sum += *tail;
    }
    EXPECT(sum == 2 * 28);
}

static void as_bits() {
    int sum = 0;
    int slots[2];
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        slots[i % 2] = i;                                        // expect-warning: 'slots'
        uintptr_t handle = reinterpret_cast<uintptr_t>(&slots[i % 2]) | 1;
        [[spar::Stage, spar::Input(handle)]] sum += *reinterpret_cast<int *>(handle & ~uintptr_t{1});
    }
    int value = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        value = i;                                               // expect-warning: 'value'
        const int *sent = &value;
        struct { char bytes[sizeof sent]; } command;
        memcpy(command.bytes, static_cast<const void *>(&sent), sizeof sent);
        [[spar::Stage, spar::Input(command)]] {
            const int *received = nullptr;
            memcpy(static_cast<void *>(&received), command.bytes, sizeof received);
            sum += *received;
        }
    }
    EXPECT(sum == 2 * 28);
}

static void through_errno() {
    int missing = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int status = access(i % 2 ? "" : "/dev/null/file", R_OK);
        [[spar::Stage, spar::Input(status)]] missing += status && errno == ENOENT; // expect-warning: 'errno'
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        [[spar::Stage]] missing += access("", R_OK) && errno == ENOENT;
    }
    EXPECT(missing == 4 + 8);
}

static void under_locks() {
    int sum = 0;
    World world;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        world.step();                                            // expect-warning: changes 'tick' before
        [[spar::Stage]] sum += world.now();
    }
    std::atomic<int> frame = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        frame.fetch_add(1);                                      // expect-warning: changes 'frame' before
        [[spar::Stage]] sum += frame;
    }
    int word = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        __atomic_fetch_add(&word, 1, __ATOMIC_SEQ_CST);          // expect-warning: 'word'
        [[spar::Stage]] sum += __atomic_load_n(&word, __ATOMIC_SEQ_CST);
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        advance_clock();
        [[spar::Stage]] sum += read_clock();
    }
    EXPECT(sum == 4 * 36);

    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        world.step();
        [[spar::Stage, spar::Replicate(2)]] world.step();
    }
    EXPECT(world.tick == 8 + 16);

    int budget = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int seen = budget;
        [[spar::Stage, spar::Input(seen)]] {
            world.step();
            budget = seen + 1;                                   // expect-warning: 'budget'
        }
    }
    EXPECT(budget == 8);
}

static void through_kept_address() {
    int score = 0;
    int sum = 0;
    watch(&score);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int number = next_number();
        [[spar::Stage, spar::Input(number, score)]] {
            bump();
            sum += score + number;
        }
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        bump();
        [[spar::Stage]] sum += score - 8;
    }
    watch(nullptr);
    EXPECT(sum == 3 * 36);
}
// clang-format on
// NOLINTEND(misc-unused-parameters)

static int *watched;
static std::atomic<int> ticks;

int Dice::roll() const {
    return ++rolls;
}

int Hidden::next() const {
    return ++*count;
}

static void decode(const Decoder &decoder, int value) {
    *decoder.frame = value;
}

static int peek(const Decoder &decoder) {
    return *decoder.frame;
}

static int scaled(const Settings &settings, int value) {
    return settings.scale * value;
}

static void fire(const std::function<void(int)> &callback, int value) {
    callback(value);
}

static void watch(int *place) {
    watched = place;
}

static void bump() {
    ++*watched;
}

static int next_number() {
    static int last;
    return ++last;
}

static void advance_clock() {
    ticks++;
}

static int read_clock() {
    return ticks;
}

int main() {
    despite_const();
    in_wrappers();
    in_handles();
    through_files();
    as_bits();
    through_errno();
    under_locks();
    through_kept_address();
}
