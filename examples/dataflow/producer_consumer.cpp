// The smallest model: on each edge of a clock a producer writes a number, and a consumer adds up the last
// one.
//
//   producer_consumer [CYCLES]
#include <systemc>

#include "examples/support/clock.h"

#include <cstdio>
#include <cstdlib>

using namespace sc_core;

SC_MODULE(Producer) {
    sc_in<bool> clock{"clock"};
    sc_out<long> out{"out"};

    SC_CTOR(Producer) {
        SC_CTHREAD(produce, clock.pos());
    }

    void produce() {
        for (long number = 1;; number++) {
            out.write(number);
            wait();
        }
    }
};

SC_MODULE(Consumer) {
    sc_in<bool> clock{"clock"};
    sc_in<long> in{"in"};
    sc_out<long> total{"total"};

    SC_CTOR(Consumer) {
        SC_CTHREAD(consume, clock.pos());
    }

    void consume() {
        for (;;) {
            total.write(total.read() + in.read());
            wait();
        }
    }
};

int sc_main(int argc, char **argv) {
    long cycles = argc > 1 ? std::atol(argv[1]) : 2000000;
    if (cycles <= 0) {
        std::fputs("usage: producer_consumer [CYCLES]\n", stderr);
        return 2;
    }
    sc_clock clock("clock", 10, SC_NS);
    sc_signal<long> number("number");
    sc_signal<long> total("total");
    Producer producer("producer");
    Consumer consumer("consumer");
    producer(clock, number);
    consumer(clock, number, total);

    double start = seconds_now();
    sc_start(clock.period() * double(cycles));
    double seconds = seconds_now() - start;
    std::printf("producer and consumer: the total is %ld after %ld cycles, at %.1f ns a cycle\n",
                total.read(), cycles, 1e9 * seconds / double(cycles));
    return total.read() != cycles * (cycles - 1) / 2;
}
