// What the scheduler itself costs. It builds with Accellera's library too.
//
//   activations methods COUNT, activations threads COUNT    clocked processes in a ring of signals
//   activations fifo DEPTH                                  a thread that writes a fifo, and one that reads
//   it
//
// It prints the processor's nanoseconds for an activation or an item, in the best of several runs, and a
// checksum.
#include <systemc>

#include <cstdio>
#include <cstdlib>
#include <ctime>

using namespace sc_core;

constexpr int work_of_run = 400000;
constexpr int runs = 9;

struct Counter : sc_module {
    sc_in<bool> clock;
    sc_in<unsigned> in;
    sc_out<unsigned> out;

    SC_HAS_PROCESS(Counter);
    Counter(const sc_module_name &name, bool is_thread) : sc_module(name) {
        if (is_thread) {
            SC_THREAD(count_for_ever);
        } else {
            SC_METHOD(count);
        }
        sensitive << clock.pos();
        dont_initialize();
    }
    void count() { out.write(in.read() + 1); }
    void count_for_ever() {
        for (;;) {
            count();
            wait();
        }
    }
};

SC_MODULE(Writer) {
    sc_fifo_out<unsigned> out;

    SC_CTOR(Writer) {
        SC_THREAD(run);
    }
    void run() {
        for (unsigned item = 1;; item++) {
            out.write(item);
            if (item % work_of_run == 0)
                wait(1, SC_MS);
        }
    }
};

SC_MODULE(Reader) {
    sc_fifo_in<unsigned> in;
    unsigned sum = 0;

    SC_CTOR(Reader) {
        SC_THREAD(run);
    }
    void run() {
        for (;;)
            sum += in.read();
    }
};

static double best_time(const sc_time &span) {
    double best = 0;
    for (int run = 0; run < runs; run++) {
        std::clock_t start = std::clock();
        sc_start(span);
        double time = 1e9 * double(std::clock() - start) / CLOCKS_PER_SEC / work_of_run;
        best = run == 0 ? time : std::min(best, time);
    }
    return best;
}

static void time_ring(int count, bool are_threads) {
    sc_clock clock("clock", 2, SC_NS);
    sc_vector<sc_signal<unsigned>> wires("wire", count);
    sc_vector<Counter> counters("counter", count,
                                [&](const char *name, size_t) { return new Counter(name, are_threads); });
    for (int i = 0; i < count; i++)
        counters[i](clock, wires[i], wires[(i + 1) % count]);
    double time = best_time(clock.period() * (double(work_of_run) / count));
    std::printf("%.2f %u\n", time, wires[0].read());
}

static void time_fifo(int depth) {
    sc_fifo<unsigned> fifo(depth);
    Writer writer("writer");
    Reader reader("reader");
    writer(fifo);
    reader(fifo);
    double time = best_time(sc_time(1, SC_MS));
    std::printf("%.2f %u\n", time, reader.sum);
}

int sc_main(int argc, char **argv) {
    std::string kind = argc == 3 ? argv[1] : "";
    int size = argc == 3 ? std::atoi(argv[2]) : 0;
    if (size <= 0 || (kind != "methods" && kind != "threads" && kind != "fifo")) {
        std::fputs("usage: activations methods|threads|fifo SIZE\n", stderr);
        return 2;
    }
    if (kind == "fifo")
        time_fifo(size);
    else
        time_ring(size, kind == "threads");
    return 0;
}
