// A pipeline of stages that compute on the host, for ranks to share. Each argument is a stage's weight.
//
//   pipeline 1 1 1 1
//
// It prints a checksum, and the seconds of the simulation.
#include <systemc>

#include "examples/support/clock.h"
#include "examples/support/random.h"

#include <array>
#include <cstdio>
#include <cstdlib>

using namespace sc_core;
using Block = std::array<uint32_t, 16384>;

constexpr int blocks = 100;
constexpr int rounds_of_weight = 40;

struct Stage : sc_module {
    sc_fifo_in<Block> in{"in"};
    sc_fifo_out<Block> out{"out"};
    int rounds;

    Stage(const sc_module_name &name, int weight) : sc_module(name), rounds(weight * rounds_of_weight) {
        SC_THREAD(run);
    }
    void run() {
        for (;;) {
            Block block = in.read();
            uint32_t state = 0;
            for (int round = 0; round < rounds; round++)
                for (uint32_t &word : block)
                    word = state = scramble(word + state);
            out.write(block);
        }
    }
};

SC_MODULE(Source) {
    sc_fifo_out<Block> out{"out"};

    SC_CTOR(Source) {
        SC_THREAD(run);
    }
    void run() {
        for (uint32_t number = 1; number <= blocks; number++)
            out.write({number});
    }
};

SC_MODULE(Sink) {
    sc_fifo_in<Block> in{"in"};

    SC_CTOR(Sink) {
        SC_THREAD(run);
    }
    void run() {
        uint32_t checksum = 0;
        for (int number = 0; number < blocks; number++)
            checksum = scramble(checksum + in.read().back());
        std::printf("checksum %u\n", checksum);
    }
};

int sc_main(int argc, char **argv) {
    sc_vector<sc_fifo<Block>> fifos("fifo", argc,
                                    [](const char *name, size_t) { return new sc_fifo<Block>(name, 2); });
    Source source("source");
    sc_vector<Stage> stages("stage", argc - 1, [&](const char *name, size_t i) {
        return new Stage(name, std::atoi(argv[i + 1]));
    });
    Sink sink("sink");
    source(fifos[0]);
    for (int i = 0; i + 1 < argc; i++)
        stages[i](fifos[i], fifos[i + 1]);
    sink(fifos[argc - 1]);
    double start = seconds_now();
    sc_start();
    std::printf("seconds %.4f\n", seconds_now() - start);
    return 0;
}
