// Picks from plugin/compiler/emit/library/*.cl what a kernel needs, since all text costs time in a cold
// build.
//
// Those files are made of *parts*, which end at an empty line. A part defines the first name in its code that
// starts with `ofl_`, and may use the names of the parts before it. The intrinsic "fmin_f32" is the first of:
//
//   the part `ofl_fmin_f32`;
//   the part `ofl_fmin`, a macro for any type, vectors included;
//   OpenCL's own `fmin`.
#include "plugin/compiler/emit/library.h"

#include <string.h>

#define PREFIX "ofl_"

extern const char embedded_plugin_compiler_emit_library_bits_cl[];
extern const char embedded_plugin_compiler_emit_library_math_cl[];
extern const char embedded_plugin_compiler_emit_library_exact_rounding_cl[];
extern const char embedded_plugin_compiler_emit_library_int128_cl[];
extern const char embedded_plugin_compiler_emit_library_float80_cl[];
extern const char embedded_plugin_compiler_emit_library_float80_math_cl[];
extern const char embedded_plugin_compiler_emit_library_vectors_cl[];
extern const char embedded_plugin_compiler_emit_library_vector_math_cl[];
extern const char embedded_plugin_compiler_emit_library_ieee_cl[];
extern const char embedded_plugin_compiler_emit_library_soft_double_cl[];
extern const char embedded_plugin_compiler_emit_library_subnormals_cl[];

static const char *const files[] = {
    embedded_plugin_compiler_emit_library_bits_cl,
    embedded_plugin_compiler_emit_library_math_cl,
    embedded_plugin_compiler_emit_library_int128_cl,
    embedded_plugin_compiler_emit_library_float80_cl,
    embedded_plugin_compiler_emit_library_float80_math_cl,
    embedded_plugin_compiler_emit_library_vectors_cl,
    embedded_plugin_compiler_emit_library_vector_math_cl,
    embedded_plugin_compiler_emit_library_exact_rounding_cl,
    embedded_plugin_compiler_emit_library_ieee_cl,
    embedded_plugin_compiler_emit_library_soft_double_cl,
    embedded_plugin_compiler_emit_library_subnormals_cl,
};
enum { FILE_COUNT = sizeof files / sizeof *files };

struct span {
    const char *start;
    size_t length;
};

struct part {
    struct span code; // without the comment before it
    struct span name; // without the prefix; empty for a part that is all comment
    bool is_needed;
};

typedef LIST(struct part) part_list;

// Takes the next name that has the prefix from the front of `code`. Returns it without the prefix.
static struct span take_name(struct span *code) {
    const char *found = memmem(code->start, code->length, PREFIX, strlen(PREFIX));
    if (!found)
        return (struct span){code->start, 0};
    struct span name = {found + strlen(PREFIX), 0};
    name.length = strspn(name.start, "abcdefghijklmnopqrstuvwxyz0123456789_");
    code->length -= (size_t)(name.start + name.length - code->start);
    code->start = name.start + name.length;
    return name;
}

static struct part take_part(const char **text) {
    const char *start = *text;
    while (strncmp(start, "//", 2) == 0)
        start += strcspn(start, "\n") + 1;
    const char *gap = strstr(start - (start != *text), "\n\n");
    struct span code = {start, gap ? (size_t)(gap + 1 - start) : strlen(start)};
    *text = start + code.length + (gap != NULL);
    struct part part = {.code = code};
    part.name = take_name(&code);
    return part;
}

static bool same_span(struct span left, struct span right) {
    return left.length == right.length && memcmp(left.start, right.start, left.length) == 0;
}

static part_list read_parts(struct arena *arena) {
    part_list parts = {0};
    for (uint32_t i = 0; i < FILE_COUNT; i++) {
        for (const char *text = files[i]; *text;)
            LIST_PUSH(arena, parts, take_part(&text));
    }
    return parts;
}

// Returns whether there is such a part.
static bool need(const part_list *parts, struct span name) {
    for (uint32_t i = 0; i < parts->count; i++) {
        if (same_span(parts->items[i].name, name)) {
            parts->items[i].is_needed = true;
            return true;
        }
    }
    return false;
}

static void need_what_parts_use(const part_list *parts) {
    for (uint32_t i = parts->count; i-- > 0;) {
        struct span code = parts->items[i].code;
        if (!parts->items[i].is_needed)
            continue;
        for (struct span name = take_name(&code); name.length != 0; name = take_name(&code))
            need(parts, name);
    }
}

static void need_intrinsic(struct arena *arena, struct text *to, const part_list *parts, const char *name) {
    if (need(parts, (struct span){name, strlen(name)}))
        return;
    const char *type = strrchr(name, '_');
    struct span stem = {name, type ? (size_t)(type - name) : strlen(name)};
    text_format(arena, to, "#define " PREFIX "%s %s%.*s\n", name, need(parts, stem) ? PREFIX : "",
                (int)stem.length, stem.start);
}

void emit_library(struct arena *arena, struct text *to, const ir_string_list *intrinsics_used) {
    part_list parts = read_parts(arena);
    for (uint32_t i = 0; i < intrinsics_used->count; i++)
        need_intrinsic(arena, to, &parts, intrinsics_used->items[i]);
    need_what_parts_use(&parts);
    for (uint32_t i = 0; i < parts.count; i++) {
        if (parts.items[i].is_needed)
            text_append(arena, to, parts.items[i].code.start, parts.items[i].code.length);
    }
}

bool library_defines(const char *name) {
    for (uint32_t i = 0; i < FILE_COUNT; i++) {
        for (const char *text = files[i]; *text;) {
            if (same_span(take_part(&text).name, (struct span){name, strlen(name)}))
                return true;
        }
    }
    return false;
}

bool intrinsic_takes_vectors(const char *name) {
    return !library_defines(name);
}
