# Each pass, on IR text. PASS.ir or PASS-CASE.ir is a block, whose comments say what that pass does to it:
#
#   // options: gpu finds_ranges=0    for parts/compile_text.c
#   // gives: REGEX                   matches the IR after the pass, and not before it
#   // removes: REGEX                 matches it before, and not after
#   // keeps: REGEX                   matches both
#   // emits: REGEX                   matches the kernel's text, or a problem that was found instead
#   INSTRUCTION // times: N           stands for that many, for a pass that looks at a program's size
#
# The verifier runs after every pass. With TEST_KEEP set, a failure's whole dump is in the folder that is kept.
use strict;
use warnings;
use File::Basename qw(basename);
use Ofl;
use Test::More;

my $compile = scratch('compile_text');
succeeded(run([compiler('x.c'), qw(-std=c11 -D_GNU_SOURCE -I. testsuite/ir/parts/compile_text.c build/libcompiler.a -lm -o),
    $compile]), 'the driver builds') or BAIL_OUT('there is no driver');

my %is_known;

# Returns the IR before and after the pass, and the kernel; or nothing if there is no output.
sub stages {
    my ($path, $pass, @options) = @_;
    my $result = run([$compile, $path, @options]);
    die describe($result) if $result->{status};
    write_file(basename($path) . '.' . @options . '.dump', $result->{stdout});
    my (undef, @sections) = split(/^; after (\S+)\n/m, $result->{stdout}, -1) or return;
    die "$path: $1\n" if $sections[-1] =~ /^problem: (internal error.*)/m;
    my @names = @sections[grep { $_ % 2 == 0 } 0 .. $#sections];
    $is_known{$_} = 1 for @names[1 .. $#names - 1];
    my ($at) = grep { $names[$_] eq $pass } 0 .. $#names or die "$path: no pass '$pass' ran\n$sections[-1]";
    return @sections[2 * $at - 1, 2 * $at + 1, -1];
}

my %is_tested;
for my $path (glob('testsuite/ir/*.ir')) {
    my ($name, $pass) = basename($path) =~ /^(([\w.]+)(?:-\w+)?)\.ir$/ or die "$path is not named after a pass\n";
    my $text = read_file($path);
    $path = write_file("$name.ir", $text) if $text =~ s{^([^/\n]*)// times: (\d+)\n}{"$1\n" x $2}mge;
    my @options = split(' ', $text =~ m{^// options: (.*)$}m ? $1 : 'cpu');
    my ($before, $after, $kernel) = stages($path, $pass, @options);
    while ($text =~ m{^// (gives|removes|keeps|emits): (.*)$}mg) {
        my ($verb, $pattern) = ($1, $2);
        my ($was, $is) = map { scalar($_ =~ /$pattern/m) } $before, $verb eq 'emits' ? $kernel : $after;
        my %holds = (gives => !$was && $is, removes => $was && !$is, keeps => $was && $is, emits => $is);
        ok($holds{$verb}, "$name $verb $pattern") or diag("before:\n$before\nafter:\n$after");
        $is_tested{$pass} = 1 if $verb ne 'keeps';
    }
    if ($name eq $pass and my ($unchanged, $same) = stages($path, $pass, @options, "no-$pass")) {
        is($same, $unchanged, "$pass can be turned off");
    }
}
is(join(' ', grep { !$is_tested{$_} } sort keys %is_known), '', 'every pass has a case in which it acts');
done_testing;
