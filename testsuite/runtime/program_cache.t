# The program cache on disk: hits, misses, and folders and files that are unusable.
use strict;
use warnings;

use lib 'testsuite/runtime/parts';
use Ofl;
use Scenarios;
use Test::More;

my $folder = scratch('a cache/programs');

# Returns "built" or "loaded".
sub origin {
    my (%env) = @_;
    my $result = scenario('once', OFL_PROGRAM_CACHE => $folder, %env);
    return describe($result) if $result->{status} || $result->{stderr};
    return $result->{stats}{kernels_loaded} ? 'loaded' : 'built';
}

is(origin(), 'built',  'the first run builds');
is(origin(), 'loaded', 'the second loads');
opendir(my $listing, $folder) or BAIL_OUT("no $folder");
my @files = map {"$folder/$_"} grep {/\.ofl-program$/} readdir $listing;
is(scalar @files, 1, 'there is one program');
is(origin(OFL_CACHE => 'paged'), 'built', 'another software cache is another program');
is(origin(OFL_PROGRAM_CACHE => 'off'), 'built', 'it can be turned off');

my $whole = read_file($files[0]);
my $flipped = $whole;
substr($flipped, length($whole) - 100, 1) ^= "\x01";
my %damage = (empty => '', truncated => substr($whole, 0, length($whole) / 2), changed => $flipped);
for my $kind (sort keys %damage) {
    write_file($files[0], $damage{$kind});
    is(origin(), 'built', "a file that is $kind is ignored");
}
is(origin(), 'loaded', 'and replaced');

my $blocked = write_file('not-a-folder', '');
is(origin(OFL_PROGRAM_CACHE => "$blocked/programs"), 'built', 'a folder that cannot be made is no failure');
my $homeless = scenario('once', XDG_CACHE_HOME => "$blocked/cache", HOME => $blocked, TMPDIR => scratch());
succeeded($homeless, 'nor is having no cache folder at all');
is($homeless->{stats}{launches}, 1, 'the device still runs');

# The kernels that find the device's changes are kept too.
my $writer = build([write_file('writer.c', <<'END')]) or BAIL_OUT('it does not build');
static int numbers[1 << 18];
int main(void) {
    __offload_for (int i = 0; i < 1 << 18; i += 512)
        numbers[i] += i;
    return numbers[1024] != 1024;
}
END
my %paged = (OFL_CACHE => 'paged', OFL_PROGRAM_CACHE => scratch('paged'), OFL_TRACE => scratch('trace.json'));
my @inodes = map {
    succeeded(run_program([$writer], env => \%paged), 'a loop writes many pages');
    [map { (stat)[1] } grep { read_file($_) =~ /unpack/ } glob("$paged{OFL_PROGRAM_CACHE}/*.ofl-program")]
} 1, 2;
is(scalar @{$inodes[0]}, 1, "the pager's program is stored");
is_deeply($inodes[1], $inodes[0], 'and is not built again');
like(read_file($paged{OFL_TRACE}), qr/find changes/, 'though it is used');

done_testing();
