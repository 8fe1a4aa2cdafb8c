# The plugin's options: each good one is taken, and each bad one is named.
use strict;
use warnings;

use Ofl;
use Test::More;

my $source = write_file('empty.c', "int variable;\n");

sub with_options {
    return compile($source, flags => [map {"-fplugin-arg-ofl-$_"} @_]);
}

succeeded(with_options(qw(export=all export=marked strict word-size=8 report verify no-warn-host-call warn-host-call)),
    'good options');

my %errors = (
    'fast'         => qr/unknown option '-fplugin-arg-ofl-fast'.*the options are: export=/s,
    'no-strict'    => qr/unknown option '-fplugin-arg-ofl-no-strict'/,
    'strict=1'     => qr/'-fplugin-arg-ofl-strict' takes no value/,
    'export'       => qr/the value of '-fplugin-arg-ofl-export' must be 'all' or 'marked'/,
    'export=some'  => qr/must be 'all' or 'marked'/,
    'word-size=3'  => qr/must be a power of two/,
    'math=quick'   => qr/must be 'native' or 'portable'/,
    'word-size=4x' => qr/must be a power of two/,
    'word-size='   => qr/must be a power of two/,
);
for my $option (sort keys %errors) {
    my $result = with_options($option);
    ok($result->{status} == 1 && $result->{stderr} =~ $errors{$option}, $option) or diag(describe($result));
}

# A copy of the plugin that names another release, and needs a symbol that this one does not have.
my ($release) = run([compiler('x.c'), '-dumpfullversion'])->{stdout} =~ /^(\S+)/;
my $other_release = $release =~ tr/1-8/2-9/r;
my $foreign = read_file('build/ofl.so') =~ s/\Q$release\E\0/$other_release\0/gr =~ s/8error_at/8error_AT/gr;
my $result = run([compiler($source), '-fplugin=' . write_file('ofl.so', $foreign), '-fsyntax-only', $source]);
like($result->{stderr}, qr/was built for GCC \Q$other_release\E, but this is GCC \Q$release\E; rebuild ofl/, 'another release');

done_testing();
