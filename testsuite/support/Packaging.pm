# Helpers for the tests that use ofl as an outside project would.
package Packaging;

use strict;
use warnings;

use Exporter qw(import);
use File::Find qw(find);
use Ofl;
use Test::More;

our @EXPORT = qw(make files_under user_source runs_on_device works_as cmake_project_works);

# The make that started the tests cannot lend its job slots.
delete @ENV{qw(MAKEFLAGS MAKELEVEL MFLAGS)};

# The build is taken as it is, since other tests are using it.
sub make {
    my (@arguments) = @_;
    return run([qw(make --old-file=all), @arguments]);
}

sub files_under {
    my ($folder) = @_;
    my @files;
    find({no_chdir => 1, wanted => sub { push @files, s/^\Q$folder\E//r if -l || -f }}, $folder);
    return sort @files;
}

# One test.
sub runs_on_device {
    my ($program, $name, %env) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    my $result = run_program([$program], env => \%env, directory => scratch());
    ok($result->{status} == 0 && $result->{stats}{launches} && !%{$result->{stats}{host_calls}}, $name)
        or diag(describe($result));
}

# By package: the part that uses it, and the statistic that shows that it did.
my %USERS = (stdpar => ['algorithm.cpp', 'host_launches'], map { $_ => ['model.cpp', 'activations'] } qw(systemc systemc_mpi));

sub user_source {
    my ($package) = @_;
    my $part = $USERS{$package // ''} ? $USERS{$package}[0] : 'user.c';
    return write_file($part, read_file("testsuite/packaging/parts/$part"));
}

# One test, of a program that was built from user_source($package).
sub works_as {
    my ($package, $program, $name, %env) = @_;
    local $Test::Builder::Level = $Test::Builder::Level + 1;
    return runs_on_device($program, $name, %env) if !$USERS{$package};
    my $result = run_program([$program], env => {OFL_DEVICE => 'host', %env}, directory => scratch());
    ok($result->{status} == 0 && $result->{stats}{$USERS{$package}[1]}, $name) or diag(describe($result));
}

# `finding` is the CMake code that defines the targets. Builds and runs a user's program with each.
sub cmake_project_works {
    my (%project) = @_;
    my @programs = map {"add_executable(user_$_ \"@{[user_source($_)]}\")\ntarget_link_libraries(user_$_ ofl::$_)\n"}
        @{$project{targets}};
    write_file('project/CMakeLists.txt',
        join('', "cmake_minimum_required(VERSION 3.16)\nproject(user C CXX)\n$project{finding}\n", @programs));
    my $folder = scratch('project/build');
    succeeded(run(['cmake', '-S', scratch('project'), '-B', $folder, @{$project{options} // []}]), 'CMake configures')
        && succeeded(run(['cmake', '--build', $folder], env => $project{env}, timeout => 1200), 'CMake builds')
        or return;
    works_as($_, "$folder/user_$_", "a program linked with ofl::$_") for @{$project{targets}};
}

1;
