# A line in a large heap takes its place in the tables from a lone one that came first, and both go on working.
use strict;
use warnings;
use Ofl;
use Test::More;

my $source = write_file('colliding.c', <<'END');
#include <sys/mman.h>
enum { WORDS = 1 << 20, COUNT = 1024, ROW = WORDS / COUNT };
int main(void) {
    // The two are a multiple of any table's reach apart.
    const size_t distance = (size_t)1 << 38;
    char *room = mmap(0, distance + WORDS * sizeof(int), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    int *heap = (int *)room;
    int **rows = (int **)(room + distance + WORDS * sizeof(int) / 2);
    if (mprotect(heap, WORDS * sizeof(int), PROT_READ | PROT_WRITE) || mprotect(rows, COUNT * sizeof *rows, PROT_READ | PROT_WRITE))
        return 2;
    for (int i = 0; i < COUNT; i++)
        rows[i] = heap + i * ROW;
    for (int frame = 0; frame < 6; frame++) {
        for (int i = 0; i < COUNT; i++)
            *rows[i] += 100;
        __offload_for (int i = 0; i < COUNT; i++)
            *rows[i]++ += frame;
        for (int i = 0; i < COUNT; i++)
            if (heap[i * ROW + frame] != 100 + frame || rows[i] != heap + i * ROW + frame + 1)
                return 1;
    }
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');
for my $backend (qw(auto generic)) {
    my $trace = scratch("$backend.json");
    succeeded(run_program([$program], env => {OFL_CACHE => 'paged', OFL_BACKEND => $backend, OFL_TRACE => $trace}),
        "the results are right with the back end '$backend'");
    is(scalar(() = read_file($trace) =~ /settle places/g), 1, 'the places change once');
}
done_testing;
