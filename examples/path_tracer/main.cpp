// Renders the scene on the device and writes it as a PPM picture.
//
//   path_tracer FILE [WIDTH [SAMPLES]]
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <ofl.h>

#include "examples/path_tracer/scene.h"
#include "examples/support/clock.h"
#include "examples/support/device.h"

namespace {

char encoded(float light) {
    return static_cast<char>(std::lround(255 * std::pow(std::clamp(light, 0.0f, 1.0f), 1 / 2.2f)));
}

bool write_picture(const char *path, const std::vector<Colour> &picture, int width, int height) {
    std::ofstream file(path, std::ios::binary);
    file << "P6\n" << width << ' ' << height << "\n255\n";
    for (const Colour &pixel : picture)
        file << encoded(pixel.x) << encoded(pixel.y) << encoded(pixel.z);
    file.close();
    return file.good();
}

} // namespace

int main(int count, char **arguments) {
    name_a_device();
    int width = count > 2 ? std::atoi(arguments[2]) : 960;
    int samples = count > 3 ? std::atoi(arguments[3]) : 32;
    if (count < 2 || count > 4 || width < 2 || width > 16384 || samples < 1) {
        std::fprintf(stderr, "usage: %s FILE [WIDTH (2 to 16384) [SAMPLES]]\n", arguments[0]);
        return EXIT_FAILURE;
    }
    int height = width / 2;
    Scene scene(width, height);
    std::vector<Colour> picture(width * height);

    ofl_prepare();
    double start = seconds_now();
    __offload_for (int y = 0; y < height; y++)
        __offload_for (int x = 0; x < width; x++)
            picture[y * width + x] = scene.pixel(x, y, samples);
    double seconds = seconds_now() - start;

    if (!write_picture(arguments[1], picture, width, height)) {
        std::perror(arguments[1]);
        return EXIT_FAILURE;
    }
    std::printf("%s: %d x %d pixels, %d samples each, in %.3f s\n", arguments[1], width, height, samples,
                seconds);
}
