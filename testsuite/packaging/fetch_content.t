# A CMake project pulls ofl in from a git URL, and builds it.
use strict;
use warnings;
use Ofl;
use Packaging;
use Test::More;

# A repository of the files as they are now, committed or not.
my $repository = scratch('repository');
mkdir($repository) or die "cannot make $repository: $!\n";
succeeded(run(['cp', '-R', (grep { $_ ne 'build' } glob('*')), $repository]), 'the sources are copied');
my %isolated = (GIT_CONFIG_GLOBAL => '/dev/null', map { $_ => undef } qw(GIT_DIR GIT_INDEX_FILE GIT_WORK_TREE));
for my $command ([qw(init -b main)], [qw(add .)], [qw(-c user.name=test -c user.email=test@example.invalid commit -m all)]) {
    succeeded(run(['git', @$command], directory => $repository, env => \%isolated), "git @$command");
}

# Without optimisation the build takes a third of the time.
cmake_project_works(targets => [qw(ofl systemc_mpi)], env => {CFLAGS => '-O0', CXXFLAGS => '-O0'}, finding => <<"END");
include(FetchContent)
FetchContent_Declare(ofl GIT_REPOSITORY "file://$repository" GIT_TAG main)
FetchContent_MakeAvailable(ofl)
END
done_testing();
