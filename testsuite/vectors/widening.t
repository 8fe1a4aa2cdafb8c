# Runs the programs in parts/, which check their own results, and holds the report to what their comments say:
# a loop under a line `// report: REGEX` must have a line in the profile that matches.
use strict;
use warnings;

use File::Basename qw(basename);
use Ofl;
use Test::More;

for my $source (glob(root() . '/testsuite/vectors/parts/*.{c,cpp}')) {
    my $name = basename($source);
    my $program = build([$source], flags => ['-O2']);
    my $result = run_program([$program], env => {OFL_DEVICE => 'cpu', OFL_PROFILE => 1, OFL_VERIFY => 1});
    succeeded($result, "$name gives the host's results");

    my $number = 1;
    for my $line (split /\n/, read_file($source)) {
        $number++;
        my ($wanted) = $line =~ m{// report: (.*)$} or next;
        like($result->{stderr}, qr/(?:\Q$name\E:$number: |the loop at line $number ).*$wanted/, "$name:$number: $wanted");
    }
}

mkdir(my $dump = scratch('dump'));
my $source = scratch('ahead.c');
write_file($source, <<'END');
float in[4096], out[4096];
int main(void) {
    __offload_for (int i = 0; i < 4096; i++) out[i] = in[i] + 1;
    __offload_for (int i = 0; i < 2048; i++)
        for (int k = 0; k < 2048; k++) out[i] += in[i + k];
    return out[7] != 1;
}
END
succeeded(run_program([build([$source], flags => ['-O2'])], env => {OFL_DEVICE => 'cpu', OFL_DUMP => $dump}), 'two loops run');
is_deeply([map { 0 + (read_file($_) =~ /^\s+OFL_VECTOR_AHEAD\(/m) } sort glob("$dump/*.cl")], [1, 0],
    'only the one with no inner loop prefetches');
done_testing();
