// Four million searches of a binary tree of a million nodes, each allocated by itself on the host. The host
// changes every node between runs, so each run sends the whole tree.
#include <memory>

#include "examples/bench/workload.h"

struct Node {
    uint32_t key;
    float value;
    std::unique_ptr<Node> children[2];
};

static Node *insert(std::unique_ptr<Node> *link, uint32_t key, float value) {
    while (*link)
        link = &(*link)->children[key > (*link)->key];
    link->reset(new Node{key, value, {}});
    return link->get();
}

static void tree_walk(int count, const Node *root, float *sums) {
    PARALLEL_FOR (i, count) {
        uint32_t key = scramble(i);
        float sum = 0;
        for (const Node *node = root; node; node = node->children[key > node->key].get())
            sum += node->value;
        sums[i] = sum;
    };
}

static const Workload workload("tree_walk", [] {
    constexpr int NODES = 1 << 20;
    constexpr int WALKS = 1 << 22;
    std::unique_ptr<Node> root;
    std::vector<Node *> nodes;
    uint32_t random = 1;
    for (int k = 0; k < NODES; k++) {
        uint32_t key = random_bits(&random);
        nodes.push_back(insert(&root, key, random_unit(&random)));
    }
    Array<float> sums(WALKS);
    auto negate = [&] {
        for (Node *node : nodes)
            node->value = -node->value;
    };
    measure({{}, sums, [&] { tree_walk(WALKS, root.get(), sums.for_loop()); }, 0, true, negate});
});
