# ofl-map, on profiles whose best maps and times can be worked out by hand, and on maps as users save them.
use strict;
use warnings;
use Ofl;
use Test::More;

# A pipeline of stages, each with its milliseconds for 100 items. In lock-step, neighbours take turns.
sub pipeline {
    my ($times, %options) = @_;
    my @names = @{$options{names} // [map {"top.s$_"} 0 .. $#$times]};
    my @work = map { "\twork $names[$_] " . $times->[$_] * 1e6 . "\n" } 0 .. $#names;
    return write_file('profile', join('', "ofl-profile 1\ncycles 200 1\n", $options{lock_step} ? "lock-step it%20polls\n" : '',
        (map { "module $names[$_] " . $times->[$_] * 1e6 . " 0 100 1\n" } 0 .. $#names),
        (map { ($options{kinds}{$_} // 'fifo') . " f$_ 100 " . ($options{bytes} // 400)
            . "\n\twriter $names[$_ - 1] bound\n\treader $names[$_] bound\n" } 1 .. $#names),
        (map { my $side = $_; ("deltas 100 0\n", @work[grep { $_ % 2 == $side } 0 .. $#work]) } 0, 1),
        "steps 1 100\n", @work, "end\n"));
}

sub ofl_map { return run(['build/ofl-map', @_]) }

# The stages' ranks as digits, and the predicted time.
sub outcome {
    my $result = ofl_map(@_);
    return describe($result) if $result->{status};
    my %rank = $result->{stdout} =~ /^module (\S+) (\d+)/mg;
    return join('', @rank{sort keys %rank}) . ' in ' . ($result->{stdout} =~ /Predicted time: (.*?)\. /)[0];
}

is(outcome(pipeline([100, 100, 100, 100]), 2), '0011 in 200 ms', 'a chain is cut once, and takes half the time');
is(outcome(pipeline([100, 300, 100]), 2), '010 in 302 ms', 'or twice, if that balances it');
is(outcome(pipeline([100, 100], lock_step => 1), 2), '00 in 200 ms', 'in lock-step two neighbours gain nothing');
is(outcome(pipeline([100, 100], bytes => 6e8), 2), '00 in 200 ms', 'nor do stages whose items cost more than their work');
is(outcome('--bandwidth', 6e4, pipeline([100, 100], bytes => 6e8), 2), '01 in 111 ms', 'unless the network is quicker');
like(outcome(pipeline([100, 100, 100, 100], kinds => {2 => 'shared'}), 2), qr/^(\d)(\d)\2\1 in 200 ms/, 'what is shared is not cut');
like(outcome(pipeline([(10) x 1000]), 64), qr/ in 16\d ms$/, '1,000 stages are spread evenly over 64 ranks');

my $profile = pipeline([100, 100, 100, 100]);
sub keeping { return outcome('--keep', write_file('map', $_[0]), $profile, 2) }

is(keeping(ofl_map($profile, 2)->{stdout}), '0011 in 200 ms', 'a map reads as it was written');
is(keeping("module top.s0 1\n"), '1100 in 200 ms', 'one module is pinned, and the rest placed');
is(keeping("module top 0\nmodule top.s3 1"), '0001 in 300 ms', 'a parent stands for what it holds');
is(keeping("\xef\xbb\xbf# mine\r\n\r\n  MODULE\ttop.s0\xc2\xa0 1  # why\r\nMode Lock-Step\r\n"), keeping("module top.s0 1\nmode lock-step\n"),
    'a map from another editor');

my %faults = (
    "\nmodule top.s9 0" => qr/map:2: the model has no module 'top\.s9'/,
    'module top.s0.inner 0' => qr/name 'top\.s0', not 'top\.s0\.inner'/,
    'module top.s0 2' => qr/there is no rank 2/,
    'module top.s0 -1' => qr/'-1' should be a whole number/,
    'module top.s0' => qr/should read 'module NAME RANK'/,
    "module top.s0 0\nmodule top.s0 1" => qr/map:2: line 1 has put/,
    'mode fast' => qr/can be lock-step, free-running/,
    'top.s0,1' => qr/should start with module/,
    "m\0o\0" => qr/save it as UTF-8/,
    "# nothing\n" => qr/the map is empty/,
    "writer f1 top.s2\nmodule top.s0 0\nmodule top.s2 1" => qr/'f1' ties them together/,
);
like(keeping($_), $faults{$_}, "refused: $faults{$_}") for sort keys %faults;
like(outcome(write_file('short', read_file($profile) =~ s/end\n//r), 2), qr/cut short/, 'a profile that is cut short');
like(outcome($profile, 1025), qr/from 1 to 1024/, 'too many ranks');

my $odd = ofl_map('--dot', scratch('dot'), pipeline([1, 1], names => ['a"]\\', '%23b&c']), 2);
like($odd->{stdout}, qr/^module %23b&c 1/m, 'an odd name stays a word');
like(read_file(scratch('dot')), qr/label="a\\"\]\\\\\\n1\.00 ms".*"#b&amp;c.*n1 -> n2 .*color=red/s, 'and stays text in the picture');
done_testing();
