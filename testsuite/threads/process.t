# A program gets its result whatever the state of its process, and of the driver's files.
use strict;
use warnings;

use Encode qw(decode FB_CROAK);
use File::Find;
use File::Temp qw(tempdir);
use JSON::PP;
use Ofl;
use Test::More;

my $program = build(['testsuite/threads/parts/hardships.c'], flags => ['-O1']) or BAIL_OUT('no program');
my $folder = tempdir(CLEANUP => 1);

# `limit` is for the shell's ulimit, and `says` for a run that has to be on the host.
sub gives_result {
    my ($name, $hardship, %options) = @_;
    my @limited = $options{limit} ? ('sh', '-c', "ulimit $options{limit} && exec \"\$@\"", 'sh') : ();
    my $result = run_program([@limited, $program, $hardship], env => $options{env} // {});
    my $is_placed = $options{says} ? $result->{stderr} =~ $options{says} : $result->{stats}{launches};
    ok(!$result->{status} && $result->{stdout} eq "right\n" && $is_placed, $name) or diag(describe($result));
}

sub cut_short {
    my ($ending, $bytes) = @_;
    find(sub { truncate($_, $bytes) if /\Q$ending\E$/ }, "$folder/pocl");
}

gives_result('a fiber of 16 KiB', 'fiber', env => {OFL_CACHE => 'paged'});
gives_result('the main thread has left, and the last one ends the process', 'main-gone', env => {OFL_CACHE => 'paged'});
gives_result('more blocks wait for each other than the device holds', 'waiting', says => qr/full of blocks/);

gives_result('a name of any bytes', 'odd-name', env => {OFL_TRACE => "$folder/trace.json"});
open(my $trace, '<:raw', "$folder/trace.json") or die $!;
my $events = JSON::PP->new->decode(decode('UTF-8', do { local $/; <$trace> }, FB_CROAK))->{traceEvents};
ok((grep { ($_->{args}{name} // '') =~ /^"\x{430}\x{fffd}{4}\n\x{fffd}{2}$/ } @$events), 'is in a valid trace');

my %own_caches = (POCL_CACHE_DIR => "$folder/pocl", OFL_PROGRAM_CACHE => "$folder/ofl");
gives_result('SIGCHLD is ignored during a first build', 'no-sigchld', env => {%own_caches});
cut_short('.so', 5000);
gives_result("the driver's libraries are cut short", '', env => {%own_caches});
cut_short('.so', 0);
gives_result('and there is no stored program', '', env => {%own_caches, OFL_PROGRAM_CACHE => 'off'});
cut_short('.bc', 100);
gives_result('and so is its bitcode', '', env => {%own_caches, OFL_PROGRAM_CACHE => 'off'});

# A file stands where each folder of the driver's would be made.
mkdir "$folder/full";
for my $name (map { my $first = $_; map {"$first$_"} 'A' .. 'P' } 'A' .. 'P') {
    open(my $file, '>', "$folder/full/$name") or die $!;
}
gives_result('the driver cannot write', '', env => {%own_caches, POCL_CACHE_DIR => "$folder/full"}, says => qr/host|without it|does not run/);
gives_result('little address space', '', limit => '-v 300000', says => qr/limit on memory/);
gives_result('small files', '', limit => '-f 16', says => qr/size of files/);

done_testing();
