// A measured graph as text. docs/internals/dataflow.md has the format.
#pragma once

#include "dataflow/mapper/graph.h"

#include <stdio.h>

void profile_write(FILE *file, const struct graph *graph);
bool is_profile(const char *text);
// If `is_of_model`, the graph already has all the units and links, and any other name is an error.
void profile_read(struct graph *graph, const char *path, char *text, bool is_of_model);
