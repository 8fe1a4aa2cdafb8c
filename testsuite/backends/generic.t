# The generic back end and the self-test, on a mock that gives only what OpenCL 1.2 promises.
use strict;
use warnings;

use Ofl;
use Test::More;

my $mock = build_strict_mock();
my $program = build(['testsuite/backends/parts/suspending.cpp'], flags => ['-O2', '-w'])
    or BAIL_OUT('suspending.cpp does not build');
my %strict = (LD_PRELOAD => $mock, OFL_DEVICE => 'Strict');

sub on_mock {
    my ($case, %env) = @_;
    return run_program([$program, $case], env => {%strict, %env});
}

sub runs_on_device {
    my ($case, %env) = @_;
    my $result = on_mock($case, %env);
    succeeded($result, "$case @{[%env]}");
    ok($result->{stats}{launches} && $result->{stderr} eq '', 'on the device') or diag(describe($result));
}

# The verdict on a device that had more to offer must not be taken for this one's.
run(['build/ofl-info', '--no-test'], env => {%strict, STRICT_HAS_EXTENSIONS => 1});
runs_on_device($_) for qw(misses straddles searches calls locks groups long rounding heap sums straight);
runs_on_device($_, STRICT_RUNS_LANES => 1) for qw(misses straddles searches calls groups sums straight);
runs_on_device('locks_and_heap', STRICT_IS_WIDE => 1);
runs_on_device('misses', OFL_CACHE => 'assoc');
runs_on_device('crowded', @$_) for [], [OFL_CACHE_SIZE => '4M'], [STRICT_LARGEST_BUFFER => 100 << 20];

mkdir(my $dump = scratch('dump'));
runs_on_device('many_exits', OFL_DUMP => $dump);
my ($lines) = map { read_file($_) =~ tr/\n// } glob("$dump/*.cl");
ok($lines && $lines < 20_000, "a loop's code does not grow with the square of its exits") or diag("$lines lines");

like(on_mock('neighbours', OFL_PROFILE => 1)->{stderr}, qr/no access needs the cache/, 'resident arrays need no lookups');

for my $flags ([], [qw(-DPORTABLE -fplugin-arg-ofl-math=portable)]) {
    my $floats = build(['testsuite/backends/parts/small_floats.c'], flags => ['-O2', @$flags]);
    my $flushed = run_program([$floats], env => {%strict, STRICT_FLUSHES => 1});
    succeeded($flushed, "the host's floats without subnormals or double @$flags");
    ok($flushed->{stats}{launches} && $flushed->{stderr} eq '', 'on the device') or diag(describe($flushed));
}

like(on_mock('bad_address')->{stderr}, qr/suspending\.cpp:\d+: offload error: read of the unmapped address 0x123450/,
    'a miss that cannot be served is located');

is(on_mock('last_words')->{stdout}, '500 73500 21 ', 'a lane that is about to fail still has its values');

my $result = on_mock('double');
succeeded($result, 'a block that uses double gives its result');
like($result->{stderr}, qr/\Aofl: \S*suspending\.cpp:\d+: this block does not run on Strict: .*double.*\n\z/,
    'with one line that says why it ran elsewhere');

$result = on_mock('loss');
succeeded($result, "a lost device leaves the host's memory alone, and a later launch works");
like($result->{stdout}, qr/\A\S*suspending\.cpp:\d+: .*CL_OUT_OF_RESOURCES\n\z/, 'the error is located');
like(on_mock('long', STRICT_LARGEST_BUFFER => 4 << 20)->{stderr},
    qr/suspending\.cpp:\d+: offload error: the device is out of memory/, 'a full device is named as such');

sub describe_devices {
    my (%env) = @_;
    return run(['build/ofl-info', '--no-test'], env => {OFL_DEVICE => undef, %env})->{stdout};
}

like(describe_devices(), qr/^  back end +(?!generic)\w+$/m, "the test's own device gets a quicker back end");
like(describe_devices(OFL_BACKEND => 'generic'), qr/^  back end +generic, as OFL_BACKEND asks$/m, 'unless told not to');
like(describe_devices(%strict, STRICT_POSES_AS_CPU => 1),
    qr/^  back end +generic, because a running kernel cannot talk to the host$/m,
    'what a device claims is not enough');

my %broken = (%strict, OFL_PROGRAM_CACHE => scratch('verdicts'));
like(describe_devices(%broken, STRICT_SKIPS_KERNELS => 1, OFL_DEVICE => undef),
    qr/^  unusable +it failed its self-test: a kernel that .* had not run\n.*^best +(?!Strict)/ms,
    'ofl-info says why a device is never chosen');
$result = on_mock('double', %broken);
succeeded($result, 'a program that names it runs on the host');
like($result->{stderr}, qr/\Aofl: cannot use the device 'Strict': it failed its self-test.*\n\z/, 'by the stored verdict');
like(describe_devices(%broken), qr/^  back end +generic$/m, 'until ofl-info tries the device again');

done_testing();
