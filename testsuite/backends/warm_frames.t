# Warm launches of the generic back end: its fast path, windows, rows of frames and queued groups.
use strict;
use warnings;

use Ofl;
use Test::More;

my $mock = build_strict_mock();
my $program = build(['testsuite/backends/parts/warm_frames.cpp'], flags => ['-O2', '-w'])
    or BAIL_OUT('warm_frames.cpp does not build');

# Its result also has {spans}, a count for each name in the trace.
sub traced {
    my ($case, %env) = @_;
    my $trace = scratch('trace.json');
    unlink($trace);
    my $result = run_program([$program, $case],
        env => {LD_PRELOAD => $mock, OFL_DEVICE => 'Strict', STRICT_RUNS_LANES => 1, OFL_TRACE => $trace, %env});
    succeeded($result, "$case @{[%env]}");
    is($result->{stats}{host_launches}, 0, 'on the device');
    $result->{spans}{$_}++ for read_file($trace) =~ /"name": *"([a-z ]+)"/g;
    return $result;
}

cmp_ok(traced('steady')->{spans}{'fast burst'}, '>=', 5, 'warm frames take the fast path');
ok(!traced('steady', OFL_DISABLE => 'fast_path')->{spans}{'fast burst'}, 'unless told not to');
cmp_ok(traced('diverted')->{spans}{'fast burst'}, '>=', 5, 'and come back to it after some lanes were diverted');
cmp_ok(traced('misaligned')->{spans}{'fast burst'}, '<=', 7, 'but seldom if all of them are');

ok(traced('scattered')->{spans}{straighten}, 'lines that came in no order move into a row');
traced('no_room', OFL_CACHE_SIZE => '64M');
like(traced('overflowing', OFL_CACHE_SIZE => '8M', OFL_PROFILE => 1)->{stderr}, qr/4 indexed loads skip/,
    'a window outlasts an emptying of the cache');
my $dump = scratch('dump');
traced('counted_groups', OFL_DUMP => $dump);
ok(grep({ read_file($_) =~ /OFL_GROUPED 1\n.*OFL_ALWAYS_ENDS 1\n/s } glob("$dump/*.cl")),
    'groups whose loops have known counts cannot suspend');
unlike(traced('handler', OFL_PROFILE => 1)->{stderr}, qr/the host performs them/,
    'a signal handler leaves atomics to the lanes');

done_testing();
