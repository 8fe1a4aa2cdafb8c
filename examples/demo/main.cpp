// A game frame, played on the host and offloaded. Both games must stay the same, bit for bit.
//
//   demo [FRAMES]
#include <cstdio>
#include <cstdlib>
#include <ofl.h>

#include "examples/demo/mesh.h"
#include "examples/demo/world.h"
#include "examples/support/clock.h"
#include "examples/support/device.h"

namespace {

constexpr int ENTITIES = 8000;
constexpr int VERTICES = 200000;
constexpr float FRAME_SECONDS = 1.0f / 60;

class Game {
public:
    void frame_on_host() {
        for (auto &entity : world.entities)
            entity->plan();
        collisions += world.detect_collisions();
        advance();
        for (size_t vertex = 0; vertex < mesh.posed.size(); vertex++)
            mesh.skin(vertex);
    }

    void frame_offloaded() {
        __offload_handle_t strategy = __offload {
            __offload_for (auto &entity : world.entities)
                entity->plan();
        };
        collisions += world.detect_collisions();
        __offload_join(strategy);
        advance();
        __offload_for (size_t vertex = 0; vertex < mesh.posed.size(); vertex++)
            mesh.skin(vertex);
    }

    bool operator==(const Game &other) const {
        auto same_entity = [](const auto &a, const auto &b) {
            return a->position == b->position && a->wish == b->wish && !a->target == !b->target;
        };
        auto same_vertex = [](const Vertex &a, const Vertex &b) {
            return a.position == b.position && a.normal == b.normal;
        };
        return collisions == other.collisions &&
               std::equal(world.entities.begin(), world.entities.end(), other.world.entities.begin(),
                          same_entity) &&
               std::equal(mesh.posed.begin(), mesh.posed.end(), other.mesh.posed.begin(), same_vertex);
    }

    int collisions = 0;

private:
    void advance() {
        for (auto &entity : world.entities)
            entity->move(FRAME_SECONDS);
        time += FRAME_SECONDS;
        mesh.animate(time);
    }

    World world{ENTITIES};
    Mesh mesh{VERTICES};
    float time = 0;
};

double milliseconds_of(Game &game, void (Game::*frame)()) {
    double start = seconds_now();
    (game.*frame)();
    return (seconds_now() - start) * 1e3;
}

double median(std::vector<double> times) {
    std::sort(times.begin(), times.end());
    return times[times.size() / 2];
}

} // namespace

int main(int count, char **arguments) {
    name_a_device();
    int frames = count > 1 ? std::atoi(arguments[1]) : 30;
    if (count > 2 || frames < 1) {
        std::fprintf(stderr, "usage: %s [FRAMES]\n", arguments[0]);
        return EXIT_FAILURE;
    }
    ofl_prepare();
    ofl_stats stats;
    ofl_get_stats(&stats);
    std::printf("device:    %s\n", stats.device);

    Game host;
    Game offloaded;
    std::vector<double> host_times;
    std::vector<double> offloaded_times;
    for (int frame = 0; frame < frames; frame++) {
        host_times.push_back(milliseconds_of(host, &Game::frame_on_host));
        offloaded_times.push_back(milliseconds_of(offloaded, &Game::frame_offloaded));
        if (!(host == offloaded)) {
            std::fprintf(stderr, "frame %d differs from the host's\n", frame);
            return EXIT_FAILURE;
        }
    }
    std::printf("game:      %d entities, %d vertices, %d collisions in %d frames\n", ENTITIES, VERTICES,
                host.collisions, frames);
    std::printf("check:     every frame is identical to the host's\n");
    std::printf("host:      %.2f ms a frame\n", median(host_times));
    std::printf("offloaded: %.2f ms a frame (%.1fx)\n", median(offloaded_times),
                median(host_times) / median(offloaded_times));
}
