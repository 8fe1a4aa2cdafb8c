// Each variable that lanes copy has two copies in the launch: the value that they start from, and one that
// collects their changes. So the launching thread can go on using its own until the join. A tied
// variable has a third, for the changes of the first lane alone, and then the word that decides which that
// is.
#include "libofl/launch/thread_locals.h"

#include "libofl/base/exceptions.h"
#include "libofl/base/locks.h"
#include "libofl/base/sizes.h"
#include "libofl/launch/lane_storage.h"
#include "libofl/launch/residency.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-macro-parentheses): `variable` is a name being declared
#define FOR_THREAD_LOCALS(variable, launch)                                                             \
    for (const struct thread_local_relocation *variable = (launch)->closure->thread_locals.items,       \
                                              *end = variable + (launch)->closure->thread_locals.count; \
         variable != end; variable++)
// NOLINTEND(bugprone-macro-parentheses)

static bool is_copied(const struct thread_local_relocation *variable) {
    return variable->kind == LOCAL_COPIED || variable->kind == LOCAL_ERRNO;
}

static uint64_t room_for(const struct thread_local_relocation *variable) {
    return round_up(variable->size, LANE_COPY_ALIGNMENT);
}

static char *first_value(const struct launch *launch, const struct thread_local_relocation *variable) {
    return (char *)launch->own_relocations[variable->relocation];
}

static char *changed_value(const struct launch *launch, const struct thread_local_relocation *variable) {
    return (char *)launch->own_relocations[variable->second_relocation];
}

static char *first_lanes_value(const struct launch *launch, const struct thread_local_relocation *variable) {
    return changed_value(launch, variable) + room_for(variable);
}

static void store_changed_grains(const struct thread_local_relocation *variable, char *to, const char *now,
                                 const char *before) {
    if (memcmp(now, before, variable->size) == 0)
        return;
    for (uint64_t at = 0; at < variable->size; at += variable->grain)
        if (memcmp(now + at, before + at, variable->grain) != 0)
            memcpy(to + at, now + at, variable->grain);
}

static bool is_as_new(const struct thread_local_relocation *variable, const char *bytes) {
    if (variable->locate_guard)
        return !*(const char *)variable->locate_guard();
    for (uint64_t at = 0; at < variable->size; at++)
        if (bytes[at] != (at < variable->image_bytes ? ((const char *)variable->image)[at] : 0))
            return false;
    return true;
}

// Until a run has its storage, the relocation is the launching thread's address, and the second says whether
// lanes are to have their own.
static void bind_lasting(struct launch *launch, const struct thread_local_relocation *variable,
                         const char *address) {
    bool is_in_use =
        (variable->kind == LOCAL_LASTING_OR_LAUNCHERS || variable->kind == LOCAL_LASTING_OR_HOST) &&
        !is_as_new(variable, address);
    launch->own_relocations[variable->second_relocation] = !is_in_use;
    launch->is_tied_to_thread |= is_in_use;
    if (is_in_use && variable->kind == LOCAL_LASTING_OR_HOST)
        launch->host_reason = "it may either read or change a thread-local object that its thread has set up";
}

static void call_initialiser(void *initialiser) {
    ((thread_initialiser *)initialiser)();
}

static void construct_own(struct launch *launch) {
    for (uint32_t i = 0; i < launch->closure->initialisers.count; i++) {
        void *exception = call_taking_exception(call_initialiser, launch->closure->initialisers.items[i]);
        if (exception)
            launch_throw(launch, exception, 0);
        launch->is_tied_to_thread = true;
    }
}

bool bind_thread_locals(struct launch *launch, struct failure *failure) {
    construct_own(launch);
    uint64_t bytes = 0;
    bool has_lasting = false;
    FOR_THREAD_LOCALS(variable, launch) {
        bytes += is_copied(variable) ? 2 * room_for(variable) : 0;
        bytes += variable->claim_relocation ? room_for(variable) + LANE_COPY_ALIGNMENT : 0;
        has_lasting |= variable->kind >= LOCAL_LASTING;
    }
    char *next = bytes ? malloc(bytes) : NULL;
    launch->thread_local_copies = next;
    if ((bytes && !next) || (has_lasting && !(launch->lane_storage = lane_storage_of_thread())))
        return fail_for_memory(failure);
    FOR_THREAD_LOCALS(variable, launch) {
        const void *address =
            variable->kind == LOCAL_ERRNO ? &launch->state.error_number : variable->locate();
        launch->own_relocations[variable->relocation] = (uintptr_t)address;
        if (next && is_copied(variable)) {
            launch->own_relocations[variable->relocation] = (uintptr_t)memcpy(next, address, variable->size);
            next += room_for(variable);
            launch->own_relocations[variable->second_relocation] =
                (uintptr_t)memcpy(next, address, variable->size);
            next += room_for(variable);
            if (variable->claim_relocation) {
                next = (char *)memcpy(next, address, variable->size) + room_for(variable);
                launch->own_relocations[variable->claim_relocation] =
                    (uintptr_t)memset(next, 0, LANE_COPY_ALIGNMENT);
                next += LANE_COPY_ALIGNMENT;
            }
        } else if (variable->kind >= LOCAL_LASTING) {
            bind_lasting(launch, variable, address);
        } else if (variable->kind == LOCAL_OF_LAUNCHER) {
            launch->is_tied_to_thread |= !private_clause_at(launch, (uintptr_t)address);
        }
    }
    if (bytes)
        residency_after_write(launch->thread_local_copies, bytes);
    return true;
}

// Whether the first lane and some other have changed one scalar of the variables that share a claim.
static bool lanes_overlap(const struct launch *launch, uint32_t claim) {
    FOR_THREAD_LOCALS(variable, launch) {
        for (uint64_t at = 0; variable->claim_relocation == claim && at < variable->size;
             at += variable->grain) {
            const char *before = first_value(launch, variable) + at;
            if (memcmp(first_lanes_value(launch, variable) + at, before, variable->grain) != 0 &&
                memcmp(changed_value(launch, variable) + at, before, variable->grain) != 0)
                return true;
        }
    }
    return false;
}

void store_thread_locals(struct launch *launch) {
    if (!launch->thread_local_copies || !pthread_equal(launch->thread, pthread_self()))
        return;
    FOR_THREAD_LOCALS(variable, launch) {
        if (!is_copied(variable) || !first_value(launch, variable))
            continue;
        void *own = variable->kind == LOCAL_ERRNO ? (void *)&launch->error_number : variable->locate();
        if (!variable->claim_relocation || !lanes_overlap(launch, variable->claim_relocation))
            store_changed_grains(variable, own, changed_value(launch, variable),
                                 first_value(launch, variable));
        if (variable->claim_relocation)
            store_changed_grains(variable, own, first_lanes_value(launch, variable),
                                 first_value(launch, variable));
    }
}

void release_thread_locals(struct launch *launch) {
    free(launch->thread_local_copies);
    lane_storage_release(launch->lane_storage);
}

// Whether a host thread's own variable takes the launch's value while it runs iterations.
static bool is_overlaid(const struct launch *launch, const struct thread_local_relocation *variable) {
    return (variable->kind == LOCAL_COPIED || variable->kind == LOCAL_READ_ONLY) &&
           (char *)variable->locate() != first_value(launch, variable);
}

static bool overlay_variables(struct launch *launch, struct acting_thread *own) {
    uint64_t bytes = 0;
    FOR_THREAD_LOCALS(variable, launch)
    bytes += is_overlaid(launch, variable) ? variable->size : 0;
    if (bytes == 0)
        return true;
    char *next = own->variables = malloc(bytes);
    if (!next)
        return false;
    FOR_THREAD_LOCALS(variable, launch) {
        if (!is_overlaid(launch, variable))
            continue;
        next = mempcpy(next, variable->locate(), variable->size);
        memcpy(variable->locate(), first_value(launch, variable), variable->size);
    }
    return true;
}

static bool has_changed(const struct launch *launch, const struct thread_local_relocation *variable) {
    return memcmp(variable->locate(), first_value(launch, variable), variable->size) != 0;
}

// Stores the thread's changes of all the variables that share a claim, if `changed` is the first with any.
static void store_tied(const struct launch *launch, const struct thread_local_relocation *changed) {
    uint32_t claim = changed->claim_relocation;
    FOR_THREAD_LOCALS(earlier, launch) {
        if (earlier < changed && earlier->claim_relocation == claim && has_changed(launch, earlier))
            return;
    }
    bool is_first = !__atomic_fetch_or((uint32_t *)launch->own_relocations[claim], 1, __ATOMIC_RELAXED);
    FOR_THREAD_LOCALS(variable, launch) {
        if (variable->claim_relocation == claim)
            store_changed_grains(variable, (is_first ? first_lanes_value : changed_value)(launch, variable),
                                 variable->locate(), first_value(launch, variable));
    }
}

static void restore_variables(const struct launch *launch, const char *saved) {
    lock(LOCK_HANDLES);
    FOR_THREAD_LOCALS(variable, launch) {
        if (variable->kind != LOCAL_COPIED || !has_changed(launch, variable))
            continue;
        if (variable->claim_relocation)
            store_tied(launch, variable);
        else
            store_changed_grains(variable, changed_value(launch, variable), variable->locate(),
                                 first_value(launch, variable));
    }
    unlock(LOCK_HANDLES);
    FOR_THREAD_LOCALS(variable, launch) {
        if (!is_overlaid(launch, variable))
            continue;
        memcpy(variable->locate(), saved, variable->size);
        saved += variable->size;
    }
}

bool act_for_launcher(struct launch *launch, struct acting_thread *own) {
    own->variables = NULL;
    bool is_ready = launch->is_tied_to_thread || !launch->own_relocations || overlay_variables(launch, own);
    if (!is_ready)
        launch_fail_for_memory(launch);
    if (launch->lane_storage && !pthread_equal(launch->thread, pthread_self()))
        lane_storage_use_thread(launch->lane_storage);
    take_thread_state(launch, &own->state);
    errno = launch->state.error_number;
    return is_ready;
}

void stop_acting(struct launch *launch, const struct acting_thread *own) {
    if (errno != launch->state.error_number)
        launch->error_number = errno;
    return_thread_state(launch, &own->state);
    if (own->variables)
        restore_variables(launch, own->variables);
    free(own->variables);
}
