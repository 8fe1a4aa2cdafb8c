// Takes a launch's reductions from its clauses to its variables.
//
// A set of cells starts from identities, and gathers the results of some iterations. Those of the launch are
// combined with the variables at its end. For an object, a cell holds the address of a copy, or null.
#pragma once

#include "libofl/launch/launch.h"

// What read_reductions may add to the parameters, for each clause.
enum { OBJECT_PARAMETER_BYTES = 2 * sizeof(uint64_t) };

// Completes the launch's shape and parameters, and starts its cells.
void read_reductions(struct launch *launch);
// The size of the parameters, once they end with the address and the size of each reduced object.
uint32_t parameter_bytes_with_objects(const struct launch_shape *shape);
// How many copies of the objects the iterations of a share are worth, as host code.
uint64_t copies_worth_making(const struct launch *launch, uint64_t iterations, uint64_t most);

// Gives each object a copy, so that host code can run. Returns false if the launch has failed or thrown.
bool cells_open(struct launch *launch, struct cell *cells);
// `from` holds the results of later iterations, and is left without copies.
void cells_merge(struct launch *launch, struct cell *into, struct cell *from);
// Merges the objects that a run has left.
void cells_take_objects(struct launch *launch, struct cell *cells, struct run *run);

// For iterations that run in order with the launch's own cells: between these two, they go on from the
// variables' values, as the plain loop would. `before` is room for a copy of the cells.
void begin_from_variables(struct launch *launch, struct cell *before);
void end_from_variables(struct launch *launch, const struct cell *before);

// Combines the launch's cells with the variables, unless it has failed.
void finish_reductions(struct launch *launch, bool may_be_resident);
