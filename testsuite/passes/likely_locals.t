# A function is made for a pointer that is likely to be a local's, and is still right when the host has changed it.
use strict;
use warnings;
use Ofl;
use Test::More;

my $source = write_file('likely.c', <<'END');
#include <string.h>
enum { WORDS = 12, COUNT = 60 };
struct solver { long words[WORDS]; };
struct caster { struct solver *solver; char *spare; };
struct solver outer[COUNT];
long got[COUNT];

#define STEP(k) solver->words[k] += solver->words[(k + 5) % WORDS] * seed + k;
__attribute__((noipa)) static long solve(struct solver *solver, long seed) {
    if (!solver)
        return -1;
    STEP(0) STEP(1) STEP(2) STEP(3) STEP(4) STEP(5) STEP(6) STEP(7) STEP(8) STEP(9) STEP(10) STEP(11)
    return solver->words[3];
}

__attribute__((noipa)) static long cast(const struct caster *caster, long seed) {
    return solve(caster->solver, seed) + (caster->solver ? caster->solver->words[7] + caster->solver->words[8] : 0);
}

__outer_call static void redirect(struct caster *caster, int i) {
    struct solver *choices[] = {caster->solver, &outer[i], (struct solver *)(caster->spare + 3), 0};
    caster->solver = choices[i % 4];
}

static long play(int i) {
    struct solver own = {{i}};
    _Alignas(8) char spare[sizeof own + 8] = {1, 2, 3, 4, 5};
    struct caster caster = {&own, spare};
    redirect(&caster, i);
    return cast(&caster, i) + own.words[11] + spare[50];
}

int main(void) {
    __offload_for (int i = 0; i < COUNT; i++)
        got[i] = play(i);
    static struct solver after[COUNT];
    memcpy(after, outer, sizeof outer);
    memset(outer, 0, sizeof outer);
    for (int i = 0; i < COUNT; i++)
        if (got[i] != play(i))
            return 1;
    return memcmp(after, outer, sizeof outer) != 0;
}
END
my $program = build([$source], flags => ['-O2', '-fno-tree-vectorize']) or BAIL_OUT('it does not build');
for my $backend (qw(auto generic)) {
    my $folder = scratch($backend);
    succeeded(run_program([$program], env => {OFL_CACHE => 'paged', OFL_BACKEND => $backend, OFL_DUMP => $folder}),
        "a local, an outer object, a misaligned local and null, with the back end '$backend'");
    my $kernel = join '', map { read_file($_) } glob("$folder/*.cl");
    is_deeply([sort $kernel =~ /^OFL_OUTLINE \w+ solve_(\w+)_f\d+\(/mg], [qw(either local)], 'it has a fallback');
}
done_testing;
