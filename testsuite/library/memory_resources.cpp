// std::pmr's arenas and pools work on the device with no host call, and host and device may take turns with
// one.
// test-run: -O1
// test-stats: !%{$stats->{host_calls}}
#include "expect.h"
#include "seeded.h"

#include <memory_resource>
#include <optional>
#include <vector>

namespace {

// Hands out its own bytes, and counts those that are still out.
class Store final : public std::pmr::memory_resource {
public:
    std::vector<char> bytes = std::vector<char>(4 << 20);
    size_t used = 0;
    long lent = 0;

private:
    void *do_allocate(size_t size, size_t alignment) override {
        used += -reinterpret_cast<uintptr_t>(&bytes[used]) % alignment + size;
        lent += static_cast<long>(size + alignment);
        return &bytes[used - size];
    }
    void do_deallocate(void * /*block*/, size_t size, size_t alignment) override {
        lent -= static_cast<long>(size + alignment);
    }
    bool do_is_equal(const memory_resource &other) const noexcept override { return this == &other; }
};

struct Block {
    uint8_t *start;
    size_t bytes;
    size_t alignment;
};

// Allocates and frees at random. Each block is filled with a byte of its own, which an overlap would change.
struct Exercise {
    void step(int count) {
        for (int k = 0; k < count; k++) {
            size_t number = random_below(&state, 200);
            Block &block = blocks[number];
            for (size_t i = 0; block.start && i < block.bytes; i++)
                faults += block.start[i] != number;
            if (block.start && random_below(&state, 3) == 0)
                continue;
            if (block.start)
                resource->deallocate(block.start, block.bytes, block.alignment);
            block.alignment = size_t{1} << random_below(&state, 4);
            block.bytes = block.alignment * (1 + random_below(&state, number % 16 ? 4 : 400));
            block.start = static_cast<uint8_t *>(resource->allocate(block.bytes, block.alignment));
            faults += reinterpret_cast<uintptr_t>(block.start) % block.alignment != 0;
            for (size_t i = 0; i < block.bytes; i++)
                block.start[i] = number;
        }
    }

    std::pmr::memory_resource *resource = nullptr;
    uint64_t state = 1;
    int faults = 0;
    Block blocks[200] = {};
};

struct Resources {
    void step(int turn, Store *store) {
        if (turn == 0) {
            arena.emplace(100, store);
            pool.emplace(std::pmr::pool_options{3, 300}, store);
            exercises[0].resource = &*arena;
            exercises[1].resource = &*pool;
        }
        for (Exercise &exercise : exercises)
            exercise.step(300);
        if (turn == 5) {
            options = pool->options();
            pool.reset();
            arena.reset();
        }
    }

    std::optional<std::pmr::monotonic_buffer_resource> arena;
    std::optional<std::pmr::unsynchronized_pool_resource> pool;
    std::pmr::pool_options options;
    Exercise exercises[2];
};

void take_turns(int first_on_device) {
    Store store;
    Resources resources;
    for (int turn = 0; turn < 6; turn++) {
        if (turn % 2 != first_on_device) {
            __blockingoffload {
                resources.step(turn, &store);
            }
        } else {
            resources.step(turn, &store);
        }
    }
    EXPECT(resources.exercises[0].faults == 0 && resources.exercises[1].faults == 0);
    EXPECT(store.used > 0 && store.lent == 0);
    EXPECT(resources.options.max_blocks_per_chunk == 4 &&
           resources.options.largest_required_pool_block == 304);
}

// The default resource is the one at the launch.
void use_default(Store &store) {
    std::pmr::set_default_resource(&store);
    bool is_right = false;
    __blockingoffload {
        std::pmr::vector<int> numbers(10, 7);
        is_right = numbers[9] == 7 && *std::pmr::new_delete_resource() != *std::pmr::null_memory_resource();
    }
    EXPECT(is_right && store.used >= 10 * sizeof(int) && store.lent == 0);
}

} // namespace

int main() {
    take_turns(0);
    take_turns(1);
    Store stores[2];
    for (Store &store : stores)
        use_default(store);
}
