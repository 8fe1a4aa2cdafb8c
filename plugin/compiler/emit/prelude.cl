// What all generated code starts with.

// The compiler fuses products itself, where the source's flags allow it.
#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

// Arrays are bytes that any type may be read from.
typedef char *ofl_private_pointer;
typedef __local char *ofl_scratch_pointer;
typedef uchar ofl_any_uchar;
typedef ushort __attribute__((may_alias)) ofl_any_ushort;
typedef uint __attribute__((may_alias)) ofl_any_uint;
typedef ulong __attribute__((may_alias)) ofl_any_ulong;

// A value that is out of range, or not a number, converts to the lowest integer, as it does on the host.
#define OFL_TO_INT(x) (fabs(x) < 0x1p31f ? (int)(x) : INT_MIN)
#define OFL_TO_LONG(x) (fabs(x) < 0x1p63f ? (long)(x) : LONG_MIN)
#define OFL_TO_ULONG(x) ((x) >= 0x1p63f ? OFL_TO_LONG((x)-0x1p63f) ^ LONG_MIN : OFL_TO_LONG(x))

// POCL packs neighbouring comparisons into vectors whose blends take longer than the comparisons did. It
// leaves these builtins alone.
#ifdef __SSE__
#define OFL_FIRST_OF_4(x) __builtin_shufflevector((float2)(x), (float2)(x), 0, -1, -1, -1)
#define OFL_LESSER(a, b) __builtin_ia32_minss(OFL_FIRST_OF_4(a), OFL_FIRST_OF_4(b))[0]
#define OFL_GREATER(a, b) __builtin_ia32_maxss(OFL_FIRST_OF_4(a), OFL_FIRST_OF_4(b))[0]
#else
#define OFL_LESSER(a, b) ((a) < (b) ? (a) : (b))
#define OFL_GREATER(a, b) ((a) > (b) ? (a) : (b))
#endif

// Only for native code.
#define OFL_SET_FLOAT_MODE(word)                                    \
    do {                                                            \
        uint control = (word);                                      \
        __asm__ volatile("ldmxcsr %0" : : "m"(control) : "memory"); \
    } while (0)

// For far_calls.c. OpenCL C cannot take a function's address, but it can take that of a variable with the
// same symbol.
#if OFL_NATIVE
#define OFL_FAR_ENTRY(name)                                     \
    void name##_entry(struct name##_call *call);                \
    extern __constant char name##_code __asm__(#name "_entry"); \
    __attribute__((noinline)) void name##_entry(struct name##_call *call)
#define OFL_FAR_CALL(name, ...)                              \
    struct name##_call call = {__VA_ARGS__};                 \
    ulong entry;                                             \
    __asm__("lea " #name "_entry(%%rip), %0" : "=r"(entry)); \
    ofl_call_native(entry, (ulong)&call, 0)
#define OFL_KEEP_FAR_ENTRY(name)                                                   \
    do {                                                                           \
        ulong never;                                                               \
        __asm__ volatile("xor %k0, %k0" : "=r"(never) : "r"(&name##_code) : "cc"); \
        if (never)                                                                 \
            name##_entry((struct name##_call *)never);                             \
    } while (0)
#endif
