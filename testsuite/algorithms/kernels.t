# The algorithms as a user's build meets them: their kernels, their errors, and programs without libofl.
use strict;
use warnings;
use Ofl;
use Test::More;
use Text::ParseWords qw(shellwords);

my ($package) = read_file('build/ofl-stdpar-uninstalled.pc') =~ /^Cflags: (.*)$/m;
my @STDPAR = ('-std=c++17', shellwords($package));

# This first run also has the device pass its self-test.
my %own_cache = (OFL_PROGRAM_CACHE => scratch('cache'));
my $thrower = build([write_file('thrower.cpp', <<'END')], flags => [@STDPAR]);
#include <execution>
#include <stdexcept>
#include <algorithm>
int main() try {
    int numbers[3] = {};
    std::for_each(std::execution::par, numbers, numbers + 3, [](int) { throw std::runtime_error("no mesh"); });
} catch (...) {
}
END
like(run_program([$thrower], env => \%own_cache)->{stderr}, qr/terminate called.*no mesh/s, "a callback's exception ends the program");

# The driver is made to reject each kernel, so that none is built. The launches then run on the host.
my $bench = build(['examples/bench/algorithms/main.cpp'], flags => [@STDPAR, qw(-O1 -I.)]);
my $dump = scratch('dump');
mkdir($dump);
my %tiles = (OFL_WORK_GROUPS => 'on', OFL_CACHE => 'paged', OFL_DUMP => $dump, %own_cache);
succeeded(run_program([$bench, qw(--shrink 12)], env => {%tiles, POCL_EXTRA_BUILD_FLAGS => '-no-such-option'}),
    'the benchmark runs');
my @grouped = grep { read_file($_) =~ /^#define OFL_GROUPED 1$/m } glob("$dump/*.cl");
is(scalar @grouped, 9, 'the scans and both sorts use work-groups');
is_deeply([grep { read_file($_) =~ /^\s+OFL_(?:LOAD|STORE)\((?:outer|either|local), \d+, [bv]/m } @grouped], [],
    'their accesses have no lookups, and their arrays are in the scratch-pad');

my $plain = write_file('plain.c', qq{#include "c_cases.h"\nint main(void) { check_all(); }\n});
my $object = compile($plain, plain => 1, flags => [qw(-O1 -Wall -Wextra -Werror -Itestsuite/algorithms)]);
succeeded($object, 'the C interface compiles without the plugin');
succeeded(run([compiler($plain), $object->{output}, '-o', scratch('plain')]), 'it links without libofl');
succeeded(run([scratch('plain')]), 'it gives the same results');

for my $case (['ofl_exclusive_scan(shorts, shorts, 2)', qr/a scan takes/], ['ofl_inclusive_scan(ints, floats, 2)', qr/a scan takes/],
    ['ofl_sort_by_key(ints, triples, 2)', qr/a sort takes/], ['ofl_sort(names, 2)', qr/a sort takes/]) {
    my $source = write_file('wrong.c', "#include <ofl.h>\nshort shorts[2]; int ints[2]; float floats[2];\n"
        . "char triples[2][3], *names[2];\nint main(void) { return $case->[0]; }\n");
    like(compile($source)->{stderr}, $case->[1], "$case->[0] is refused");
}

# Not sorting costs ofl_prepare nothing, and scanning costs it that scan alone.
my $scanner = build([write_file('scanner.c', <<'END')], flags => ['-O0']);
#include <ofl.h>
int main(int count, char **words) {
    int sums[2] = {1, 2};
    return ofl_prepare() || (count > 1 && ofl_inclusive_scan(sums, sums, 2));
}
END
$dump = scratch('prepared');
mkdir($dump);
run_program([$scanner], env => {OFL_DUMP => $dump, %own_cache, POCL_EXTRA_BUILD_FLAGS => '-no-such-option'});
my @prepared = map {s{.*/}{}r} glob("$dump/*.cl");
ok(@prepared && !grep({ !/^scan_template/ } @prepared), 'ofl_prepare builds only the algorithms that are called') or diag("@prepared");

done_testing();
