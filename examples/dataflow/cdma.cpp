// A CDMA radio link, one chip to a clock cycle. Each user's bits become QPSK symbols, which are spread by
// that user's Walsh code and by a scrambling code that all share. The air adds the users and noise. Each
// receiver correlates with its own code, and a checker counts the bits that came out wrong.
//
//   source - mapper - spreader -+         +- despreader - slicer - checker
//   source - mapper - spreader -+- air ---+- despreader - slicer - checker
//   ...
//
//   cdma [SYMBOLS]
#include <systemc>

#include "examples/support/clock.h"
#include "examples/support/random.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

using namespace sc_core;

constexpr int users = 4;
constexpr int chips_of_symbol = 16;
constexpr int amplitude = 64;

struct Sample {
    int real = 0;
    int imaginary = 0;

    bool operator==(const Sample &other) const { return real == other.real && imaginary == other.imaginary; }
};

// Accellera's library wants these two.
std::ostream &operator<<(std::ostream &out, const Sample &sample) {
    return out << sample.real << ',' << sample.imaginary;
}

void sc_trace(sc_trace_file *file, const Sample &sample, const std::string &name) {
    sc_trace(file, sample.real, name + ".real");
    sc_trace(file, sample.imaginary, name + ".imaginary");
}

// 1 or -1.
static int code(int user, unsigned chip) {
    unsigned walsh = __builtin_parity(unsigned(user + 1) & chip % chips_of_symbol);
    return (walsh ^ scramble(chip)) & 1 ? -1 : 1;
}

static int pair_of_bits(int user, unsigned symbol) {
    return int(scramble(symbol * users + unsigned(user)) >> 30);
}

// Runs `step` at each rising edge. Every such stage delays its values by a cycle.
struct Clocked : sc_module {
    sc_in<bool> clock{"clock"};
    int user;

    SC_HAS_PROCESS(Clocked);
    Clocked(const sc_module_name &name, int user, int delay) : sc_module(name), user(user), chip(-delay) {
        SC_METHOD(tick);
        sensitive << clock.pos();
        dont_initialize();
    }
    virtual void step(unsigned chip) = 0;

private:
    void tick() {
        if (chip >= 0)
            step(unsigned(chip));
        chip++;
    }

    long chip;
};

struct Source : Clocked {
    sc_out<int> bits{"bits"};

    Source(const sc_module_name &name, int user) : Clocked(name, user, 0) {}
    void step(unsigned chip) override {
        if (chip % chips_of_symbol == 0)
            bits.write(pair_of_bits(user, chip / chips_of_symbol));
    }
};

SC_MODULE(Mapper) {
    sc_in<int> bits{"bits"};
    sc_out<Sample> symbol{"symbol"};

    SC_CTOR(Mapper) {
        SC_METHOD(map);
        sensitive << bits;
    }
    void map() {
        symbol.write({bits.read() & 1 ? -amplitude : amplitude, bits.read() & 2 ? -amplitude : amplitude});
    }
};

struct Spreader : Clocked {
    sc_in<Sample> symbol{"symbol"};
    sc_out<Sample> out{"out"};

    Spreader(const sc_module_name &name, int user) : Clocked(name, user, 1) {}
    void step(unsigned chip) override {
        int sign = code(user, chip);
        out.write({sign * symbol.read().real, sign * symbol.read().imaginary});
    }
};

struct Air : Clocked {
    sc_vector<sc_in<Sample>> in{"in", users};
    sc_out<Sample> out{"out"};
    uint32_t seed = 1;

    explicit Air(const sc_module_name &name) : Clocked(name, 0, 2) {}
    // Nearly Gaussian, and as strong as one user.
    int noise() {
        uint32_t bits = random_bits(&seed);
        return (int((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255) + (bits >> 24)) - 510) * amplitude /
               148;
    }
    void step(unsigned) override {
        Sample sum{noise(), noise()};
        for (const sc_in<Sample> &chip : in) {
            sum.real += chip.read().real;
            sum.imaginary += chip.read().imaginary;
        }
        out.write(sum);
    }
};

struct Despreader : Clocked {
    sc_in<Sample> in{"in"};
    sc_out<Sample> symbol{"symbol"};
    Sample sum;

    Despreader(const sc_module_name &name, int user) : Clocked(name, user, 3) {}
    void step(unsigned chip) override {
        int sign = code(user, chip);
        sum.real += sign * in.read().real;
        sum.imaginary += sign * in.read().imaginary;
        if (chip % chips_of_symbol == chips_of_symbol - 1)
            symbol.write(std::exchange(sum, {}));
    }
};

SC_MODULE(Slicer) {
    sc_in<Sample> symbol{"symbol"};
    sc_out<int> bits{"bits"};

    SC_CTOR(Slicer) {
        SC_METHOD(slice);
        sensitive << symbol;
    }
    void slice() {
        bits.write((symbol.read().real < 0) + 2 * (symbol.read().imaginary < 0));
    }
};

struct Checker : Clocked {
    sc_in<int> bits{"bits"};
    sc_out<int> errors{"errors"};

    Checker(const sc_module_name &name, int user) : Clocked(name, user, 3 + chips_of_symbol) {}
    void step(unsigned chip) override {
        if (chip % chips_of_symbol == 0)
            errors.write(errors.read() +
                         __builtin_popcount(bits.read() ^ pair_of_bits(user, chip / chips_of_symbol)));
    }
};

struct User : sc_module {
    sc_signal<int> sent{"sent"};
    sc_signal<int> received{"received"};
    sc_signal<int> errors{"errors"};
    sc_signal<Sample> symbol{"symbol"};
    sc_signal<Sample> chips{"chips"};
    sc_signal<Sample> estimate{"estimate"};
    Source source;
    Mapper mapper{"mapper"};
    Spreader spreader;
    Despreader despreader;
    Slicer slicer{"slicer"};
    Checker checker;

    User(const sc_module_name &name, int user, sc_clock &clock, sc_signal<Sample> &antenna)
        : sc_module(name), source("source", user), spreader("spreader", user), despreader("despreader", user),
          checker("checker", user) {
        source(clock, sent);
        mapper(sent, symbol);
        spreader(clock, symbol, chips);
        despreader(clock, antenna, estimate);
        slicer(estimate, received);
        checker(clock, received, errors);
    }
};

int sc_main(int argc, char **argv) {
    int symbols = argc > 1 ? std::atoi(argv[1]) : 50000;
    if (symbols <= 0) {
        std::fputs("usage: cdma [SYMBOLS]\n", stderr);
        return 2;
    }
    sc_clock clock("clock", 260, SC_NS);
    sc_signal<Sample> antenna("antenna");
    sc_vector<User> links("user", users, [&](const char *name, size_t user) {
        return new User(name, int(user), clock, antenna);
    });
    Air air("air");
    air.clock(clock);
    air.out(antenna);
    for (int user = 0; user < users; user++)
        air.in[user](links[user].chips);

    double cycles = double(symbols) * chips_of_symbol + 4;
    double start = seconds_now();
    sc_start(clock.period() * cycles);
    double seconds = seconds_now() - start;
    int errors = 0;
    for (const User &user : links)
        errors += user.errors.read();
    long bits = 2L * users * symbols;
    std::printf("CDMA: %d of %ld bits are wrong, at %.1f ns a cycle\n", errors, bits, 1e9 * seconds / cycles);
    // Despreading gains 12 dB, which leaves about three errors in 100,000 bits.
    return errors > 2 + bits / 5000;
}
