// Random models, for Accellera's kernel and ours to run alike.
//
//   random_model tangle FIRST LAST    For each seed, processes of all kinds that share everything. Each draws
//   its
//                                     next action from one generator, so any change in their order shows.
//   random_model wired SEED           Modules that share only signals and fifos, through ports, and that
//   poll. random_model blocking SEED        Modules that only block on fifos, and wait for time.
#define SC_INCLUDE_DYNAMIC_PROCESSES
#include <systemc>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sys/wait.h>
#include <unistd.h>

using namespace sc_core;

struct Dice {
    uint64_t state;

    int operator()(int sides) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        return int((state >> 33) % unsigned(sides));
    }
};

static Dice roll;

template <class T>
T &any(sc_vector<T> &things) {
    return things[roll(int(things.size()))];
}

struct Tangle : sc_module {
    sc_vector<sc_clock> clocks{"clock"};
    sc_vector<sc_signal<int, SC_UNCHECKED_WRITERS>> numbers{"number", 3};
    sc_vector<sc_signal<bool, SC_UNCHECKED_WRITERS>> flags{"flag", 2};
    sc_vector<sc_buffer<int, SC_UNCHECKED_WRITERS>> buffers{"buffer", 1};
    sc_vector<sc_event> events{"event", 4};
    sc_fifo<int> fifo{"fifo", 1 + roll(3)};
    sc_mutex mutex{"mutex"};
    sc_semaphore semaphore{"semaphore", 1};
    sc_event_queue queue{"queue"};
    // Most of a calm model's processes only wait for their clock, as those do that run from its lists.
    bool is_calm = roll(2);
    // A thread may end while it holds the mutex, and must not leave its address to a new one.
    std::vector<sc_process_handle> spawned;
    int spawns_left = 6;
    int actions_left = 1500;

    SC_CTOR(Tangle) {
        clocks.init(1 + !roll(3), [](const char *name, size_t) {
            sc_time period(2 + 2 * roll(3), SC_NS);
            return new sc_clock(name, period, 0.5, sc_time(roll(3), SC_NS), roll(2));
        });
        for (int count = 2 + roll(7); count > 0; count--)
            spawn();
        SC_CTHREAD(think, any(clocks));
        if (roll(2))
            reset_signal_is(flags[0], true);
    }

    const sc_event &some_event() {
        switch (roll(8)) {
        case 0:
            return any(numbers).value_changed_event();
        case 1:
            return any(flags).posedge_event();
        case 2:
            return any(clocks).negedge_event();
        case 3:
            return any(buffers).default_event();
        case 4:
            return roll(2) ? fifo.data_written_event() : queue.default_event();
        default:
            return any(events);
        }
    }

    sc_process_handle spawn(bool may_be_method = true) {
        sc_spawn_options options;
        bool is_method = may_be_method && roll(2);
        if (is_method)
            options.spawn_method();
        if (roll(2))
            options.dont_initialize();
        options.set_sensitivity(is_calm || roll(2) ? &any(clocks).posedge_event() : &some_event());
        if (!roll(is_calm ? 12 : 3))
            options.set_sensitivity(&some_event());
        if (!roll(5))
            options.reset_signal_is(flags[0], true);
        if (!roll(is_calm ? 12 : 5))
            options.async_reset_signal_is(flags[1], true);
        return spawned.emplace_back(
            sc_spawn([this, is_method] { is_method ? react() : think(); }, nullptr, &options));
    }

    void note() {
        std::printf("%s at %s + %d:", sc_get_current_process_handle().name(),
                    sc_time_stamp().to_string().c_str(), int(sc_delta_count()));
        for (const auto &number : numbers)
            std::printf(" %d%s", number.read(), number.event() ? "!" : "");
        std::printf(" %d%d %d%d %d/%d\n", flags[0].read(), flags[1].read(), clocks[0].read(),
                    clocks[0].event(), fifo.num_available(), fifo.num_free());
        if (--actions_left == 0)
            sc_stop();
    }

    void act() {
        int value = roll(3);
        switch (roll(is_calm ? 40 : 14)) {
        case 0:
            any(flags).write(!value);
            break;
        case 1:
            any(buffers).write(value);
            break;
        case 2:
            any(events).notify();
            break;
        case 3:
            any(events).notify(SC_ZERO_TIME);
            break;
        case 4:
            any(events).notify(1 + value, SC_NS);
            break;
        case 5:
            any(events).cancel();
            break;
        case 6:
            fifo.nb_write(value);
            break;
        case 7:
            std::printf("took %d\n", fifo.nb_read(value) ? value : -1);
            break;
        case 8:
            queue.notify(1 + value, SC_NS);
            break;
        case 9:
            if (!roll(20))
                sc_pause();
            break;
        default:
            any(numbers).write(value);
        }
    }

    // Calls wait or next_trigger with one of their forms.
    template <class Function>
    void choose_condition(Function function) {
        sc_time time(roll(4), SC_NS);
        // When an event cancels a time-out of zero, Accellera's kernel fires another event twice.
        sc_time timeout(1 + roll(3), SC_NS);
        const sc_event &first = some_event();
        const sc_event &second = some_event();
        switch (roll(is_calm ? 300 : 10)) {
        case 0:
            return function(time);
        case 1:
            return function(first);
        case 2:
            return function(first | second);
        case 3:
            return function(first & second);
        case 4:
            return function(timeout, first);
        case 5:
            return function(timeout, first | second);
        case 6:
            return function(timeout, first & second);
        default:
            return function();
        }
    }

    void react() {
        note();
        // An asynchronous reset runs a method within the update phase, where little is allowed.
        if (flags[1].read())
            return;
        act();
        choose_condition([](const auto &...condition) { sc_core::next_trigger(condition...); });
    }

    void block() {
        switch (roll(6)) {
        case 0:
            fifo.write(roll(9));
            break;
        case 1:
            std::printf("read %d\n", fifo.read());
            break;
        case 2:
            mutex.lock();
            wait();
            mutex.unlock();
            break;
        case 3:
            semaphore.wait();
            wait(1, SC_NS);
            semaphore.post();
            break;
        case 4:
            wait(1 + roll(3));
            break;
        default:
            if (spawns_left-- > 0)
                wait(sc_time(9, SC_NS), spawn(false).terminated_event());
        }
    }

    void think() {
        struct Farewell {
            ~Farewell() { std::printf("leaves, unwinding %d\n", sc_is_unwinding()); }
        } farewell;
        for (bool is_clocked = sc_get_current_process_handle().proc_kind() == SC_CTHREAD_PROC_;
             roll(is_calm ? 400 : 40);) {
            note();
            act();
            if (is_clocked)
                wait(roll(is_calm ? 100 : 3) ? 1 : 2);
            else if (roll(is_calm ? 200 : 5))
                choose_condition([](const auto &...condition) { sc_core::wait(condition...); });
            else
                block();
        }
    }
};

static void run_tangle() {
    if (!roll(4))
        sc_set_stop_mode(SC_STOP_IMMEDIATE);
    // Which events a process may notify while it runs is not the point here.
    sc_report_handler::set_actions(SC_WARNING, SC_DO_NOTHING);
    Tangle &tangle = *new Tangle("tangle");
    sc_trace_file *file = roll(4) ? nullptr : sc_create_vcd_trace_file("tangle");
    sc_trace(file, tangle.clocks[0], "clock");
    sc_trace(file, tangle.numbers[0], "tangle.number");
    sc_trace(file, tangle.flags[0], "tangle.inner.flag");
    sc_trace(file, tangle.events[0], "event");
    for (int round = 0; round < 12 && sc_get_status() != SC_STOPPED; round++) {
        sc_start(roll(3) ? roll(150) : 0, SC_NS);
        std::printf("at rest at %s + %d\n", sc_time_stamp().to_string().c_str(), int(sc_delta_count()));
        if (roll(2))
            any(tangle.numbers).write(roll(3));
    }
    if (!file)
        return;
    sc_close_vcd_trace_file(file);
    std::ifstream text("tangle.vcd");
    std::string waves(std::istreambuf_iterator<char>(text), {});
    std::puts(waves.c_str() + std::min(waves.size(), waves.find("$timescale")));
    std::remove("tangle.vcd");
}

// Has its own generator, and folds all that it sees into a hash.
struct Node : sc_module {
    sc_in<bool> clock;
    sc_vector<sc_in<sc_dt::sc_uint<9>>> inputs{"input"};
    sc_out<sc_dt::sc_uint<9>> output;
    sc_fifo_in<std::string> in;
    sc_fifo_out<std::string> out;
    Dice own{uint64_t(roll(1 << 30))};
    uint64_t hash = 0;
    bool is_wired;
    bool is_first;

    SC_HAS_PROCESS(Node);
    Node(const sc_module_name &name, bool is_wired, bool is_first)
        : sc_module(name), is_wired(is_wired), is_first(is_first) {
        inputs.init(2);
        SC_THREAD(run);
        if (!is_wired)
            return;
        sensitive << clock.pos() << inputs[0];
        SC_METHOD(watch);
        sensitive << inputs[1];
    }

    void see(uint64_t value) {
        hash = (hash + value + sc_time_stamp().value() + (is_wired ? sc_delta_count() : 0)) * 1000003;
    }
    void watch() { seen += (inputs[1].read() + 1) * (sc_delta_count() + 1); }
    uint64_t seen = 0;

    void run() {
        if (is_first)
            out.write("first");
        for (int turn = 0; turn < 60; turn++) {
            std::string text;
            if (!is_wired || !own(4))
                in.read(text);
            else if (!in.nb_read(text))
                see(in.num_available() + 2 * out.num_free());
            see(std::hash<std::string>()(text));
            if (is_wired) {
                see(inputs[0].read());
                output.write(hash >> 40);
                own(2) ? wait() : wait(own(3), SC_NS);
            } else if (!own(4)) {
                wait(own(5), SC_NS);
            }
            if (!text.empty())
                out.write(std::string(1 + own(30), char('a' + hash % 26)));
        }
    }
    void end_of_simulation() override { std::printf("%s: %lx\n", name(), hash + seen); }
};

static void run_ring(bool is_wired) {
    int count = 3 + roll(4);
    sc_clock clock("clock", 4, SC_NS);
    sc_vector<sc_signal<sc_dt::sc_uint<9>>> wires("wire", count);
    sc_vector<sc_fifo<std::string>> fifos(
        "fifo", count, [](const char *name, size_t) { return new sc_fifo<std::string>(name, 2 + roll(3)); });
    sc_vector<Node> nodes("node", count, [&](const char *name, size_t index) {
        return new Node(name, is_wired, index % 2 == 0);
    });
    for (int i = 0; i < count; i++) {
        nodes[i].clock(clock);
        nodes[i].inputs[0](any(wires));
        nodes[i].inputs[1](any(wires));
        nodes[i].output(wires[i]);
        nodes[i].in(fifos[i]);
        nodes[i].out(fifos[(i + 1) % count]);
    }
    for (int round = 0; round < 4; round++) {
        sc_start(1 + roll(90), SC_NS);
        std::printf("main %d at %s:", round, sc_time_stamp().to_string().c_str());
        for (int i = 0; i < count; i++)
            std::printf(" %d/%d", wires[i].read().to_int(), fifos[i].num_available());
        std::printf(" %d\n", is_wired ? int(sc_delta_count()) : 0);
    }
    sc_stop();
}

int sc_main(int argc, char **argv) {
    std::string kind = argv[1];
    if (kind != "tangle") {
        roll.state = std::atoi(argv[2]);
        run_ring(kind == "wired");
        return 0;
    }
    // A process can elaborate only once.
    for (int seed = std::atoi(argv[2]); seed <= std::atoi(argv[argc - 1]); seed++) {
        std::printf("seed %d\n", seed);
        std::fflush(stdout);
        if (fork() == 0) {
            roll.state = seed;
            run_tangle();
            std::fflush(stdout);
            _exit(0);
        }
        int status = 0;
        if (::wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
