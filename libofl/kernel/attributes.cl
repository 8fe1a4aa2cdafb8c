// The words that all of the device's runtime is written in.
//
// Unless the kernel is lean, which is for GPUs, a function that is not inlined must not be static, or POCL
// loses its __local memory, and must not ask for its work-item's number, or POCL inlines all of its callers.
#if OFL_WIDE_ATOMICS
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#endif

#define OFL_INLINE static inline __attribute__((always_inline))
#if OFL_LEAN
#define OFL_OUTLINE static __attribute__((noinline))
#else
#define OFL_OUTLINE __attribute__((noinline))
#endif
#define OFL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OFL_LIVE(type, place) (*(volatile __global type *)&(place))
