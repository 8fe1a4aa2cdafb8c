// The transport on MPI 3, with sends and receives that do not block.
#include "dataflow/ranks/transport.h"

#include "dataflow/base/failure.h"
#include "dataflow/base/memory.h"

#include <limits.h>
#include <mpi.h>
#include <string.h>

struct arrival {
    MPI_Request request;
    unsigned rank;
    char *data;
    size_t size;
};

static MPI_Comm world;
// In the order in which they began.
static ARRAY(struct arrival) arrivals;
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

static bool is_busy(void) {
    return is_sending() || arrivals.count > 0;
}

static bool begin_arrival(void) {
    int has_come;
    MPI_Message message;
    MPI_Status status;
    MPI_Improbe(MPI_ANY_SOURCE, 0, world, &has_come, &message, &status);
    if (!has_come)
        return false;
    int count;
    MPI_Get_count(&status, MPI_BYTE, &count);
    struct arrival arrival = {
        .rank = (unsigned)status.MPI_SOURCE, .data = malloc((size_t)count), .size = (size_t)count};
    if (!arrival.data)
        fatal("the host is out of memory");
    MPI_Imrecv(arrival.data, count, MPI_BYTE, &message, &arrival.request);
    APPEND(arrivals) = arrival;
    return true;
}

// A message that is complete waits for the earlier ones of its rank.
static bool is_deliverable(uint32_t index) {
    for (uint32_t i = index; i-- > 0;)
        if (arrivals.items[i].rank == arrivals.items[index].rank)
            return false;
    int is_complete;
    MPI_Test(&arrivals.items[index].request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete;
}

static char *receive_block(unsigned *rank, size_t *size) {
    for (uint32_t i = 0; i < arrivals.count || begin_arrival(); i++) {
        if (!is_deliverable(i))
            continue;
        struct arrival arrival = arrivals.items[i];
        memmove(&arrivals.items[i], &arrivals.items[i + 1], (--arrivals.count - i) * sizeof arrival);
        *rank = arrival.rank;
        *size = arrival.size;
        return arrival.data;
    }
    is_sending();
    return NULL;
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
    &(const struct transport){open_job, send_block, receive_block, is_busy, close_job, abort_job};
