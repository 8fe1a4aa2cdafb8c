// Keeps a driver that is written in C++ out of a program's own operator new.
#pragma once

// Between these, the calling thread allocates for the driver.
void driver_heap_enter(void);
void driver_heap_leave(void);
