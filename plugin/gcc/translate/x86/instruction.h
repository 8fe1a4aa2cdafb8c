// The builtins behind <immintrin.h>, from SSE to AVX-512, translated one element at a time. The headers write
// the simplest intrinsics as vector operators, which never come here.
//
// Most instructions on 32 bytes treat them as two *lanes* of 16. An immediate may be any value, because an
// intrinsic, or the user's wrapper of one, may not have been inlined yet.
#pragma once

#include "plugin/gcc/translate/body.h"

struct Instruction {
    using Element = std::function<ir_value *(size_t)>;

    Body &body;
    gcall *call;
    std::string name; // without "__builtin_ia32_", and without a last width or "_mask"
    std::vector<Values> operands;
    tree element;           // of the first operand
    ir_type result_element; // IR_VOID if there is no result
    size_t result_count;

    bool starts_with(std::string_view prefix) const { return name.compare(0, prefix.size(), prefix) == 0; }
    bool has(std::string_view part) const { return name.find(part) != std::string::npos; }

    // Of the result's elements.
    size_t lane_length() const { return 16 / ir_type_size(result_element); }
    size_t lane_start(size_t position) const { return position - position % lane_length(); }
    ir_value *zero() const { return body.constant(result_element, 0); }
    Values map(const Element &compute) const;

    // The immediate is the last operand. This is its bits from `first` upwards, as an IR_I32.
    ir_value *field(unsigned first) const;
    ir_value *bit(unsigned position) const; // an IR_I1
    // `compute(choice % count)`, where the count is a power of two.
    ir_value *choose(ir_value *choice, size_t count, const Element &compute) const;

    ir_value *mask_bit(ir_value *mask, size_t position) const; // an IR_I1
    ir_value *bits_of(ir_value *value) const;
    ir_value *sign_of(ir_value *value) const { return body.compare_with_zero(IR_SLT, bits_of(value)); }
    // The neighbours that a horizontal instruction combines for one element of its result.
    std::pair<ir_value *, ir_value *> neighbours(size_t position) const;
};

struct Rule {
    const char *names; // between spaces; "p{min,max}sw" stands for two
    Values (*translate)(const Instruction &);
};

std::vector<Rule> float_rules();
std::vector<Rule> integer_rules();
std::vector<Rule> shuffle_rules();
std::vector<Rule> access_rules();
std::vector<Rule> scalar_rules();
// Of AVX-512 alone. The first get no mask, as those above; the second get theirs as the last operand.
std::vector<Rule> merged_rules();
std::vector<Rule> mask_rules();

// Whether the comparison that the immediate numbers holds for one element, taken as `type`.
ir_value *numbered_test(const Instruction &x86, tree type, size_t position);
