# Oclgrind has a memory of its own and reports every invalid access, so it shows that no host address is used raw.
use strict;
use warnings;

use Ofl;
use Test::More;

plan(skip_all => 'oclgrind is not installed') if !have_command('oclgrind');

my $program = build([write_file('simulated.c', <<'END')], flags => ['-O2']) or BAIL_OUT('it does not build');
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct __attribute__((packed)) record { char tag; long value; };
static struct record records[4];
static _Alignas(4) short total;
static _Alignas(4) char is_locked;
static int turns;

int main(void) {
    char *texts[4];
    __offload_for (int k = 0; k < 4; k++) {
        char local[16];
        unsigned long turned = 1000 + k;
        records[k].tag = (char)((turned << 61 | turned >> 3) % 101);
        records[k].value = 1000 + k;
        snprintf(local, sizeof local, "%ld", records[k].value);
        texts[k] = strcpy(malloc(sizeof local), local);
        __atomic_fetch_add(&total, k, __ATOMIC_RELAXED);
        while (__atomic_load_n(&is_locked, __ATOMIC_RELAXED) || __atomic_test_and_set(&is_locked, __ATOMIC_ACQUIRE))
            continue;
        turns = turns + 1;
        __atomic_clear(&is_locked, __ATOMIC_RELEASE);
    }
    printf("%s %s %d %d\n", texts[0], texts[3], total, turns);
}
END

for my $cache (qw(paged assoc)) {
    # The lines of assoc take in bytes that other lanes are writing, and never use them.
    my $result = run_program(['oclgrind', $cache eq 'paged' ? '--data-races' : (), $program], env => {OFL_CACHE => $cache});
    is($result->{stderr}, '', "$cache draws no complaint");
    is($result->{stdout}, "1000 1003 6 4\n", "$cache gives the host's result");
    like($result->{stats}{device}, qr/Oclgrind/, "$cache ran on the simulator");
}

my $preloaded = build([write_file('preloaded.c', <<'END')], flags => ['-O2']) or BAIL_OUT('it does not build');
#include <ofl.h>
#include <stdio.h>

enum { ROWS = 5, COLUMNS = 9, APART = 1000 };
static int from[ROWS * APART], to[ROWS * APART];
int last = ROWS * APART - 1;

int main(void) {
    for (int k = 0; k < ROWS * APART; k++)
        from[k] = k;
    ofl_prepare(); // which builds several kernels
    __offload_for (int row = 0; row < ROWS; row++) {
        int start = row * APART;
        __offload_for (int column = 0; column < COLUMNS; column++)
            to[start + column] = from[last - start - column];
    }
    printf("%d %d\n", to[0], to[(ROWS - 1) * APART + COLUMNS - 1]);
}
END

for my $groups (qw(on off)) {
    my $result = run_program(['oclgrind', '--data-races', '--compute-units', 2, $preloaded],
        env => {OFL_WORK_GROUPS => $groups, OFL_PROFILE => 1});
    is($result->{stdout}, "4999 991\n", "preloaded ranges give the host's result with work-groups $groups");
    unlike($result->{stderr}, qr/Invalid|data race|divergence/, 'they make no invalid access, and have no race');
    like($result->{stderr}, qr/^preloaded\.c:\d+ +paged .* 1 +5 +0 /m, 'they need no miss');
}

done_testing();
