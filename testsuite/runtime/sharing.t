# Loops that are shared among devices, and loops that must stay on one.
use strict;
use warnings;

use List::Util qw(min sum);
use Ofl;
use Test::More;

my $program = build(['testsuite/runtime/parts/shared_loops.c'], flags => ['-O2']) or BAIL_OUT('no program');
my $iterations = 8 * 60001;

sub run_loop {
    my ($loop, %env) = @_;
    my $result = run_program([$program, $loop], env => {OFL_PROFILE => 1, %env});
    succeeded($result, "$loop gives the host's result with @{[%env]}");
    my @counts = values %{$result->{stats}{iterations}};
    is(scalar @counts, 2, 'there are two devices');
    is(sum(@counts), $iterations, 'each iteration runs once');
    return (min(@counts) > 0, $result->{stderr});
}

for my $cache (qw(direct paged)) {
    for my $devices ('cpu,host', 'cpu,cpu') {
        my ($is_shared) =
            run_loop('plain', OFL_CACHE => $cache, OFL_DEVICE => $devices, POCL_DEVICES => 'pthread pthread');
        ok($is_shared, 'both take part');
    }
}

my $mock = build_strict_mock();
for my $mode (qw(eager lazy)) {
    my ($is_shared) = run_loop('wide', LD_PRELOAD => $mock, OFL_DEVICE => 'Strict,host', OFL_WRITE_BACK => $mode);
    ok($is_shared, "the host runs its share beside a GPU's transfers");
}

my ($is_shared, $profile) = run_loop('atomic', OFL_DEVICE => 'host,cpu', OFL_CACHE => 'direct');
ok($is_shared, 'atomics are shared within one memory');

for my $case ([atomic => qr/atomic/], [resident => qr/resident/]) {
    ($is_shared, $profile) = run_loop($case->[0], OFL_DEVICE => 'host,cpu', OFL_CACHE => 'paged');
    unlike($profile, qr/shared \(/, 'it is not shared between memories');
    like($profile, qr/is not shared: .*$case->[1]/, 'the profile says why');
}

my $trace = scratch('trace.json');
my %locking = (OFL_DEVICE => 'cpu,host', OFL_CACHE => 'paged', OFL_TRACE => $trace);
for my $case (['90000000', 1, 'in its first frame only'], ['00050000', 1, 'once it is shared'], ['99999999', 0, 'always']) {
    my ($periods, $is_wanted, $when) = @$case;
    succeeded(run_program([$program, $periods], env => \%locking), "a loop that takes a lock $when");
    is(0 + (read_file($trace) =~ /"share /), $is_wanted, $is_wanted ? 'is shared' : 'is never shared');
}

succeeded(run_program([$program, 'uneven'], env => {OFL_DEVICE => 'cpu,host', OFL_CACHE => 'direct', OFL_TRACE => $trace}),
    'a loop whose iterations differ in cost');
is(sum(read_file($trace) =~ /"first iteration": \d+, "iterations": (\d+)/g), 4 * 60001, 'has all its slices in the trace');

my $stopping = build(['testsuite/runtime/parts/shared_stops.cpp'], flags => ['-O2']) or BAIL_OUT('no program');
for my $cache (qw(direct paged)) {
    for my $devices ('cpu,host', 'cpu,cpu') {
        my $result = run_program([$stopping], env => {OFL_CACHE => $cache, OFL_DEVICE => $devices, OFL_PROFILE => 1,
            OFL_HOST_THREADS => 1, POCL_DEVICES => 'pthread pthread'});
        succeeded($result, "$cache on $devices: a failure, an exception or a cancellation stops all the devices");
        unlike($result->{stderr}, qr/is not shared/, 'host calls, virtual calls and a static do not keep it on one');
    }
}

done_testing();
