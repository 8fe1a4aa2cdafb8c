// Memory that is not plain: mapped twice, backed by a file, resident during a host call, or pinned.
//
// test-flags: -D_GNU_SOURCE
// test-run: -O2 OFL_CACHE=paged
// test-run: -O2 OFL_CACHE=paged OLD_LINUX=1
#include "expect.h"
#include "restricted_linux.h"

#include <linux/io_uring.h>
#include <ofl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PAGE = 4096, USE = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

// Each iteration stores through one address, and then loads through the other.
static long echo(char *to, const char *from, long count, char value) {
    long sum = 0;
    __offload_for (long k = 0; k < count; k++)
        __reduce(+ : sum) {
            if (value)
                to[k] = value;
            sum += from[k];
        }
    return sum;
}

// The size is no multiple of a line, so the two halves lie differently in theirs.
static void check_mirror(void) {
    enum { SIZE = 3 * PAGE };
    int file = memfd_create("ring", 0);
    char *ring = mmap(NULL, 3 * SIZE, USE, ANONYMOUS, -1, 0);
    EXPECT(echo(ring + SIZE, ring, SIZE, 1) == 0 && ftruncate(file, SIZE) == 0);
    for (int part = 0; part < 3; part++)
        EXPECT(mmap(ring + part * SIZE, SIZE, part == 2 ? PROT_READ : USE, MAP_SHARED | MAP_FIXED, file, 0) !=
               MAP_FAILED);
    EXPECT(echo(ring + SIZE + 4000, ring + 4000, 200, 2) == 400);
    EXPECT(echo(ring + 4000, ring + 2 * SIZE + 4000, 200, 3) == 600);
    char copy[100] = "";
    __blockingoffload {
        memset(ring + SIZE - 50, 4, sizeof copy);
        memcpy(copy, ring + 2 * SIZE - 50, sizeof copy);
    }
    EXPECT(copy[0] == 4 && copy[99] == 4 && ring[49] == 4 && ring[50] == 0 && ring[4199] == 3);
}

static void check_file(void) {
    enum { SIZE = 100 * PAGE };
    FILE *file = tmpfile();
    const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
    struct stat after;
    EXPECT(ftruncate(fileno(file), SIZE) == 0 && futimens(fileno(file), long_ago) == 0);
    char *bytes = mmap(NULL, SIZE, USE, MAP_SHARED, fileno(file), 0);
    __offload_for (int k = 0; k < SIZE; k++)
        if (bytes[k] < 0)
            bytes[k] = 0;
    EXPECT(msync(bytes, SIZE, MS_SYNC) == 0 && fstat(fileno(file), &after) == 0 && after.st_mtime == 1);

    // A private mapping shows what is written to the file, until it has a copy of its own.
    const char *view = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, fileno(file), 0);
    for (char value = 1; value < 8; value++)
        EXPECT(pwrite(fileno(file), &value, 1, 5000) == 1 && echo(NULL, view, SIZE, 0) == value);
}

__outer_call static void shout(char *text) {
    text[1] = (char)(text[0] + text[2]);
}

static void check_resident_in_host_call(void) {
    static char texts[40][1500];
    char(*own)[1500] = texts;
    int sum = 0;
    EXPECT(ofl_resident_begin(texts, sizeof texts) == OFL_OK);
    echo(texts[0], texts[0], sizeof texts, 5);
    __offload_for (int k = 0; k < 40; k++)
        __reduce(+ : sum) {
            own[k][0] = (char)k;
            shout(own[k]);
            sum += own[k][1];
        }
    EXPECT(ofl_resident_end(texts) == OFL_OK && sum == 40 * 39 / 2 + 40 * 5 && texts[39][1] == 44);
}

// Linux writes a registered buffer through its own mapping, which tracking cannot see.
static void check_pinned(void) {
    enum { SIZE = 32 * PAGE };
    struct io_uring_params ring = {0};
    struct iovec buffer = {mmap(NULL, SIZE, USE, ANONYMOUS, -1, 0), SIZE};
    int file = (int)syscall(SYS_io_uring_setup, 1, &ring);
    int ends[2];
    if (file < 0 || syscall(SYS_io_uring_register, file, IORING_REGISTER_BUFFERS, &buffer, 1) != 0)
        return;
    char *queue = mmap(NULL, PAGE, USE, MAP_SHARED, file, IORING_OFF_SQ_RING);
    struct io_uring_sqe *request = mmap(NULL, PAGE, USE, MAP_SHARED, file, IORING_OFF_SQES);
    for (int round = 0; round < 6; round++)
        EXPECT(echo(NULL, buffer.iov_base, SIZE, 0) == 0);
    EXPECT(pipe(ends) == 0 && write(ends[1], "\7", 1) == 1);
    *request =
        (struct io_uring_sqe){IORING_OP_READ_FIXED, .fd = ends[0], .addr = (size_t)buffer.iov_base, .len = 1};
    __atomic_store_n((unsigned *)(queue + ring.sq_off.tail), 1, __ATOMIC_RELEASE);
    EXPECT(syscall(SYS_io_uring_enter, file, 1, 1, IORING_ENTER_GETEVENTS, NULL, 0) == 1);
    EXPECT(echo(NULL, buffer.iov_base, SIZE, 0) == 7);
}

int main(void) {
    restrict_linux();
    check_mirror();
    check_file();
    check_resident_in_host_call();
    check_pinned();
}
