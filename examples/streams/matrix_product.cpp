// The matrix product of the SPar paper. Its loop holds nothing but one Pure stage, so the whole stream
// becomes a single two-dimensional launch.
//
//   matrix_product [size]
//
// One host thread computes an even sample of the rows. That checks the product and, scaled up, gives its
// time.
#include "examples/support/clock.h"
#include "examples/support/device.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ofl.h>
#include <vector>

namespace {

constexpr long sampled_rows = 40;

int element(const int *left, const int *right, long size, long row, long column) {
    int sum = 0;
    for (long k = 0; k < size; k++)
        sum += left[row * size + k] * right[k * size + column];
    return sum;
}

void multiply(const int *left, const int *right, int *product, long size) {
    // clang-format off
    [[spar::ToStream, spar::Input(left, right, size), spar::Output(product)]]
    for (long row = 0; row < size; row++) {
        [[spar::Stage, spar::Pure, spar::Input(row)]]
        for (long column = 0; column < size; column++)
            product[row * size + column] = element(left, right, size, row, column);
    }
    // clang-format on
}

} // namespace

int main(int argc, char **argv) {
    name_a_device();
    const long size = argc > 1 ? atol(argv[1]) : 2000;
    if (size < 2) {
        fprintf(stderr, "usage: %s [size, at least 2]\n", argv[0]);
        return 2;
    }
    std::vector<int> left(size * size);
    std::vector<int> right(size * size);
    std::vector<int> product(size * size);
    for (long cell = 0; cell < size * size; cell++) {
        left[cell] = cell % 17 - 8;
        right[cell] = cell % 13 - 6;
    }

    // A small product first opens the device and builds the kernel.
    multiply(left.data(), right.data(), product.data(), 2);
    const double start = seconds_now();
    multiply(left.data(), right.data(), product.data(), size);
    const double streamed = seconds_now();
    const long samples = std::min(size, sampled_rows);
    bool agrees = true;
    for (long sample = 0; sample < samples; sample++) {
        const long row = sample * size / samples;
        for (long column = 0; column < size; column++)
            agrees &= product[row * size + column] == element(left.data(), right.data(), size, row, column);
    }
    const double host_time = (seconds_now() - streamed) * size / samples;

    ofl_stats stats;
    ofl_get_stats(&stats);
    printf("device: %s\n", stats.device);
    printf("stream: %.3f s for %ld x %ld\n", streamed - start, size, size);
    printf("one host thread: %.3f s, scaled from %ld rows, which are %s\n", host_time, samples,
           agrees ? "identical" : "DIFFERENT");
    printf("speed-up: %.1f\n", host_time / (streamed - start));
    return agrees ? 0 : 1;
}
