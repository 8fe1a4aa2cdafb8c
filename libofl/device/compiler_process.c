// The program is tools/kernel_compiler. Its file is part of libofl, so nothing has to be installed or found.
#include "libofl/device/compiler_process.h"

#include "libofl/base/clock.h"
#include "libofl/base/locks.h"
#include "libofl/device/background.h"
#include "libofl/device/driver_binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LAST_WORDS_BYTES = 400 };

// A quarter of a core that a thread of the program wants too.
#define BACKGROUND_NICENESS "5"

extern const char embedded_kernel_compiler[];
extern const size_t embedded_kernel_compiler_size;

struct compiler_process {
    const struct device_facts *facts;
    bool is_background;
    bool is_idle;
    bool has_worked;
    int socket;
    ino_t socket_inode; // the program may close descriptors that are not its own
    int log;            // its standard output and error
    struct compiler_process *next;
};

static struct compiler_process *processes; // guarded by LOCK_BUILDS

// A program that has closed a standard stream must not find one of ours in its place.
static int above_standard_streams(int descriptor) {
    if (descriptor < 0 || descriptor > STDERR_FILENO)
        return descriptor;
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(descriptor);
    return moved;
}

static bool spawn(const struct compiler_process *process, int program, int its_socket) {
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", program);
    const char *arguments[] = {"ofl-compiler", process->is_background ? BACKGROUND_NICENESS : "0",
                               process->facts->device.name, process->facts->driver_version, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, its_socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, process->log, STDERR_FILENO);
    // A driver waits for its linker, which it cannot do if SIGCHLD is ignored.
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    pid_t child;
    bool has_started = posix_spawn(&child, path, &actions, &attributes, (char **)arguments, environ) == 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    while (has_started && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    return has_started;
}

static bool has_its_descriptors(const struct compiler_process *process) {
    struct stat status;
    return fstat(process->socket, &status) == 0 && S_ISSOCK(status.st_mode) &&
           status.st_ino == process->socket_inode;
}

static void close_descriptors(const struct compiler_process *process) {
    if (!has_its_descriptors(process))
        return;
    close(process->socket);
    close(process->log);
}

static void end(struct compiler_process *process) {
    lock(LOCK_BUILDS);
    struct compiler_process **link = &processes;
    while (*link && *link != process)
        link = &(*link)->next;
    if (*link)
        *link = process->next;
    unlock(LOCK_BUILDS);
    close_descriptors(process);
    free(process);
}

// A child that held the sockets would keep the processes at work after their parent's exit.
static void forget_in_child(void) {
    for (; processes; processes = processes->next)
        close_descriptors(processes);
}

static void watch_forks(void) {
    pthread_atfork(NULL, NULL, forget_in_child);
}

static struct compiler_process *start(const struct device_facts *facts, bool is_background) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    int sockets[2];
    struct compiler_process *process = calloc(1, sizeof *process);
    if (!process || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0) {
        free(process);
        return NULL;
    }
    *process = (struct compiler_process){
        .facts = facts,
        .is_background = is_background,
        .socket = above_standard_streams(sockets[0]),
        .log = above_standard_streams(memfd_create("ofl-compiler-log", MFD_CLOEXEC)),
    };
    int its_socket = above_standard_streams(sockets[1]);
    int program = above_standard_streams(memfd_create("ofl-compiler", MFD_CLOEXEC));
    struct stat status = {0};
    bool has_started = fstat(process->socket, &status) == 0 &&
                       write(program, embedded_kernel_compiler, embedded_kernel_compiler_size) ==
                           (ssize_t)embedded_kernel_compiler_size &&
                       spawn(process, program, its_socket);
    process->socket_inode = status.st_ino;
    close(program);
    close(its_socket);
    if (!has_started) {
        end(process);
        return NULL;
    }
    lock(LOCK_BUILDS);
    process->next = processes;
    processes = process;
    unlock(LOCK_BUILDS);
    return process;
}

struct compiler_process *compiler_process_take(const struct device_facts *facts, bool is_background) {
    lock(LOCK_BUILDS);
    struct compiler_process *process = processes;
    while (process &&
           !(process->is_idle && process->facts == facts && process->is_background == is_background))
        process = process->next;
    if (process)
        process->is_idle = false;
    unlock(LOCK_BUILDS);
    return process ? process : start(facts, is_background);
}

void compiler_process_return(struct compiler_process *process) {
    if (!process)
        return;
    lock(LOCK_BUILDS);
    process->is_idle = process->has_worked = true;
    unlock(LOCK_BUILDS);
}

static bool hand_over(const struct compiler_process *process, const char *source, const char *options) {
    struct compiler_request request = {strlen(options) + 1, strlen(source) + 1};
    char receipt;
    return has_its_descriptors(process) && send_whole(process->socket, &request, sizeof request) &&
           send_whole(process->socket, options, request.options_size) &&
           send_whole(process->socket, source, request.source_size) &&
           receive_whole(process->socket, &receipt, sizeof receipt);
}

static bool receive_output(const struct compiler_process *process, struct driver_output *output) {
    struct compiler_reply reply;
    if (!receive_whole(process->socket, &reply, sizeof reply))
        return false;
    *output = (struct driver_output){(cl_int)reply.status, calloc(reply.size + 1, 1), reply.size};
    return output->bytes && receive_whole(process->socket, output->bytes, output->size);
}

static void read_last_words(const struct compiler_process *process, struct driver_output *output) {
    free(output->bytes);
    output->bytes = calloc(LAST_WORDS_BYTES + 1, 1);
    off_t size = lseek(process->log, 0, SEEK_END);
    off_t from = size > LAST_WORDS_BYTES ? size - LAST_WORDS_BYTES : 0;
    ssize_t count = output->bytes ? pread(process->log, output->bytes, LAST_WORDS_BYTES, from) : 0;
    output->size = count > 0 ? (size_t)count : 0;
}

static enum compiler_verdict ask(struct compiler_process **process, const char *source, const char *options,
                                 struct driver_output *output) {
    *output = (struct driver_output){0};
    // One that has worked before may have ended from idleness.
    while (*process && !hand_over(*process, source, options)) {
        struct compiler_process gone = **process;
        end(*process);
        *process = gone.has_worked ? start(gone.facts, gone.is_background) : NULL;
    }
    if (!*process)
        return COMPILER_UNAVAILABLE;
    if (receive_output(*process, output))
        return COMPILER_ANSWERED;
    read_last_words(*process, output);
    end(*process);
    *process = NULL;
    return COMPILER_CRASHED;
}

static bool has_gone_wrong(enum compiler_verdict verdict, const struct driver_output *output) {
    return verdict == COMPILER_CRASHED ||
           (verdict == COMPILER_ANSWERED &&
            (output->status != CL_SUCCESS || !binary_is_whole(output->bytes, output->size)));
}

enum compiler_verdict compiler_process_build(struct compiler_process **process, const char *source,
                                             const char *options, struct driver_output *output) {
    const struct compiler_process first = *process ? **process : (struct compiler_process){0};
    background_pause();
    enum compiler_verdict verdict = ask(process, source, options, output);
    // A driver goes on using the files that it keeps even if they are damaged, but not for other options.
    char *fresh = NULL;
    if (has_gone_wrong(verdict, output) &&
        asprintf(&fresh, "%s -DOFL_ATTEMPT=%" PRId64, options, clock_now()) >= 0) {
        free(output->bytes);
        *process = *process ? *process : start(first.facts, first.is_background);
        verdict = ask(process, source, fresh, output);
        free(fresh);
    }
    background_resume();
    return verdict;
}
