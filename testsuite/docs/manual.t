# The README and the manual: each block of C or C++ with a `main` builds and exits with 0, unless the line before
# it is `<!-- not run -->`, and each link leads somewhere.
use strict;
use warnings;
use File::Basename qw(dirname);
use Models;
use Ofl;
use Test::More;

my @STDPAR = qw(-Ilibofl/include/ofl/stdpar -D_GLIBCXX_USE_TBB_PAR_BACKEND=0);

sub check_programs {
    my ($page, $text) = @_;
    while ($text =~ /^(<!-- not run -->\n)?```(c|cpp)\n(.*?)^```$/msg) {
        my ($is_skipped, $language, $code) = ($1, $2, $3);
        my $line = 2 + (substr($text, 0, $-[0]) =~ tr/\n//);
        next if $is_skipped || $code !~ /\bint (?:sc_)?main\b/;
        my $source = write_file("block.$language", qq{#line $line "$page"\n$code});
        my @flags = ('-O2', $code =~ /<execution>/ ? @STDPAR : ());
        my $program = $code =~ /\bsc_main\b/ ? build_model('ofl-systemc', $source) : build([$source], flags => \@flags);
        ok($program, "$page:$line builds") or next;
        my $result = run_program([$program], directory => scratch());
        succeeded($result, "$page:$line runs");
        ok($result->{stats}{launches}, "$page:$line uses the device") if $code =~ /\b__(?:blocking)?offload/;
    }
}

sub has_heading {
    my ($page, $anchor) = @_;
    return grep { $anchor eq lc(s/[^\w -]//gr =~ tr/ /-/r) } read_file($page) =~ /^#+ (.*)$/mg;
}

sub is_live {
    my ($page, $link) = @_;
    my ($path, $anchor) = split(/#/, $link);
    my $target = $path ? dirname($page) . "/$path" : $page;
    return -e $target && (!$anchor || has_heading($target, $anchor));
}

sub check_links {
    my ($page, $text) = @_;
    my @links = $text =~ s/^```.*?^```$|`[^`\n]*`//msgr =~ /\]\(([^):\s]+)\)/g;
    is_deeply([grep { !is_live($page, $_) } @links], [], "$page has no dead link");
}

check_programs($_, read_file($_)) for 'README.md', glob('docs/*.md');
check_links($_, read_file($_)) for glob('{.,docs,docs/internals}/*.md');
my $readme = read_file('README.md');
is_deeply([grep { index($readme, "]($_)") < 0 } glob('docs/*.md')], [], 'the README lists every page');
done_testing();
