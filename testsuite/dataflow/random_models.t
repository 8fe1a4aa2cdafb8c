# Seeded random models give Accellera's results: line for line on one rank, and module for module on several.
use strict;
use warnings;
use Models;
use Ofl;
use Test::More;

my $source = 'testsuite/dataflow/parts/random_model.cpp';
my $reference = build_model('systemc', $source);
my $model = build_model('ofl-systemc-mpi', $source);

sub output_of {
    my ($result) = @_;
    diag(describe($result)) if $result->{status};
    return $result->{status} ? "failed: $result->{command}" : $result->{stdout};
}

sub same_lines {
    my ($got, $expected, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    return pass($name) if $got eq $expected;
    my @got = split(/\n/, $got);
    my @expected = split(/\n/, $expected);
    my ($line) = grep { ($got[$_] // '') ne ($expected[$_] // '') } 0 .. @expected;
    my ($seed) = grep {/^seed/} reverse(@expected[0 .. $line - 1]);
    is($got[$line], $expected[$line], "$name: line $line, in " . ($seed // 'the output'));
}

my @tangle = ('tangle', 1, $ENV{TEST_SEEDS} // 300);
my $expected = output_of(run([$reference, @tangle], directory => scratch()));
cmp_ok($expected =~ tr/\n//, '>', 50000, 'the tangles do something');
same_lines(output_of(run([$model, @tangle], directory => scratch())), $expected, 'processes run in the same order');

my @shuffled = map { output_of(run([$model, qw(tangle 1 3)], directory => scratch(), env => {OFL_SHUFFLE => $_})) } 1, 1, 2;
ok($shuffled[0] eq $shuffled[1] && $shuffled[0] ne $shuffled[2], 'OFL_SHUFFLE changes the order by its seed');

sub sorted { return join("\n", sort(split(/\n/, $_[0]))) }

my $free = write_file('free.map', "mode free-running\n");
for my $case (['wired', 1, 2], ['wired', 2, 3], ['wired', 3, 8], ['blocking', 4, 2, $free], ['blocking', 5, 3, $free]) {
    my ($kind, $seed, $ranks, $map) = @$case;
    my $alone = sorted(output_of(run([$reference, $kind, $seed])));
    same_lines(sorted(output_of(run([$model, $kind, $seed], env => {OFL_SHUFFLE => $seed}))), $alone, "$kind $seed has no race");
    my $result = on_ranks($ranks, [$model, $kind, $seed], env => {OFL_MAP => $map, OFL_STATS => scratch("$seed.json")});
    same_lines(sorted(output_of($result)), $alone, "$kind $seed on $ranks ranks");
    like(read_file(scratch($_)), qr/"activations": [1-9]/, "$_ counts a rank's activations") for "$seed.json", "$seed.1.json";
}
done_testing();
