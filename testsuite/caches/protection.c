// Holes and read-only pages fail the access that meets them, wherever they lie in a line and whenever they
// appear.
//
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=assoc
#include "expect.h"

#include <ofl.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4096, PAGES = 64 };
enum action { READ, WRITE, COPY, PROTECT_AND_WRITE, OPEN_AND_WRITE };

typedef uint32_t __attribute__((may_alias, aligned(1))) any_32;

static char message[200];
static int line;
static uint32_t value;

static void record(const ofl_error *error) {
    snprintf(message, sizeof message, "%s", error->message);
    line = error->line;
}

static int attempt(enum action action, char *at) {
    __offload_handle_t handle = __offload(action, at) {
        if (action == READ)
            value = *(any_32 *)at;
        if (action == COPY)
            memmove(at, at + 1, 2 * PAGE);
        if (action == PROTECT_AND_WRITE)
            *at = 1;
        if (action >= PROTECT_AND_WRITE)
            mprotect(at, PAGE, action == OPEN_AND_WRITE ? PROT_READ | PROT_WRITE : PROT_READ);
        if (action != READ && action != COPY)
            *at = 2;
    };
    return __offload_join(handle);
}

enum { READ_LINE = 31, COPY_LINE = 33, WRITE_LINE = 39 };

static void expect_fault(enum action action, char *at, const char *cause, const char *address, int at_line) {
    char expected[200];
    snprintf(expected, sizeof expected, "%s address 0x%jx", cause, (uintmax_t)(uintptr_t)address);
    EXPECT(attempt(action, at) == OFL_ERROR_ADDRESS);
    EXPECT(strcmp(message, expected) == 0);
    EXPECT(line == at_line);
}

static volatile sig_atomic_t faults;

static void open_page(int number, siginfo_t *details, void *context) {
    (void)number;
    (void)context;
    faults++;
    mprotect((void *)((uintptr_t)details->si_addr & -PAGE), PAGE, PROT_READ | PROT_WRITE);
}

// Unless the program opens them on demand.
static void test_own_handler(char *hole, char *read_only) {
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = open_page, .sa_flags = SA_SIGINFO}, NULL);
    EXPECT(attempt(READ, hole) == OFL_OK && value == 0x07070707 && faults == 1);
    EXPECT(attempt(READ, read_only + 4) == OFL_OK && faults == 1);
    EXPECT(attempt(WRITE, read_only) == OFL_OK && faults == 2 && *read_only == 2);
    expect_fault(READ, (char *)8, "read of the unmapped", (char *)8, READ_LINE);
}

int main(void) {
    char *pages = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 7, PAGES * PAGE);
    for (int k = 1; k < PAGES; k += 3)
        EXPECT(mprotect(pages + k * PAGE, PAGE, PROT_NONE) == 0);
    ofl_set_error_handler(record);

    // Downwards, so that a page is wanted before the hole below it is known.
    __offload_for (int k = PAGES - 1; k >= 0; k--)
        if (k % 3 != 1)
            pages[k * PAGE + 9] += (char)k;
    for (int k = 0; k < PAGES; k++)
        EXPECT(k % 3 == 1 || pages[k * PAGE + 9] == 7 + k);

    EXPECT(attempt(READ, pages + 3 * PAGE - 2) == OFL_OK && value == 0x07070707);
    expect_fault(READ, pages + PAGE - 2, "read of the unmapped", pages + PAGE, READ_LINE);
    expect_fault(READ, (char *)8, "read of the unmapped", (char *)8, READ_LINE);
    expect_fault(WRITE, (char *)-8L, "write to the unmapped", (char *)-8L, WRITE_LINE);
    expect_fault(COPY, pages + 2 * PAGE, "read of the unmapped", pages + 4 * PAGE, COPY_LINE);

    // What one launch could do says nothing about the next, or about the same one after a host call.
    EXPECT(attempt(WRITE, pages) == OFL_OK && pages[0] == 2);
    EXPECT(mprotect(pages, PAGE, PROT_READ) == 0);
    expect_fault(WRITE, pages + 1, "write to the read-only", pages + 1, WRITE_LINE);
    EXPECT(munmap(pages, PAGE) == 0);
    expect_fault(READ, pages, "read of the unmapped", pages, READ_LINE);
    expect_fault(PROTECT_AND_WRITE, pages + 5 * PAGE, "write to the read-only", pages + 5 * PAGE, WRITE_LINE);
    EXPECT(pages[5 * PAGE] == 1);
    EXPECT(attempt(OPEN_AND_WRITE, pages + 4 * PAGE) == OFL_OK && pages[4 * PAGE] == 2);
    test_own_handler(pages + 7 * PAGE, pages + 5 * PAGE);
}
