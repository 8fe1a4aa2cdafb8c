// A square of cells with walls, and the paths and lines of sight across it. All of the game is in integers,
// so every processor plays it alike.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "examples/support/random.h"

struct Cell {
    int x;
    int y;

    bool operator==(Cell other) const { return x == other.x && y == other.y; }
    Cell operator+(Cell other) const { return {x + other.x, y + other.y}; }
};

inline int steps_between(Cell from, Cell to) {
    return std::abs(from.x - to.x) + std::abs(from.y - to.y);
}

constexpr Cell DIRECTIONS[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

class Map {
public:
    static constexpr int SIDE = 24;

    explicit Map(uint32_t seed) : walls(size_t{SIDE} * SIDE) {
        for (char &wall : walls)
            wall = static_cast<char>(random_bits(&seed) % 100 < 14);
    }

    bool is_open(Cell cell) const {
        return cell.x >= 0 && cell.y >= 0 && cell.x < SIDE && cell.y < SIDE && !walls[cell.y * SIDE + cell.x];
    }

    bool can_see(Cell from, Cell to) const {
        int steps = std::max(std::abs(to.x - from.x), std::abs(to.y - from.y));
        for (int k = 1; k < steps; k++)
            if (!is_open({from.x + (to.x - from.x) * k / steps, from.y + (to.y - from.y) * k / steps}))
                return false;
        return true;
    }

    // A best-first search with a budget. The path is backwards, and leads as near to the goal as it found.
    std::vector<Cell> find_path(Cell from, Cell goal) const {
        std::vector<Visit> visits{{from, -1, 0}};
        std::vector<int> frontier{0};
        auto is_worse = [&](int a, int b) {
            int first = visits[a].cost + steps_between(visits[a].cell, goal);
            int second = visits[b].cost + steps_between(visits[b].cell, goal);
            return first != second ? first > second : a < b;
        };
        int best = 0;
        while (!frontier.empty() && visits.size() < MOST_VISITS && !(visits[best].cell == goal)) {
            std::pop_heap(frontier.begin(), frontier.end(), is_worse);
            int current = frontier.back();
            frontier.pop_back();
            if (steps_between(visits[current].cell, goal) < steps_between(visits[best].cell, goal))
                best = current;
            for (Cell direction : DIRECTIONS) {
                Cell next = visits[current].cell + direction;
                auto is_next = [&](const Visit &visit) { return visit.cell == next; };
                if (!is_open(next) || std::any_of(visits.begin(), visits.end(), is_next))
                    continue;
                frontier.push_back(static_cast<int>(visits.size()));
                visits.push_back({next, current, visits[current].cost + 1});
                std::push_heap(frontier.begin(), frontier.end(), is_worse);
            }
        }
        std::vector<Cell> path;
        for (int at = best; at > 0; at = visits[at].parent)
            path.push_back(visits[at].cell);
        return path;
    }

private:
    static constexpr size_t MOST_VISITS = 24;

    struct Visit {
        Cell cell;
        int parent;
        int cost;
    };

    std::vector<char> walls;
};
