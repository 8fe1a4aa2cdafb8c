// Lets a test's environment take things away from Linux, as a container's filter may.
//
//   OLD_LINUX=1      there is no userfaultfd, and /proc answers no queries
//   NO_PRIVILEGE=1   userfaultfd is as for a user who is not root
#pragma once

#include "expect.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Fails the call if the bits `mask` of its argument are `value`.
static inline void refuse_call(uint32_t number, int argument, uint32_t mask, uint32_t value, int error) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 (uint32_t)(offsetof(struct seccomp_data, args) + argument * sizeof(uint64_t))),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, mask),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    EXPECT(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

// It holds for the calling thread and those that it goes on to start.
static inline void restrict_linux(void) {
    enum { SCAN_OR_QUERY = 'f' << 8 | 16, NEW_USERFAULTFD = 0xaa00, USER_MODE_ONLY = 1 };
    if (getenv("OLD_LINUX") || getenv("NO_PRIVILEGE")) {
        refuse_call(SYS_userfaultfd, 0, getenv("OLD_LINUX") ? 0 : USER_MODE_ONLY, 0, EPERM);
        refuse_call(SYS_ioctl, 1, UINT32_MAX, NEW_USERFAULTFD, EPERM);
    }
    if (getenv("OLD_LINUX"))
        refuse_call(SYS_ioctl, 1, 0xfffe, SCAN_OR_QUERY, ENOTTY);
}
