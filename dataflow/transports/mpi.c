// The transport on MPI 3, with sends that do not block.
#include "dataflow/ranks/transport.h"

#include "dataflow/base/failure.h"
#include "dataflow/base/memory.h"

#include <limits.h>
#include <mpi.h>

static MPI_Comm world;
static bool was_started_here;
static ARRAY(MPI_Request) requests;
static ARRAY(char *) blocks;
static ARRAY(int) completed;

// Started by hand, Open MPI would start a daemon that listens on the network, to serve a job of one.
static bool has_launcher(void) {
    return getenv("PMIX_RANK") || getenv("PMI_RANK") || getenv("OMPI_COMM_WORLD_RANK");
}

static bool open_job(struct job_shape *shape) {
    int is_started;
    MPI_Initialized(&is_started);
    if (!is_started && !has_launcher())
        return false;
    int level;
    was_started_here = !is_started;
    if (is_started)
        MPI_Query_thread(&level);
    else
        MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &level);
    if (level < MPI_THREAD_SERIALIZED)
        fatal("MPI has to be started with MPI_THREAD_SERIALIZED, or better");
    MPI_Comm_dup(MPI_COMM_WORLD, &world);
    MPI_Comm machine;
    MPI_Comm_split_type(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    int rank;
    int size;
    int rank_on_machine;
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    MPI_Comm_rank(machine, &rank_on_machine);
    MPI_Comm_free(&machine);
    *shape = (struct job_shape){(unsigned)rank, (unsigned)size, (unsigned)rank_on_machine};
    return true;
}

static void send_block(unsigned rank, char *data, size_t size) {
    if (size > INT_MAX)
        fatal("a value of %zu bytes is too large to send to another rank; the limit is 2 GiB", size);
    MPI_Request request;
    MPI_Isend(data, (int)size, MPI_BYTE, (int)rank, 0, world, &request);
    APPEND(requests) = request;
    APPEND(blocks) = data;
    APPEND(completed) = 0;
}

static bool is_sending(void) {
    int count = 0;
    if (requests.count > 0)
        MPI_Testsome((int)requests.count, requests.items, &count, completed.items, MPI_STATUSES_IGNORE);
    uint32_t kept = 0;
    for (uint32_t i = 0; count > 0 && i < requests.count; i++) {
        if (requests.items[i] == MPI_REQUEST_NULL) {
            free(blocks.items[i]);
            continue;
        }
        requests.items[kept] = requests.items[i];
        blocks.items[kept++] = blocks.items[i];
    }
    if (count > 0)
        requests.count = blocks.count = completed.count = kept;
    return requests.count > 0;
}

static char *receive_block(unsigned *rank, size_t *size) {
    int has_come;
    MPI_Message message;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, world, &has_come, &message, &status);
    if (!has_come) {
        is_sending();
        return NULL;
    }
    int count;
    MPI_Get_count(&status, MPI_BYTE, &count);
    char *data = malloc((size_t)count);
    if (!data)
        fatal("the host is out of memory");
    MPI_Mrecv(data, count, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    *rank = (unsigned)status.MPI_SOURCE;
    *size = (size_t)count;
    return data;
}

static void close_job(void) {
    MPI_Comm_free(&world);
    if (was_started_here)
        MPI_Finalize();
}

static void abort_job(int status) {
    MPI_Abort(MPI_COMM_WORLD, status);
}

const struct transport *const transport =
    &(const struct transport){open_job, send_block, receive_block, is_sending, close_job, abort_job};
