# Helpers for the test driver and the .t tests: run commands, build with the plugin, run what was built.
#
#   my $program = build([write_file('x.c', $text)], flags => ['-O2']) or BAIL_OUT('x.c does not build');
#   my $result = run_program([$program], env => {OFL_CACHE => 'paged'});
#   succeeded($result, 'it runs');
#   is($result->{stats}{launches}, 1, 'it launches once');
#
# Tests run in the root of the checkout. CC and CXX choose the compilers, and TEST_TIMEOUT the seconds that a
# command may take.
package Ofl;

use strict;
use warnings;

use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(basename dirname);
use File::Path qw(make_path);
use File::Temp qw(tempdir);
use JSON::PP qw(decode_json);
use POSIX qw(_exit);
use Test::More;
use Text::ParseWords qw(shellwords);

our @EXPORT = qw(root scratch read_file write_file have_command run describe succeeded
    compiler plugin_flags library_flags compile build run_program build_strict_mock);

my $root = abs_path(dirname(__FILE__) . '/../..');
my $scratch;
my $names_made = 0;

# ofl and POCL both keep their built programs under this folder.
$ENV{XDG_CACHE_HOME} = "$root/build/test-cache";
make_path($ENV{XDG_CACHE_HOME});
# With no device named, short programs would run on the host.
$ENV{OFL_DEVICE} ||= 'cpu';
# GCC quotes with ASCII in this locale.
$ENV{LC_ALL} = 'C';

sub root { return $root }

# A path in this test's own folder, which is removed at exit unless TEST_KEEP is set.
sub scratch {
    my ($name) = @_;
    if (!$scratch) {
        $scratch = tempdir('ofl-test-XXXXXX', TMPDIR => 1, CLEANUP => !$ENV{TEST_KEEP});
        diag("keeping $scratch") if $ENV{TEST_KEEP};
    }
    return defined $name ? "$scratch/$name" : $scratch;
}

sub fresh_path {
    my ($name) = @_;
    return scratch(++$names_made . "-$name");
}

sub read_file {
    my ($path) = @_;
    open(my $file, '<:raw', $path) or die "cannot read $path: $!\n";
    local $/;
    return scalar <$file>;
}

# Returns the path. A relative name goes into the scratch folder.
sub write_file {
    my ($name, $text) = @_;
    my $path = $name =~ m{^/} ? $name : scratch($name);
    make_path(dirname($path));
    open(my $file, '>:raw', $path) or die "cannot write $path: $!\n";
    print {$file} $text;
    close($file) or die "cannot write $path: $!\n";
    return $path;
}

sub have_command {
    my ($name) = @_;
    return scalar grep { -f "$_/$name" && -x _ } split(/:/, $ENV{PATH});
}

sub become_command {
    my ($command, $options, $stdout, $stderr) = @_;
    setpgrp(0, 0);
    no warnings qw(exec);
    my %env = (%ENV, %{$options->{env} // {}});
    local %ENV = map { $_ => $env{$_} } grep { defined $env{$_} } keys %env;
    open(STDIN, '<', '/dev/null') && open(STDOUT, '>', $stdout) && open(STDERR, '>', $stderr)
        && chdir($options->{directory} // '.') && exec {$command->[0]} @$command;
    print STDERR "cannot run $command->[0]: $!\n";
    _exit(127);
}

# Runs [program, arguments] with no shell. Options: env => {NAME => value, or undef to unset}, directory, timeout.
# Returns {command, status (128 + signal for a killed process), signal, timed_out, stdout, stderr}.
sub run {
    my ($command, %options) = @_;
    my ($stdout, $stderr) = (fresh_path('stdout'), fresh_path('stderr'));
    my $child = fork() // die "cannot fork: $!\n";
    become_command($command, \%options, $stdout, $stderr) if $child == 0;

    my $timed_out = 0;
    local $SIG{ALRM} = sub { $timed_out = 1; kill('KILL', -$child) };
    local @SIG{qw(INT TERM HUP)} = (sub { kill('KILL', -$child); exit(1) }) x 3;
    alarm($options{timeout} // $ENV{TEST_TIMEOUT} // 300);
    waitpid($child, 0);
    my $signal = $? & 127;
    my $status = $signal ? 128 + $signal : $? >> 8;
    alarm(0);

    my $env = $options{env} // {};
    my @settings = map {"$_=$env->{$_}"} grep { defined $env->{$_} } sort keys %$env;
    return {command => "@{[@settings, @$command]}", status => $status, signal => $signal,
        timed_out => $timed_out, stdout => read_file($stdout), stderr => read_file($stderr)};
}

# The command, how it ended and what it printed, for diag.
sub describe {
    my ($result) = @_;
    my $ending = $result->{timed_out} ? 'timed out'
        : $result->{signal} ? "killed by signal $result->{signal}"
        : "exit status $result->{status}";
    my @streams = map { "$_:\n" . substr($result->{$_}, 0, 6000) } grep { length $result->{$_} } qw(stdout stderr);
    return join("\n", "\$ $result->{command}", $ending, @streams);
}

# One test: the command exited with 0.
sub succeeded {
    my ($result, $name) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $passed = ok($result->{status} == 0, $name);
    diag(describe($result)) unless $passed;
    return $passed;
}

# The C++ compiler if any of the files is C++, else the C compiler.
sub compiler {
    my $is_cxx = grep {/\.(?:cpp|cc|ii|hpp)(?:\.o)?$/} @_;
    return shellwords($is_cxx ? $ENV{CXX} || 'g++' : $ENV{CC} || 'gcc');
}

sub package_field {
    my ($field) = @_;
    my $path = "$root/build/ofl-uninstalled.pc";
    -f $path or die "$path is missing: run make first\n";
    return shellwords(read_file($path) =~ /^$field: (.*)$/m);
}

sub plugin_flags  { return package_field('Cflags') }
sub library_flags { return package_field('Libs') }

# Compiles one file. Options: flags => [...], output, plain => 1 (no plugin), and those of run.
# Returns the result of run, with the object's path in {output}.
sub compile {
    my ($source, %options) = @_;
    my $output = $options{output} // fresh_path(basename($source) . '.o');
    my @plugin = grep { !$options{plain} || !/^-fplugin/ } plugin_flags();
    my @flags = grep { !$options{plain} || !/^-fplugin/ } @{$options{flags} // []};
    my @command = (compiler($source), @plugin, "-I$root/testsuite/support", @flags, '-c', $source, '-o', $output);
    return {%{run(\@command, %options)}, output => $output};
}

sub show_failure {
    my ($result) = @_;
    diag(describe($result));
    return undef;
}

# Compiles the sources among [files], and links them with the others and libofl.
# Options: flags => [...], plain_sources => [...], output. Returns the program, or shows why not and returns undef.
sub build {
    my ($files, %options) = @_;
    my @flags = @{$options{flags} // []};
    my $program = $options{output} // fresh_path('program');
    my @plain = @{$options{plain_sources} // []};
    my @objects;
    for my $file (@$files, @plain) {
        my $is_plain = grep { $_ eq $file } @plain;
        my $result = $file =~ /\.(?:c|cc|cpp|i|ii)$/
            ? compile($file, flags => \@flags, plain => $is_plain)
            : {status => 0, output => $file};
        return show_failure($result) if $result->{status};
        push @objects, $result->{output};
    }
    my $result = run([compiler(@$files, @plain), plugin_flags(), @objects, @flags, library_flags(),
        qw(-lm -pthread -o), $program]);
    return $result->{status} ? show_failure($result) : $program;
}

# As run, and {stats} is the program's OFL_STATS object, or undef if it wrote none.
sub run_program {
    my ($command, %options) = @_;
    my $path = fresh_path('stats.json');
    my $result = run($command, %options, env => {OFL_STATS => $path, %{$options{env} // {}}});
    $result->{stats} = eval { decode_json(read_file($path)) };
    return $result;
}

# Builds the mock of a GPU that gives only what OpenCL 1.2 promises, as one test, and returns its path for LD_PRELOAD.
sub build_strict_mock {
    my $mock = scratch('strict_opencl.so');
    succeeded(run([compiler('x.c'), qw(-shared -fPIC -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120),
        'testsuite/backends/parts/strict_opencl.c', '-o', $mock, '-lOpenCL']), 'the mock builds');
    return $mock;
}

1;
