# OFL_STATS, OFL_PROFILE, OFL_TRACE and OFL_DUMP.
use strict;
use warnings;

use lib 'testsuite/runtime/parts';
use JSON::PP qw(decode_json);
use Ofl;
use Scenarios;
use Test::More;

my ($trace_file, $dump_folder) = (scratch('trace.json'), scratch('dump/kernels'));
my $result =
    scenario('once', OFL_CACHE => 'paged', OFL_PROFILE => 1, OFL_TRACE => $trace_file, OFL_DUMP => $dump_folder);
succeeded($result, 'a run with every report');

my $stats = $result->{stats};
is($stats->{launches}, 1, 'launches');
is_deeply($stats->{iterations}, {$stats->{device} => 100}, 'iterations');
is_deeply($stats->{host_calls}, {on_host => 1}, 'host calls');
cmp_ok($stats->{$_}, '>', 0, $_) for qw(bytes_to_device bytes_to_host cache_peak_bytes);
cmp_ok($stats->{cache_misses}{paged}, '>', 0, 'misses');
is_deeply(scenario('never')->{stats}{iterations}, {}, 'a program that never launches has statistics too');

my $profile = $result->{stderr};
like($profile, qr/^block +cache +time +kernel +transfers +build +launches +iterations +misses/m, 'the profile has headings');
like($profile, qr/^scenarios\.c:\d+ +paged(?: +[1-9][\d.]* \w+){4} +1 +100 /m, 'a row for the block');
like($profile, qr/^ +scenarios\.c:\d+: host calls of on_host: 1$/m, 'its host call');
like($profile, qr/^ +try __cache\(direct\)/m, 'and advice');

my @spans = grep { $_->{ph} eq 'X' } @{decode_json(read_file($trace_file))->{traceEvents}};
my ($run) = grep { $_->{cat} eq 'run' } @spans;
my ($call) = grep { $_->{name} eq 'on_host' } @spans;
is($run->{args}{iterations}, 100, 'the trace has the run');
ok($call->{ts} >= $run->{ts} && $call->{ts} + $call->{dur} <= $run->{ts} + $run->{dur}, 'the host call within it');
like($run->{name}, qr/^scenarios\.c:\d+ on \Q$stats->{device}\E$/, 'named after its block and device');
ok(grep({ $_->{name} =~ /^join scenarios/ } @spans), 'the join');
ok(grep({ $_->{name} eq 'write back' && $_->{args}{bytes} } @spans), 'the transfers');
ok(grep({ $_->{name} =~ /^(build|load) kernel$/ } @spans), 'and the build');

my @dumps = glob("'$dump_folder/*.cl'");
is(scalar @dumps, 1, 'one kernel is dumped');
like(read_file($dumps[0]), qr/__kernel void ofl_kernel/, 'with its source');

my $nowhere = write_file('file', '') . '/below';
my $unwritable = scenario('once', map { $_ => $nowhere } qw(OFL_STATS OFL_TRACE OFL_DUMP));
succeeded($unwritable, 'a report that cannot be written does not stop the program');
like($unwritable->{stderr}, qr/^ofl: $_: cannot write .*Not a directory/m, "$_ says so")
    for qw(OFL_STATS OFL_TRACE OFL_DUMP);

done_testing();
