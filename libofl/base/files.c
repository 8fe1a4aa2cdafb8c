// Folders, checked writes, and JSON strings.
#include "libofl/base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool make_folder(const char *path) {
    char partial[PATH_MAX];
    if (snprintf(partial, sizeof partial, "%s/", path) >= (int)sizeof partial) {
        errno = ENAMETOOLONG;
        return false;
    }
    for (char *slash = strchr(partial + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, S_IRWXU | S_IRGRP | S_IXGRP | S_IROTH | S_IXOTH) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

bool find_user_caches(char path[PATH_MAX]) {
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    if (caches && *caches == '/')
        return snprintf(path, PATH_MAX, "%s", caches) < PATH_MAX;
    const char *home = secure_getenv("HOME");
    return home && *home == '/' && snprintf(path, PATH_MAX, "%s/.cache", home) < PATH_MAX;
}

void replace_file(const char *path, const struct iovec *pieces, size_t count) {
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int descriptor = mkostemp(temporary, O_CLOEXEC);
    if (descriptor < 0)
        return;
    size_t bytes = 0;
    for (size_t k = 0; k < count; k++)
        bytes += pieces[k].iov_len;
    bool is_written = writev(descriptor, pieces, (int)count) == (ssize_t)bytes;
    fchmod(descriptor, S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH);
    if (close(descriptor) != 0 || !is_written || rename(temporary, path) != 0)
        unlink(temporary);
}

bool close_written(FILE *file) {
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

// The bytes of the UTF-8 character at `text`, or 0 if none starts there. RFC 3629 narrows the second byte, to
// rule out surrogates, long forms and numbers past U+10FFFF.
static size_t character_length(const unsigned char *text) {
    if (*text < 0x80)
        return 1;
    if (*text < 0xc2 || *text > 0xf4)
        return 0;
    size_t length = *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    unsigned lowest = *text == 0xe0 ? 0xa0 : *text == 0xf0 ? 0x90 : 0x80;
    unsigned highest = *text == 0xed ? 0x9f : *text == 0xf4 ? 0x8f : 0xbf;
    for (size_t i = 1; i < length; i++, lowest = 0x80, highest = 0xbf)
        if (text[i] < lowest || text[i] > highest)
            return 0;
    return length;
}

void write_json_string(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next;) {
        size_t length = character_length(next);
        if (*next == '"' || *next == '\\')
            fprintf(file, "\\%c", *next);
        else if (*next < ' ')
            fprintf(file, "\\u%04x", *next);
        else if (length == 0)
            fputs("\\ufffd", file);
        else
            fwrite(next, 1, length, file);
        next += length ? length : 1;
    }
    fputc('"', file);
}
