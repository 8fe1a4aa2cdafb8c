# The test driver fails each kind of test that it should: one that passed everything would hide every fault.
use strict;
use warnings;
use Ofl;
use Test::More;

my $HOST = "// test-run: -O0\n// test-no-launch\n";
my @CASES = (
    ['a false EXPECT', "$HOST#include \"expect.h\"\nint main(void) { EXPECT(1 == 2); }", qr/expected 1 == 2/],
    ['no launch', "// test-run: -O0\nint main(void) {}", qr/nothing was launched/],
    ['a hang', "${HOST}int pause(void);\nint main(void) { pause(); }", qr/timed out/, TEST_TIMEOUT => 3],
    ['missing output', "$HOST// test-output: hello\nint main(void) {}", qr/lacks "hello"/],
    ['a missing failure', "$HOST// test-failure: oops\nint main(void) {}", qr/should have failed/],
    ['another failure', "$HOST// test-failure: oops\nint main(void) { return 1; }", qr{does not match /oops/}],
    ['false statistics', "$HOST// test-stats: 0\nint main(void) {}", qr/no statistics|false: 0/],
    ['a misspelt directive', "// test-rnu: -O0\nint main(void) {}", qr/unknown directive test-rnu/],
    ['a missing error', 'int x; // expect-error: undeclared', qr/line 1: no error matches/],
    ['an extra error', "int x = y; // expect-error: undeclared\nint z = w;", qr/:2: unexpected error/],
);

for my $case (@CASES) {
    my ($name, $source, $reason, %env) = @$case;
    my $result = run(['testsuite/run', write_file('case.c', "$source\n")], env => {OFL_DEVICE => undef, %env});
    ok($result->{status} && $result->{stderr} =~ $reason, "$name is a failure") or diag(describe($result));
}
done_testing();
