# The passes that save lookups act on the programs that test them.
use strict;
use warnings;
use Ofl;
use Test::More;

sub kernels_of {
    my ($source, $env, @options) = @_;
    my $program = build(["testsuite/$source"], flags => ['-O2', '-Itestsuite/support'], @options)
        or BAIL_OUT("$source does not build");
    my $folder = scratch('dump');
    mkdir $folder;
    succeeded(run_program([$program], env => {%$env, OFL_DUMP => $folder}), "$source runs");
    return map { read_file($_) =~ s/.*What all generated code starts with//sr } glob("$folder/*.cl");
}

my $paged = {OFL_CACHE => 'paged'};
my @lookup_free = grep { !/\((?:outer|either),/ } kernels_of('caches/lookup_free.c', $paged);
ok((grep {/ofl_cell_of/} @lookup_free), 'a nest of loops is tiled');
ok((grep { /OFL_LOAD\(mapped, 64/ && /OFL_STORE\(mapped, 64/ } @lookup_free), 'neighbours are paired');
ok((grep {/OFL_LOAD\(mapped, 8/} @lookup_free), 'an index that a table bounds needs no lookup');

my @atomic = kernels_of('passes/resident_atomics.c', $paged);
is(scalar(grep { /OFL_DEFER|OFL_MAPPED_ATOMIC/ && !/OFL_ATOMIC|\((?:outer|either),/ } @atomic), 2,
    'two of the loops with atomics have a form with no lookups');

my @restarted = kernels_of('passes/domain_misses.cpp', $paged, plain_sources => ['testsuite/passes/parts/host_probe.cpp']);
like("@restarted", qr/^ +again_f\d+\(OFL_CONTEXT/m, 'an iteration starts again');

my @grouped = kernels_of('passes/captures.c', {OFL_WORK_GROUPS => 'on'});
ok((grep {/ofl_group_lane/} @grouped), 'captured scalars leave an iteration a work-group');
done_testing;
