# CUDA lets a GPU write the program's memory unseen by Linux, so a process that has started it tracks no more pages.
use strict;
use warnings;
use File::Basename;
use Ofl;
use Test::More;

my $mock = write_file('cuda.c', <<'END');
static int is_started;
int cuInit(unsigned flags) { return is_started = 1, flags; }
int cuDeviceGetCount(int *count) { return *count = 1, is_started ? 0 : 3; }
END
my $cuda = scratch('libcuda.so.1');
succeeded(run([compiler($mock), qw(-shared -fPIC -o), $cuda, $mock]), 'a mock of the driver builds');

my $source = write_file('sums.c', <<'END');
#include <dlfcn.h>
enum { COUNT = 1 << 16 };
static long values[COUNT];
int main(int argc, char **argv) {
    for (int round = 0; round < 8; round++) {
        if (round == 1 && argc > 1)
            ((int (*)(unsigned))dlsym(dlopen(argv[1], RTLD_LAZY), "cuInit"))(0);
        long sum = 0;
        values[round] = 1;
        __offload_for (int i = 0; i < COUNT; i++)
            __reduce(+ : sum) sum += values[i];
        if (sum != round + 1)
            return 1;
    }
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');

sub tracks {
    my $trace = scratch('trace' . @_ . '.json');
    my %env = (OFL_CACHE => 'paged', OFL_TRACE => $trace, LD_LIBRARY_PATH => dirname($cuda));
    succeeded(run_program([$program, @_], env => \%env), 'the sums are right');
    return read_file($trace) =~ /"protect"/;
}

SKIP: {
    skip('this Linux does not track writes', 2) unless tracks();
    ok(!tracks('libcuda.so.1'), 'no page is tracked after cuInit');
}
done_testing;
