# The OFL_* spellings give one answer with the plugin, and with any compiler and no library.
use strict;
use warnings;

use Ofl;
use Test::More;

my $source = 'testsuite/keywords/parts/portable.c';
my @strict = qw(-Wall -Wextra -Wshadow -Wpedantic -Wcast-qual -Werror);
my @includes = grep {/^-I/} plugin_flags();

my $program = build([$source], flags => \@strict) or BAIL_OUT('the source does not build with the plugin');
is(run([$program], env => {OFL_DEVICE => 'serial'})->{stdout}, "309\n", 'with the plugin');

for my $compiler ([qw(gcc -std=c99)], [qw(g++ -xc++ -std=c++11)], [qw(clang -std=c11)], [qw(clang++ -xc++ -std=c++17)]) {
  SKIP: {
        skip("$compiler->[0] is not installed", 2) unless have_command($compiler->[0]);
        my $plain = scratch('plain');
        succeeded(run([@$compiler, @strict, @includes, $source, '-o', $plain]), "@$compiler builds it alone");
        is(run([$plain])->{stdout}, "309\n", "@$compiler gives the same answer");
    }
}

done_testing();
