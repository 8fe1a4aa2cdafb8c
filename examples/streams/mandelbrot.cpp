// The Mandelbrot set as a stream of lines, with the annotations of the SPar paper: a farm whose workers each
// put a batch of lines on the device, and a last stage that receives the lines in order.
//
//   mandelbrot [size [iterations [batch [workers [picture.pgm]]]]]
//
// One host thread computes an even sample of the lines. That checks the picture and, scaled up, gives its
// time.
#include "examples/support/clock.h"
#include "examples/support/device.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ofl.h>
#include <vector>

namespace {

constexpr int sampled_lines = 40;

using Picture = std::vector<unsigned char>;

unsigned char shade(int line, int column, int size, int iterations) {
    const double step = 3.0 / size;
    const double start_real = -2.125 + step * column;
    const double start_imaginary = -1.5 + step * line;
    double real = start_real;
    double imaginary = start_imaginary;
    int round = 0;
    for (; round < iterations; round++) {
        const double real_squared = real * real;
        const double imaginary_squared = imaginary * imaginary;
        if (real_squared + imaginary_squared > 4)
            break;
        imaginary = 2 * real * imaginary + start_imaginary;
        real = real_squared - imaginary_squared + start_real;
    }
    return 255 - round * 255L / iterations;
}

// NOLINTNEXTLINE(misc-unused-parameters): the attributes use them
Picture stream_lines(int size, int iterations, int batch, int workers) {
    Picture picture;
    // clang-format off
    [[spar::ToStream, spar::Batch(batch), spar::Input(size, iterations)]]
    for (int line = 0; line < size; line++) {
        std::vector<unsigned char> pixels(size);
        [[spar::Stage, spar::Pure, spar::Input(line, pixels), spar::Output(pixels), spar::Replicate(workers)]]
        for (int column = 0; column < size; column++)
            pixels[column] = shade(line, column, size, iterations);
        [[spar::Stage, spar::Input(pixels)]]
        picture.insert(picture.end(), pixels.begin(), pixels.end());
    }
    // clang-format on
    return picture;
}

bool agrees_with_host(const Picture &picture, int size, int iterations, int samples) {
    bool agrees = true;
    for (long sample = 0; sample < samples; sample++) {
        const long line = (2 * sample + 1) * size / (2 * samples);
        for (int column = 0; column < size; column++)
            agrees &= picture[line * size + column] == shade(line, column, size, iterations);
    }
    return agrees;
}

bool write_picture(const char *path, const Picture &picture, int size) {
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    fprintf(file, "P5\n%d %d\n255\n", size, size);
    const bool is_written = fwrite(picture.data(), 1, picture.size(), file) == picture.size();
    return fclose(file) == 0 && is_written;
}

} // namespace

int main(int argc, char **argv) {
    name_a_device();
    const int size = argc > 1 ? atoi(argv[1]) : 2000;
    const int iterations = argc > 2 ? atoi(argv[2]) : 100000;
    const int batch = argc > 3 ? atoi(argv[3]) : 250;
    const int workers = argc > 4 ? atoi(argv[4]) : 2;
    if (std::min({size, iterations, batch, workers}) < 1) {
        fprintf(stderr, "usage: %s [size [iterations [batch [workers [picture.pgm]]]]]\n", argv[0]);
        return 2;
    }

    // A small picture first opens the device and builds the kernel.
    stream_lines(4, 1, batch, 1);
    const double start = seconds_now();
    const Picture picture = stream_lines(size, iterations, batch, workers);
    const double streamed = seconds_now();
    const int samples = std::min(size, sampled_lines);
    const bool agrees = agrees_with_host(picture, size, iterations, samples);
    const double host_time = (seconds_now() - streamed) * size / samples;

    ofl_stats stats;
    ofl_get_stats(&stats);
    printf("device: %s\n", stats.device);
    printf("stream: %.3f s for %d x %d, %d iterations, batches of %d\n", streamed - start, size, size,
           iterations, batch);
    printf("one host thread: %.3f s, scaled from %d lines, which are %s\n", host_time, samples,
           agrees ? "identical" : "DIFFERENT");
    printf("speed-up: %.1f\n", host_time / (streamed - start));
    if (argc > 5 && !write_picture(argv[5], picture, size)) {
        perror(argv[5]);
        return 1;
    }
    return agrees ? 0 : 1;
}
