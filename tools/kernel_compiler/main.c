// The process in which a driver compiles kernels. libofl holds this program's file, and starts it as
//
//   ofl-compiler NICENESS DEVICE-NAME DRIVER-VERSION
//
// It serves the requests of libofl/device/driver_compiler.h, and ends when it is idle or libofl has gone.
#include "libofl/device/driver_compiler.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 32, MOST_TEXT = 1024, IDLE_MILLISECONDS = 5000 };

// libofl drops a text's leading spaces.
static bool has_text(cl_device_id device, cl_device_info what, const char *wanted) {
    char text[MOST_TEXT];
    return clGetDeviceInfo(device, what, sizeof text, text, NULL) == CL_SUCCESS &&
           strcmp(text + strspn(text, " "), wanted) == 0;
}

static cl_context open_device(const char *name, const char *driver_version, cl_device_id *device) {
    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        return NULL;
    for (cl_uint p = 0; p < platform_count && p < MOST_PLATFORMS; p++) {
        cl_device_id ids[MOST_DEVICES];
        cl_uint count = 0;
        if (clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS)
            continue;
        for (cl_uint d = 0; d < count && d < MOST_DEVICES; d++) {
            if (!has_text(ids[d], CL_DEVICE_NAME, name) ||
                !has_text(ids[d], CL_DRIVER_VERSION, driver_version))
                continue;
            const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                        (cl_context_properties)platforms[p], 0};
            *device = ids[d];
            return clCreateContext(properties, 1, device, NULL, NULL, NULL);
        }
    }
    return NULL;
}

static void *end_with_libofl(void *unused) {
    while (poll(&(struct pollfd){STDIN_FILENO, POLLRDHUP, 0}, 1, -1) <= 0)
        continue;
    _exit(EXIT_SUCCESS);
    return unused;
}

static bool compile(cl_context context, cl_device_id device, const char *source, const char *options) {
    struct driver_output output;
    cl_program program = driver_compile(context, device, source, options, &output);
    struct compiler_reply reply = {output.status, output.size};
    bool is_sent =
        send_whole(STDIN_FILENO, &reply, sizeof reply) && send_whole(STDIN_FILENO, output.bytes, output.size);
    free(output.bytes);
    if (program)
        clReleaseProgram(program);
    return is_sent;
}

static bool serve(cl_context context, cl_device_id device) {
    struct compiler_request request;
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, IDLE_MILLISECONDS) == 0 ||
        !receive_whole(STDIN_FILENO, &request, sizeof request))
        return false;
    char *texts = malloc(request.options_size + request.source_size);
    bool is_served =
        texts && receive_whole(STDIN_FILENO, texts, request.options_size + request.source_size) &&
        send_whole(STDIN_FILENO, "", 1) && compile(context, device, texts + request.options_size, texts);
    free(texts);
    return is_served;
}

// It stops being the program's child at once, so that the program's own calls of wait never meet it.
int main(int argc, char **argv) {
    if (argc != 4 || fork() != 0)
        _exit(EXIT_SUCCESS);
    setpgid(0, 0); // out of reach of the terminal's signals
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_NAME, argv[0]);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + atoi(argv[1]));
    pthread_t watcher;
    cl_device_id device = NULL;
    cl_context context = NULL;
    if (pthread_create(&watcher, NULL, end_with_libofl, NULL) == 0)
        context = open_device(argv[2], argv[3], &device);
    while (context && serve(context, device))
        continue;
    _exit(EXIT_SUCCESS);
}
