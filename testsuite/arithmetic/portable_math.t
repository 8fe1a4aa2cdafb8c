# The portable <math.h> reaches a C++ file however it is built, and leaves other files and functions alone.
use strict;
use warnings;
use Ofl;
use Test::More;

my $portable = write_file('portable.cpp', <<'END');
#include <cmath>
float native_sine(float x);
namespace game { double log(double x) { return -x; } }
float angles[64], sines[64];
int main() {
    // The portable sine of this is not the nearest float, and the C library's is.
    constexpr float folded = std::sin(2.3588197231292725f);
    volatile float x = 2.3588197231292725f;
    for (float &angle : angles)
        angle = x;
    for (int i = 0; i < 64; i++)
        sines[i] = std::sin(angles[i]);
    return sines[63] != folded || native_sine(x) == folded || game::log(x) != -x;
}
END
my $native = write_file('native.cpp', "#include <cmath>\nfloat native_sine(float x) { return std::sin(x); }\n");
my $other = compile($native, flags => ['-O0'])->{output};
for my $flags (['-O0'], ['-O3', '-ffast-math', '-flto']) {
    my $program = build([$other, $portable], flags => [@$flags, '-fplugin-arg-ofl-math=portable'])
        or BAIL_OUT("it does not build with @$flags");
    succeeded(run_program([$program]), "with @$flags");
}
done_testing;
