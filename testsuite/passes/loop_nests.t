# Seeded nests of uneven loops give the host's results once they are flattened for a GPU.
use strict;
use warnings;
use Ofl;
use Test::More;

my $NESTS = 10;
srand($ENV{NEST_SEED} // 1);

sub pick { return $_[rand @_] }
sub sometimes { return '(' . pick(qw(a b c)) . ' >> ' . int(rand 9) . ') % ' . (3 + int rand 6) . ' == 0' }
sub stir { return pick(qw(a b c)) . ' += ' . pick(qw(a b c i), 'marks[a % 4]') . ' * ' . (3 + 2 * int rand 50) . ';' }
sub perhaps { return rand() < 0.5 ? 'if (' . sometimes() . ') { ' . stir() . ' ' . pick(@_) . ' }' : '' }

sub nest {
    my ($k) = @_;
    my @exits = ('continue;', 'break;', "goto done$k;", 'return a ^ b;');
    my ($before, $inside, $after) = (perhaps(@exits), perhaps(@exits, "goto next$k;"), perhaps(@exits));
    my $body = join ' ', map { stir() . ' a ^= table[(b + c) % 64];' } 1 .. 30;
    my $test = '++trips < 9 && !(' . sometimes() . ')';
    my $inner = pick("while ($test) { $inside $body }", "do { $body $inside } while ($test);");
    return <<"END";
    for (unsigned i = 0; i < (seed & 7); i++) {
        unsigned trips = 0, kept = a + i, *mark = &marks[b % 4];
        $before
        $inner
        *mark += kept + trips;
        $after
    next$k:
        b += kept;
    }
done$k:
END
}

my $functions = join '', map {<<"END"} 0 .. $NESTS - 1;
__attribute__((noinline)) static unsigned walk$_(unsigned seed) {
    unsigned a = seed * 2654435761u, b = seed + 1, c = 7, marks[4] = {1, 2, 3, 4};
${\ nest(0)}${\ ($_ % 3 ? '' : nest(1))}    return a + b + c + marks[0] + marks[1] * marks[2] + marks[3];
}
END
my $calls = join ', ', map {"walk$_(n)"} 0 .. $NESTS - 1;
my $source = write_file('nests.c', <<"END");
#include <string.h>
unsigned table[64];
$functions
struct results { unsigned of[$NESTS]; } got[300];
int main(void) {
    for (unsigned k = 0; k < 64; k++)
        table[k] = k * k * 40503;
    __offload_for (unsigned n = 0; n < 300; n++)
        got[n] = (struct results){{$calls}};
    for (unsigned n = 0; n < 300; n++)
        if (memcmp(&got[n], &(struct results){{$calls}}, sizeof *got))
            return 1;
}
END

my $mock = build_strict_mock();
my $program = build([$source], flags => ['-O2', '-w']) or BAIL_OUT('it does not build');
my $folder = scratch('dump');
my $result = run_program([$program], env => {LD_PRELOAD => $mock, OFL_DEVICE => 'Strict', OFL_VERIFY => 1,
    OFL_DUMP => $folder, OFL_DUMP_AFTER => 'flatten_loops'});
succeeded($result, "the results are the host's");
ok($result->{stats}{launches} && $result->{stderr} eq '', 'on the device') or diag(describe($result));
my @flattened = grep {/hidden_zero/} split /^function /m, join '', map { read_file($_) } glob("$folder/*.ir");
cmp_ok(scalar @flattened, '>=', $NESTS / 2, 'most are flattened');
done_testing;
