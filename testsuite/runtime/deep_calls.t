# With no device named, a recursion that outgrows a GPU's stacks still gives the plain program's result.
use strict;
use warnings;
use Ofl;
use Test::More;

# Resident data makes the GPU the loop's place from its first launch.
my $program = build([write_file('deep.cpp', <<'END')], flags => ['-O2']) or BAIL_OUT('it does not build');
#include <ofl.h>
#include <vector>
struct Node {
    virtual unsigned weigh(unsigned *visits) const {
        unsigned own = ++*visits;
        return next ? next->weigh(&own) * 3 + own : own;
    }
    const Node *next = nullptr;
};
static unsigned odd(unsigned depth);
static unsigned even(unsigned depth) { return depth ? odd(depth - 1) * 5 + depth : 1; }
static unsigned odd(unsigned depth) { return depth ? even(depth - 1) * 7 ^ depth : 2; }
template <class T> T mix(T depth) { return depth ? mix<T>(depth - 1) * 9 ^ depth : 3; }
enum { COUNT = 64, DEEP = 20000 };
static unsigned got[COUNT];
static unsigned play(const std::vector<Node> &nodes, unsigned depth) {
    unsigned visits = 0;
    return nodes[DEEP - depth].weigh(&visits) + visits + even(depth) + mix(depth);
}
int main() {
    std::vector<Node> nodes(DEEP + 1);
    for (int i = 0; i < DEEP; i++)
        nodes[i].next = &nodes[i + 1];
    ofl_resident_begin(got, sizeof got);
    ofl_prepare();
    __offload_for (int i = 0; i < COUNT; i++)
        got[i] = play(nodes, i % 16 ? i : DEEP - i);
    ofl_resident_end(got);
    for (int i = 0; i < COUNT; i++)
        if (got[i] != play(nodes, i % 16 ? i : DEEP - i))
            return 1;
}
END

my %gpu = (LD_PRELOAD => build_strict_mock(), OFL_STACK => '32K', OFL_VERIFY => 1);
my $result = run_program([$program], env => {%gpu, OFL_DEVICE => undef});
succeeded($result, "the results are the host's");
is($result->{stats}{launches}, 1, 'the device runs the loop');
my $calls = 0;
$calls += $_ for values %{$result->{stats}{host_calls}};
is($calls, 12, 'only the deep recursions go on in the host');
like(run_program([$program], env => {%gpu, OFL_DEVICE => 'Strict'})->{stderr}, qr/ran out of stack/,
    'on a named device the stack is the limit');
done_testing;
