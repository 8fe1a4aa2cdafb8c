# A function is duplicated once for each combination of spaces, and tests a pointer only where inference cannot tell.
use strict;
use warnings;
use Ofl;
use Test::More;

my $source = write_file('duplicates.c', <<'END');
__attribute__((noipa)) static void move(int *to, const int *from) { *to = *from; }
int outer[2] = {1, 2};
int main(void) {
    __blockingoffload {
        int local[2];
        move(&local[0], &outer[0]);
        move(&local[1], &outer[1]);
        move(&outer[0], &local[1]);
        move(&outer[1], outer[0] == 2 ? &local[0] : &outer[0]);
    }
    return !(outer[0] == 2 && outer[1] == 1);
}
END
my $program = build([$source], flags => ['-O2']) or BAIL_OUT('it does not build');
my $folder = scratch('dump');
mkdir $folder;
succeeded(run_program([$program], env => {OFL_CACHE => 'paged', OFL_DUMP => $folder}), 'it runs');

my $kernel = join '', map { read_file($_) } glob("$folder/*.cl");
my @duplicates = sort $kernel =~ /^OFL_OUTLINE void move_(\w+)_f\d+\(/mg;
is_deeply(\@duplicates, [qw(local_outer outer_either outer_local)], 'the duplicates are named after their spaces');
my @tested = $kernel =~ /^ +OFL_(?:LOAD|STORE)\(either, 32, v/mg;
is(scalar @tested, 1, 'one access tests its pointer');
like($kernel, qr{// duplicates\.c:1\n}, 'source lines are marked');
done_testing;
