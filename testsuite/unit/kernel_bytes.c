// A kernel survives the trip to bytes and back, and no shorter piece of those bytes passes for one.
#include "libofl/build/kernel_bytes.h"
#include "tap.h"

int main(void) {
    struct arena arena = {0};
    static const uint32_t relocations[] = {4, 8, 15};
    struct kernel kernel = {.name = "frame", .source = "", .traits = {.stack_bytes = 96}};
    LIST_PUSH(&arena, kernel.slots, 23);
    LIST_PUSH(&arena, kernel.sites, (struct kernel_site){"game.c", 42, NULL});
    LIST_PUSH(&arena, kernel.host_calls, (struct kernel_host_call){.signature = "i(p.)"});
    LIST_PUSH(&arena, kernel.domains, (struct kernel_domain){relocations, 3});
    LIST_PUSH(&arena, kernel.terms, (struct kernel_term){KERNEL_ARGUMENT, 64, .number = 7});
    LIST_PUSH(&arena, kernel.accesses, (struct kernel_access){.range = 2, .bytes = 4});
    struct text bytes = {0};
    kernel_to_bytes(&arena, &bytes, &kernel);

    struct kernel read;
    if (!tap_ok(kernel_from_bytes(&arena, bytes.bytes, bytes.length, &read), "the bytes are read"))
        return tap_done();
    tap_same_text(read.name, "frame", "a string");
    tap_ok(read.source && !*read.source && !read.report, "empty and null strings stay apart");
    tap_ok(read.traits.stack_bytes == 96 && read.slots.items[0] == 23, "traits and slots");
    tap_ok(read.sites.items[0].line == 42 && !read.sites.items[0].message, "sites");
    tap_same_text(read.host_calls.items[0].signature, "i(p.)", "host calls");
    tap_ok(read.domains.items[0].relocation_count == 3 && read.domains.items[0].relocations[2] == 15,
           "domains");
    tap_ok(read.terms.items[0].number == 7 && read.accesses.items[0].range == 2, "ranges");

    bool accepted = false;
    for (size_t size = 0; size < bytes.length; size++)
        accepted |= kernel_from_bytes(&arena, bytes.bytes, size, &read);
    tap_ok(!accepted, "every truncation is rejected");
    arena_release(&arena);
    return tap_done();
}
