// What moves bytes between ranks. libofl-systemc-mpi has MPI behind it, and libofl-systemc has none.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct job_shape {
    unsigned rank;
    unsigned size;
    unsigned rank_on_machine;
};

// One thread calls at a time. Messages from one rank to another stay in order.
struct transport {
    // Returns false if the program was not started as a job.
    bool (*open)(struct job_shape *shape);
    // Returns at once, and frees `data` when it has gone.
    void (*send)(unsigned rank, char *data, size_t size);
    // Moves what is under way. Returns a block for the caller to free, or null if nothing has come.
    char *(*receive)(unsigned *rank, size_t *size);
    // Whether a message is under way, in either direction.
    bool (*is_busy)(void);
    void (*close)(void);
    // Ends all ranks.
    void (*abort)(int status);
};

extern const struct transport *const transport;
