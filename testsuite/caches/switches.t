# The cache's optimisations that OFL_DISABLE names act, and the results are the same without them.
use strict;
use warnings;
use Ofl;
use Test::More;

my $PAGES = 512;
my $PAGE_BYTES = 4096;

# Returns the statistics of a run with the optimisation, and of one without.
sub with_and_without {
    my ($name, $source, %env) = @_;
    my $program = build([$source], flags => [qw(-O2 -D_GNU_SOURCE -pthread -Itestsuite/support)]) // 'false';
    return map {
        my $result = run_program([$program], env => {OFL_CACHE => 'paged', %env, %$_});
        succeeded($result, "$name is " . (%$_ ? 'off' : 'on'));
        $result->{stats};
    } {}, {OFL_DISABLE => $name};
}

my ($with, $without) = with_and_without(shadows => write_file('sparse.c', <<"END"));
enum { PAGES = $PAGES, WORDS = $PAGE_BYTES / sizeof(int) };
static int pages[PAGES][WORDS];

int main(void) {
    __offload_for (int page = 0; page < PAGES; page++)
        pages[page][page * 7 % WORDS] += page + 1;
    for (int page = 0; page < PAGES; page++)
        for (int word = 0; word < WORDS; word++)
            if (pages[page][word] != (word == page * 7 % WORDS ? page + 1 : 0))
                return 1;
    return 0;
}
END
cmp_ok($with->{bytes_to_host}, '<', $PAGES * $PAGE_BYTES / 8, 'with shadows, only the changed blocks come back');
cmp_ok($without->{bytes_to_host}, '>=', $PAGES * $PAGE_BYTES, 'without them, whole pages do');

($with, $without) =
    with_and_without(queueing => 'testsuite/caches/queued_launches.c', OFL_WRITE_BACK => 'lazy', NO_PRIVILEGE => 1);
cmp_ok($with->{queued_launches}, '>', 0, 'with queueing, some launches return before their kernels end');
is($without->{queued_launches}, 0, 'without it, none does');

done_testing();
