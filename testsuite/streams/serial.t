# A stream whose items depend on each other draws a warning, and still gives the plain loop's result.
use strict;
use warnings;

use Ofl;
use Test::More;

for my $source (map {"testsuite/streams/parts/$_.cpp"} qw(dependent shared_objects disguised_routes)) {
    succeeded(run(['testsuite/run', $source]), "each warning in $source says why");
    my $program = build([$source], flags => [qw(-O1 -fsanitize=address -Werror -fplugin-arg-ofl-no-warn-serial-stream)])
        or BAIL_OUT('no program');
    succeeded(run_program([$program], env => {OFL_DEVICE => 'host'}), 'the results are right');
}

done_testing();
