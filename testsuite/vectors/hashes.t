# `i ^ i >> 16` is consecutive only in short runs. That must not cut vectors short when it is the start of a hash.
use strict;
use warnings;
use Ofl;
use Test::More;

my $source = write_file('hashes.c', <<'END');
float table[256], results[100000];
int main(void) {
    __offload_for (unsigned i = 0; i < 100000; i++) {
        float x = table[(i ^ i >> 16) * 0x85ebca6bU >> 24];
        for (int step = 0; step < 50; step++)
            x = x * x * 0.25f + 0.5f;
        results[i] = x;
    }
    return !(results[99999] > 0.5f);
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');
my $result = run_program([$program], env => {OFL_DEVICE => 'cpu', OFL_DUMP_AFTER => 'kernel_loops'});
succeeded($result, 'it runs');
like($result->{stderr}, qr/i32<16> = xor/, 'the hash is computed in vectors');
done_testing;
