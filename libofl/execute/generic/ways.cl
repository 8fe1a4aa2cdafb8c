// The words for a lane's way back to its resume point, and out of its function. A function's `ofl_way` says
// whether the lane is on either.

#if OFL_LEAVES_BY_JOINS
// If a driver knew the answer to a test on some path, it would send that path straight on, past the place
// where the warp meets. So `ofl_way` is never given a constant, and neighbouring tests have different masks.
#define ofl_zero(lane) (lane).group->told.zero
#define ofl_hidden_zero(cx) ofl_zero((cx).lane)
#define OFL_RESUMING (1u << 31)
#define OFL_LEAVING (1u << 30)
enum { OFL_POINT_BITS = 20, OFL_DISTINCT_TESTS = 1023 };
#define ofl_is_on_way(way, test) \
    OFL_UNLIKELY(ofl_way &((way) | ((test) % OFL_DISTINCT_TESTS + 1) << OFL_POINT_BITS))

#define OFL_NO_WAY ofl_zero(cx.lane)
#define OFL_BEGIN_RESUMING(point) (ofl_way = (point) | OFL_RESUMING)
#define OFL_IS_RESUMING(test) ofl_is_on_way(OFL_RESUMING, test)
#define OFL_POINT (ofl_way % (1 << OFL_POINT_BITS))
#define OFL_END_RESUMING() (ofl_way &= ~OFL_RESUMING)
#define OFL_BEGIN_LEAVING() (ofl_way |= OFL_LEAVING)
#define OFL_IS_LEAVING(test) ofl_is_on_way(OFL_LEAVING, test)

// The code that saves lies among the code that runs, and crowds the cache of instructions. So values go to
// the record by way of a private array, which takes one instruction for each.
#define OFL_KEPT(type, word) (*(ofl_any_##type *)&ofl_kept[word])
#define OFL_FIND_RECORD() (void)0
#define OFL_FOR_KEPT(k)              \
    ofl_words = ofl_record(cx.lane); \
    for (uint k = ofl_zero(cx.lane); k < sizeof ofl_kept / sizeof *ofl_kept; k++)
#define OFL_SAVE_KEPT(word) OFL_FOR_KEPT(k) OFL_WORD((word) + k) = ofl_kept[k]
#define OFL_RESTORE_KEPT(word) OFL_FOR_KEPT(k) ofl_kept[k] = OFL_WORD((word) + k)
#else
#define OFL_NO_WAY 0
#define OFL_BEGIN_RESUMING(point) (ofl_way = (point))
#define OFL_IS_RESUMING(test) OFL_UNLIKELY(ofl_way)
#define OFL_POINT ofl_way
#define OFL_END_RESUMING() (ofl_way = 0)
#define OFL_BEGIN_LEAVING() (void)0
#define OFL_FIND_RECORD() (ofl_words = ofl_record(cx.lane))
#endif
