// Variables that outlast a round keep the plain loop's values, and none of these streams has to be serial.
// test-run: -O0 -std=c++11 -fsanitize=address,undefined OFL_DEVICE=host
// test-run: -O1 -fsanitize=thread OFL_DEVICE=host
// test-flags: -Wall -Wextra -Wpedantic -Werror
#include "expect.h"
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <functional>
#include <memory>
#include <mutex>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

static size_t length(const std::vector<int> &values) {
    return values.size();
}

static size_t last_index(std::vector<int> &values) {
    return values.size() - 1;
}

static void set(std::vector<int> &values, size_t index) {
    values[index] += 3;
}

static void bump(int &counter) {
    counter++;
}

// NOLINTBEGIN(misc-unused-parameters): the attributes use them
// clang-format off
template <class Number>
static void the_source_only_looks() {
    std::vector<Number> values(50);
    int count = 0;
    [[spar::ToStream]] for (size_t i = 0; i < length(values); i++) {
        const size_t opposite = last_index(values) - i;
        [[spar::Stage, spar::Input(opposite, values), spar::Replicate(3)]] values[opposite] = 4;
        [[spar::Stage, spar::Input(opposite, values, count)]] { set(values, opposite); bump(count); }
    }
    EXPECT(std::count(values.begin(), values.end(), 7) == 50 && count == 50);
}

static void the_source_refills_a_buffer() {
    std::vector<int> block(4);
    std::vector<char> bytes(2);
    char text[8];
    std::string log;
    [[spar::ToStream, spar::Batch(2)]] for (int i = 0; i < 3; i++) {
        std::fill(block.begin(), block.end(), i);
        memset(bytes.data(), 'a' + i, 2);
        snprintf(text, sizeof text, "<%d>", i);
        [[spar::Stage, spar::Input(block, bytes, text)]] {
            char word[16];
            snprintf(word, sizeof word, "%s%d", text, std::accumulate(block.begin(), block.end(), 0));
            log += word;
            for (char byte : bytes) log += byte;
        }
    }
    EXPECT(log == "<0>0aa<1>4bb<2>8cc");
}

static void each_item_has_an_element() {
    int values[40];
    std::vector<std::unique_ptr<int>> boxes(40);
    [[spar::ToStream]] for (int i = 0; i < 40; i++) {
        values[i] = i;
        [[spar::Stage, spar::Input(i), spar::Output(values)]] values[i] *= 2;
        [[spar::Stage, spar::Input(i, values), spar::Output(boxes), spar::Replicate(2)]] boxes[i].reset(new int(++values[i]));
    }
    for (int i = 0; i < 40; i++)
        EXPECT(values[i] == 2 * i + 1 && *boxes[i] == values[i]);
}

static void the_last_value_stays(int batch) {
    std::string text;
    int square = -1;
    [[spar::ToStream, spar::Batch(batch)]] for (int i = 0; i < 100; i++) {
        text = std::to_string(i);
        [[spar::Stage, spar::Input(i, text), spar::Output(text), spar::Replicate(3)]] { text += "!"; if (i > 90) continue; }
        [[spar::Stage, spar::Input(i), spar::Output(square), spar::Replicate(3)]] square = i * i;
        [[spar::Stage, spar::Input(square)]] square++;
    }
    EXPECT(text == "99!" && square == 8101);
    [[spar::ToStream, spar::Batch(batch)]] for (int i = 0;; i++) {
        square = i;
        if (i == 9) break;
        [[spar::Stage, spar::Input(square)]] square = -square;
    }
    EXPECT(square == 9);
    std::istringstream input("a\nb\nc\n");
    [[spar::ToStream, spar::Batch(batch)]] for (int i = 0; i < 2 && std::getline(input, text); i++) {
        [[spar::Stage, spar::Input(text), spar::Replicate(2)]] text += text;
    }
    EXPECT(text == "bb");
}

static int calls;

static void count_call() {
    calls++;
}

static void changed_out_of_sight() {
    int sum = 0;
    int local = 0;
    const auto count_locally = [&] { local++; };
    [[spar::ToStream]] for (int i = 0, total = 0; i < 10; i++) {
        [[spar::Stage, spar::Input(i, total, calls, local)]] {
            count_call();
            count_locally();
            total += i;
            sum = total + 100 * calls + 10000 * local;
        }
    }
    EXPECT(sum == 101045);
    const std::function<bool()> advance = [&] { return ++local < 14; };
    [[spar::ToStream, spar::Batch(3)]] while (advance()) {
        [[spar::Stage, spar::Input(local)]] sum += local;
    }
    EXPECT(sum == 101045 + 11 + 12 + 13);
}

static void shared_as_among_threads() {
    std::mutex mutex;
    std::atomic<int> started(0);
    std::vector<int> image(20);
    int best = 0;
    int sum = 0;
    [[spar::ToStream]] for (int i = 0; i < 20; i++) {
        int *cell = &image[i];
        std::vector<int> heap(1, i);
        const int *first = heap.data();
        started++;
        [[spar::Stage, spar::Input(cell, first, mutex, started), spar::Output(best), spar::Replicate(3)]] {
            *cell = *first + (started++ > 0);
            const std::lock_guard<std::mutex> guard(mutex);
            if (*first % 7 > best) best = *first % 7;
        }
        [[spar::Stage, spar::Input(i, image, heap)]] sum += image[i] - heap[0];
    }
    EXPECT(best == 6 && sum == 20 && started == 40);
}

static void pointers_and_iterators() {
    std::vector<int> values = {1, 2, 3};
    std::vector<int *> seen;
    int *cursor = values.data();
    [[spar::ToStream, spar::Batch(3)]] for (auto place = values.begin(); place != values.end(); ++place, cursor++) {
        [[spar::Stage, spar::Input(place), spar::Replicate(2)]] *place *= 2;
        [[spar::Stage, spar::Input(cursor)]] seen.push_back(cursor);
    }
    EXPECT(*seen[0] == 2 && *seen[1] == 4 && *seen[2] == 6);
}

static void streams_in_a_stream() {
    int count = 0;
    int digits = 0;
    [[spar::ToStream, spar::Batch(2)]] for (int i = 0; i < 2; i++) {
        [[spar::ToStream]] for (int k = 0; k < 2; k++)
            [[spar::Stage, spar::Input(count)]] count++;
        [[spar::Stage, spar::Input(i, count)]] {
            [[spar::ToStream]] for (int k = 0; k < 2; k++)
                [[spar::Stage, spar::Input(i, k, count, digits)]] digits = 10 * digits + count + i + k;
        }
    }
    EXPECT(digits == 2356);
}

struct Decoder {
    std::string frame;
    std::string log;

    void read() { frame += 'x'; }

    void run() {
        [[spar::ToStream]] for (int i = 0; i < 3; i++) {
            frame.append("-");
            read();
            [[spar::Stage, spar::Input(frame, log)]] log += frame + ' ';
        }
    }
};
// clang-format on
// NOLINTEND(misc-unused-parameters)

int main() {
    the_source_only_looks<int>();
    the_source_refills_a_buffer();
    each_item_has_an_element();
    the_last_value_stays(1);
    the_last_value_stays(7);
    changed_out_of_sight();
    shared_as_among_threads();
    pointers_and_iterators();
    streams_in_a_stream();
    Decoder decoder;
    decoder.run();
    EXPECT(decoder.log == "-x -x-x -x-x-x ");
}
