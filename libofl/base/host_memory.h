// Host memory that may be unmapped or read-only, and that other threads are using.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

// Returns how many bytes it read: it stops at the first page that cannot be read.
size_t read_host(void *to, uint64_t address, size_t bytes);
// Reads them one after the other with one system call, as far as the first that is not there.
size_t read_host_pieces(void *to, const struct iovec *pieces, size_t count);
// read_host asks this function about the first page that it cannot read, and goes on if it returns true.
void set_missing_page_handler(bool (*handler)(uint64_t address));
// The same but quicker, for memory that is readable and will stay so. Returns false, having read nothing, if
// there is such a handler.
bool read_steady_host(void *to, uint64_t address, size_t bytes, bool passes_caches);
// Zero, or the errno with which the system refuses read_host altogether.
int read_host_refusal(void);
bool can_read_host(uint64_t address);

// A memcpy for bytes that will not be read again soon.
void *copy_past_caches(void *to, const void *from, size_t bytes);
// Stores at `host` exactly those bytes of `now` that differ from `before`. Returns whether there were any.
bool store_changes(char *host, const char *now, const char *before, size_t bytes);
