# Parts may meet in the globals of code that was built without the plugin.
use strict;
use warnings;

use Ofl;
use Test::More;

write_file('pen.h', <<'END');
#ifdef AS_INSTALLED
#pragma GCC system_header
#endif
void pen_move(int place);
int pen_place();
inline int pen_twice() { return 2 * pen_place(); }
int pen_pressure();
END
my $pen = write_file('pen.cpp', <<'END');
#include <atomic>
static std::atomic<int> own;
void pen_move(int place) { own = place; }
int pen_place() { return own; }
END
my $source = write_file('draw.cpp', <<'END');
#include "pen.h"
#include <cstdio>
#include <sys/select.h>
#include <unistd.h>
int place_later();
int main() {
    constexpr bool has_pressure = false;
    int direct = 0, indirect = 0, declared = 0, with_libc = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        pen_move(i);
        [[spar::Stage]] direct += pen_place();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        pen_move(i);
        [[spar::Stage]] indirect += place_later();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        int place = pen_place();
        [[spar::Stage, spar::Input(place), spar::Output(place), spar::Replicate(1)]] place += pen_place();
        [[spar::Stage, spar::Input(place)]] declared += place;
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        fd_set files = {};
        FD_SET(i, &files);
        pen_move(has_pressure ? pen_pressure() : std::fflush(stdin));
        [[spar::Stage]] with_libc += std::fflush(stderr) == 0;
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        pen_move(i);
        [[spar::Stage]] direct += pen_twice();
    }
    std::printf("%d %d %d %d\n", direct, indirect, declared, with_libc);
}
int place_later() { return pen_place(); }
END

my $library = scratch('libpen.so');
succeeded(run([compiler($pen), qw(-O2 -fPIC -shared), $pen, '-o', $library]), 'the library builds');
for my $case (['libpen.so', [$library], [], []], ['libpen.so', [$library], [], [qw(-DAS_INSTALLED -fno-pie -no-pie)]],
    ['the executable', [], [$pen], [qw(-DAS_INSTALLED -D_FORTIFY_SOURCE=2 -fsanitize=address)]])
{
    my ($name, $libraries, $plain, $flags) = @$case;
    my $program = build([$source, @$libraries], plain_sources => $plain, flags => ['-O2', @$flags])
        or BAIL_OUT('it does not build');
    my $result = run_program([$program], env => {OFL_DEVICE => 'host'});
    is($result->{stdout}, "84 28 112 8\n", "the plain loops' results, with $name @$flags");
    my @lines = $result->{stderr} =~ /draw\.cpp:(\d+): this stream runs one item at a time.* in \Q$name\E/g;
    is("@lines", '9 13 28', 'only the streams that may share its state give way');
}

done_testing();
