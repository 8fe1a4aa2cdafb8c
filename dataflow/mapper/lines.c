// Reads and writes the words of profiles and maps.
#include "dataflow/mapper/lines.h"

#include "dataflow/base/failure.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

enum { LARGEST_FILE_MEBIBYTES = 256, TEXTS_IN_USE = 4 };

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char no_break_space[] = "\xc2\xa0";

char *read_text_file(const char *path) {
    FILE *file = fopen(path, "re");
    if (!file)
        fatal("cannot read %s: %m", path);
    struct ofl_sc_bytes text = {0};
    char block[1 << 14];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        if (memchr(block, '\0', size))
            fatal("%s is not plain text; if an editor saved it as UTF-16, save it as UTF-8", path);
        if (text.size >> 20 >= LARGEST_FILE_MEBIBYTES)
            fatal("%s is larger than %d MiB, which no map or profile is", path, LARGEST_FILE_MEBIBYTES);
        ofl_sc_put(&text, block, size);
    }
    if (ferror(file))
        fatal("cannot read %s: %m", path);
    fclose(file);
    put_text(&text, "");
    return text.data;
}

struct lines lines_of(const char *path, char *text) {
    size_t mark = strlen(byte_order_mark);
    return (struct lines){.path = path,
                          .rest = text + (strncmp(text, byte_order_mark, mark) == 0 ? mark : 0)};
}

void refuse_line(const struct lines *lines, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_text_from(format, arguments);
    va_end(arguments);
    fatal("%s:%u: %s", lines->path, lines->number, text);
}

static void decode_word(char *word) {
    char *to = word;
    for (const char *from = word; *from; to++) {
        bool is_escape = *from == '%' && isxdigit((unsigned char)from[1]) && isxdigit((unsigned char)from[2]);
        *to = (char)(is_escape ? strtol((char[]){from[1], from[2], '\0'}, NULL, 16) : *from);
        from += is_escape ? 3 : 1;
    }
    *to = '\0';
}

static char *cut_line(struct lines *lines) {
    char *line = lines->rest;
    char *end = line + strcspn(line, "\r\n");
    lines->rest = end + (end[0] == '\r' && end[1] == '\n' ? 2 : *end ? 1 : 0);
    lines->number++;
    *end = '\0';
    *strchrnul(line, '#') = '\0';
    // Text that is pasted from a web page has these.
    for (char *space = line; (space = strstr(space, no_break_space));)
        memset(space, ' ', strlen(no_break_space));
    return line;
}

bool next_line(struct lines *lines) {
    for (lines->count = 0; lines->count == 0 && *lines->rest;) {
        char *line = cut_line(lines);
        for (char *word; (word = strtok_r(line, " \t\f\v", &line));) {
            if (lines->count == MOST_WORDS)
                refuse_line(lines, "the line has too many words; a comment starts with '#'");
            decode_word(word);
            lines->words[lines->count++] = word;
        }
    }
    return lines->count > 0;
}

bool is_line(const struct lines *lines, const char *form) {
    size_t length = strcspn(form, " ");
    if (strlen(lines->words[0]) != length || strncasecmp(lines->words[0], form, length) != 0)
        return false;
    unsigned count = 1;
    for (const char *at = form; *at; at++)
        count += *at == ' ';
    if (lines->count != count)
        refuse_line(lines, "the line should read '%s'", form);
    return true;
}

uint64_t number_in(const struct lines *lines, unsigned word) {
    const char *text = lines->words[word];
    char *end;
    errno = 0;
    uint64_t number = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno)
        refuse_line(lines, "'%s' should be a whole number, 0 or more", text);
    return number;
}

int write_word(FILE *file, const char *text) {
    int length = 0;
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_special = *at <= ' ' || *at == '#' || *at == '%' || (at[0] == 0xc2 && at[1] == 0xa0);
        length += fprintf(file, is_special ? "%%%02X" : "%c", *at);
    }
    return length;
}

// The program's locale may have a decimal comma, so no number goes through %f.
static const char *scaled_text(double value, double step, const char *const *units) {
    static char texts[TEXTS_IN_USE][48];
    static unsigned next;
    char *text = texts[next++ % TEXTS_IN_USE];
    const char *const *unit = units;
    for (; value >= 999.5 && unit[1]; unit++)
        value /= step;
    int digits = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    long long scale = llround(pow(10, digits));
    long long whole = llround(value * (double)scale);
    snprintf(text, sizeof *texts, "%lld%s%.*lld %s", whole / scale, digits ? "." : "", digits, whole % scale,
             *unit);
    return text;
}

const char *time_text(double nanoseconds) {
    return scaled_text(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

const char *size_text(double bytes) {
    return scaled_text(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", NULL});
}
