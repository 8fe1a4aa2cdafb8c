// Finds out whether some other device may write the program's memory, which Linux's tracking would not see.
#pragma once

// It loads a library, so it is called as the OpenCL drivers are loaded.
void pinned_pages_prepare(void);

// Names something of the process's through which it may have lent pages to a device, or returns null.
const char *means_to_pin_pages(void);
