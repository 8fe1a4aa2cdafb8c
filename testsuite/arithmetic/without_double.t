# The device library uses no double that the program did not, so these run on a device that lacks the type.
use strict;
use warnings;
use Ofl;
use Test::More;

my $mock = build_strict_mock();
my $program = build(['testsuite/arithmetic/parts/without_double.c'], flags => ['-O2']);
my $result = run_program([$program], env => {LD_PRELOAD => $mock, OFL_DEVICE => 'Strict'});
succeeded($result, "complex floats divide with the host's bits");
ok($result->{stats}{launches} && !$result->{stats}{host_launches}, 'on the device') or diag(describe($result));
done_testing();
