# Only loops over rows with indirect loads are kept from unrolling, and they still give the host's sums.
use strict;
use warnings;
use Ofl;
use Test::More;

my $source = write_file('sparse_rows.c', <<'END');
enum { ROWS = 500 };
int starts[ROWS + 1], columns[8 * ROWS], items[ROWS], sums[ROWS];

static inline int row_sum(int row) {
    int sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += items[columns[k]];
    for (const int *at = columns + starts[row + 1]; at != columns + starts[row];)
        sum = 3 * sum % 1001 + items[*--at];
    for (int k = starts[row]; k < starts[row + 1]; k++)
        sum += columns[k];
    return sum;
}

int main(void) {
    for (int row = 0; row < ROWS; row++) {
        starts[row + 1] = starts[row] + row * 5 % 8;
        items[row] = row * row;
    }
    for (int k = 0; k < starts[ROWS]; k++)
        columns[k] = k * 37 % ROWS;
    __offload_for (int row = 0; row < ROWS; row++)
        sums[row] = row_sum(row);
    for (int row = 0; row < ROWS; row++)
        if (sums[row] != row_sum(row))
            return 1;
    return 0;
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');
my $result = run_program([$program], env => {OFL_DEVICE => 'cpu', OFL_VERIFY => 1, OFL_DUMP_AFTER => 'no_unroll'});
succeeded($result, 'the sums are right');
is(scalar(() = $result->{stderr} =~ /opaque/g), 2, 'the two indirect loops hide their counters');
done_testing;
