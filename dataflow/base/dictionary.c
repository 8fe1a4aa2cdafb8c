// An entry and its name are one block.
#include "dataflow/base/dictionary.h"

#include "dataflow/base/failure.h"
#include "dataflow/base/memory.h"

#include <search.h>
#include <string.h>

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct definition *)a)->name, ((const struct definition *)b)->name);
}

struct definition *dictionary_find(void *const *dictionary, const char *name) {
    struct definition **node = tfind(&(struct definition){.name = name}, dictionary, compare_names);
    return node ? *node : NULL;
}

struct definition *dictionary_enter(void **dictionary, const char *name) {
    struct definition *entry = dictionary_find(dictionary, name);
    if (entry)
        return entry;
    size_t bytes = strlen(name) + 1;
    entry = allocate(1, sizeof *entry + bytes);
    entry->name = memcpy(entry + 1, name, bytes);
    if (!tsearch(entry, dictionary, compare_names))
        fatal("the host is out of memory");
    return entry;
}

void dictionary_remove(void **dictionary, struct definition *entry) {
    tdelete(entry, dictionary, compare_names);
    free(entry);
}

void dictionary_release(void **dictionary) {
    tdestroy(*dictionary, free);
    *dictionary = NULL;
}

static void free_with_pointer(void *entry) {
    free(((struct definition *)entry)->pointer);
    free(entry);
}

void dictionary_release_with_pointers(void **dictionary) {
    tdestroy(*dictionary, free_with_pointer);
    *dictionary = NULL;
}
