# Each OpenCL call that a launch needs is made to fail once. That is reported, and the next launch works.
use strict;
use warnings;

use lib 'testsuite/runtime/parts';
use Ofl;
use Scenarios;
use Test::More;

my $shim = scratch('failing_opencl.so');
succeeded(run([compiler('.c'), qw(-shared -fPIC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120),
    'testsuite/runtime/parts/failing_opencl.c', '-o', $shim]), 'the shim builds');

my ($OUT_OF_DEVICE_MEMORY, $OUT_OF_RESOURCES, $BUILD_FAILURE, $INVALID_BINARY) = (-4, -5, -11, -42);
my ($DEVICE, $MEMORY) = (3, 5);

sub fail_once {
    my ($function, $status, %env) = @_;
    my $result =
        scenario('recover', LD_PRELOAD => $shim, FAILING_FUNCTION => $function, FAILING_STATUS => $status, %env);
    succeeded($result, "the program outlives a failure of $function");
    like($result->{stderr}, qr/\Ainjected\n\z/, 'which did happen');
    return $result->{stdout};
}

# A folder with the device's verdict and no program, so that the first build is the block's.
my $tested = scratch('tested');
succeeded(run([qw(build/ofl-info --no-test)], env => {OFL_PROGRAM_CACHE => $tested}), 'the device passes its self-test');
succeeded(scenario('once'), 'and has a verdict in the usual folder too');

like(fail_once(clCreateContext => $OUT_OF_RESOURCES), qr/^handled $DEVICE: cannot open the device .*CL_OUT_OF_RES/,
    'it names the device');
for my $function (qw(clCreateProgramWithSource clBuildProgram)) {
    my $result = scenario('recover', LD_PRELOAD => $shim, FAILING_FUNCTION => $function,
        FAILING_STATUS => $BUILD_FAILURE, FAILS_ALWAYS => 1, OFL_PROGRAM_CACHE => $tested);
    succeeded($result, "after a failure of $function the host runs the block");
    like($result->{stderr}, qr/^ofl: \S*scenarios\.c:\d+: this block does not run on .*could not build.*OFL_DUMP.*\n\z/m,
        'one line says why, and how to see the source');
    is($result->{stats}{launches}, 0, 'and no launch is counted for the device');
}
is(fail_once(clCreateProgramWithBinary => $INVALID_BINARY, OFL_PROGRAM_CACHE => $_), '',
    'a binary that is rejected is built again') for undef, $tested;
is(scenario('once', OFL_BUILD_PROCESSES => 0, OFL_PROGRAM_CACHE => 'off')->{stats}{launches}, 1,
    'a kernel can be built with no other process');

for my $cache (qw(direct paged)) {
    like(fail_once(clCreateBuffer => $OUT_OF_DEVICE_MEMORY, OFL_CACHE => $cache),
        qr/^handled $MEMORY: .*memory/, "$cache: a full device");
    for my $function (qw(clCreateCommandQueue clCreateKernel clSetKernelArg clEnqueueNDRangeKernel)) {
        like(fail_once($function => $OUT_OF_RESOURCES, OFL_CACHE => $cache), qr/^handled ($DEVICE|$MEMORY): .*OpenCL/,
            "$cache: it blames OpenCL");
    }
}

for my $cache (qw(assoc stream)) {
    like(scenario('once', LD_PRELOAD => $shim, SCRATCH_BYTES => 1024, OFL_CACHE => $cache)->{stderr},
        qr/scenarios\.c:\d+: this block does not run on .*: the $cache cache needs \d{4} bytes of scratch-pad, but the device has 1024/,
        "$cache: a scratch-pad that is too small");
}

SKIP: {
    skip('there is no script(1) to give a terminal', 1) unless have_command('script');
    my $slow = run([qw(script --quiet --command), 'LD_PRELOAD="$SHIM" "$PROGRAM" once', '/dev/null'],
        env => {SHIM => $shim, PROGRAM => scenario_program(), BUILD_SECONDS => 3, SHELL => '/bin/sh'});
    like($slow->{stdout}, qr/ofl: building the kernel of \S*scenarios\.c:\d+/, 'a terminal hears of a slow build');
}

done_testing();
