# What is outside the subset is refused by name: by the compiler, or when a library of the other kernel's is linked.
use strict;
use warnings;
use Models;
use Ofl;
use Test::More;

my %uses = (
    'sc_signal_resolved' => 'sc_signal_resolved wire;',
    'sc_in_rv' => 'sc_in_rv<4> port;',
    'kill' => 'sc_get_current_process_handle().kill();',
    'suspend' => 'sc_get_current_process_handle().suspend(SC_INCLUDE_DESCENDANTS);',
    'async_request_update' => 'sc_signal<int>().async_request_update();',
    'sc_get_curr_simcontext' => 'sc_get_curr_simcontext();',
    'sc_create_wif_trace_file' => 'sc_create_wif_trace_file("waves");',
);
my @names = sort keys %uses;
my $source = write_file('outside.cpp', join("\n", '#include <systemc.h>', '#include <tlm.h>', map {"void use_$_() { $uses{$_} }"} @names));
my $messages = run([compiler($source), package_flags(qw(--cflags-only-I ofl-systemc)), '-fsyntax-only', $source])->{stderr};
like($messages, qr/error: .*\b$_\b.* is outside the SystemC subset of ofl/, $_) for 'TLM', @names;

my $library = write_file('library.cpp', <<'END');
#include <sysc/kernel/sc_module.h>
SC_MODULE(Foreign) { SC_CTOR(Foreign) {} };
void make_module() { new Foreign("foreign"); }
END
my $main = write_file('main.cpp', <<'END');
#include <systemc>
void make_module();
int sc_main(int, char **) { make_module(); sc_core::sc_start(); return 0; }
END
succeeded(run([compiler($library), '-c', $library, '-o', "$library.o"]), "a library for Accellera's kernel");
my $mixed = run([build_model('ofl-systemc', $main, "$library.o")]);
ok($mixed->{status} && $mixed->{stderr} =~ /'foreign' comes from .* Accellera's kernel/, 'is refused') or diag(describe($mixed));
done_testing();
