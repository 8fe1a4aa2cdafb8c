// A kernel's fast path is the same text with no slow ways and no ways back, for a slice's first burst.
//
// A lane whose lookup fails leaves as if it had missed, and goes on in the whole kernel.

#if OFL_IS_FAST_PATH
#define OFL_RESUMES(why) false
#undef OFL_IS_RESUMING
#define OFL_IS_RESUMING(test) false
#define OFL_BEGIN_SLOW_WAY() goto OFL_EXIT
// Saying why only here keeps that off each way out.
#define OFL_END_LEAVING()         \
    if (!ofl_is_stopped(cx.lane)) \
    ofl_suspend(cx.lane, OFL_DIVERTED)
#else
#define OFL_RESUMES(why) OFL_UNLIKELY(why)
#define OFL_END_LEAVING() (void)0
#endif
