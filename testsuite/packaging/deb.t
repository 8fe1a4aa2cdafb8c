# make deb: the package's dependencies, and `gcc -fplugin=ofl x.c -lofl` against its unpacked files.
use strict;
use warnings;
use Ofl;
use Packaging;
use Test::More;

plan(skip_all => 'this is not Debian') if !have_command('dpkg-shlibdeps');

my $made = make('deb');
succeeded($made, 'make deb') or die "there is no package\n";
my ($package) = $made->{stdout} =~ m{(build/ofl_\S+\.deb)};
my $depends = run([qw(dpkg-deb --field), $package, 'Depends'])->{stdout};
like($depends, qr/\b$_/, "it depends on $_") for qw(gcc-\d+ libffi libopencl1 libc6);

my $tree = scratch('tree');
succeeded(run([qw(dpkg-deb --extract), $package, $tree]), 'it unpacks');
chomp(my $plugins = run([compiler('user.c'), '-print-file-name=plugin'])->{stdout});
my @moved = ("-iplugindir=$tree$plugins", "-I$tree/usr/include", "-L$tree/usr/lib");
succeeded(run([compiler('user.c'), @moved, '-fplugin=ofl', user_source(), '-lofl', '-o', scratch('user')]),
    'GCC finds the plugin by its short name');
runs_on_device(scratch('user'), 'the stripped library runs the program', LD_LIBRARY_PATH => "$tree/usr/lib");
ok(-f "$tree/usr/$_", "it has $_")
    for qw(bin/ofl-map include/ofl-systemc/systemc lib/libofl-systemc.a lib/pkgconfig/ofl-systemc-mpi.pc lib/pkgconfig/ofl-stdpar.pc);
done_testing();
