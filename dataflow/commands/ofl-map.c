// ofl-map: spreads a SystemC model over ranks, by its profile.
#include "dataflow/base/failure.h"
#include "dataflow/mapper/lines.h"
#include "dataflow/mapper/map.h"
#include "dataflow/mapper/profile_file.h"

#include <getopt.h>
#include <math.h>

static const char usage[] =
    "usage: ofl-map [OPTION]... PROFILE RANKS > MAP\n"
    "Spreads a SystemC model over at most RANKS ranks, and predicts its time.\n"
    "A run with OFL_MODEL_PROFILE=FILE writes the profile, and one with OFL_MAP=FILE follows the map.\n"
    "\n"
    "  --keep MAP         keep what this map says, and place only the other modules\n"
    "  --dot FILE         also draw the result, for Graphviz\n"
    "  --latency US       microseconds for a message; the default, 1, suits one machine\n"
    "  --bandwidth MB     megabytes a second between ranks; the default is 3000\n";

static double parse_number(const char *what, const char *text) {
    char *end;
    double number = strtod(text, &end);
    if (*end || !(number >= 1e-3 && number <= 1e9))
        fatal("%s is '%s', but takes a number from 0.001 to 1000000000", what, text);
    return number;
}

static uint32_t parse_rank_count(const char *text) {
    char *end;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > MOST_RANKS)
        fatal("the number of ranks is '%s', but can be from 1 to %d", text, MOST_RANKS);
    return (uint32_t)count;
}

static void draw(const char *path, const struct map *map, const struct graph *graph) {
    FILE *file = fopen(path, "we");
    if (file)
        map_draw(file, map, graph);
    if (!file || (ferror(file) | fclose(file)))
        fatal("cannot write %s: %m", path);
}

int main(int count, char **arguments) {
    static const struct option options[] = {
        {"keep", required_argument, NULL, 'k'},    {"dot", required_argument, NULL, 'd'},
        {"latency", required_argument, NULL, 'l'}, {"bandwidth", required_argument, NULL, 'b'},
        {"help", no_argument, NULL, 'h'},          {0},
    };
    struct network network = shared_memory;
    const char *kept = NULL;
    const char *picture = NULL;
    int option;
    while ((option = getopt_long(count, arguments, "h", options, NULL)) != -1 && option != 'h' &&
           option != '?') {
        if (option == 'k')
            kept = optarg;
        else if (option == 'd')
            picture = optarg;
        else if (option == 'l')
            network.nanoseconds_of_message = 1e3 * parse_number("--latency", optarg);
        else
            network.bytes_of_nanosecond = 1e-3 * parse_number("--bandwidth", optarg);
    }
    if (option != -1 || count - optind != 2) {
        fputs(usage, option == 'h' ? stdout : stderr);
        return option == 'h' ? EXIT_SUCCESS : 2;
    }

    static struct graph graph;
    graph_begin(&graph);
    SCOPED char *profile = read_text_file(arguments[optind]);
    profile_read(&graph, arguments[optind], profile, false);
    static struct map map;
    map = map_begin(&graph, parse_rank_count(arguments[optind + 1]));
    SCOPED char *kept_text = kept ? read_text_file(kept) : NULL;
    if (kept)
        map_read(&map, &graph, kept, kept_text);
    map_complete(&map, &graph, &network);
    if (picture)
        draw(picture, &map, &graph);
    map_write(stdout, &map, &graph, &network);
    if (ferror(stdout) | fclose(stdout))
        fatal("cannot write the map: %m");
    return EXIT_SUCCESS;
}
