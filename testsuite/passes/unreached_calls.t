# The kernel of a large program leaves out the calls that have not been reached, and learns of them when they are.
use strict;
use warnings;
use Ofl;
use Test::More;

# Together these are too long to be built whole. Each has a callee, which only its own dry run can find.
my $STAGES = 24;
my $steps = join '', map { "x = (x ^ x >> 7) * " . (2 * $_ + 3) . "u + k;\n" } 1 .. 150;
my $stages = join '', map {<<"END"} 0 .. $STAGES - 1;
__attribute__((noipa)) unsigned inner$_(unsigned x, unsigned k) { $steps return x; }
__attribute__((noipa)) unsigned stage$_(unsigned x) { return inner$_(x, $_) + 1; }
END
my $table = join ', ', map {"stage$_"} 0 .. $STAGES - 1;
my $source = write_file('stages.c', <<"END");
#include <ofl.h>
#include <stdio.h>
$stages
unsigned (*stages[])(unsigned) = {$table};
__attribute__((noipa)) unsigned where(unsigned x) { return x + ofl_on_device(); }
unsigned (*locate)(unsigned) = where;
unsigned choices[50], results[50];

int main(void) {
    ofl_stats before = {0}, after;
    for (int frame = 0; frame < 4; frame++) {
        for (int i = 0; i < 50; i++)
            choices[i] = frame < 2 || i % 2 ? 3 : 17;
        __offload_for (int i = 0; i < 50; i++)
            results[i] = frame == 3 && i == 9 ? locate(0) : stages[choices[i]](i);
        for (unsigned i = 0; i < 50; i++)
            if (results[i] != (frame == 3 && i == 9 ? 1 : stages[choices[i]](i)))
                return 1;
        ofl_get_stats(&after);
        printf("%d ", (int)(after.host_calls - before.host_calls));
        before = after;
    }
}
END
my $program = build([$source], flags => ['-O0']) or BAIL_OUT('it does not build');
my ($dump, $cache) = (scratch('dump'), scratch('cache'));
my $first = run_program([$program], env => {OFL_PROGRAM_CACHE => $cache, OFL_DUMP => $dump});
succeeded($first, 'every frame is right, and what asks where it runs is never left out');
is($first->{stdout}, '0 0 25 0 ', 'a new target runs on the host for one launch');

my @kernels = sort { length $a <=> length $b } map { read_file($_) } glob("$dump/*.cl");
is(scalar @kernels, 2, 'it is built twice');
is_deeply([map { [sort { $a <=> $b } /^OFL_OUTLINE.* inner(\d+)_f\d+\(/mg] } @kernels], [[3], [3, 17]],
    'with only what has been reached');

my $second = run_program([$program], env => {OFL_PROGRAM_CACHE => $cache});
succeeded($second, 'a later run');
is($second->{stdout}, '0 0 0 0 ', 'knows the calls from the start');

# A host call would add to the original, and race with the others.
my $counting = read_file($source) =~ s/^(?=__attribute__.* inner0\()/unsigned total;\n/mr =~ s/return (inner\d+)/return total++, $1/gr
    =~ s/(__offload_for .*)/$1 __reduce(+: total)/r =~ s/^    }\n}$/    }\n    return total != 4 * 100 - 2;\n}/mr;
my $reducing = build([write_file('counting.c', $counting)], flags => ['-O0']) or BAIL_OUT('it does not build');
my $whole = run_program([$reducing]);
succeeded($whole, 'callees reach a reduced variable');
is($whole->{stdout}, '0 0 0 0 ', 'so none of them is left to the host');

# On the host, the callee of a late stage would read another thread's variable than the lane has set.
my $context = <<'END';
_Thread_local unsigned context;
__attribute__((noipa)) void enter(unsigned x) { context = x; }
__attribute__((noipa)) long get_context(void) { return context; }
long (*ask)(void) = get_context;
END
my $asking = read_file($source) =~ s/^(?=__attribute__.* inner0\()/$context/mr
    =~ s/(return inner17\(x, 17\)) \+ 1/$1 + ask()/r =~ s/stages\[choices\[i\]\]\(i\)/(enter(i), $&)/gr;
my $threaded = build([write_file('asking.c', $asking)], flags => ['-O0']) or BAIL_OUT('it does not build');
succeeded(run_program([$threaded], env => {OFL_PROGRAM_CACHE => scratch('empty')}),
    'a function stays if it reaches a thread-local variable through a pointer');
done_testing;
