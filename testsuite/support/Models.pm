# Helpers for the tests of SystemC models.
package Models;

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(basename);
use Ofl;
use Test::More;
use Text::ParseWords qw(shellwords);

our @EXPORT = qw(package_flags build_model on_ranks);

$ENV{SC_COPYRIGHT_MESSAGE} = 'DISABLE';

sub package_flags {
    my (@arguments) = @_;
    my $result = run(['pkg-config', @arguments], env => {PKG_CONFIG_PATH => root() . '/build'});
    $result->{status} == 0 or die describe($result), "\n";
    return shellwords($result->{stdout});
}

# `package` is that of pkg-config: systemc for Accellera's kernel. One test.
sub build_model {
    my ($package, $source, @flags) = @_;
    my $program = scratch(basename($source) . ".$package");
    my $result = run([compiler($source), '-I' . root() . '/testsuite/support', @flags, $source, '-o', $program,
        package_flags('--cflags', '--libs', $package)]);
    succeeded($result, "$source builds with $package") or die "there is no program\n";
    return $program;
}

sub on_ranks {
    my ($count, $command, %options) = @_;
    return run([root() . '/mk/run-ranks', $count, @$command], timeout => 60, %options);
}

1;
