// Small helpers for the files that libofl writes.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/uio.h>

// Makes the folder and those above it. Returns false, with errno set, if it is not there afterwards.
bool make_folder(const char *path);

// Writes the path of the user's folder for caches, whether it exists or not. Returns false if there is none.
bool find_user_caches(char path[PATH_MAX]);

// Puts a file with these bytes at `path` in one step, so that no reader sees a part of it. All users may read
// it, since an installer may fill a cache for them. If that fails, the old file stays.
void replace_file(const char *path, const struct iovec *pieces, size_t count);

// Closes the file. Returns false, with errno set, if any write to it failed.
bool close_written(FILE *file);

// Writes `text` as a JSON string, with its quotes. A byte that is not UTF-8 becomes U+FFFD.
void write_json_string(FILE *file, const char *text);
