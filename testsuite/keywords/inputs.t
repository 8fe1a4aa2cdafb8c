# The keywords mean the same however the source reaches the compiler.
use strict;
use warnings;

use Ofl;
use Test::More;

my $header = <<'END';
static inline int sum_below(int limit) {
    int sum = 0;
    __offload_for (int i = 0; i < limit; i++) __reduce(+: sum)
        sum += i;
    return sum;
}
END

my $main = <<'END';
#include "sum.h"
#include <stdio.h>
static int total = 1;
#define total (total + 0)
int main(void) {
    int größe = sum_below(5), line = 0;
    __offload_handle_t handle = __offload(größe) {
        line = __builtin_LINE() + \
            100 * größe;
    };
    int failed = __offload_join(handle);
#ifdef __OFFLOAD__
    printf("%d %d %d %d\n", failed, total, line, __builtin_LINE());
#endif
    return 0;
}
END

sub prints_answer {
    my ($source, $name, @flags) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $program = build([$source], flags => [qw(-Wall -Wextra -Wpedantic -Werror), @flags]) or return fail($name);
    is(run([$program], env => {OFL_DEVICE => 'serial'})->{stdout}, "0 1 1008 13\n", $name);
    return $program;
}

sub write_sources {
    my ($folder, $suffix, $change) = @_;
    $change //= sub { $_[0] };
    write_file("$folder/sum.h", $change->($header));
    return write_file("$folder/main.$suffix", $change->($main));
}

my $plain = write_sources('plain', 'c');
prints_answer($plain, $_, $_) for qw(-std=c99 -std=c17 -ftrack-macro-expansion=0);
my $program = prints_answer($plain, 'link-time optimisation', qw(-O2 -flto));
like(run([qw(readelf -lW), $program])->{stdout}, qr/GNU_STACK.* RW /, 'the stack is not executable');

for my $suffix (qw(c cpp)) {
    my $source = write_sources("system $suffix", $suffix, sub { $_[0] =~ s/^(?=static inline)/#pragma GCC system_header\n#include <ofl.h>\n/r =~ s/__offload_for/OFL_FOR/r });
    prints_answer($source, "$suffix with OFL_FOR in a system header", '-Wshadow');
}

my $as_windows_saves = sub { "\xef\xbb\xbf" . $_[0] =~ s/\n/\r\n/gr =~ s/    /\t/gr };
for my $suffix (qw(c cpp)) {
    prints_answer(write_sources("mein Spiel für $suffix", $suffix, $as_windows_saves),
        "$suffix with a byte-order mark, CRLF, tabs and an awkward path");

    my $source = write_sources($suffix, $suffix);
    my @compiler = (compiler($source), plugin_flags());
    for my $flags ([], ['-g3'], ['-fdirectives-only']) {
        my $text = scratch($suffix eq 'c' ? 'main.i' : 'main.ii');
        run([@compiler, @$flags, '-E', $source, '-o', $text]);
        like(read_file($text), qr/__offload_for \(int i/, "$suffix: -E @$flags keeps the keywords");
        prints_answer($text, "$suffix preprocessed with -E @$flags", @$flags, '-Wno-pedantic');
    }

    # Its text is then replaced, to show that it is not read.
    my $precompiled = scratch("$suffix/sum.h");
    my @language = ('-Wpedantic', '-x', $suffix eq 'c' ? 'c-header' : 'c++-header');
    run([@compiler, @language, $precompiled]);
    write_file($precompiled, "#error the precompiled header was not used\n");
    prints_answer($source, "$suffix with a loop in a precompiled header");

    write_file($precompiled, "static inline int sum_below(int limit) { return limit * (limit - 1) / 2; }\n");
    run([compiler($source), @language, $precompiled]);
    prints_answer($source, "$suffix with a header that was precompiled without the plugin");
}

my $loop = write_file('old.cpp', "void f(int *a) {\n" . "    __offload_for (int i = 0; i < 9; i++) a[i] = i;\n" x 2 . "}\n");
for (['-m32', 'needs 64-bit pointers'], ['-std=c++98', 'needs C\+\+11']) {
    my ($flag, $message) = @$_;
    like(join('|', compile($loop, flags => [$flag])->{stderr} =~ /error: (.*)/g), qr/^[^|]*$message[^|]*$/,
        "$flag gets one message");
}

my $profiled = write_file('profiled.cpp', <<'END');
#include <vector>
int main() {
    std::vector<int> squares(9);
#pragma GCC unroll 2
    __offload_for (int i = 0; i < 9; i++) squares[i] = i * i;
    return squares[8] != 64;
}
END
my $result = run_program([build([$profiled], flags => [qw(-O1 -finstrument-functions -Werror)])]);
ok($result->{status} == 0 && $result->{stats}{launches} && !%{$result->{stats}{host_calls}},
    '-finstrument-functions leaves device code alone') or diag(describe($result));

done_testing();
