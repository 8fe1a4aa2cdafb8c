# CUDA and OpenCL let a GPU write the program's memory unseen by Linux, so a process that uses them tracks no more pages.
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

my $caller = write_file('caller.c', 'void clCreateBuffer(void); void lend(void) { clCreateBuffer(); }');

sub tracks {
    my $trace = scratch('trace.json');
    my %env = (OFL_CACHE => 'paged', OFL_TRACE => $trace, LD_LIBRARY_PATH => dirname($cuda));
    succeeded(run_program([@_], env => \%env), 'the sums are right');
    return read_file($trace) =~ /"protect"/;
}

SKIP: {
    skip('this Linux does not track writes', 6) unless tracks($program);
    ok(!tracks($program, 'libcuda.so.1'), 'no page is tracked after cuInit');
    for my $mode (qw(-pie -no-pie)) {
        ok(!tracks(build([$source, $caller], flags => ['-O2', $mode, '-lOpenCL'])), "nor with buffers of its own, under $mode");
    }
}
done_testing;
