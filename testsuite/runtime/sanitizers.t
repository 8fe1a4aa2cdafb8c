# Runs tests of this folder with the runtime and the caches' host half built under each sanitizer. The threads of
# an OpenCL driver are not instrumented, so ThreadSanitizer gets the host device, which has the same queues.
use strict;
use warnings;

use File::Basename qw(basename);
use Ofl;
use Test::More;

my @sources = grep { !m{^libofl/(?:device_library/|algorithms/s(?:can|ort)\.c)} } glob('{libofl,cache}/{,*/,*/*/}*.c');
my @device_library = glob('build/obj/{libofl/device_library,accessors/device}/*.o');

# Returns what to link a program with.
sub build_runtime {
    my ($sanitizer) = @_;
    my $object = scratch("$sanitizer.o");
    my @includes = grep {/^-I/} plugin_flags();
    succeeded(run([compiler('.c'), qw(-std=c11 -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -I. -g1 -r -nostdlib),
        "-fsanitize=$sanitizer", '-fno-sanitize-recover=all', @includes, @sources, '-o', $object]),
        "the runtime builds with -fsanitize=$sanitizer");
    return ($object, @device_library, qw(build/libinternal.a -lOpenCL -lffi));
}

sub check {
    my ($sanitizer, $runtime, $source, $arguments, @environments) = @_;
    my $program = build(["testsuite/runtime/$source", @$runtime], flags => ['-O1', "-fsanitize=$sanitizer"]);
    for my $env (@environments) {
        # The driver's own leaks would be reported too.
        my $leaks = ($env->{OFL_DEVICE} // '') eq 'host' ? 1 : 0;
        my $result = run_program([qw(setarch -R), $program // 'false', @$arguments],
            env => {ASAN_OPTIONS => "detect_leaks=$leaks", %$env});
        succeeded($result, "$sanitizer: " . basename($source) . " @{[%$env]}");
    }
}

my %host = (OFL_DEVICE => 'host');
my %reports = (OFL_PROFILE => 1, OFL_TRACE => scratch('trace.json'));

my $memory = 'address,undefined';
my @checked = build_runtime($memory);
check($memory, \@checked, 'handles.c', [], {%host}, {%reports}, {OFL_CACHE => 'paged'});
check($memory, \@checked, 'host_devices.cpp', [], {%host});
check($memory, \@checked, 'host_call_state.cpp', [], {OFL_CACHE => 'paged'});
check($memory, \@checked, 'errors.c', [], {});
check($memory, \@checked, '../streams/flow.cpp', [], {%host});
check($memory, \@checked, 'parts/shared_loops.c', ['resident'], {OFL_DEVICE => 'cpu,host'});

my @threaded = build_runtime('thread');
check('thread', \@threaded, 'handles.c', [], {%host});
check('thread', \@threaded, 'host_devices.cpp', [], {%host});
check('thread', \@threaded, '../streams/flow.cpp', [], {%host});
check('thread', \@threaded, 'threads.c', [4000], {%host, %reports});

# A user's program is instrumented and the installed library is not.
check('thread', [], 'host_devices.cpp', [], {%host});
check('thread', [], 'threads.c', [4000], {%host});

done_testing();
