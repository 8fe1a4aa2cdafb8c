// Folders, checked writes, and JSON strings.
#include "libofl/base/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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

bool close_written(FILE *file) {
    bool failed = ferror(file);
    return fclose(file) == 0 && !failed;
}

void write_json_string(FILE *file, const char *text) {
    fputc('"', file);
    for (const unsigned char *next = (const unsigned char *)text; *next; next++) {
        if (*next == '"' || *next == '\\')
            fprintf(file, "\\%c", *next);
        else if (*next < ' ')
            fprintf(file, "\\u%04x", *next);
        else
            fputc(*next, file);
    }
    fputc('"', file);
}
