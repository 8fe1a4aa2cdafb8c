// Spellings of the keywords that any C or C++ compiler accepts. Without the plugin they leave plain
// sequential code, which needs no library. docs/language.md describes them.
//
//   ofl_handle_t handle;
//   OFL_OFFLOAD(handle) OFL_PARAMETERS(frame) { plan(frame); };
//   OFL_FOR (int i = 0; i < n; i++) OFL_REDUCE(+: sum) sum += a[i];
//   OFL_JOIN(handle);
#pragma once

// clang-format off
#ifdef __OFFLOAD__

typedef __offload_handle_t ofl_handle_t;

// The extra word makes `return` an error in the block, since without the plugin it would leave the function.
#define OFL_OFFLOAD(handle) (handle) = __offload __ofl_portable
#define OFL_BLOCKING_OFFLOAD __blockingoffload __ofl_portable
#define OFL_FOR __offload_for
#define OFL_JOIN(handle) __offload_join(handle)

#define OFL_DOMAIN(...) [__VA_ARGS__]
#define OFL_PARAMETERS(...) (__VA_ARGS__)
#define OFL_CACHE(name) __cache(name)
#define OFL_PRIVATE(...) __private(__VA_ARGS__)
#define OFL_REDUCE(...) __reduce(__VA_ARGS__)

#define OFL_OUTER __outer
#define OFL_INNER __inner
#define OFL_WORD __word
#define OFL_BYTE __byte
#define OFL_EXPORT __offload_export
#define OFL_OUTER_CALL __outer_call

#else

typedef void *ofl_handle_t;

static inline int ofl_plain_launch(ofl_handle_t *handle) {
    *handle = handle;
    return 0;
}

static inline int ofl_plain_join(ofl_handle_t handle) {
    (void)handle;
    return 0;
}

// A switch makes the launch and the block one statement, with no variable and no `else` to capture.
#define OFL_OFFLOAD(handle) switch (ofl_plain_launch(&(handle))) default:
#define OFL_BLOCKING_OFFLOAD
#define OFL_FOR for
#define OFL_JOIN(handle) ofl_plain_join(handle)

#define OFL_DOMAIN(...)
#define OFL_PARAMETERS(...)
#define OFL_CACHE(name)
#define OFL_PRIVATE(...) OFL_PLAIN_PRIVATES(__VA_ARGS__, 16, 15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(__VA_ARGS__)
#define OFL_REDUCE(...)

#define OFL_OUTER
#define OFL_INNER
#define OFL_WORD
#define OFL_BYTE
#define OFL_EXPORT
#define OFL_OUTER_CALL

// An iteration uses a private variable itself, so that every route leads to the same one, and then puts its
// value back. Each such variable adds a loop of one round around the body, which `continue` ends as well.
#define OFL_PLAIN_PRIVATES(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, count, ...) OFL_PLAIN_PRIVATE_##count
#define OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_NUMBERED(x, __COUNTER__)
#define OFL_PLAIN_PRIVATE_2(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_1(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_3(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_2(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_4(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_3(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_5(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_4(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_6(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_5(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_7(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_6(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_8(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_7(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_9(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_8(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_10(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_9(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_11(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_10(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_12(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_11(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_13(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_12(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_14(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_13(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_15(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_14(__VA_ARGS__)
#define OFL_PLAIN_PRIVATE_16(x, ...) OFL_PLAIN_PRIVATE_1(x) OFL_PLAIN_PRIVATE_15(__VA_ARGS__)
#define OFL_PLAIN_NUMBERED(x, number) OFL_PLAIN_BACKUP(x, number)

#ifdef __cplusplus
#define OFL_PLAIN_BACKUP(x, number) \
    for (ofl_plain_backup<__typeof__((x))> ofl_backup_##number(x); ofl_backup_##number.is_new; ofl_backup_##number.is_new = false)

extern "C++" {
template <class T>
struct ofl_plain_backup {
    // Lets an array be copied, and a class be restored that has no assignment.
    struct __attribute__((may_alias)) box {
        T value;
        static void *operator new(__SIZE_TYPE__, void *place) { return place; }
        static void operator delete(void *, void *) {}
    };

    explicit ofl_plain_backup(T &original)
        : variable(reinterpret_cast<box *>(reinterpret_cast<__UINTPTR_TYPE__>(__builtin_addressof(original)))),
          saved(*variable), is_new(true) {}
    ~ofl_plain_backup() {
        variable->~box();
        new (variable) box(saved);
    }

    box *variable;
    box saved;
    bool is_new;
};

template <class T>
struct ofl_plain_backup<const T> {
    explicit ofl_plain_backup(const T &) : is_new(true) {}
    bool is_new;
};
}
#else
#define OFL_PLAIN_BACKUP(x, number)                                                                          \
    for (char ofl_backup_##number[sizeof(x)],                                                                \
         *ofl_is_new_##number = ofl_plain_copy((__UINTPTR_TYPE__)ofl_backup_##number, (__UINTPTR_TYPE__)&(x), sizeof(x)); \
         ofl_is_new_##number;                                                                                \
         ofl_plain_copy((__UINTPTR_TYPE__)&(x), (__UINTPTR_TYPE__)ofl_backup_##number,                       \
                        __builtin_types_compatible_p(__typeof__(x) *, const __typeof__(x) *) ? 0 : sizeof(x)), \
         ofl_is_new_##number = 0)

static inline char *ofl_plain_copy(__UINTPTR_TYPE__ to, __UINTPTR_TYPE__ from, __SIZE_TYPE__ bytes) {
    return (char *)__builtin_memcpy((void *)to, (const void *)from, bytes);
}
#endif

#endif
// clang-format on
