# Where blocks run when no device is named, and builds that nothing waits for.
use strict;
use warnings;

use Ofl;
use Test::More;

my $source = 'testsuite/runtime/parts/placed_loops.c';
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('no program');
my $shim = scratch('failing_opencl.so');
succeeded(run([compiler('.c'), qw(-shared -fPIC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120),
    'testsuite/runtime/parts/failing_opencl.c', '-o', $shim]), 'the shim builds');
my $kernels = scratch('kernels');

sub play {
    my ($name, %env) = @_;
    my $result = run_program([delete $env{program} // $program, $name],
        env => {OFL_DEVICE => undef, OFL_PROFILE => 1, OFL_PROGRAM_CACHE => $kernels, %env});
    succeeded($result, "$name runs");
    return $result;
}

unlike(play('brief', LD_DEBUG => 'files')->{stderr}, qr/dynamically loaded by \S*libOpenCL/,
    'a program whose blocks take no time loads no driver');

my $result = play('impatient', LD_PRELOAD => $shim, BUILD_SECONDS => 100000);
is($result->{stats}{launches}, 0, 'neither a launch nor exit waits for the device to open');
like($result->{stderr}, qr/runs on host: .*still being (built|opened)/, 'the profile says why the host runs it');

play('exiting-thread', OFL_PROGRAM_CACHE => 'off');

is(play('unprepared')->{stdout}, "1024\n", 'a loop starts on the host, and moves to a quicker device');
$result = play('slow-host');
is($result->{stdout}, "1024\n", 'it does so in the next run too');
is($result->{stats}{kernels_loaded}, 1, 'with the kernel that was stored');
like($result->{stderr}, qr/with 1024 iterations, runs on (?!host).*, the quickest at .* ms on host$/m,
    'the profile gives both times');

is(play('unlisted')->{stdout}, "1024\n", 'a call outside a listed domain does not fail once the loop has moved');

$result = play('long', OFL_HOST_THREADS => 1);
is($result->{stdout}, "1\n", 'a single long launch moves while it runs');
is_deeply([@{$result->{stats}}{qw(launches host_launches)}], [1, 0], 'and counts once');

# The device has passed its own test by now, and these need a new kernel.
$result = play('impatient', LD_PRELOAD => $shim, BUILD_SECONDS => 100000, OFL_CACHE => 'paged');
is($result->{stats}{launches}, 0, 'neither a launch nor exit waits for a build');
$result = play('slow-host', LD_PRELOAD => $shim, BUILD_ABORTS => 1, OFL_CACHE => 'paged');
is($result->{stats}{launches}, 0, 'the program outlives a compiler that aborts');
is(scalar(() = $result->{stderr} =~ /^ofl: \S+ this block does not run on .*crashed: .*no room/mg), 1,
    'and one line has its last words');

$result = play('slow-host', LD_PRELOAD => $shim, FAILING_FUNCTION => 'clCreateBuffer', FAILING_STATUS => -4);
like($result->{stderr}, qr/this block does not run on .*memory/, 'a device that is full is done without');

my $other_kernels = scratch('other kernels');
$result = play('slow-device', OFL_PROGRAM_CACHE => $other_kernels);
is($result->{stdout}, "0\n", 'a slower device is left');
my ($device) = grep { $_ ne 'host' } keys %{$result->{stats}{iterations}};
my $tried = $result->{stats}{iterations}{$device};
ok($tried > 0 && $tried < 2 * 1024, 'after a trial with a part of the loop') or diag(describe($result));
is(play('slow-device', OFL_PROGRAM_CACHE => $other_kernels)->{stats}{launches}, 0, 'which the next run is spared');

$result = play('waves');
is($result->{stats}{launches}, 0, 'a loop whose bits depend on the place is not timed');
like($result->{stderr}, qr/stays on host: .*<math\.h>.*math=portable/, 'and the profile says what would free it');
is(play('waves', OFL_DEVICE => 'cpu,host')->{stats}{iterations}{host}, 0, 'nor is it shared');
my $portable = build([$source], flags => [qw(-O2 -fplugin-arg-ofl-math=portable)]);
cmp_ok(play('waves', program => $portable)->{stats}{launches}, '>', 0, 'portable math does free it');

done_testing();
