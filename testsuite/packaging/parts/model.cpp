// A user's SystemC model, which needs our <systemc.h>, Accellera's datatypes, and the scheduler with its
// main.
#include <ofl/buffer.hpp>
#include <systemc.h>

// The scheduler has a function of this name too, which must stay out of the way.
int allocate = 7;

SC_MODULE(Counter) {
    sc_uint<3> count;

    SC_CTOR(Counter) {
        SC_THREAD(run);
    }
    void run() {
        for (;; wait(1, SC_NS))
            count++;
    }
};

int sc_main(int, char **) {
    Counter counter("counter");
    sc_start(10, SC_NS);
    return !(counter.count == 2 && allocate == 7 && ofl::buffer<int>(3).size() == 3);
}
