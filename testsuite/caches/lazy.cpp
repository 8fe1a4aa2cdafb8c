// Under OFL_WRITE_BACK=lazy, what the device writes stays there until the host touches it, by whatever means.
//
// test-flags: -pthread
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy
// test-run: -O2 OFL_CACHE=paged OFL_WRITE_BACK=lazy NO_PRIVILEGE=1
#include "expect.h"
#include "observed.h"
#include "restricted_linux.h"

#include <algorithm>
#include <atomic>
#include <fcntl.h>
#include <fstream>
#include <memory>
#include <ofl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <thread>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int), PAGE_WORDS = 1024 };

static bool can_hold;
static bool is_privileged;

static void add(int *cells, long count, int amount) {
    __offload_for (long k = 0; k < count; k++)
        cells[k] += amount;
}

// New addresses each time, well apart, since lines that came back soon are not held again at once.
static int *held_cells(int value) {
    static char *next = (char *)mmap(nullptr, 100L * BYTES, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int *cells = (int *)(next += 4 * BYTES);
    EXPECT(mprotect(cells, BYTES, PROT_READ | PROT_WRITE) == 0);
    take_counts();
    for (int round = 0; round < value; round++)
        add(cells, COUNT, 1);
    take_counts();
    EXPECT(!can_hold || (bytes_sent <= BYTES && bytes_returned < BYTES / 8));
    return cells;
}

static bool are_all(const int *cells, long count, int value) {
    return std::count(cells, cells + count, value) == count;
}

static void check_loads_and_stores() {
    int *cells = held_cells(5);
    EXPECT(cells[COUNT / 2] == 5);
    cells[7] = 0;
    add(cells, COUNT, 1);
    take_counts();
    EXPECT(!can_hold || bytes_returned < BYTES / 4);
    std::thread([=] { EXPECT(cells[7] == 1 && are_all(cells + 8, COUNT - 8, 6)); }).join();

    cells = held_cells(2);
    int status = 1;
    if (fork() == 0)
        _exit(!are_all(cells, COUNT, 2));
    EXPECT(wait(&status) > 0 && status == 0);
}

static void check_input_and_output() {
    char name[] = "/tmp/ofl-lazy-XXXXXX";
    int file = mkstemp(name);
    std::ofstream(name).write((const char *)held_cells(3), BYTES);
    int *cells = held_cells(1);
    EXPECT(unlink(name) == 0 && read(file, cells + 5, BYTES / 2) == BYTES / 2);
    EXPECT(are_all(cells, 5, 1) && are_all(cells + 5, COUNT / 2, 3) && cells[COUNT / 2 + 5] == 1);

    iovec halves[] = {{held_cells(4), BYTES / 2}, {held_cells(2), BYTES / 2}};
    EXPECT(pwritev(file, halves, 2, 0) == BYTES);
    FILE *stream = fdopen(file, "r+");
    cells = held_cells(1);
    rewind(stream);
    EXPECT(fread(cells, sizeof *cells, COUNT, stream) == COUNT && cells[COUNT / 2 - 1] == 4 &&
           cells[COUNT - 1] == 2);
    EXPECT(fwrite(held_cells(1), BYTES, 1, stream) == 1);
    size_t written = 0;
    cells = held_cells(1);
    __blockingoffload {
        written = fwrite(cells, BYTES, 1, stream);
    }
    EXPECT(written == 1 && fclose(stream) == 0);
}

// The page of a read that is waiting must stay with the host, though the device writes beside its bytes.
static void check_waiting_read() {
    int *cells = held_cells(1);
    int ends[2];
    EXPECT(pipe(ends) == 0);
    std::thread reader([=] { EXPECT(read(ends[0], cells + COUNT - 1, sizeof *cells) == sizeof *cells); });
    for (int round = 0; round < 20; round++, usleep(200))
        add(cells, COUNT - 1, 1);
    EXPECT(write(ends[1], &ends[1], sizeof *cells) == sizeof *cells);
    reader.join();
    EXPECT(cells[COUNT - 1] == ends[1] && cells[COUNT - 2] == 21);
}

// No store is lost, though it may come while its page is being taken.
static void check_neighbour() {
    int *cells = held_cells(1);
    std::atomic<bool> is_over{false};
    int stores = 0;
    std::thread writer([&] {
        for (; !is_over; stores++, std::this_thread::yield())
            ++*(volatile int *)cells;
    });
    for (int round = 0; round < 300; round++)
        add(cells + 1, 8 * PAGE_WORDS, 1);
    is_over = true;
    writer.join();
    EXPECT(cells[0] == 1 + stores && cells[1] == 301);
}

static void check_remapping() {
    int *cells = held_cells(2);
    EXPECT(madvise(cells, BYTES / 2, MADV_DONTNEED) == 0);
    add(cells, COUNT, 1);
    EXPECT(are_all(cells, COUNT / 2, 1) && are_all(cells + COUNT / 2, COUNT / 2, 3));
    cells = (int *)mremap(held_cells(2), BYTES, 3 * BYTES, MREMAP_MAYMOVE);
    EXPECT(cells != MAP_FAILED && are_all(cells, COUNT, 2) && cells[2 * COUNT] == 0);
    cells = (int *)syscall(SYS_mremap, held_cells(3), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, cells);
    EXPECT(cells != MAP_FAILED && are_all(cells, COUNT, 3));

    cells = (int *)calloc(COUNT, sizeof *cells);
    add(cells, COUNT, 7);
    for (int times = 2; times < 6; times++)
        cells = (int *)realloc(cells, (size_t)times * BYTES);
    EXPECT(are_all(cells, COUNT, 7));
    free(cells);
}

// Linux does not report the pages that a segment replaces.
static void check_attached_segment() {
    int *cells = held_cells(2);
    int segment = shmget(IPC_PRIVATE, BYTES / 2, 0600);
    EXPECT(shmat(segment, cells, SHM_REMAP) == cells);
    shmctl(segment, IPC_RMID, nullptr);
    cells[1] = 10;
    add(cells, COUNT, 1);
    EXPECT(cells[0] == 1 && cells[1] == 11 && are_all(cells + 2, COUNT / 2 - 2, 1));
    EXPECT(are_all(cells + COUNT / 2, COUNT / 2, 3));
}

struct body {
    int steps = 0;
    char rest[200] = {};
};

// With privilege, small objects in the heap stay too, and any system call may read them.
static void check_heap() {
    std::vector<std::unique_ptr<body>> bodies(20000);
    for (auto &one : bodies)
        one = std::make_unique<body>();
    for (int round = 0; round < 4; round++) {
        take_counts();
        __offload_for (auto &one : bodies)
            one->steps++;
    }
    take_counts();
    EXPECT(!can_hold || !is_privileged || bytes_returned < bodies.size() * sizeof(int) * 4);
    int ends[2];
    int steps = 0;
    EXPECT(pipe(ends) == 0 && syscall(SYS_write, ends[1], bodies[9999].get(), sizeof steps) == sizeof steps);
    EXPECT(read(ends[0], &steps, sizeof steps) == sizeof steps && steps == 4);
    for (auto &one : bodies)
        EXPECT(one->steps == 4);
}

constexpr long frame_cells = 1 << 17;

__attribute__((noinline)) static void leave_frame_to_device() {
    int cells[frame_cells] = {};
    for (int launch = 0; launch < 5; launch++)
        add(cells, frame_cells, 1);
}

__attribute__((noinline)) static void give_frame_to_linux() {
    char frame[frame_cells * sizeof(int)];
    EXPECT(getcwd(frame + sizeof frame / 2, 4096));
}

// Its stack is a block like any other, but no program could promise to keep its frames from Linux.
static void check_fiber() {
    static ucontext_t caller;
    static ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = {malloc(1 << 20), 0, 1 << 20};
    fiber.uc_link = &caller;
    makecontext(
        &fiber, [] { leave_frame_to_device(), give_frame_to_linux(); }, 0);
    swapcontext(&caller, &fiber);
    free(fiber.uc_stack.ss_sp);
}

int main() {
    restrict_linux();
    utsname system;
    char *minor = nullptr;
    uname(&system);
    long major = strtol(system.release, &minor, 10);
    can_hold = major * 1000 + strtol(minor + 1, nullptr, 10) >= 6008 && syscall(SYS_userfaultfd, 1) >= 0;
    is_privileged = syscall(SYS_userfaultfd, 0) >= 0;
    check_loads_and_stores();
    check_input_and_output();
    check_waiting_read();
    check_neighbour();
    check_remapping();
    check_attached_segment();
    check_fiber();
    check_heap();
    std::thread(check_heap).join();
}
