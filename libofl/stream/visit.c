// Gives each item of a batch its turn in a stage.
//
// An item that comes to a Pure loop among the stage's other statements waits there by giving the next item
// its turn, deeper on the same stack. The last launches the loops of all, and they go on in the reverse
// order.
#include "libofl/abi/public.h"

#include "libofl/base/exceptions.h"
#include "libofl/stream/visit.h"

// How much of the thread's stack the waiting items may hold.
enum { MOST_WAITING_BYTES = 1 << 20 };

struct share {
    void *loop;
    struct share *earlier;
};

// The items that wait at one Pure loop.
struct gathering {
    offload_gathered_launch *launch;
    struct share *last;
    size_t count;
    bool is_launched;
    void *exception; // of the launch
};

struct visit {
    const struct stage_code *code;
    struct batch *batch;
    size_t next; // of the live items
    uintptr_t first_frame;
    struct gathering *open;
};

struct turn {
    void *item; // first, so that the stage's `items` leads here
    struct visit *visit;
    bool is_passed_on;
};

static void stop_at(struct stop *stop, uint64_t item, void *exception) {
    pthread_mutex_lock(&stop->lock);
    void *unwanted = exception;
    if (item < stop->item) {
        stop->item = item;
        unwanted = stop->exception;
        stop->exception = exception;
    }
    pthread_mutex_unlock(&stop->lock);
    exception_discard(unwanted);
}

static uint64_t number_of(const struct turn *turn) {
    const struct batch *batch = turn->visit->batch;
    size_t offset = (size_t)((char *)turn->item - batch->items);
    return batch->first_item + (offset ? offset / turn->visit->code->item_bytes : 0);
}

static void run_turn(void *argument) {
    struct turn *turn = argument;
    const struct stage_code *code = turn->visit->code;
    const struct batch *batch = turn->visit->batch;
    uint64_t stopping_item = code->stop->item;
    if (stopping_item == NO_ITEM || number_of(turn) < stopping_item)
        turn->is_passed_on = code->takes_batches ? code->run(code->closure, batch->live, batch->live_count)
                                                 : code->run(code->closure, &turn->item, 1);
}

// The exception of the launch of `gathering` is left to the item that began it.
static void take_next_turn(struct visit *visit, const struct gathering *gathering) {
    void **live = visit->batch->live;
    size_t first = visit->next;
    size_t end = visit->code->takes_batches ? visit->batch->live_count : first + 1;
    visit->next = end;
    struct turn turn = {.item = live[first], .visit = visit};
    void *exception = call_taking_exception(run_turn, &turn);
    if (exception && (!gathering || exception != gathering->exception))
        stop_at(visit->code->stop, number_of(&turn), exception);
    for (size_t index = first; index < end && !turn.is_passed_on; index++)
        live[index] = NULL;
}

void visit_batch(const struct stage_code *code, struct batch *batch) {
    struct visit visit = {.code = code, .batch = batch, .first_frame = (uintptr_t)__builtin_frame_address(0)};
    while (visit.next < batch->live_count)
        take_next_turn(&visit, NULL);
    // A batch that has lost no item is not written, and so stays in the caches of all the stages.
    size_t kept = 0;
    while (kept < batch->live_count && batch->live[kept])
        kept++;
    if (kept == batch->live_count)
        return;
    for (size_t index = kept; index < batch->live_count; index++)
        if (batch->live[index])
            batch->live[kept++] = batch->live[index];
    batch->live_count = kept;
}

static void launch_gathered(void *argument) {
    const struct gathering *gathering = argument;
    void *loops[gathering->count];
    size_t index = gathering->count;
    for (const struct share *share = gathering->last; share; share = share->earlier)
        loops[--index] = share->loop;
    gathering->launch(loops, gathering->count);
}

EXPORT void __offload_stream_gather(const void *items, void *loop, void *launch_address) {
    struct visit *visit = ((const struct turn *)items)->visit;
    offload_gathered_launch *launch = (offload_gathered_launch *)launch_address;
    if (!visit->code->gathers || (visit->open && visit->open->launch != launch)) {
        launch(&loop, 1);
        return;
    }
    struct gathering own = {.launch = launch};
    struct gathering *gathering = visit->open ? visit->open : &own;
    struct share share = {loop, gathering->last};
    gathering->last = &share;
    gathering->count++;
    visit->open = gathering;
    bool has_room = visit->first_frame - (uintptr_t)__builtin_frame_address(0) < MOST_WAITING_BYTES;
    while (has_room && !gathering->is_launched && visit->next < visit->batch->live_count)
        take_next_turn(visit, gathering);
    visit->open = NULL;
    if (!gathering->is_launched) {
        gathering->is_launched = true;
        gathering->exception = call_taking_exception(launch_gathered, gathering);
    }
    if (gathering->exception)
        exception_rethrow(gathering->exception);
}
