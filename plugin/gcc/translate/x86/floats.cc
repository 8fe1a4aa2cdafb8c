// Arithmetic, comparisons and conversions of floating-point vectors. A name with "ps" or "pd" works on every
// element, and one with "ss" or "sd" on the first, keeping the rest of its first operand.
#include "plugin/gcc/gcc.h"

#include "bversion.h"
#include "plugin/gcc/translate/x86/instruction.h"

namespace {

// Where the name's "ps", "pd", "ss" or "sd" starts.
size_t suffix_start(const Instruction &x86) {
    return x86.name.size() - (x86.name.back() == '3' ? 3 : 2);
}

std::string operation_of(const Instruction &x86) {
    return x86.name.substr(0, suffix_start(x86));
}

Values map_floats(const Instruction &x86, const Instruction::Element &compute) {
    bool is_packed = x86.name[suffix_start(x86)] == 'p';
    return x86.map([&](size_t i) { return is_packed || i == 0 ? compute(i) : x86.operands[0][i]; });
}

ir_value *combine(const Instruction &x86, tree_code code, ir_value *left, ir_value *right) {
    return compute_binary(x86.body, code, x86.element, left, right);
}

Values arithmetic(const Instruction &x86) {
    static const std::map<std::string, tree_code> codes = {
        {"add", PLUS_EXPR}, {"sub", MINUS_EXPR}, {"mul", MULT_EXPR},
        {"div", RDIV_EXPR}, {"min", MIN_EXPR},   {"max", MAX_EXPR},
    };
    std::string operation = operation_of(x86);
    return map_floats(x86, [&](size_t i) {
        tree_code code = operation != "addsub" ? codes.at(operation) : i % 2 ? PLUS_EXPR : MINUS_EXPR;
        return combine(x86, code, x86.operands[0][i], x86.operands[1][i]);
    });
}

Values horizontal(const Instruction &x86) {
    return x86.map([&](size_t i) {
        auto [left, right] = x86.neighbours(i);
        return combine(x86, x86.has("add") ? PLUS_EXPR : MINUS_EXPR, left, right);
    });
}

Values root(const Instruction &x86) {
    return map_floats(
        x86, [&](size_t i) { return call_math(x86.body, "sqrt", x86.element, {x86.operands[0][i]}); });
}

// The bits of these are the processor's own, so libofl has to ask it.
Values estimate(const Instruction &x86) {
    const char *function = x86.has("sqrt") ? "__offload_x86_rsqrt" : "__offload_x86_rcp";
    return map_floats(
        x86, [&](size_t i) { return call_library(x86.body, function, "f(f)", {x86.operands[0][i]}); });
}

Values fused(const Instruction &x86) {
    return map_floats(x86, [&](size_t i) {
        auto term = [&](size_t operand, bool is_negated) {
            ir_value *value = x86.operands[operand][i];
            return is_negated ? x86.body.unary(IR_FNEG, value->type, value) : value;
        };
        bool subtracts = x86.has("addsub") ? i % 2 == 0 : x86.has("msub");
        return call_math(x86.body, "fma", x86.element,
                         {term(0, x86.starts_with("vfn")), term(1, false), term(2, subtracts)});
    });
}

// The immediate's upper half chooses the products, and its lower half the elements that get their sum. No
// flag allows these to fuse.
Values dot_product(const Instruction &x86) {
    Body &body = x86.body;
    Values terms = x86.map([&](size_t i) {
        ir_value *product = body.binary(IR_FMUL, x86.operands[0][i], x86.operands[1][i]);
        return body.select(x86.bit(4 + i % x86.lane_length()), product, x86.zero());
    });
    for (size_t distance = 1; distance < x86.lane_length(); distance *= 2)
        for (size_t i = 0; i < terms.size(); i += 2 * distance)
            terms[i] = body.binary(IR_FADD, terms[i], terms[i + distance]);
    return x86.map([&](size_t i) {
        return body.select(x86.bit(i % x86.lane_length()), terms[x86.lane_start(i)], x86.zero());
    });
}

Values round_to_whole(const Instruction &x86) {
    // The last four ask for the current mode.
    static const std::array<const char *, 8> functions = {"rint", "floor", "ceil", "trunc",
                                                          "rint", "rint",  "rint", "rint"};
    const Values &source = x86.operands[x86.operands.size() - 2];
    return map_floats(x86, [&](size_t i) {
        return x86.choose(x86.field(0), functions.size(), [&](size_t mode) {
            return call_math(x86.body, functions[mode], x86.element, {source[i]});
        });
    });
}

ir_value *comparison_mask(const Instruction &x86, tree_code code, size_t position) {
    ir_value *holds =
        compare_scalars(x86.body, code, x86.element, x86.operands[0][position], x86.operands[1][position]);
    return x86.body.unary(IR_SEXT, ir_integer_type(ir_type_size(x86.result_element)), holds);
}

tree_code comparison_called(const std::string &name) {
    static const std::map<std::string, tree_code> codes = {
        {"eq", EQ_EXPR},    {"neq", NE_EXPR},   {"lt", LT_EXPR},       {"le", LE_EXPR},
        {"gt", GT_EXPR},    {"ge", GE_EXPR},    {"nlt", UNGE_EXPR},    {"nle", UNGT_EXPR},
        {"ngt", UNLE_EXPR}, {"nge", UNLT_EXPR}, {"ord", ORDERED_EXPR}, {"unord", UNORDERED_EXPR},
    };
    return codes.at(name);
}

Values named_comparison(const Instruction &x86) {
    tree_code code = comparison_called(operation_of(x86).substr(strlen("cmp")));
    return map_floats(x86, [&](size_t i) { return comparison_mask(x86, code, i); });
}

Values numbered_comparison(const Instruction &x86) {
    ir_type mask = ir_integer_type(ir_type_size(x86.result_element));
    return map_floats(
        x86, [&](size_t i) { return x86.body.unary(IR_SEXT, mask, numbered_test(x86, x86.element, i)); });
}

Values comparison_to_flag(const Instruction &x86) {
    // Before GCC 13 these read the processor's flags as they are, which a NaN sets all of.
    static const std::map<tree_code, tree_code> from_flags = {
        {EQ_EXPR, UNEQ_EXPR}, {NE_EXPR, LTGT_EXPR}, {LT_EXPR, UNLT_EXPR}, {LE_EXPR, UNLE_EXPR}};
    tree_code code = comparison_called(x86.name.substr(x86.name.find_last_of("id") + 1));
    if (BUILDING_GCC_MAJOR < 13 && from_flags.count(code))
        code = from_flags.at(code);
    return {compare_scalars(x86.body, code, x86.element, x86.operands[0][0], x86.operands[1][0])};
}

// What does not fit becomes the least integer.
ir_value *to_integer(const Instruction &x86, ir_value *real) {
    Body &body = x86.body;
    tree integer = x86.result_element == IR_I64 ? long_integer_type_node : integer_type_node;
    ir_value *least = scalar_of(body, build_real_from_int_cst(x86.element, TYPE_MIN_VALUE(integer)));
    ir_value *whole = call_math(body, x86.starts_with("cvtt") ? "trunc" : "rint", x86.element, {real});
    ir_value *size = compute_unary(body, ABS_EXPR, x86.element, whole);
    ir_value *fits = body.compare(IR_FLT, size, body.unary(IR_FNEG, least->type, least));
    return body.unary(IR_FTOSI, x86.result_element, body.select(fits, whole, least));
}

ir_value *converted(const Instruction &x86, ir_value *value) {
    Body &body = x86.body;
    if (x86.name == "vcvtph2ps")
        return call_library(body, "__offload_x86_from_half", "f(i)", {body.reinterpret(value, IR_I32)});
    if (x86.name == "vcvtps2ph")
        return call_library(body, "__offload_x86_to_half", "i(fi)", {value, x86.field(0)});
    if (ir_is_integer(x86.result_element))
        return to_integer(x86, value);
    return body.unary(ir_is_float(value->type) ? IR_FCONVERT : IR_SITOF, x86.result_element, value);
}

Values convert_all(const Instruction &x86) {
    const Values &source = x86.operands[0];
    return x86.map([&](size_t i) { return i < source.size() ? converted(x86, source[i]) : x86.zero(); });
}

Values convert_first(const Instruction &x86) {
    return map_floats(x86, [&](size_t i) { return converted(x86, x86.operands[1][i]); });
}

} // namespace

ir_value *numbered_test(const Instruction &x86, tree type, size_t position) {
    // The two gaps in each are "never" and "always".
    static const std::vector<tree_code> of_floats = {
        EQ_EXPR,   LT_EXPR,   LE_EXPR,   UNORDERED_EXPR, NE_EXPR,   UNGE_EXPR, UNGT_EXPR, ORDERED_EXPR,
        UNEQ_EXPR, UNLT_EXPR, UNLE_EXPR, ERROR_MARK,     LTGT_EXPR, GE_EXPR,   GT_EXPR,   ERROR_MARK,
    };
    static const std::vector<tree_code> of_integers = {EQ_EXPR, LT_EXPR, LE_EXPR, ERROR_MARK,
                                                       NE_EXPR, GE_EXPR, GT_EXPR, ERROR_MARK};
    const std::vector<tree_code> &codes = SCALAR_FLOAT_TYPE_P(type) ? of_floats : of_integers;
    return x86.choose(x86.field(0), codes.size(), [&](size_t number) {
        if (codes[number] == ERROR_MARK)
            return x86.body.constant(IR_I1, number == codes.size() - 1);
        return compare_scalars(x86.body, codes[number], type, x86.operands[0][position],
                               x86.operands[1][position]);
    });
}

std::vector<Rule> float_rules() {
    return {
        {"{add,sub,mul,div,min,max}{ps,pd,ss,sd} addsub{ps,pd}", arithmetic},
        {"h{add,sub}{ps,pd}", horizontal},
        {"sqrt{ps,pd,ss,sd}", root},
        {"{rcp,rsqrt}{ps,ss}", estimate},
        {"vf{m,nm}{add,sub}{ps,pd,ss3,sd3} vfmaddsub{ps,pd}", fused},
        {"dp{ps,pd}", dot_product},
        {"round{ps,pd,ss,sd}", round_to_whole},
        {"cmp{,n}{eq,lt,le,gt,ge}{ps,pd,ss,sd} cmp{,un}ord{ps,pd,ss,sd}", named_comparison},
        {"cmp{ps,pd,ss,sd}", numbered_comparison},
        {"{,u}comi{,sd}{eq,neq,lt,le,gt,ge}", comparison_to_flag},
        {"cvt{,t}{ps,pd}2dq cvt{,t}{ss,sd}2si{,64} cvtdq2{ps,pd} cvtps2pd cvtpd2ps vcvtph2ps vcvtps2ph",
         convert_all},
        {"cvtsi{,64}2{ss,sd} cvtsd2ss cvtss2sd", convert_first},
    };
}
