# make install and make uninstall under a prefix of the user's own, and each way to build against it.
use strict;
use warnings;
use Ofl;
use Packaging;
use Test::More;
use Text::ParseWords qw(shellwords);

my $prefix = scratch('a prefix');
write_file("$prefix/include/other.h", '');
succeeded(make('install', "PREFIX=$prefix"), 'make install') or die "nothing is installed\n";

my $flags = run([qw(pkg-config --cflags --libs ofl)], env => {PKG_CONFIG_PATH => "$prefix/lib/pkgconfig"});
unlike($flags->{stdout}, qr/\Q@{[root()]}\E/, 'ofl.pc does not lead back to the checkout');
succeeded(run([compiler('user.c'), user_source(), shellwords($flags->{stdout}), '-o', scratch('user')]), 'pkg-config builds');
runs_on_device(scratch('user'), 'a program built with pkg-config');
like(run([qw(readelf -d), scratch('user')])->{stdout}, qr/\[libofl\.so\.0\]/, 'it needs the versioned library');

for my $package (qw(stdpar systemc_mpi)) {
    my $name = "ofl-$package" =~ tr/_/-/r;
    $flags = run([qw(pkg-config --cflags --libs), $name], env => {PKG_CONFIG_PATH => "$prefix/lib/pkgconfig"});
    unlike($flags->{stdout}, qr/\Q@{[root()]}\E/, "$name.pc does not lead back to the checkout");
    my $source = user_source($package);
    succeeded(run([compiler($source), $source, shellwords($flags->{stdout}), '-o', scratch($name)]), "$name builds");
    works_as($package, scratch($name), "a program built with $name");
}
succeeded(run(["$prefix/bin/ofl-map", '--help']), 'ofl-map is installed');

my $headers = write_file('headers.cpp', "#include <liboffload>\n#include <ofl.hpp>\n");
succeeded(run([compiler($headers), "-I$prefix/include", "-fplugin=$prefix/lib/ofl/ofl.so", '-fsyntax-only', $headers]),
    'the C++ headers are complete');
succeeded(run(["$prefix/bin/ofl-info", '--help']), 'ofl-info finds its library');

for my $library (['libofl.so', '--dynamic'], ['libofl.a', '--extern-only']) {
    my $listing = run(['nm', '--defined-only', $library->[1], "$prefix/lib/$library->[0]"])->{stdout};
    my @names = $listing =~ /^\w+ \w (\S+)$/mg;
    ok(scalar(grep {/^__offload_launch/} @names), "$library->[0] exports the launch");
    is_deeply([grep { !/^(?:ofl_|__offload_|OFL_\d)/ } @names], [], 'and nothing outside its two prefixes');
}

# The CMake package holds no absolute path.
rename($prefix, scratch('moved')) or die "cannot move $prefix: $!\n";
cmake_project_works(finding => 'find_package(ofl 0.1 REQUIRED)', targets => [qw(ofl static stdpar systemc)],
    options => ['-DCMAKE_PREFIX_PATH=' . scratch('moved')]);
rename(scratch('moved'), $prefix) or die "cannot move $prefix back: $!\n";

succeeded(make('uninstall', "PREFIX=$prefix"), 'make uninstall');
is_deeply([files_under($prefix)], ['/include/other.h'], 'it removes its own files, and no others');

my $stage = scratch('stage');
succeeded(make('install', "DESTDIR=$stage"), 'make install with DESTDIR');
unlike(read_file("$stage/usr/local/lib/pkgconfig/ofl.pc"), qr/\Q$stage\E/, 'ofl.pc names the final place');
succeeded(make('uninstall', "DESTDIR=$stage"), 'make uninstall with DESTDIR');
is_deeply([files_under($stage)], [], 'the link in the plugin folder goes too');
done_testing();
