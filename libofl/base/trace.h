// The timeline that OFL_TRACE asks for. Without that setting, each of these returns at once.
#pragma once

#include "plugin/compiler/ir/ir.h"

// The time to pass as `start`.
int64_t trace_start(void);
// Adds a span on this thread from `start` until now. `block` is where a block stands in the source, or null.
void trace_span(const char *category, const char *name, int64_t start, const struct ir_location *block);
// The same with a figure, such as "bytes".
void trace_counted_span(const char *category, const char *name, int64_t start, const char *unit,
                        uint64_t count);
// Likewise, named "what file:line".
void trace_block(const char *what, int64_t start, const struct ir_location *block);
// Likewise, for iterations of a block on a processor.
void trace_slice(const char *processor, int64_t start, const struct ir_location *block, uint64_t begin,
                 uint64_t end);
// A point on the graph of that name.
void trace_level(const char *name, uint64_t level);

// Completes the file. Later spans are dropped.
void trace_finish(void);
