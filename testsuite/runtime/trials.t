# A kernel of work-groups tries its layouts with no change to its results, and a later run starts from the winner.
use strict;
use warnings;
use Ofl;
use Test::More;

my $program = build([write_file('trials.c', <<'END')], flags => ['-O2']) or BAIL_OUT('it does not build');
#include <stdlib.h>
enum { ROWS = 1500, COLUMNS = 8 };
int cells[ROWS][COLUMNS];
int main(int argc, char **argv) {
    int launches = atoi(argv[argc - 1]);
    for (int launch = 0; launch < launches; launch++)
        __offload_for (int row = 0; row < ROWS; row++) {
            int step = row % 7;
            __offload_for (int column = 0; column < step; column++)
                cells[row][column] += step;
        }
    for (int i = 0; i < ROWS * COLUMNS; i++)
        if (cells[i / COLUMNS][i % COLUMNS] != (i % COLUMNS < i / COLUMNS % 7) * (i / COLUMNS % 7) * launches)
            return 1;
}
END

sub profile_of {
    my ($launches, %env) = @_;
    my $result = run_program([$program, $launches],
        env => {OFL_WORK_GROUPS => 'on', OFL_PROFILE => 1, OFL_PROGRAM_CACHE => scratch('programs'), %env});
    succeeded($result, "$launches launches give the right sums");
    return $result->{stderr} =~ /(by trial, from 1024 iterations: .*)/ ? $1 : '';
}

is(profile_of(3), '', 'a few launches decide nothing');
isnt(profile_of(40), '', 'more of them do');
isnt(profile_of(3), '', 'the next run has only the winner to confirm');
is(profile_of(40, OFL_DISABLE => 'trials'), '', 'trials can be turned off');
done_testing;
