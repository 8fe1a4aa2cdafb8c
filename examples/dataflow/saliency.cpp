// Where would a viewer look? A model of visual attention, with a pathway for what differs from its
// surroundings and one for what moves. The video shows a field of bars, one of which leans the other way, and
// a ball.
//
//   camera - retina -+- cortex - contrast ----------+- fusion - display
//                    +- motion - temporal_filter ---+
//
//   saliency [PICTURE.ppm [FRAMES [SIDE]]]
//
// Every stage is offloaded loops, and frames pass between them as ofl::buffer. Only the result comes to the
// host.
#include <ofl/buffer.hpp>
#include <systemc>

#include "examples/support/clock.h"

#include <cmath>
#include <cstdio>
#include <cstdlib>

using namespace sc_core;
using Image = ofl::buffer<float>;

constexpr float pi = 3.14159265f;
constexpr int orientations = 6;
constexpr int scales = 4;
constexpr int filters = orientations * scales;
constexpr int bar_spacing = 32;
constexpr int ball_radius = 14;
// The pathways take this many frames to fill, and those are not timed.
constexpr int first_frames = 6;

static int side = 512;
static int frames = 30;

struct Point {
    int x;
    int y;
};

struct Complex {
    float real;
    float imaginary;
};

static int inside(int index, int size) {
    return std::min(std::max(index, 0), size - 1);
}

static Point odd_bar() {
    return {side / bar_spacing * 3 / 4 * bar_spacing + bar_spacing / 2,
            side / bar_spacing / 4 * bar_spacing + bar_spacing / 2};
}

// It rolls to and fro, a pixel in each frame.
static Point ball_at(int frame) {
    int way = side / 2;
    return {side / 4 + way - std::abs(way - frame % (2 * way)), side * 2 / 3};
}

// The weights of a Gaussian, from -radius to radius, which add up to 1.
static std::vector<float> gaussian(int radius) {
    std::vector<float> weights;
    float sum = 0;
    for (int offset = -radius; offset <= radius; offset++)
        sum += weights.emplace_back(std::exp(-2.5f * float(offset * offset) / float(radius * radius)));
    for (float &weight : weights)
        weight /= sum;
    return weights;
}

// Blurs each of the planes that the image has.
struct Blur {
    int radius;
    Image weights;

    explicit Blur(int radius) : radius(radius), weights(2 * radius + 1) {
        std::vector<float> values = gaussian(radius);
        std::copy(values.begin(), values.end(), weights.write_on_host());
    }

    Image operator()(const Image &image) const {
        const int n = side;
        const int reach = radius;
        const int planes = int(image.size()) / (n * n);
        Image across(image.size());
        Image result(image.size());
        const float *weight = weights.read_on_device();
        const float *from = image.read_on_device();
        float *between = across.write_on_device();
        float *to = result.write_on_device();
        OFL_FOR (int row = 0; row < planes * n; row++)
            OFL_FOR (int x = 0; x < n; x++) {
                float sum = 0;
                for (int k = 0; k <= 2 * reach; k++)
                    sum += weight[k] * from[row * n + inside(x + k - reach, n)];
                between[row * n + x] = sum;
            }
        OFL_FOR (int plane = 0; plane < planes; plane++)
            OFL_FOR (int y = 0; y < n; y++)
                OFL_FOR (int x = 0; x < n; x++) {
                    float sum = 0;
                    for (int k = 0; k <= 2 * reach; k++)
                        sum += weight[k] * between[(plane * n + inside(y + k - reach, n)) * n + x];
                    to[(plane * n + y) * n + x] = sum;
                }
        return result;
    }
};

SC_MODULE(Camera) {
    sc_fifo_out<Image> out{"out"};
    sc_fifo_out<Image> monitor{"monitor"};

    SC_CTOR(Camera) {
        SC_THREAD(run);
    }

    void run() {
        const int n = side;
        const Point odd = odd_bar();
        for (int frame = 0; frame < frames; frame++) {
            const Point ball = ball_at(frame);
            Image image(n * n);
            float *to = image.write_on_device();
            OFL_FOR (int y = 0; y < n; y++)
                OFL_FOR (int x = 0; x < n; x++) {
                    bool is_odd =
                        x / bar_spacing == odd.x / bar_spacing && y / bar_spacing == odd.y / bar_spacing;
                    float u = (float(x % bar_spacing) - bar_spacing / 2.0f) * (is_odd ? -1.0f : 1.0f);
                    float v = float(y % bar_spacing) - bar_spacing / 2.0f;
                    float bar = std::max(
                        0.0f, std::min(1.0f, std::min(3.5f - std::fabs(u - v), 18 - std::fabs(u + v))));
                    float distance = float((x - ball.x) * (x - ball.x) + (y - ball.y) * (y - ball.y)) /
                                     (ball_radius * ball_radius);
                    to[y * n + x] = distance < 1 ? 0.25f + 0.6f * (1 - distance) : 0.25f + 0.5f * bar;
                }
            out.write(image);
            if (frame == frames - 1)
                monitor.write(image);
        }
    }
};

// The fine detail goes to one pathway, and the coarse picture to the other.
SC_MODULE(Retina) {
    sc_fifo_in<Image> in{"in"};
    sc_fifo_out<Image> detail{"detail"};
    sc_fifo_out<Image> coarse{"coarse"};
    Blur surround{12};
    Blur centre{3};

    SC_CTOR(Retina) {
        SC_THREAD(run);
    }

    void run() {
        for (const int pixels = side * side;;) {
            Image image = in.read();
            Image around = surround(image);
            Image result(pixels);
            const float *light = image.read_on_device();
            const float *mean = around.read_on_device();
            float *to = result.write_on_device();
            OFL_FOR (int i = 0; i < pixels; i++)
                to[i] = (light[i] - mean[i]) / (mean[i] + 0.5f);
            detail.write(result);
            coarse.write(centre(image));
        }
    }
};

// A bank of Gabor filters. Each is a Gaussian times a complex wave, and so a row's filter and then a
// column's.
SC_MODULE(Cortex) {
    sc_fifo_in<Image> in{"in"};
    sc_fifo_out<Image> out{"out"};
    // By scale. Each has the rows' taps for all orientations, and then the columns'.
    ofl::buffer<Complex> taps[scales];

    static int radius_of(int scale) {
        return 6 + 3 * scale;
    }

    SC_CTOR(Cortex) {
        for (int scale = 0; scale < scales; scale++) {
            int radius = radius_of(scale);
            taps[scale] = ofl::buffer<Complex>(2 * orientations * (2 * radius + 1));
            Complex *tap = taps[scale].write_on_host();
            for (int line = 0; line < 2 * orientations; line++) {
                float angle = pi * (float(line % orientations) + 0.5f) / orientations;
                float frequency =
                    2 * pi / float(radius) * (line < orientations ? std::cos(angle) : std::sin(angle));
                float offset = float(-radius);
                for (float weight : gaussian(radius)) {
                    *tap++ = {weight * std::cos(frequency * offset), weight * std::sin(frequency * offset)};
                    offset++;
                }
            }
        }
        SC_THREAD(run);
    }

    void filter(const float *from, int scale, float *energy) {
        const int n = side;
        const int reach = radius_of(scale);
        const int length = 2 * reach + 1;
        ofl::buffer<Complex> across(orientations * n * n);
        const Complex *tap = taps[scale].read_on_device();
        Complex *between = across.write_on_device();
        OFL_FOR (int turn = 0; turn < orientations; turn++)
            OFL_FOR (int y = 0; y < n; y++)
                OFL_FOR (int x = 0; x < n; x++) {
                    Complex sum = {0, 0};
                    for (int k = 0; k < length; k++) {
                        float value = from[y * n + inside(x + k - reach, n)];
                        sum.real += tap[turn * length + k].real * value;
                        sum.imaginary += tap[turn * length + k].imaginary * value;
                    }
                    between[(turn * n + y) * n + x] = sum;
                }
        OFL_FOR (int turn = 0; turn < orientations; turn++)
            OFL_FOR (int y = 0; y < n; y++)
                OFL_FOR (int x = 0; x < n; x++) {
                    Complex sum = {0, 0};
                    for (int k = 0; k < length; k++) {
                        Complex a = tap[(orientations + turn) * length + k];
                        Complex b = between[(turn * n + inside(y + k - reach, n)) * n + x];
                        sum.real += a.real * b.real - a.imaginary * b.imaginary;
                        sum.imaginary += a.real * b.imaginary + a.imaginary * b.real;
                    }
                    energy[(turn * n + y) * n + x] = sum.real * sum.real + sum.imaginary * sum.imaginary;
                }
    }

    void run() {
        for (;;) {
            Image image = in.read();
            Image energies(filters * image.size());
            for (int scale = 0; scale < scales; scale++)
                filter(image.read_on_device(), scale,
                       energies.write_on_device() + scale * orientations * image.size());
            out.write(energies);
        }
    }
};

// A filter counts for more the less it responds elsewhere.
SC_MODULE(Contrast) {
    sc_fifo_in<Image> in{"in"};
    sc_fifo_out<Image> out{"out"};

    SC_CTOR(Contrast) {
        SC_THREAD(run);
    }

    void run() {
        constexpr int samples = 509;
        for (const int pixels = side * side;;) {
            Image energies = in.read();
            Image weights(filters);
            Image result(pixels);
            const float *energy = energies.read_on_device();
            float *weight = weights.write_on_device();
            float *to = result.write_on_device();
            OFL_FOR (int filter = 0; filter < filters; filter++) {
                float sum = 0;
                for (unsigned sample = 0; sample < samples; sample++)
                    sum += energy[filter * pixels + int(sample * 2654435761U % unsigned(pixels))];
                weight[filter] = 1 / (sum / samples + 1e-4f);
            }
            OFL_FOR (int i = 0; i < pixels; i++) {
                float sum = 0;
                for (int filter = 0; filter < filters; filter++)
                    sum += weight[filter] * energy[filter * pixels + i];
                to[i] = sum;
            }
            out.write(result);
        }
    }
};

// The speed at each pixel, by Lucas and Kanade's least squares over a Gaussian window.
SC_MODULE(Motion) {
    sc_fifo_in<Image> in{"in"};
    sc_fifo_out<Image> out{"out"};
    Blur window{7};

    SC_CTOR(Motion) {
        SC_THREAD(run);
    }

    Image products_of_gradients(const Image &earlier, const Image &later) {
        const int n = side;
        const int pixels = n * n;
        Image products(5 * pixels);
        const float *before = earlier.read_on_device();
        const float *now = later.read_on_device();
        float *to = products.write_on_device();
        OFL_FOR (int y = 0; y < n; y++)
            OFL_FOR (int x = 0; x < n; x++) {
                int i = y * n + x;
                float across = (now[y * n + inside(x + 1, n)] - now[y * n + inside(x - 1, n)]) / 2;
                float down = (now[inside(y + 1, n) * n + x] - now[inside(y - 1, n) * n + x]) / 2;
                float change = now[i] - before[i];
                to[i] = across * across;
                to[pixels + i] = across * down;
                to[2 * pixels + i] = down * down;
                to[3 * pixels + i] = across * change;
                to[4 * pixels + i] = down * change;
            }
        return products;
    }

    void run() {
        const int pixels = side * side;
        for (Image earlier;;) {
            Image image = in.read();
            Image sums = window(products_of_gradients(earlier.size() ? earlier : image, image));
            Image speeds(pixels);
            const float *sum = sums.read_on_device();
            float *to = speeds.write_on_device();
            OFL_FOR (int i = 0; i < pixels; i++) {
                float xx = sum[i] + 1e-4f;
                float xy = sum[pixels + i];
                float yy = sum[2 * pixels + i] + 1e-4f;
                float u = xy * sum[4 * pixels + i] - yy * sum[3 * pixels + i];
                float v = xy * sum[3 * pixels + i] - xx * sum[4 * pixels + i];
                to[i] = std::sqrt(u * u + v * v) / (xx * yy - xy * xy);
            }
            out.write(speeds);
            earlier = image;
        }
    }
};

// The median of three frames, which drops what only flickers.
SC_MODULE(TemporalFilter) {
    sc_fifo_in<Image> in{"in"};
    sc_fifo_out<Image> out{"out"};

    SC_CTOR(TemporalFilter) {
        SC_THREAD(run);
    }

    void run() {
        const int pixels = side * side;
        for (Image older, oldest;;) {
            Image newest = in.read();
            if (!older.size())
                older = oldest = newest;
            Image result(pixels);
            const float *a = newest.read_on_device();
            const float *b = older.read_on_device();
            const float *c = oldest.read_on_device();
            float *to = result.write_on_device();
            OFL_FOR (int i = 0; i < pixels; i++)
                to[i] = std::max(std::min(a[i], b[i]), std::min(std::max(a[i], b[i]), c[i]));
            out.write(result);
            oldest = std::exchange(older, newest);
        }
    }
};

// Three planes of bytes: each pathway against its own peak, and the two together.
SC_MODULE(Fusion) {
    sc_fifo_in<Image> still{"still"};
    sc_fifo_in<Image> moving{"moving"};
    sc_fifo_out<ofl::buffer<uint8_t>> out{"out"};

    SC_CTOR(Fusion) {
        SC_THREAD(run);
    }

    void run() {
        for (const int pixels = side * side;;) {
            Image contrasts = still.read();
            Image speeds = moving.read();
            ofl::buffer<uint8_t> maps(3 * pixels);
            const float *contrast = contrasts.read_on_device();
            const float *speed = speeds.read_on_device();
            uint8_t *to = maps.write_on_device();
            float most_contrast = 1e-3f;
            float most_speed = 0.1f;
            OFL_FOR (int i = 0; i < pixels; i++)
                OFL_REDUCE(max : most_contrast) OFL_REDUCE(max : most_speed) {
                    most_contrast = std::max(most_contrast, contrast[i]);
                    most_speed = std::max(most_speed, speed[i]);
                }
            OFL_FOR (int i = 0; i < pixels; i++) {
                float a = contrast[i] / most_contrast;
                float b = speed[i] / most_speed;
                to[i] = uint8_t(255 * a);
                to[pixels + i] = uint8_t(255 * b);
                to[2 * pixels + i] = uint8_t(255 * (1 - (1 - 0.8f * a) * (1 - b)));
            }
            out.write(maps);
        }
    }
};

struct Display : sc_module {
    sc_fifo_in<ofl::buffer<uint8_t>> in{"in"};
    sc_fifo_in<Image> monitor{"monitor"};
    const char *path;
    bool has_failed = false;

    Display(const sc_module_name &name, const char *path) : sc_module(name), path(path) { SC_THREAD(run); }

    static bool peaks_near(const uint8_t *map, Point expected, int distance) {
        int peak =
            int(std::find_if(map, map + side * side, [](uint8_t value) { return value >= 254; }) - map);
        return std::abs(peak % side - expected.x) <= distance &&
               std::abs(peak / side - expected.y) <= distance;
    }

    // From the left: the video, the two pathways, and the video with its salient parts in red.
    bool write_picture(const float *video, const uint8_t *maps) const {
        std::FILE *file = std::fopen(path, "wb");
        if (!file)
            return false;
        std::fprintf(file, "P6 %d %d 255\n", 4 * side, side);
        for (int y = 0; y < side; y++) {
            for (int x = 0; x < 4 * side; x++) {
                int panel = x / side;
                int i = y * side + x % side;
                int grey =
                    panel == 0 || panel == 3 ? int(255 * video[i]) : maps[(panel - 1) * side * side + i];
                int red = panel == 3 ? maps[2 * side * side + i] : 0;
                int dimmed = grey * (255 - red) / 255;
                std::fprintf(file, "%c%c%c", dimmed + red, dimmed, dimmed);
            }
        }
        return !std::ferror(file) & (std::fclose(file) == 0);
    }

    void run() {
        ofl::buffer<uint8_t> maps;
        double start = 0;
        int right = 0;
        for (int frame = 0; frame < frames; frame++) {
            if (frame == first_frames)
                start = seconds_now();
            maps = in.read();
            const uint8_t *map = maps.read_on_host();
            right += frame >= first_frames && peaks_near(map, odd_bar(), bar_spacing / 2) &&
                     peaks_near(map + side * side, ball_at(frame), ball_radius + 8);
        }
        int timed = frames - first_frames;
        std::printf("saliency: the odd bar and the ball stand out in %d of %d frames, at %.2f ms a frame\n",
                    right, timed, 1e3 * (seconds_now() - start) / timed);
        bool is_written = write_picture(monitor.read().read_on_host(), maps.read_on_host());
        if (!is_written)
            std::perror(path);
        has_failed = right != timed || !is_written;
    }
};

int sc_main(int argc, char **argv) {
    frames = argc > 2 ? std::atoi(argv[2]) : frames;
    side = argc > 3 ? std::atoi(argv[3]) : side;
    if (frames <= first_frames || side < 4 * bar_spacing || side > 4096) {
        std::fprintf(
            stderr,
            "usage: saliency [PICTURE.ppm [FRAMES [SIDE]]], with over %d frames and a side from %d to 4096\n",
            first_frames, 4 * bar_spacing);
        return 2;
    }
    sc_fifo<Image> video("video", 1);
    sc_fifo<Image> last_frame("last_frame", 1);
    sc_fifo<Image> detail("detail", 1);
    sc_fifo<Image> coarse("coarse", 1);
    sc_fifo<Image> energies("energies", 1);
    sc_fifo<Image> contrasts("contrasts", 1);
    sc_fifo<Image> speeds("speeds", 1);
    sc_fifo<Image> steady_speeds("steady_speeds", 1);
    sc_fifo<ofl::buffer<uint8_t>> maps("maps", 1);
    Camera camera("camera");
    Retina retina("retina");
    Cortex cortex("cortex");
    Contrast contrast("contrast");
    Motion motion("motion");
    TemporalFilter temporal_filter("temporal_filter");
    Fusion fusion("fusion");
    Display display("display", argc > 1 ? argv[1] : "saliency.ppm");
    camera(video, last_frame);
    retina(video, detail, coarse);
    cortex(detail, energies);
    contrast(energies, contrasts);
    motion(coarse, speeds);
    temporal_filter(speeds, steady_speeds);
    fusion(contrasts, steady_speeds, maps);
    display(maps, last_frame);
    // A kernel is built for whether any data is resident, so some has to be by now.
    retina.surround.weights.read_on_device();
    ofl_prepare();
    sc_start();
    return display.has_failed;
}
