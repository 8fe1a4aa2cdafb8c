# What a model is told when it is wrong, what it gets beyond SystemC, and how ranks share it and end.
use strict;
use warnings;
use JSON::PP qw(decode_json);
use Models;
use Ofl;
use Test::More;

my $model = build_model('ofl-systemc-mpi', 'testsuite/dataflow/parts/cases.cpp', qw(-Wall -Wextra -Werror));

# One test: how it ended, and that its output matches.
sub gives {
    my ($result, $status, $pattern, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $has_ended_so = !$result->{timed_out} && ($status eq 'fails' ? $result->{status} : $result->{status} == $status);
    ok($has_ended_so && "$result->{stdout}$result->{stderr}" =~ $pattern, $name) or diag(describe($result));
    return $result;
}

sub alone {
    my ($arguments, %env) = @_;
    return run_program([$model, split(' ', $arguments)], env => \%env);
}

sub on_two {
    my ($arguments, $map, %env) = @_;
    return on_ranks(2, [$model, split(' ', $arguments)], env => {OFL_MAP => $map && write_file('map', $map), %env});
}

gives(alone('unbound'), 1, qr/port not bound: port 'module\.input'/, 'an unbound port');
gives(alone('two-writers'), 1, qr/`first\.run'.*`second\.run'/s, 'two writers of a signal');
gives(alone('two-ports'), 1, qr/both 'first\.out' and 'second\.out'/, 'two writers of a fifo');
gives(alone('wait-in-method'), 1, qr/only allowed in SC_THREADs.*In process: module\.run \@ 0 s/s, 'wait in a method');
gives(alone('throw'), 1, qr/uncaught exception: broken.*In process: echo\.pong\.run/s, 'an exception in a thread');
gives(alone('report'), 0, qr/^mine in module\.run at 3 ns$/, "a model's handler gets the process and the time");
gives(alone('handlers'), 0, qr/^11 22 $/, 'threads have their own exceptions, and large stacks');
gives(alone('timeout'), 0, qr/^second tick at 1 ns$/, 'a cancelled time-out fires no event twice');
gives(alone('deadline'), 0, qr/^late at 5ns\n\z/, 'a wait for a time that has passed ends at once');
gives(alone('lone-clock'), 0, qr/^251:1 501:1 751:0 1001:0 $/, 'a lone clock keeps its time and its delta cycles');
gives(alone('record', OFL_SHUFFLE => 'yes'), 1, qr/OFL_SHUFFLE is 'yes', but takes/, 'a bad setting');

my $circle = qr/deadlock at \d+ n?s:\n.*'echo\.ping\.run' waits to read the empty fifo 'echo\.back', which is up to 'echo\.pong\.run'/;
gives(alone('deadlock'), 0, $circle, 'a deadlock on fifos');
gives(alone('deadlock mutexes'), 0, qr/'left\.run' waits for 'mutex_1', which is up to 'right\.run'/, 'and on mutexes');
gives(alone('record'), 0, qr/^the record came back\n\z/, 'a reader that is only left waiting is none');
gives(alone('record', OFL_WAITS => 1), 0, qr/'echo\.pong\.run' waits to read the empty fifo 'echo\.there'/, 'OFL_WAITS lists it');

my $read = gives(alone('offload read'), 0, qr/^sum 192$/, 'an offloaded loop reads a signal');
ok($read->{stats}{launches} && !%{$read->{stats}{host_calls}}, 'on the device, with no host call');
for my $device (qw(cpu host)) {
    gives(alone('offload wait', OFL_DEVICE => $device), 1, qr/'module\.run' calls wait inside an offloaded/, "wait in a loop on $device");
    gives(alone('offload write', OFL_DEVICE => $device), 1, qr/'module\.run' writes the signal 'signal' inside/, "and a write");
}

my $frames = gives(alone('frames', OFL_CACHE => 'paged', OFL_TRACE => scratch('trace.%r'), OFL_PROFILE => 1), 0,
    qr/its own: 2 3\n.*^echo\.pong\.run .* 9\n.*^echo\.back +8 +2\.00 MiB +1 +1 /ms, 'buffers, and the tables of OFL_PROFILE');
cmp_ok($frames->{stats}{bytes_to_device}, '<', 9 << 18, 'a frame goes to the device once, for four loops');
cmp_ok($frames->{stats}{bytes_to_host}, '<', 5 << 18, 'and comes back only if the host reads it');
my @events = @{decode_json(read_file(scratch('trace.0')))->{traceEvents}};
is(scalar(grep { $_->{name} eq 'echo.pong.run' && $_->{ph} eq 'X' } @events), 9, "the trace has a process's activations");
is(join('', map { $_->{args}{items} } grep { $_->{name} eq 'echo.back' } @events), '10' x 8, "and a fifo's fill");

my $apart = "module echo.ping 0\nmodule echo.pong 1\n";
my $free = "${apart}mode free-running\n";
gives(on_two('record', $apart), 0, qr/^the record came back\n\z/, "SystemC's types and a model's own pass between ranks");
gives(on_two('frames', $free, OFL_CACHE => 'paged'), 0, qr/its own: 2 3/, 'and so do buffers');
gives(on_two('deadlock'), 0, $circle, 'a deadlock between ranks');
gives(on_two('stop', $free), 0, qr/\A\s*Info: \S+ Simulation stopped by user\.\n\z/, 'sc_stop ends a free run, and is noted once');
gives(on_two('poll', $free), 'fails', qr/looks at the fill .* 'echo\.back'.*mode lock-step/, 'a free run refuses a poll');
gives(on_two('throw', $apart), 'fails', qr/error on rank 1: .*broken/, 'an exception ends the job');
gives(on_two('exit', $apart), 7, qr/^/, 'so does exit, with its status');
gives(on_two('leave-early'), 'fails', qr/rank 1 has left .*no input/, 'and a rank that never starts');
gives(on_two('differ'), 'fails', qr/rank 1 has built another model/, 'or one that has another model');

gives(on_two('portless'), 0, qr/\Atotal 55\nofl: no port shows who uses 'fifo'/, 'unknown users stay on one rank');
gives(on_two('portless', "module writer 0\nmodule reader 1\n"), 'fails', qr/'reader\.run' reads 'fifo' without a port.*'reader fifo reader'/,
    'a map that parts them is told what it lacks');
alone('portless', OFL_MODEL_PROFILE => scratch('profile'));
my $map = run(['build/ofl-map', '--keep', write_file('pins', "module writer 0\nmodule reader 1\n"), scratch('profile'), 2])->{stdout};
gives(on_two('portless', $map, OFL_STATS => scratch('%r.json')), 0, qr/\Atotal 55\n\z/, 'a map from a profile has that');
like(read_file(scratch('1.json')), qr/"activations": 11\b/, 'and the reader runs on its own rank');
gives(on_two('portless', read_file(scratch('profile'))), 0, qr/\Atotal 55\n\z/, 'a profile serves as a map');
done_testing();
