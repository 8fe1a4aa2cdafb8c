// A process whose main thread has called pthread_exit ends with its last thread. A driver's threads never
// end, so libofl ends the process when the program's own have.
#pragma once

struct thread_name {
    char text[16];
};

// These go around a driver's start-up, on one thread at a time, to tell the threads that it starts.
void expect_driver_threads(struct thread_name *own);
void note_driver_threads(const struct thread_name *own);
