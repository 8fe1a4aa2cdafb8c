# A device may write the program's memory unseen by Linux, so a process that could lend it any tracks no more pages.
use strict;
use warnings;
use Fcntl;
use File::Basename;
use Ofl;
use Test::More;

sub mock {
    my ($name, $text) = @_;
    my $source = write_file('mock.c', $text);
    succeeded(run([compiler($source), qw(-shared -fPIC -o), scratch($name), $source]), "a mock of $name builds");
    return scratch($name);
}

my $cuda = mock('libcuda.so.1', <<'END');
static int is_started;
int cuInit(unsigned flags) { return is_started = 1, flags; }
int cuDeviceGetCount(int *count) { return *count = 1, is_started ? 0 : 3; }
END
mock('libvulkan.so.1', 'void *vkGetInstanceProcAddr(void) { return 0; }');

my $source = write_file('sums.c', <<'END');
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#define OPENCL(name) ((__typeof__(name) *)dlsym(dlopen("libOpenCL.so.1", RTLD_LAZY), #name))
cl_command_queue clCreateCommandQueueWithProperties(cl_context, cl_device_id, const cl_ulong *, cl_int *);
enum { COUNT = 1 << 16 };
static long values[COUNT];

static int makes_queue(int has_list) {
    cl_platform_id platform;
    cl_device_id device;
    OPENCL(clGetPlatformIDs)(1, &platform, NULL);
    OPENCL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = OPENCL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = has_list ? OPENCL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL)
                                      : OPENCL(clCreateCommandQueue)(context, device, 0, NULL);
    return OPENCL(clFinish)(queue) == CL_SUCCESS;
}

static int does(const char *what, const char *path) {
    if (!strcmp(what, "cuda"))
        return !((int (*)(unsigned))dlsym(dlopen(path, RTLD_LAZY), "cuInit"))(0);
    if (!strcmp(what, "load"))
        return dlopen(path, RTLD_LAZY) != NULL;
    if (!strcmp(what, "open") || !strcmp(what, "direct"))
        return open(path, *what == 'd' ? O_DIRECT : O_RDONLY) >= 0;
    return makes_queue(!strcmp(what, "list"));
}

int main(int argc, char **argv) {
    for (int round = 0; round < 8; round++) {
        if (argc > 1 && round == atoi(argv[1]) && !does(argv[2], argv[3]))
            return 2;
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
    my $trace = scratch('trace.json');
    my %env = (OFL_CACHE => 'paged', OFL_TRACE => $trace, LD_LIBRARY_PATH => dirname($cuda));
    succeeded(run_program([$program, @_], env => \%env), 'the sums are right');
    return read_file($trace) =~ /"scan"/;
}

SKIP: {
    skip('this Linux does not track writes', 1) unless tracks();
    ok(tracks(1,  open => $_),               "pages are tracked beside $_") for '/dev/urandom', $source;
    ok(!tracks(1, cuda => 'libcuda.so.1'),   'but none after cuInit');
    ok(!tracks(1, load => 'libvulkan.so.1'), 'or beside Vulkan');
    ok(!tracks(1, open => '/dev/full'),      'or beside a device that libofl does not know');
    ok(!tracks(0, 'queue'),                  'or if the program has used OpenCL through dlsym before its first launch');
    ok(!tracks(1, 'queue'),                  'or after it');
    ok(!tracks(1, 'list'),                   'with either kind of queue');
    my $profiled = run_program([$program, 1, 'queue'], env => {OFL_CACHE => 'paged', OFL_PROFILE => 1});
    like($profiled->{stderr}, qr/not tracked from now on, since the process may use OpenCL$/m, 'a profile says why');
    skip('this file system has no direct reads', 1) unless sysopen(my $file, $source, O_RDONLY | Fcntl::O_DIRECT);
    ok(!tracks(1, direct => $source), 'or beside a file that is read directly');
}
done_testing;
