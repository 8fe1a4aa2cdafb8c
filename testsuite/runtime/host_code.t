# What GCC makes of the host's rows. host_rows.cpp and host_sums.c check their results.
use strict;
use warnings;

use Ofl;
use Test::More;

my $source = 'testsuite/runtime/parts/vectorised_rows.c';
my $wanted = () = read_file($source) =~ m{// vectorised$}mg;
for my $language (qw(c c++)) {
    my $dump = scratch("rows.$language");
    my $result = run([compiler($language eq 'c' ? '.c' : '.cpp'), plugin_flags(), "-x$language", qw(-O3 -S -o /dev/null),
        '-fopt-info-vec-optimized', "-fdump-tree-optimized=$dump", $source]);
    succeeded($result, "it compiles as $language");
    my %lines = map { $_ => 1 } $result->{stderr} =~ /:(\d+):\d+: optimized: loop vectorized/g;
    is(scalar(keys %lines), $wanted, 'its loops are vectorised') or diag(describe($result));
    like(read_file($dump), qr/ sums\.\d+\[256\];/, 'and a histogram is counted in a table');
}

done_testing();
