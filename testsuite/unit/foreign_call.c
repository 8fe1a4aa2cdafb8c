// Calls through signatures, against functions that GCC compiled: every way that the ABI passes a value.
#include "libofl/ffi/foreign_call.h"
#include "tap.h"

#include <complex.h>
#include <stdint.h>

union cell {
    long integer;
    const void *pointer;
    float narrow;
    double wide;
    long double extended;
    __int128 huge;
};

struct mixed {
    int count;
    float part;
    double whole;
};

struct __attribute__((packed)) packed {
    char tag;
    int value;
};

struct three {
    char bytes[3];
};

struct large {
    long words[5];
};

static struct arena arena;

static void call(const char *signature, void *target, union cell *area) {
    struct foreign_call prepared;
    foreign_call_prepare(&arena, &prepared, signature);
    if (tap_ok(!prepared.refusal, signature))
        foreign_call_make(&prepared, target, area);
}

static short add_narrow(signed char a, unsigned char b, short c) {
    return (short)(a + b + c);
}

// The struct takes the last integer register, after a vector register is already in use.
static double use_last_register(double first, long a, long b, long c, long d, long e, struct mixed mixed) {
    return first + (double)(a + b + c + d + e) + mixed.count + mixed.part + mixed.whole;
}

// One integer register is left, so the wide integer goes on the stack and the one after it does not.
static __int128 skip_register(long a, long b, long c, long d, long e, __int128 huge, long last) {
    return huge + a + b + c + d + e + last * 100;
}

static struct mixed make_mixed(float part) {
    return (struct mixed){7, part, 2.5};
}

static struct packed bump_packed(struct packed packed) {
    packed.value += packed.tag;
    return packed;
}

static struct three reverse(struct three three) {
    return (struct three){{three.bytes[2], three.bytes[1], three.bytes[0]}};
}

static struct large scale(struct large large, long factor) {
    large.words[4] *= factor;
    return large;
}

static long double _Complex pair(long double real, double _Complex other) {
    return real + other;
}

static void test_scalars(void) {
    union cell narrow[] = {{0}, {.integer = 0x7ff}, {.integer = -1}, {.integer = -300}};
    call("h(bBh)", add_narrow, narrow);
    tap_ok((short)narrow[0].integer == -46, "narrow integers are extended by their own sign");

    char text[64];
    union cell printed[] = {
        {0},           {.pointer = text}, {.integer = sizeof text}, {.pointer = "%g %ld %Lg"},
        {.wide = 1.5}, {.integer = -9},   {.extended = 0.25L},
    };
    call("i(plp.dle)", snprintf, printed);
    tap_same_text(text, "1.5 -9 0.25", "a variadic call");

    union cell huge[] = {{0}, {1}, {1}, {1}, {1}, {1}, {.huge = (__int128)1 << 100}, {2}};
    call("q(lllllql)", skip_register, huge);
    tap_ok(huge[0].huge == ((__int128)1 << 100) + 205, "__int128 on the stack and as a result");
}

static void test_structs_in_registers(void) {
    struct mixed mixed = {1, 0.5F, 0.25};
    union cell last[] = {{0}, {.wide = 100}, {1}, {2}, {3}, {4}, {5}, {.pointer = &mixed}};
    call("d(dlllll{16,8,IS})", use_last_register, last);
    tap_ok(last[0].wide == 116.75, "a struct in both kinds of register");

    call("{16,8,IS}(f)", make_mixed, (union cell[]){{0}, {.pointer = &mixed}, {.narrow = 3}});
    tap_ok(mixed.count == 7 && mixed.part == 3 && mixed.whole == 2.5, "the same as a result");

    struct three threes[] = {{{1, 2, 3}}, {{0}}, {{9, 9, 9}}};
    call("{3,1,I}({3,1,I})", reverse, (union cell[]){{0}, {.pointer = &threes[1]}, {.pointer = &threes[0]}});
    tap_ok(threes[1].bytes[0] == 3 && threes[2].bytes[0] == 9, "a short result leaves its neighbour alone");
}

static void test_structs_in_memory(void) {
    struct packed packed[] = {{3, 40}, {0}};
    call("{5,1,M}({5,1,M})", bump_packed, (union cell[]){{0}, {.pointer = &packed[1]}, {.pointer = packed}});
    tap_ok(packed[1].value == 43 && packed[0].value == 40, "a small struct that the ABI puts in memory");

    struct large large[] = {{{1, 2, 3, 4, 5}}, {{0}}};
    call("{40,8,M}({40,8,M}l)", scale, (union cell[]){{0}, {.pointer = &large[1]}, {.pointer = large}, {3}});
    tap_ok(large[1].words[4] == 15 && large[0].words[4] == 5, "a large struct is copied");

    double _Complex other = 1 + 2 * I;
    long double _Complex sum = 0;
    call("{32,16,C}(e{16,8,SS})", pair,
         (union cell[]){{0}, {.pointer = &sum}, {.extended = 4}, {.pointer = &other}});
    tap_ok(sum == 5 + 2 * I, "complex numbers");
}

typedef float four_floats __attribute__((vector_size(16)));

struct matrix {
    _Alignas(64) float cells[16];
};

// The last vector finds no register left.
static four_floats blend(double a, four_floats b, double c, double d, double e, double f, double g,
                         four_floats h, four_floats last) {
    return b * (float)(a + c + d + e + f + g) + h - last;
}

static long trace(struct large before, struct matrix matrix, long double after, long scale) {
    const void *volatile address = &matrix;
    long misalignment = (long)((uintptr_t)address % 64);
    return before.words[4] + (long)(matrix.cells[0] + matrix.cells[15] + after) * scale + misalignment;
}

static void test_vectors_and_alignment(void) {
    four_floats vectors[] = {{1, 2, 3, 4}, {10, 20, 30, 40}, {5, 6, 7, 8}, {0}};
    union cell area[] = {{0},
                         {.pointer = &vectors[3]},
                         {.wide = 1},
                         {.pointer = &vectors[0]},
                         {.wide = 1},
                         {.wide = 0},
                         {.wide = 0},
                         {.wide = 0},
                         {.wide = 1},
                         {.pointer = &vectors[1]},
                         {.pointer = &vectors[2]}};
    call("{16,16,SU}(d{16,16,SU}ddddd{16,16,SU}{16,16,SU})", blend, area);
    tap_ok(vectors[3][0] == 8 && vectors[3][3] == 44, "whole vectors, in registers and on the stack");

    struct large large = {{0, 0, 0, 0, 5}};
    struct matrix matrix = {{[0] = 1, [15] = 2}};
    union cell aligned[] = {{0}, {.pointer = &large}, {.pointer = &matrix}, {.extended = 4}, {100}};
    call("l({40,8,M}{64,64,M}el)", trace, aligned);
    tap_ok(aligned[0].integer == 705, "a struct that is aligned to more than the stack");
}

static void test_refusals(void) {
    static const char *const signatures[] = {"v({32,32,SU})", "{32,32,SU}()", "i(p"};
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        struct foreign_call prepared;
        foreign_call_prepare(&arena, &prepared, signatures[i]);
        tap_ok(prepared.refusal, "what libffi would pass wrongly is refused");
    }
}

int main(void) {
    test_scalars();
    test_structs_in_registers();
    test_structs_in_memory();
    test_vectors_and_alignment();
    test_refusals();
    arena_release(&arena);
    return tap_done();
}
