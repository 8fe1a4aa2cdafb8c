// Finds out whether some other device may write the program's memory, which Linux's tracking would not see.
#pragma once

#include <stdbool.h>

// It loads a library, so it is called as the OpenCL drivers are loaded.
void pinned_pages_prepare(void);

// Whether the process has lent pages to a device, as RDMA, cudaHostRegister and O_DIRECT do, or may have.
bool may_have_pinned_pages(void);
