// Lanes allocate and free with few host calls, either side frees the other's blocks, and nothing piles up.
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy
#include "expect.h"

#include <cstdlib>
#include <cstring>
#include <malloc.h>
#include <ofl.h>
#include <vector>

namespace {

constexpr int COUNT = 3000;

// Every size class comes up, and sizes beyond the last.
size_t size_for(int i, int round) {
    return i % 100 == round ? size_t(i) * 13 : size_t(i * 7 + round) % 300;
}

bool is_filled(const char *block, size_t bytes, char with) {
    for (size_t k = 0; k < bytes; k++)
        if (block[k] != with)
            return false;
    return true;
}

uint64_t host_calls() {
    ofl_stats stats;
    ofl_get_stats(&stats);
    return stats.host_calls;
}

// Frees the host's blocks, and leaves its own in their place.
int play(std::vector<char *> &blocks, int round) {
    int faults = 0;
    __offload_for (int i = 0; i < COUNT; i++)
        __reduce(+ : faults) {
            size_t bytes = size_for(i, round);
            faults += !is_filled(blocks[i], i % 50, 'h');
            free(blocks[i]);
            char *scratch = new char[bytes + 1];
            memset(scratch, 's', bytes + 1);
            char *block = static_cast<char *>(calloc(bytes / 2 + 1, 1));
            faults += !is_filled(block, bytes / 2 + 1, 0);
            memset(block, i, bytes / 2 + 1);
            block = static_cast<char *>(realloc(block, bytes + 1));
            memset(block + bytes / 2 + 1, i, bytes - bytes / 2);
            faults += !is_filled(scratch, bytes + 1, 's');
            delete[] scratch;
            blocks[i] = block;
        }
    return faults;
}

// A launch with more lanes than any before gets new lists, perhaps in memory that the device has already.
void grow() {
    std::vector<long *> rubbish(400);
    for (long *&block : rubbish)
        block = static_cast<long *>(memset(malloc(256), 1, 256));
    for (int count : {1, COUNT}) {
        long sum = 0;
        __offload_for (int i = 0; i < count; i++)
            __reduce(+ : sum) {
                std::vector<long> words;
                for (const long *block : rubbish)
                    // NOLINTNEXTLINE(performance-inefficient-vector-operation): its growth is the test
                    words.push_back(*block & 1);
                sum += long(words.size());
            }
        EXPECT(sum == count * long(rubbish.size()));
        for (; rubbish.size() > 1; rubbish.pop_back())
            free(rubbish.back());
    }
    free(rubbish[0]);
}

} // namespace

int main() {
    grow();
    std::vector<char *> blocks(COUNT);
    size_t in_use[12];
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < COUNT; i++)
            blocks[i] = static_cast<char *>(memset(malloc(i % 50 + 1), 'h', i % 50));
        uint64_t before = host_calls();
        EXPECT(play(blocks, round) == 0);
        EXPECT(host_calls() - before < COUNT / 5);
        for (int i = 0; i < COUNT; i++) {
            EXPECT(malloc_usable_size(blocks[i]) > size_for(i, round));
            EXPECT(is_filled(blocks[i], size_for(i, round) + 1, char(i)));
            free(blocks[i]);
        }
        in_use[round] = mallinfo2().uordblks;
    }
    EXPECT(in_use[11] < in_use[3] + (2 << 20));
}
