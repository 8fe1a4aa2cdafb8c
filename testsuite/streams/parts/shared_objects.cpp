// Streams whose parts meet behind a pointer, a view or `this`, and similar ones that can be shown not to.
// Each has batches, so that a stage which overlapped its source would always be late.
// test-run: -O0
#include "expect.h"
#include <atomic>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>
#include <pthread.h>
#include <string>
#include <string_view>
#include <unistd.h>
#include <utility>
#include <vector>

struct Node {
    int value;
    Node *next;
};

// These are out of view.
static const char *next_word();
static int *make_number(int value);
static void set_mode(int value);
static int get_mode();
static int look_up(int index);
static int mode;

// NOLINTBEGIN(misc-unused-parameters): the attributes use them
// clang-format off
static void behind_pointers() {
    char text[] = "1\n2\n3\n";
    FILE *file = fmemopen(text, strlen(text), "r");
    char *line = nullptr;
    size_t room = 0;
    long sum = 0;
    [[spar::ToStream, spar::Batch(4)]]
    while (getline(&line, &room, file) > 0) {                    // expect-warning: changes what 'line'
        [[spar::Stage, spar::Input(line)]] sum += strtol(line, nullptr, 10);
    }
    free(line);
    fclose(file);
    EXPECT(sum == 6);

    int *buffer = new int[2];
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 8; i++) {
        buffer[i % 2] = i;                                       // expect-warning: changes what 'buffer'
        [[spar::Stage, spar::Input(i, buffer)]] sum += buffer[i % 2];
    }
    delete[] buffer;
    EXPECT(sum == 6 + 28);

    int current = 0;
    const int *alias = &current;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        current = i;                                             // expect-warning: changes what 'current'
        [[spar::Stage]] sum += *alias;
    }
    EXPECT(sum == 6 + 28 + 6);

    const auto shared = std::make_shared<Node>();
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        [[spar::Stage, spar::Input(i)]] shared->value = i;       // expect-warning: changes what 'value'
        [[spar::Stage]] sum -= shared->value;
    }
    int *total = &current;
    [[spar::ToStream]] for (int i = 0; i < 4; i++) {
        [[spar::Stage, spar::Input(i), spar::Replicate(2)]] *total += i; // expect-warning: several at once
    }
    EXPECT(sum == 6 + 28 && current == 9);

    std::string log;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 3; i++) {
        const char *word = next_word();                          // expect-warning: changes what 'word'
        [[spar::Stage, spar::Input(word)]] log += word;
    }
    EXPECT(log == "abc");
}

static void from_item_to_item() {
    int first = 0;
    int *previous = &first;
    int sum = 0;
    std::vector<std::unique_ptr<int>> all;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        int *current = new int(*previous);                       // expect-warning: changes what 'current'
        previous = current;
        [[spar::Stage, spar::Input(current)]] all.emplace_back(&++*current);
    }
    const auto get_first = [&] { return first; };
    const std::function<int()> get = get_first;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        first = i;                                               // expect-warning: changes what 'first'
        [[spar::Stage]] sum += get();
    }
    EXPECT(*previous == 4 && sum == 6);
}

struct Job {
    const char *bytes;
    size_t count;
};

static void behind_views() {
    char bytes[2];
    std::string log;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 2; i++) {
        for (char &byte : bytes) byte = static_cast<char>('a' + i); // expect-warning: changes what 'bytes'
        const std::string_view view(bytes, 2);
        [[spar::Stage, spar::Input(view)]] log += view;
    }
    std::vector<char> block(1);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 2; i++) {
        block[0] = static_cast<char>('x' + i);                   // expect-warning: changes what 'block'
        const Job job = {block.data(), 1};
        [[spar::Stage, spar::Input(job)]] log.append(job.bytes, job.count);
    }
    EXPECT(log == "aabbxy");

    int cells[5] = {};
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        const int before = cells[i];
        [[spar::Stage, spar::Input(i, before)]] cells[i + 1] = before + 1; // expect-warning: changes what 'cells'
    }
    EXPECT(cells[4] == 4);
}

static int last_seen;
static void see(int value) { last_seen = value; }
static int recall() { return last_seen; }

struct Reader {
    int frame = 0;
    int sum = 0;
    int others = 0;

    void read() { frame++; }
    void add() { sum += frame; }
    void count() { others++; }
    void read_elsewhere();

    void run() {
        [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
            read();                                              // expect-warning: changes what 'frame'
            [[spar::Stage]] add();
        }
        [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
            read_elsewhere();                                    // expect-warning: changes what 'this'
            [[spar::Stage]] add();
        }
        [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
            see(i);                                              // expect-warning: changes what 'last_seen'
            [[spar::Stage]] sum += recall();
        }
        [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
            read();
            [[spar::Stage]] count();
        }
    }
};

void Reader::read_elsewhere() { frame++; }

static void shift(const int *from, int *to) {
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        const int value = from[i];
        [[spar::Stage, spar::Input(i, value)]] to[i] = value + 1; // expect-warning: changes what 'to'
    }
}

static void copy_apart(const int *__restrict from, int *to) {
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        const int value = from[i];
        [[spar::Stage, spar::Input(i, value)]] to[i] = value;
    }
}

// This one finds out when it runs.
static void append_doubles(const std::vector<int> &from, std::vector<int> &to) {
    [[spar::ToStream, spar::Batch(4)]] for (size_t i = 0; i < 3; i++) {
        const int value = from.back();
        [[spar::Stage, spar::Input(value)]] to.push_back(2 * value);
    }
}

static void through_parameters() {
    int cells[5] = {};
    int copies[4];
    shift(cells, cells + 1);
    copy_apart(cells + 1, copies);
    std::vector<int> values = {1};
    std::vector<int> others;
    append_doubles(values, values);
    append_doubles(values, others);
    EXPECT(copies[3] == 4 && values.back() == 8 && others == std::vector<int>(3, 16));
}

static void apart(int width) {
    const std::unique_ptr<int[]> owner(new int[4UL * width]);
    int *image = owner.get();
    int sum = 0;
    [[spar::ToStream, spar::Batch(2)]] for (int row = 0; row < 4; row++) {
        int *line = image + row * static_cast<long>(width);
        int *number = make_number(row);
        [[spar::Stage, spar::Input(line, number), spar::Replicate(2)]]
        for (int column = 0; column < width; column++) line[column] = ++*number;
        [[spar::Stage, spar::Input(row, number)]] {
            sum += std::accumulate(image + row * static_cast<long>(width), image + (row + 1L) * width, 0);
            delete number;
        }
    }
    EXPECT(sum == 42);

    Node second = {2, nullptr};
    Node first = {1, &second};
    [[spar::ToStream]] for (Node *node = &first; node; node = node->next) {
        [[spar::Stage, spar::Input(node), spar::Replicate(2)]] node->value *= 2;
        [[spar::Stage, spar::Input(node)]] sum += node->value;
    }
    const std::vector<Node *> nodes = {&first, &second};
    [[spar::ToStream]] for (Node *__restrict node : nodes) {
        [[spar::Stage, spar::Input(node), spar::Replicate(2)]] node->value *= 2;
        [[spar::Stage, spar::Input(node)]] sum += node->value;
    }
    EXPECT(sum == 42 + 6 + 12);
}

static void through_data() {
    Node node = {1, nullptr};
    const std::vector<Node *> twice = {&node, &node};
    int sum = 0;
    [[spar::ToStream, spar::Batch(2)]] for (Node *each : twice) {
        [[spar::Stage, spar::Input(each)]] each->value *= 2;     // expect-warning: changes what 'value'
        [[spar::Stage, spar::Input(each)]] sum += each->value;
    }
    int bins[2] = {};
    [[spar::ToStream]] for (int i = 0; i < 4; i++) {
        [[spar::Stage, spar::Input(i), spar::Replicate(2)]] bins[i * i % 2]++; // expect-warning: several at once
    }
    EXPECT(sum == 6 && bins[1] == 2);
}

// These find out when they run.
static void through_unseen_functions() {
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        set_mode(i);
        [[spar::Stage]] sum += get_mode();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        mode = i;
        [[spar::Stage]] sum += get_mode();
    }
    EXPECT(sum == 12);
    const pthread_t source = pthread_self();
    [[spar::ToStream]] for (int i = 0; i < 4; i++) {
        int value = look_up(i) + get_mode();
        [[spar::Stage, spar::Input(value), spar::Output(value), spar::Replicate(2)]] value += look_up(0) + get_mode();
        [[spar::Stage, spar::Input(value)]] sum += pthread_equal(source, pthread_self()) ? 0 : value;
    }
    EXPECT(sum == 12 + 10 + 4 * 7);
}

struct Source {
    Node *node;
    void step();
};

struct Sink {
    Node *node;
    int value() const;
    virtual int moded() const { return mode; }
};

static void through_objects(Source &source, const Sink &sink, const std::function<void(int)> &set,
                            const std::function<int()> &get) {
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        source.step();                                           // expect-warning: changes what 'source'
        [[spar::Stage]] sum += sink.value();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        set(i);                                                  // expect-warning: changes what 'a std::function'
        [[spar::Stage]] sum += get();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        mode = i;
        [[spar::Stage]] sum += sink.moded();
    }
    EXPECT(sum == 10 + 6 + 6);
}

struct Producer {
    virtual void produce(int value) = 0;
};

struct Consumer {
    virtual int consume() const = 0;
};

static Producer *make_producer(int *cell);
static Consumer *make_consumer(const int *cell);

struct Ends {
    Producer *producer;
    Consumer *consumer;
};

static void through_interfaces(Producer &producer, const Consumer &consumer, const int *cell, const Ends &ends) {
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        producer.produce(i);                                     // expect-warning: changes what 'producer'
        [[spar::Stage]] sum += consumer.consume();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        producer.produce(i);                                     // expect-warning: changes what 'producer'
        [[spar::Stage]] sum += *cell;
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        ends.producer->produce(i);                               // expect-warning: changes what 'producer'
        [[spar::Stage]] sum += ends.consumer->consume();
    }
    EXPECT(sum == 3 * 6);
}

static void apart_behind_interfaces(Producer &__restrict producer, const Consumer &consumer) {
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        producer.produce(i);
        [[spar::Stage]] sum += consumer.consume();
    }
    EXPECT(sum == 4 * 5);
}

static void through_factories() {
    int cell = 0;
    int sum = 0;
    Producer *producer = make_producer(&cell);
    Consumer *consumer = make_consumer(&cell);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        producer->produce(i);                                    // expect-warning: changes what
        [[spar::Stage]] sum += consumer->consume();
    }
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        producer->produce(i);                                    // expect-warning: changes what
        [[spar::Stage]] sum += cell;
    }
    EXPECT(sum == 2 * 6);
    through_interfaces(*producer, *consumer, &cell, {producer, consumer});
    const int other = 5;
    consumer = make_consumer(&other);
    apart_behind_interfaces(*producer, *consumer);
    Producer *lone_producer = make_producer(&cell);
    Consumer *lone_consumer = make_consumer(&other);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        lone_producer->produce(i);
        [[spar::Stage]] sum += lone_consumer->consume();
    }
    EXPECT(sum == 2 * 6 + 4 * 5);
}

struct Handle;
static Handle *open_handle(int *cell);
static void put(Handle *handle, int value);
static void attach(Source *source, Node *node);
static int *middle_of(int *numbers);
static float *make_floats(int *calls);
static int *make_copy(int *numbers);

static void through_setting_up() {
    int cell = 0;
    int sum = 0;
    Handle *handle = open_handle(&cell);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        put(handle, i);                                          // expect-warning: changes what
        [[spar::Stage]] sum += cell;
    }
    Node node = {0, nullptr};
    Source source = {};
    attach(&source, &node);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        source.step();                                           // expect-warning: changes what
        [[spar::Stage]] sum += node.value;
    }
    int numbers[3] = {};
    int *middle = middle_of(numbers);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        *middle = i;                                             // expect-warning: changes what
        [[spar::Stage]] sum += numbers[1];
    }
    int settings = 0;
    const float *first = make_floats(&settings);
    float *second = make_floats(&settings);
    int *__restrict promised = make_copy(numbers);
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        const float value = first[3 - i] + static_cast<float>(numbers[1]);
        [[spar::Stage, spar::Input(i, value)]] *promised += static_cast<int>(second[i] = value);
    }
    EXPECT(sum == 6 + 10 + 6 && *promised == 12);
}

static void through_holders() {
    Node node = {0, nullptr};
    Source source = {&node};
    Sink sink;
    sink.node = &node;
    through_objects(source, sink, [&](int value) { node.value = value; }, [&] { return node.value; });
    int sum = 0;
    [[spar::ToStream, spar::Batch(4)]] for (int i = 0; i < 4; i++) {
        node.value = i;                                          // expect-warning: changes what 'value'
        const std::vector<Node *> nodes = {&node};
        [[spar::Stage, spar::Input(nodes)]] sum += nodes[0]->value;
    }
    int ends[2];
    EXPECT(sum == 6 && pipe(ends) == 0);
    const int file = ends[1];
    [[spar::ToStream, spar::Batch(2)]] for (int i = 0; i < 2; i++) {
        dprintf(file, "a");                                      // expect-warning: changes what 'file'
        [[spar::Stage]] dprintf(file, "b");
    }
    char text[5] = {};
    EXPECT(read(ends[0], text, 4) == 4 && strcmp(text, "abab") == 0);
}

static thread_local int scale = 1;
static thread_local int calls;
static thread_local std::string prefix;

static int scaled(int value) { return calls++, value * scale; }
static char initial() { return prefix[0]; }

static void thread_locals() {
    scale = 10;
    int sum = 0;
    [[spar::ToStream, spar::Batch(2)]] for (int i = 0; i < 4; i++) {
        [[spar::Stage, spar::Input(i)]] sum += scaled(i) + scale;
    }
    EXPECT(sum == 100 && calls == 4);
    [[spar::ToStream, spar::Batch(2)]] for (int i = 0; i < 4; i++) {
        scale = i;                                               // expect-warning: the thread-local 'scale'
        [[spar::Stage]] sum += scaled(1);
    }
    prefix = "p";
    std::string log;
    [[spar::ToStream]] for (int i = 0; i < 2; i++) {
        [[spar::Stage]] log += initial();
    }
    EXPECT(sum == 106 && log == "pp");
}
// clang-format on
// NOLINTEND(misc-unused-parameters)

static const char *next_word() {
    static char word[2] = {'a' - 1};
    word[0]++;
    return word;
}

static int *make_number(int value) {
    return new int(value);
}

static Producer *make_producer(int *cell) {
    static struct : Producer {
        void produce(int value) override { *cell = value; }
        int *cell = nullptr;
    } made;
    made.cell = cell;
    return &made;
}

static Consumer *make_consumer(const int *cell) {
    static struct : Consumer {
        int consume() const override { return *cell; }
        const int *cell = nullptr;
    } made;
    made.cell = cell;
    return &made;
}

struct Handle {
    int *cell;
};

static Handle *open_handle(int *cell) {
    static Handle handle;
    handle.cell = cell;
    return &handle;
}

static void put(Handle *handle, int value) {
    *handle->cell = value;
}

static void attach(Source *source, Node *node) {
    source->node = node;
}

static int *middle_of(int *numbers) {
    return numbers + 1;
}

static float *make_floats(int *calls) {
    static float made[2][4];
    return made[(*calls)++];
}

static int *make_copy(int *numbers) {
    static int copy;
    copy = std::exchange(*numbers, 0);
    return &copy;
}

void Source::step() {
    node->value++;
}

int Sink::value() const {
    return node->value;
}

static void set_mode(int value) {
    mode = value;
}

static int get_mode() {
    return mode;
}

static int look_up(int index) {
    static const std::vector<int> table = {1, 2, 3, 4};
    static std::atomic<int> uses;
    uses++;
    return table[index];
}

int main() {
    behind_pointers();
    from_item_to_item();
    behind_views();
    Reader reader;
    reader.run();
    EXPECT(reader.sum == 36 + 6 && reader.others == 4);
    through_parameters();
    apart(3);
    through_data();
    through_unseen_functions();
    through_holders();
    through_setting_up();
    through_factories();
    thread_locals();
}
