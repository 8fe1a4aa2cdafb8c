// A stack machine for the formulas that designers write, such as how much a unit wants to attack another.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <utility>
#include <vector>

class Script {
public:
    enum Code { NUMBER, INPUT, ADD, SUBTRACT, MULTIPLY, DIVIDE, LESSER, IS_LESS, SKIP_UNLESS, SKIP };

    struct Instruction {
        Code code;
        int operand = 0;
    };

    explicit Script(std::vector<Instruction> code) : code(std::move(code)) {}

    int run(const int *inputs) const {
        int stack[DEEPEST];
        int depth = 0;
        auto pop = [&] {
            if (depth == 0)
                throw std::runtime_error("the script's stack is empty");
            return stack[--depth];
        };
        for (size_t at = 0; at < code.size(); at++) {
            const Instruction &instruction = code[at];
            if (instruction.code == SKIP || instruction.code == SKIP_UNLESS) {
                at += instruction.code == SKIP || !pop() ? instruction.operand : 0;
                continue;
            }
            int value = instruction.code == INPUT ? inputs[instruction.operand] : instruction.operand;
            if (instruction.code > INPUT) {
                int right = pop();
                value = apply(instruction.code, pop(), right);
            }
            if (depth == DEEPEST)
                throw std::runtime_error("the script's stack is full");
            stack[depth++] = value;
        }
        return pop();
    }

private:
    static constexpr int DEEPEST = 8;

    static int apply(Code code, int left, int right) {
        switch (code) {
        case ADD:
            return left + right;
        case SUBTRACT:
            return left - right;
        case MULTIPLY:
            return left * right;
        case DIVIDE:
            return right ? left / right : 0;
        case LESSER:
            return std::min(left, right);
        default:
            return left < right;
        }
    }

    std::vector<Instruction> code;
};
