// The words that all of the device's runtime is written in.
//
// A function that is not inlined must not be static, or POCL loses its __local memory, and must not ask for
// its work-item's number, or POCL inlines all of its callers.
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable

#define OFL_INLINE static inline __attribute__((always_inline))
#define OFL_OUTLINE __attribute__((noinline))
#define OFL_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define OFL_LIVE(type, place) (*(volatile __global type *)&(place))
