# What the profile says of a block's inside, and of loops that go through one template.
use strict;
use warnings;
use Ofl;
use Test::More;

my $steps = join '', map { "x = (x ^ x >> 7) * " . (2 * $_ + 3) . "u + k;\n" } 1 .. 60;
my $source = write_file('frame.cpp', <<"END");
#include <ofl.h>
#include <string>
template <class F> void parallel_for(int n, F f) { __offload_for (int i = 0; i < n; i++) f(i); }
__outer_call int roll() { return 4; }
__attribute__((always_inline)) inline int twice_rolled() { return roll(); }
__attribute__((noipa)) unsigned heavy(unsigned x) { for (unsigned k = 0; k < 20000; k++) { $steps } return x; }
__attribute__((noipa)) unsigned light(unsigned x) { unsigned k = 1; $steps return x; }
unsigned cells[32];
struct World {
    void update() { parallel_for(32, [](int i) { cells[i] = light(heavy(i)) + twice_rolled() * twice_rolled(); }); }
};
int main(int, char **names) {
    World().update();
    return std::string(names[0]).empty();
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');
my $result = run_program([$program], env => {OFL_PROFILE => 1});
succeeded($result, 'it runs');
my $profile = $result->{stderr};
like($profile, qr/^ +in .*parallel_for<World::update\(\)::\{lambda\(int\)#1\}>/m, 'the loop is named after its caller');
my ($hottest) = $profile =~ /^ +\d+% in (\w+)/m;
is($hottest, 'heavy', 'the hottest function comes first');
is_deeply([$profile =~ /^ +frame\.cpp:5: host calls of roll\(\): (\d+)$/mg], [64], 'a line is there once');

my $prepared = build([write_file('prepared.c', <<'END')], flags => ['-O2']) or BAIL_OUT('it does not build');
#include <ofl.h>
int cells[64];
int main(void) {
    ofl_prepare();
    __offload_for (int i = 0; i < 64; i++) cells[i] = i;
}
END
like(run_program([$prepared], env => {OFL_PROFILE => 1, OFL_CACHE => 'paged'})->{stderr}, qr/no access needs the cache/,
    'of the kernels that were prepared, the notes are those of the one that ran');
done_testing;
