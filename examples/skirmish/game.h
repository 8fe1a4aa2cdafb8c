// The units' behaviour, an opening position, and the question that a computer player asks thousands of times
// a turn: how does the battle go on, given this luck?
#pragma once

#include "examples/skirmish/battle.h"

// Runs its children until one gives `ends_at`: true for a choice among them, and false for a sequence.
struct Branch : Behaviour {
    template <typename... Children>
    explicit Branch(bool ends_at, Children... each) : ends_at(ends_at) {
        (children.push_back(std::move(each)), ...);
    }

    bool run(Unit &unit, Battle &battle) const override {
        for (const auto &child : children)
            if (child->run(unit, battle) == ends_at)
                return ends_at;
        return !ends_at;
    }

    bool ends_at;
    std::vector<std::unique_ptr<Behaviour>> children;
};

struct ChooseTarget : Behaviour {
    bool run(Unit &unit, Battle &battle) const override {
        if (unit.target >= 0 && battle.units[unit.target]->health > 0)
            return true;
        int best = 0;
        unit.target = -1;
        for (size_t k = 0; k < battle.units.size(); k++) {
            const Unit &foe = *battle.units[k];
            if (foe.team == unit.team || foe.health <= 0)
                continue;
            const int inputs[] = {steps_between(unit.cell, foe.cell), foe.health, unit.health};
            int desire = unit.role->desire.run(inputs) + battle.roll(8);
            if (unit.target < 0 || desire > best) {
                best = desire;
                unit.target = static_cast<int>(k);
            }
        }
        return unit.target >= 0;
    }
};

struct Attack : Behaviour {
    bool run(Unit &unit, Battle &battle) const override {
        Unit &foe = *battle.units[unit.target];
        if (steps_between(unit.cell, foe.cell) > unit.role->range ||
            !battle.map->can_see(unit.cell, foe.cell))
            return false;
        unit.strike(foe, battle);
        return true;
    }
};

struct Approach : Behaviour {
    bool run(Unit &unit, Battle &battle) const override {
        if (unit.path.empty())
            unit.path = battle.map->find_path(unit.cell, battle.units[unit.target]->cell);
        if (unit.path.empty() || !battle.is_free(unit.path.back())) {
            unit.path.clear();
            return false;
        }
        unit.cell = unit.path.back();
        unit.path.pop_back();
        return true;
    }
};

struct Wander : Behaviour {
    bool run(Unit &unit, Battle &battle) const override {
        Cell next = unit.cell + DIRECTIONS[battle.roll(4)];
        if (battle.is_free(next))
            unit.cell = next;
        return true;
    }
};

class Game {
public:
    Game() {
        for (int k = 0; k < 12; k++) {
            Cell cell{k % 2 ? 15 : 7, 4 + k};
            while (!opening.is_free(cell))
                cell.x++;
            if (k / 2 % 3 == 0)
                opening.units.push_back(std::make_unique<Knight>(&knight, k % 2, cell));
            else if (k / 2 % 3 == 1)
                opening.units.push_back(std::make_unique<Archer>(&archer, k % 2, cell));
            else
                opening.units.push_back(std::make_unique<Mage>(&mage, k % 2, cell));
        }
    }

    int play_out(uint32_t luck, int ticks) const {
        Battle battle(opening);
        battle.random = luck;
        for (int k = 0; k < ticks; k++)
            battle.tick();
        return battle.lead();
    }

private:
    static std::unique_ptr<Behaviour> fighting() {
        using std::make_unique;
        auto act =
            make_unique<Branch>(true, make_unique<Attack>(), make_unique<Approach>(), make_unique<Wander>());
        return make_unique<Branch>(false, make_unique<ChooseTarget>(), std::move(act));
    }

    // The nearest foe, or while the unit is strong, the weakest of those that are near.
    static Script desire(int caution) {
        using S = Script;
        return Script({{S::NUMBER, 0},
                       {S::INPUT, 0},
                       {S::NUMBER, 3},
                       {S::MULTIPLY},
                       {S::SUBTRACT},
                       {S::NUMBER, caution},
                       {S::INPUT, 2},
                       {S::IS_LESS},
                       {S::SKIP_UNLESS, 6},
                       {S::INPUT, 1},
                       {S::NUMBER, 40},
                       {S::LESSER},
                       {S::NUMBER, 4},
                       {S::DIVIDE},
                       {S::SUBTRACT}});
    }

    Map map{7};
    Role knight{50, 1, desire(10), fighting()};
    Role archer{30, 7, desire(15), fighting()};
    Role mage{24, 5, desire(20), fighting()};
    Battle opening{&map};
};
