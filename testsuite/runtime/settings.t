# The choice of device, and what a bad setting says.
use strict;
use warnings;

use lib 'testsuite/runtime/parts';
use Ofl;
use Scenarios;
use Test::More;

my $default = scenario('once');
succeeded($default, 'the default device runs');
is($default->{stderr}, '', 'it prints nothing');
my $name = $default->{stats}{device};
is(scenario('once', OFL_DEVICE => uc substr($name, 1, 6))->{stats}{device}, $name, 'part of a name chooses it');
is(scenario('once', OFL_DEVICE => 'cpu:1', POCL_DEVICES => 'pthread basic')->{stats}{device},
    (split /, /, scenario('once', OFL_DEVICE => 'cpu,cpu', POCL_DEVICES => 'pthread basic')->{stats}{device})[1],
    'a number chooses among those that fit');

for my $device (qw(host serial)) {
    my $result = scenario('once', OFL_DEVICE => $device, LD_DEBUG => 'files');
    succeeded($result, "$device runs");
    is_deeply([@{$result->{stats}}{qw(device launches host_launches)}], [$device, 0, 1], 'and says that it did');
    unlike($result->{stderr}, qr/dynamically loaded by \S*libOpenCL/, 'without loading a driver');
}
unlike(scenario('never', LD_DEBUG => 'files')->{stderr}, qr/dynamically loaded by \S*libOpenCL/,
    'a program that never launches loads no driver');

mkdir(my $no_drivers = scratch('no-drivers'));
my $fallback = scenario('recover', OFL_DEVICE => 'best', OCL_ICD_VENDORS => $no_drivers);
succeeded($fallback, 'with no OpenCL device, the host runs');
like($fallback->{stderr}, qr/\Aofl: there is no usable OpenCL device.*host threads\n\z/, 'and one line says so');
is($fallback->{stats}{device}, 'host', 'as do the statistics');

my @bad = (
    [OFL_DEVICE     => 'abacus',     qr/names 'abacus', but there is no such device; OpenCL has .*\Q$name\E/],
    [OFL_DEVICE     => 'cpu:99',     qr/names 'cpu:99', but there is no further such device/],
    [OFL_BUILD_PROCESSES => '33',    qr/takes a number from 0 to 32/],
    [OFL_DEVICE     => 'cpu,serial', qr/cannot list 'serial'/],
    [OFL_DEVICE     => 'cpu,,host',  qr/is 'cpu,,host', but takes/],
    [OFL_CACHE      => 'fast',       qr/is 'fast', but takes direct, paged, assoc or stream/],
    [OFL_CACHE_SIZE => '-1',         qr/is '-1', but takes a number of bytes/],
    [OFL_CACHE_SIZE => '99999999999G', qr/but takes a number of bytes/],
    [OFL_STACK      => '12 K',       qr/is '12 K', but takes a number of bytes/],
    [OFL_HOST_THREADS => '2000',     qr/takes a number from 1 to 1000/],
    [OFL_STACK      => '0',          qr/is '0'/],
    [OFL_DISABLE    => 'hoist,link', qr/has 'link', which is none of: .* hoist .* register_caps/],
    [OFL_CHECK      => 'all',        qr/takes races, dma/],
    [OFL_PROFILE    => 'yes',        qr/takes 0 or 1/],
);
for my $case (@bad) {
    my ($variable, $value, $pattern) = @$case;
    my $result = scenario('once', $variable => $value);
    is($result->{status}, 1, "$variable=$value fails");
    like($result->{stderr}, qr/^\S*scenarios\.c:\d+: offload error: $variable .*$pattern/, 'and says why');
}

my $options = scenario('set_options', OFL_DEVICE => 'host');
succeeded($options, 'ofl_set_option refuses what is wrong, and the program goes on');
is($options->{stats}{device}, 'serial', 'it overrides the environment');
like($options->{stderr}, qr/no setting 'COLOUR'.*OFL_STACK is 'deep'.*before the first launch/s, 'it says why');

succeeded(scenario('prepare'), 'ofl_prepare builds the kernel that a launch then uses');

done_testing();
