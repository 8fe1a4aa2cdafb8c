// Host calls act for the launching thread: with its thread-local variables, errno, locale, signal mask,
// floating-point mode, exception and mutexes.
// test-run: -O0
// test-run: -O2 OFL_CACHE=paged
// test-stats: !$stats->{host_launches}
#include "expect.h"

#include <cerrno>
#include <clocale>
#include <csignal>
#include <mutex>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace {

constexpr int count = 40;

thread_local int scale = 1;
thread_local int calls;

int scaled_here(int x) {
    calls++;
    return x * scale;
}

int scaled(int x) __outer_call;
int scaled(int x) {
    return scaled_here(x);
}

int compare(const void *one, const void *other) {
    return scale * (*static_cast<const int *>(one) - *static_cast<const int *>(other));
}

void test_thread_locals() {
    int wrong = 0;
    scale = -10;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : wrong) wrong += scaled(i) != -10 * i;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : wrong) {
            int pair[] = {i, i + 1};
            qsort(pair, 2, sizeof *pair, compare);
            wrong += pair[1] != i;
        }
    EXPECT(wrong == 0 && calls == count);
}

bool has_state() __outer_call;
bool has_state() {
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, nullptr, &mask);
    return MB_CUR_MAX > 1 && sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2);
}

void test_locale_signals_and_errno() {
    locale_t locale = newlocale(LC_ALL_MASK, "C.UTF-8", nullptr);
    EXPECT(locale);
    uselocale(locale);
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    int right = 0;
    errno = 0;
    __offload_for (int i = 0; i < count; i++)
        __reduce(+ : right) right += has_state() && (i != 7 || close(-1) < 0);
    EXPECT(right == count && errno == EBADF);
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(locale);
}

int classify() {
    try {
        throw;
    } catch (const std::range_error &) {
        return 1;
    } catch (...) {
        return 2;
    }
}

void test_block() {
    static std::recursive_mutex mutex;
    int kind = 0;
    int before = 0;
    pthread_t thread{};
    try {
        throw std::range_error("far");
    } catch (...) {
        errno = EDOM;
        __blockingoffload {
            before = errno;
            kind = classify();
            thread = pthread_self();
            mutex.lock();
            strtol("99999999999999999999999", nullptr, 10);
        }
        EXPECT(errno == ERANGE && classify() == 1);
    }
    EXPECT(before == EDOM && kind == 1 && pthread_equal(thread, pthread_self()));
    EXPECT(pthread_mutex_unlock(mutex.native_handle()) == 0);
}

void count_slowly(int &counter) {
    const int before = counter;
    sched_yield();
    counter = before + 1;
}

int count_under(pthread_mutex_t *mutex) {
    int counter = 0;
    __offload_for (int i = 0; i < count; i++) {
        if (pthread_mutex_lock(mutex) == 0) {
            count_slowly(counter);
            pthread_mutex_unlock(mutex);
        }
    }
    return counter;
}

void count_on_host(pthread_mutex_t *mutex, int &counter) __outer_call;
void count_on_host(pthread_mutex_t *mutex, int &counter) {
    pthread_mutex_lock(mutex);
    counter++;
    pthread_mutex_unlock(mutex);
}

void test_mutex(int (*set)(pthread_mutexattr_t *, int), int value) {
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    set(&kind, value);
    pthread_mutex_t mutex;
    EXPECT(pthread_mutex_init(&mutex, &kind) == 0 && count_under(&mutex) == count);
    if (set != pthread_mutexattr_settype)
        return;
    pthread_mutex_lock(&mutex);
    EXPECT(count_under(&mutex) == (value == PTHREAD_MUTEX_RECURSIVE ? count : 0));
    int counter = 0;
    __offload_for (int i = 0; i < (value == PTHREAD_MUTEX_RECURSIVE ? count : 0); i++)
        count_on_host(&mutex, counter);
    EXPECT(counter == (value == PTHREAD_MUTEX_RECURSIVE ? count : 0));
    EXPECT(pthread_mutex_unlock(&mutex) == 0 && pthread_mutex_destroy(&mutex) == 0);
}

} // namespace

int main() {
    test_thread_locals();
    test_locale_signals_and_errno();
    test_block();
    test_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
    test_mutex(pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
    test_mutex(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
    test_mutex(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
}
