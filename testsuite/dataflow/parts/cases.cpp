// Small models, of which the first argument picks one. Each checks itself, or is meant to fail.
#define SC_INCLUDE_FX
#include <ofl/buffer.hpp>
#include <systemc.h>

#include <map>

using Body = std::function<void()>;

// A module with one process, whose body can be given after its ports are bound.
struct Shell : sc_module {
    Body body;

    explicit Shell(const sc_module_name &name, Body body = nullptr, bool is_method = false)
        : sc_module(name), body(std::move(body)) {
        if (is_method) {
            SC_METHOD(run);
        } else {
            SC_THREAD(run);
        }
    }
    void run() { body(); }
};

template <class T>
struct Stage : Shell {
    sc_fifo_in<T> in{"in"};
    sc_fifo_out<T> out{"out"};

    Stage(const sc_module_name &name, sc_fifo<T> &from, sc_fifo<T> &to) : Shell(name) { (*this)(from, to); }
};

// `ping` sends each value to `pong`, which sends it back.
template <class T>
struct Echo : sc_module {
    sc_fifo<T> there{"there", 1};
    sc_fifo<T> back{"back", 1};
    Stage<T> ping{"ping", back, there};
    Stage<T> pong{"pong", there, back};

    explicit Echo(const sc_module_name &name = "echo") : sc_module(name) {
        pong.body = [this] {
            for (;;)
                pong.out.write(pong.in.read());
        };
    }
    T round_trip(const T &value) {
        ping.out.write(value);
        return ping.in.read();
    }
};

struct Record {
    sc_int<7> small;
    sc_bigint<100> large;
    sc_lv<40> wires;
    sc_bv<33> bits;
    sc_logic wire;
    sc_fixed<70, 20> fixed;
    std::vector<std::pair<std::string, std::vector<bool>>> nested;

    auto members() const { return std::tie(small, large, wires, bits, wire, fixed, nested); }
};

template <>
struct ofl::codec<Record> {
    static void encode(ofl::encoder &to, const Record &r) {
        to(r.small, r.large, r.wires, r.bits, r.wire, r.fixed, r.nested);
    }
    static void decode(ofl::decoder &from, Record &r) {
        from(r.small, r.large, r.wires, r.bits, r.wire, r.fixed, r.nested);
    }
};

static_assert(ofl::has_codec<std::array<sc_uint<3>, 2>> && ofl::has_codec<sc_time> && ofl::has_codec<sc_bit>);
static_assert(!ofl::has_codec<int *> && !ofl::has_codec<std::vector<int *>> &&
              !ofl::has_codec<std::map<int, int>>);

static void send_record() {
    Echo<Record> echo;
    echo.ping.body = [&] {
        Record sent{-37,
                    "-0d123456789012345678901234567",
                    "01xz01xz01xz01xz01xz01xz01xz01xz01xz01xz",
                    0x1234567,
                    SC_LOGIC_Z,
                    "-0d1234.000000000931322574615478515625",
                    {{"one", {true, false}}, {"", {}}}};
        sc_assert(echo.round_trip(sent).members() == sent.members());
        cout << "the record came back\n";
    };
    sc_start();
}

static void add_on_device(ofl::buffer<int> &numbers, int amount) {
    int *at = numbers.write_on_device();
    size_t count = numbers.size();
    OFL_FOR (size_t i = 0; i < count; i++)
        at[i] += amount;
}

// The host fills the frame, four loops change it, and the host reads it. A frame's block is used again and
// again.
static void pass_frames() {
    enum { COUNT = 1 << 16, FRAMES = 8 };
    Echo<ofl::buffer<int>> echo;
    echo.pong.body = [&] {
        for (;;) {
            ofl::buffer<int> frame = echo.pong.in.read();
            add_on_device(frame, 100);
            add_on_device(frame, 100);
            echo.pong.out.write(frame);
        }
    };
    echo.ping.body = [&] {
        for (int number = 0; number < FRAMES; number++) {
            ofl::buffer<int> frame(COUNT);
            std::fill_n(frame.write_on_host(), COUNT, 7);
            add_on_device(frame, number);
            echo.ping.out.write(std::exchange(frame, {}));
            frame = echo.ping.in.read();
            add_on_device(frame, 1);
            // Every other frame is dropped with its newest bytes on the device.
            if (number % 2)
                sc_assert(std::count(frame.read_on_host(), frame.read_on_host() + COUNT, 208 + number) ==
                          COUNT);
        }
        ofl::buffer<int> first(1);
        *first.write_on_host() = 1;
        add_on_device(first, 1);
        ofl::buffer<int> second = first;
        add_on_device(second, 1);
        cout << "a copy is its own: " << *first.read_on_host() << " " << *second.read_on_host() << "\n";
    };
    sc_start();
}

static void offload(const std::string &what) {
    sc_signal<int> signal("signal", 3);
    Shell module("module", [&] {
        int sum = 0;
        int waits = what == "wait";
        int writes = what == "write";
        OFL_FOR (int i = 0; i < 64; i++)
            OFL_REDUCE(+ : sum) {
                if (waits)
                    sc_core::wait(1, SC_NS);
                if (writes)
                    signal.write(i);
                sum += signal.read();
            }
        cout << "sum " << sum << "\n";
    });
    sc_start();
}

// Each waits while it handles an exception, and has a megabyte on its stack.
static void wait_in_handlers() {
    auto body = [](int own) {
        volatile char frame[1 << 20];
        frame[0] = frame[sizeof frame - 1] = char(own);
        try {
            try {
                throw own;
            } catch (int) {
                sc_core::wait(own, SC_NS);
                throw;
            }
        } catch (int caught) {
            cout << caught << frame[0] + 0 << " ";
        }
    };
    Shell first("first", [&] { body(1); });
    Shell second("second", [&] { body(2); });
    sc_start();
}

// The event and the time-out are due in one delta cycle. The event has to count once for the other thread.
static void cancel_timeout() {
    sc_event tick;
    sc_spawn([&] { sc_core::wait(SC_ZERO_TIME, tick); });
    sc_spawn_options options;
    options.set_sensitivity(&tick);
    sc_spawn(
        [] {
            sc_core::wait(2);
            cout << "second tick at " << sc_time_stamp() << "\n";
        },
        "counter", &options);
    sc_spawn([&] {
        tick.notify(SC_ZERO_TIME);
        sc_core::wait(1, SC_NS);
        tick.notify();
    });
    sc_start();
}

static void report_to_own_handler() {
    sc_report_handler::set_handler([](const sc_report &report, const sc_actions &) {
        cout << report.get_msg() << " in " << report.get_process_name() << " at " << report.get_time()
             << "\n";
    });
    Shell module("module", [] {
        sc_core::wait(3, SC_NS);
        SC_REPORT_WARNING("test", "mine");
    });
    sc_start();
}

// `pong` does something to the job once the first value has come.
static void disturb(const Body &disturbance) {
    Echo<int> echo;
    echo.ping.body = [&] {
        for (;;)
            echo.round_trip(1);
    };
    echo.pong.body = [&] {
        echo.pong.in.read();
        disturbance();
    };
    sc_start();
}

static void share_without_ports() {
    sc_fifo<int> fifo("fifo", 1);
    sc_signal<int> total("total");
    Shell writer("writer", [&] {
        for (int i = 1; i <= 10; i++)
            fifo.write(i);
    });
    Shell reader("reader", [&] {
        for (int sum = 0;;)
            total = sum += fifo.read();
    });
    sc_start();
    cout << "total " << total << "\n";
}

static void deadlock() {
    Echo<int> echo;
    echo.ping.body = [&] { echo.ping.in.read(); };
    sc_mutex locks[2];
    auto take_both = [&](int first) {
        locks[first].lock();
        sc_core::wait(1, SC_NS);
        locks[!first].lock();
    };
    std::unique_ptr<Shell> left(sc_argc() > 2 ? new Shell("left", [&] { take_both(0); }) : nullptr);
    std::unique_ptr<Shell> right(sc_argc() > 2 ? new Shell("right", [&] { take_both(1); }) : nullptr);
    sc_start();
}

static void leave_port_unbound() {
    struct Lonely : Shell {
        sc_in<int> input{"input"};
        explicit Lonely(const sc_module_name &name) : Shell(name) {}
    } module("module");
    sc_start();
}

static void write_twice() {
    sc_signal<int> signal("signal");
    Shell first("first", [&] { signal = 1; });
    Shell second("second", [&] { signal = 2; });
    sc_start();
}

static void write_fifo_through_two_ports() {
    sc_fifo<int> fifos[3];
    Stage<int> first("first", fifos[0], fifos[2]);
    Stage<int> second("second", fifos[1], fifos[2]);
    sc_start();
}

static void wait_in_method() {
    Shell module(
        "module", [] { sc_core::wait(1, SC_NS); }, true);
    sc_start();
}

static void miss_deadline() {
    Shell module("module", [] {
        sc_core::wait(5, SC_NS);
        sc_core::wait(sc_time(3, SC_NS) - sc_time_stamp());
        const sc_time_tuple now = sc_time_stamp();
        std::cout << "late at " << now.value() << now.unit_symbol() << "\n";
        sc_core::wait(sc_max_time());
        std::cout << "past the end of time\n";
    });
    sc_start();
}

// Whole periods pass with nothing but a rising edge, and each run ends at another point of one.
static void count_lone_clock() {
    struct Counter : sc_module {
        sc_clock clock{"clock", 4, SC_NS};
        sc_dt::uint64 edges = 0;

        SC_CTOR(Counter) {
            SC_METHOD(count);
            sensitive << clock.posedge_event();
            dont_initialize();
        }
        void count() {
            sc_assert(sc_time_stamp() == edges * clock.period() && clock.posedge());
            sc_assert(sc_delta_count() == 3 * edges++ + 1);
        }
    } counter("counter");
    for (int run = 0; run < 4; run++) {
        sc_start(1001, SC_NS);
        std::cout << counter.edges << ":" << counter.clock.read() << " ";
    }
}

static void poll() {
    Echo<int> echo;
    echo.ping.body = [&] { echo.ping.in.num_available(); };
    sc_start();
}

static int rank() {
    return std::atoi(std::getenv("PMIX_RANK"));
}

int sc_main(int, char **argv) {
    const std::map<std::string, Body> cases = {
        {"record", send_record},
        {"frames", pass_frames},
        {"offload", [&] { offload(argv[2]); }},
        {"handlers", wait_in_handlers},
        {"timeout", cancel_timeout},
        {"report", report_to_own_handler},
        {"portless", share_without_ports},
        {"deadlock", deadlock},
        {"unbound", leave_port_unbound},
        {"two-writers", write_twice},
        {"two-ports", write_fifo_through_two_ports},
        {"wait-in-method", wait_in_method},
        {"deadline", miss_deadline},
        {"lone-clock", count_lone_clock},
        {"poll", poll},
        {"throw", [] { disturb([] { throw std::runtime_error("broken"); }); }},
        {"exit", [] { disturb([] { std::exit(7); }); }},
        {"stop", [] { disturb(sc_stop); }},
        {"leave-early", [] { rank() == 1 ? throw std::runtime_error("no input") : send_record(); }},
        {"differ", [] { rank() == 1 ? poll() : send_record(); }},
    };
    cases.at(argv[1])();
    return 0;
}
