# The ofl-info tool.
use strict;
use warnings;

use Ofl;
use Test::More;

my $tool = 'build/ofl-info';

my $result = run_program([$tool], env => {OFL_DEVICE => undef});
succeeded($result, 'it runs');
my $device = $result->{stats}{device};
like($result->{stdout}, qr/^\Q$device\E\n(  .*\n)*  cache +(direct|paged)$/m, 'it lists the device and its cache');
like($result->{stdout}, qr/^best +\Q$device\E, because /m, 'it gives the best and why');
like($result->{stdout}, qr/^self-test +passed on \Q$device\E/m, 'it tests the device');
cmp_ok($result->{stats}{launches}, '>', 1, 'by launching there');

mkdir(my $no_drivers = scratch('no-drivers'));
my $bare = run([$tool, '--no-test'], env => {OCL_ICD_VENDORS => $no_drivers});
like($bare->{stdout}, qr/^best +host, because there is no usable OpenCL device/m, 'with no driver it says so');
unlike($bare->{stdout}, qr/self-test/, '--no-test leaves the test out');

like(run([$tool, '--version'])->{stdout}, qr/^ofl-info \d+\.\d+/, '--version');
my $wrong = run([$tool, '--wrong']);
is($wrong->{status}, 2, 'an unknown argument fails');
like($wrong->{stderr}, qr/'--wrong'.*usage:/s, 'with the usage');

done_testing();
