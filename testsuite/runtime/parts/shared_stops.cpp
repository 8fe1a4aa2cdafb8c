// Stops shared loops in each way, early and late in their range, and checks what they leave behind.
#include "expect.h"

#include <initializer_list>
#include <ofl.h>

constexpr long count = 20000;
constexpr long nowhere = -1;

static unsigned cells[count];
static long failed_iteration;

static unsigned scramble(unsigned value) {
    for (int round = 0; round < 400; round++)
        value = (value ^ value >> 13) * 0x2545f491 + 1;
    return value | 1;
}

// How many cells are filled. Empties them.
static long take_filled() {
    long filled = 0;
    for (long i = 0; i < count; i++) {
        EXPECT(cells[i] == 0 || cells[i] == scramble(i));
        filled += cells[i] != 0;
        cells[i] = 0;
    }
    return filled;
}

// A trap would end the host's threads, so only the devices have one.
static __offload_handle_t fill(long faulty, long &total) {
    return __offload(faulty) {
        __offload_for (long i = 0; i < count; i++)
            __reduce(+ : total) {
                if (ofl_on_device() && i >= faulty)
                    __builtin_trap();
                cells[i] = scramble(i);
                total++;
            }
    };
}

struct Scrambler {
    virtual unsigned operator()(unsigned value) const { return scramble(value); }
};

static Scrambler *make_scrambler() {
    return new Scrambler;
}

static const Scrambler &scrambler() {
    static const Scrambler *const only = make_scrambler();
    return *only;
}

static long thrown_at(long faulty) {
    try {
        __offload_for (long i = 0; i < count; i++) {
            if (i == faulty)
                throw long{i};
            cells[i] = scrambler()(i);
        }
    } catch (long iteration) {
        return iteration;
    }
    return nowhere;
}

// A loop's first launches that end well are always shared, so these come before and between those.
int main() {
    ofl_set_error_handler([](const ofl_error *error) { failed_iteration = error->iteration; });
    for (const long faulty : {0L, count / 2, count - 1, nowhere}) {
        EXPECT(thrown_at(faulty) == faulty);
        EXPECT((take_filled() == count) == (faulty == nowhere));
    }
    for (const long faulty : {0L, count / 100}) {
        long total = 5;
        const int code = __offload_join(fill(faulty, total));
        // The host may have taken every iteration that would have failed.
        if (code == OFL_OK)
            EXPECT(take_filled() == count && total == 5 + count);
        else
            EXPECT(code == OFL_ERROR_TRAP && failed_iteration >= faulty && take_filled() < count &&
                   total == 5);
    }
    for (const long nanoseconds : {100000, 1000000, 3000000, -1}) {
        long total = 0;
        __offload_handle_t handle = fill(count, total);
        ofl_wait(handle, nanoseconds);
        ofl_cancel(handle);
        const int code = __offload_join(handle);
        EXPECT(total == take_filled() && (code == OFL_CANCELLED || (code == OFL_OK && total == count)));
    }
}
