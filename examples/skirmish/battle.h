// Two teams of units on a map. A battle can be copied, so that a player can try a plan on the copy.
#pragma once

#include <list>
#include <memory>
#include <vector>

#include "examples/skirmish/map.h"
#include "examples/skirmish/script.h"

struct Battle;
struct Unit;

// A node of a behaviour tree. It returns whether it did something.
struct Behaviour {
    virtual ~Behaviour() = default;
    virtual bool run(Unit &unit, Battle &battle) const = 0;
};

// What the units of one kind share.
struct Role {
    int health;
    int range;
    Script desire; // of the distance to a foe, its health, and the unit's own
    std::unique_ptr<Behaviour> behaviour;
};

struct Unit {
    Unit(const Role *role, int team, Cell cell) : role(role), team(team), cell(cell), health(role->health) {}
    virtual ~Unit() = default;
    virtual std::unique_ptr<Unit> clone() const = 0;
    virtual void strike(Unit &foe, Battle &battle) = 0;
    virtual void suffer(int damage) { health -= damage; }

    const Role *role;
    int team;
    Cell cell;
    int health;
    int target = -1;
    std::vector<Cell> path;
};

struct Arrow {
    int target;
    int damage;
    int ticks_left;
};

struct Battle {
    explicit Battle(const Map *map) : map(map) {}

    Battle(const Battle &other) : map(other.map), arrows(other.arrows), random(other.random) {
        units.reserve(other.units.size());
        for (const auto &unit : other.units)
            units.push_back(unit->clone());
    }

    int roll(int sides) { return static_cast<int>(random_bits(&random) >> 8) % sides; }

    bool is_free(Cell cell) const {
        auto stands_there = [&](const auto &unit) { return unit->health > 0 && unit->cell == cell; };
        return map->is_open(cell) && std::none_of(units.begin(), units.end(), stands_there);
    }

    void tick() {
        for (auto arrow = arrows.begin(); arrow != arrows.end();) {
            bool lands = --arrow->ticks_left <= 0;
            if (lands)
                units[arrow->target]->suffer(arrow->damage);
            arrow = lands ? arrows.erase(arrow) : std::next(arrow);
        }
        for (const auto &unit : units)
            if (unit->health > 0)
                unit->role->behaviour->run(*unit, *this);
    }

    // How far the first team is ahead.
    int lead() const {
        int sum = 0;
        for (const auto &unit : units)
            sum += (unit->team ? -1 : 1) * (unit->health > 0 ? unit->health + 20 : 0);
        return sum;
    }

    const Map *map;
    std::vector<std::unique_ptr<Unit>> units;
    std::list<Arrow> arrows;
    uint32_t random = 1;
};

template <typename Kind>
struct UnitOf : Unit {
    using Unit::Unit;
    std::unique_ptr<Unit> clone() const override {
        return std::make_unique<Kind>(static_cast<const Kind &>(*this));
    }
};

struct Knight : UnitOf<Knight> {
    using UnitOf::UnitOf;
    void strike(Unit &foe, Battle &battle) override { foe.suffer(6 + battle.roll(6)); }
    void suffer(int damage) override {
        health -= std::max(damage - armour, 1);
        armour -= armour > 0;
    }

    int armour = 4;
};

struct Archer : UnitOf<Archer> {
    using UnitOf::UnitOf;
    void strike(Unit &foe, Battle &battle) override {
        battle.arrows.push_back({target, 3 + battle.roll(5), 1 + steps_between(cell, foe.cell) / 3});
    }
};

// Hurts all who stand near the foe, and has to rest in between.
struct Mage : UnitOf<Mage> {
    using UnitOf::UnitOf;
    void strike(Unit &foe, Battle &battle) override {
        if (rest-- > 0)
            return;
        rest = 2;
        for (const auto &unit : battle.units)
            if (steps_between(unit->cell, foe.cell) <= 2)
                unit->suffer(5 + battle.roll(8));
    }

    int rest = 0;
};
