// Arithmetic, logic, shifts and tests on vectors of integers, and on the bits of any vector.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/x86/instruction.h"

namespace {

// The letters after an operation's own say so: "paddusb", "pminuw", "pmulhuw".
bool is_signed(const Instruction &x86) {
    return x86.name.find('u', strlen("pmul")) == std::string::npos && !x86.starts_with("pavg");
}

// An element, with room for any sum or product of two.
ir_value *widened(const Instruction &x86, ir_value *value, bool has_sign) {
    return resize(x86.body, value, ir_type_size(value->type) < 4 ? IR_I32 : IR_I64, has_sign);
}

ir_value *extreme(const Instruction &x86, tree_code code, ir_value *left, ir_value *right) {
    return compute_binary(x86.body, code, integer_type_node, left, right);
}

ir_value *saturated(const Instruction &x86, ir_value *wide, bool has_sign) {
    uint64_t span = UINT64_C(1) << ir_type_bits(x86.result_element);
    uint64_t least = has_sign ? -(span / 2) : 0;
    wide = extreme(x86, MAX_EXPR, wide, x86.body.constant(wide->type, least));
    return extreme(x86, MIN_EXPR, wide, x86.body.constant(wide->type, least + span - 1));
}

ir_value *halved_upwards(Body &body, ir_value *value) {
    return body.with_constant(IR_LSHR, body.with_constant(IR_ADD, value, 1), 1);
}

ir_value *combined(const Instruction &x86, ir_value *left, ir_value *right) {
    Body &body = x86.body;
    left = widened(x86, left, is_signed(x86));
    right = widened(x86, right, is_signed(x86));
    if (x86.has("min") || x86.has("max"))
        return extreme(x86, x86.has("min") ? MIN_EXPR : MAX_EXPR, left, right);
    if (x86.has("mulhrs"))
        return halved_upwards(body, body.with_constant(IR_LSHR, body.binary(IR_MUL, left, right), 14));
    if (x86.has("mulh"))
        return body.with_constant(IR_LSHR, body.binary(IR_MUL, left, right), 16);
    if (x86.has("avg"))
        return halved_upwards(body, body.binary(IR_ADD, left, right));
    return saturated(x86, body.binary(x86.has("add") ? IR_ADD : IR_SUB, left, right), is_signed(x86));
}

Values arithmetic(const Instruction &x86) {
    return x86.map([&](size_t i) { return combined(x86, x86.operands[0][i], x86.operands[1][i]); });
}

Values horizontal(const Instruction &x86) {
    return x86.map([&](size_t i) {
        auto [left, right] = x86.neighbours(i);
        return x86.has("sw") ? combined(x86, left, right)
                             : x86.body.binary(x86.has("add") ? IR_ADD : IR_SUB, left, right);
    });
}

// "pabs" takes the sign from its only operand.
Values with_sign(const Instruction &x86) {
    Body &body = x86.body;
    return x86.map([&](size_t i) {
        ir_value *value = x86.operands.front()[i];
        ir_value *sign = x86.operands.back()[i];
        ir_value *kept = body.select(body.compare_with_zero(IR_EQ, sign), sign, value);
        ir_value *opposite = body.negate(value);
        return body.select(x86.sign_of(sign), opposite, kept);
    });
}

// Each element of the result is twice as wide as the operands', and comes from a pair of them.
Values products(const Instruction &x86) {
    bool is_right_signed = x86.name != "pmuludq";
    bool is_left_signed = is_right_signed && x86.name != "pmaddubsw";
    auto product = [&](size_t position) {
        ir_value *left = widened(x86, x86.operands[0][position], is_left_signed);
        return x86.body.binary(IR_MUL, left, widened(x86, x86.operands[1][position], is_right_signed));
    };
    return x86.map([&](size_t i) {
        ir_value *even = product(2 * i);
        if (!x86.has("madd"))
            return even;
        ir_value *sum = x86.body.binary(IR_ADD, even, product(2 * i + 1));
        return is_left_signed ? sum : saturated(x86, sum, true);
    });
}

// GCC's result has elements of 8 bytes in one width, and of 2 in the other.
Values sum_of_differences(const Instruction &x86) {
    Body &body = x86.body;
    return x86.map([&](size_t i) {
        size_t first = i * ir_type_size(x86.result_element);
        ir_value *sum = body.constant(IR_I32, 0);
        for (size_t k = first; first % 8 == 0 && k < first + 8; k++) {
            ir_value *left = widened(x86, x86.operands[0][k], false);
            ir_value *difference = body.binary(IR_SUB, left, widened(x86, x86.operands[1][k], false));
            sum = body.binary(IR_ADD, sum, compute_unary(body, ABS_EXPR, integer_type_node, difference));
        }
        return sum;
    });
}

// The least element, and then its position.
Values least_element(const Instruction &x86) {
    Body &body = x86.body;
    ir_value *least = body.constant(IR_I32, INT32_MAX);
    for (size_t i = 0; i < x86.result_count; i++) {
        ir_value *raised = body.with_constant(IR_SHL, widened(x86, x86.operands[0][i], false), 3);
        least = extreme(x86, MIN_EXPR, least, body.with_constant(IR_OR, raised, i));
    }
    Values results = {body.with_constant(IR_LSHR, least, 3), body.with_constant(IR_AND, least, 7)};
    results.resize(x86.result_count, x86.zero());
    return results;
}

Values pack(const Instruction &x86) {
    size_t half = x86.lane_length() / 2;
    return x86.map([&](size_t i) {
        ir_value *value = x86.operands[i / half % 2][x86.lane_start(i) / 2 + i % half];
        return saturated(x86, widened(x86, value, true), is_signed(x86));
    });
}

Values extend(const Instruction &x86) {
    return x86.map(
        [&](size_t i) { return resize(x86.body, x86.operands[0][i], x86.result_element, x86.has("sx")); });
}

// A count beyond the width shifts everything out.
ir_value *shifted(const Instruction &x86, ir_value *value, ir_value *count) {
    Body &body = x86.body;
    ir_value *most = body.constant(count->type, ir_type_bits(value->type) - 1);
    ir_value *fits = body.compare(IR_ULE, count, most);
    count = body.reinterpret(body.select(fits, count, most), value->type);
    if (x86.starts_with("psra"))
        return body.binary(IR_ASHR, value, count);
    return body.select(fits, body.binary(x86.starts_with("psll") ? IR_SHL : IR_LSHR, value, count),
                       x86.zero());
}

// The count is a scalar, or the first 8 bytes of a vector.
Values shift_alike(const Instruction &x86) {
    Body &body = x86.body;
    const Values &parts = x86.operands[1];
    unsigned part_bits = ir_type_bits(parts[0]->type);
    ir_value *count = body.reinterpret(parts[0], IR_I64);
    for (size_t i = 1; i < parts.size() && i * part_bits < 64; i++)
        count = body.binary(IR_OR, count,
                            body.with_constant(IR_SHL, body.reinterpret(parts[i], IR_I64), i * part_bits));
    return x86.map([&](size_t i) { return shifted(x86, x86.operands[0][i], count); });
}

Values shift_each(const Instruction &x86) {
    return x86.map([&](size_t i) { return shifted(x86, x86.operands[0][i], x86.operands[1][i]); });
}

ir_value *logic_element(const Instruction &x86, ir_opcode opcode, bool inverts_first, size_t position) {
    ir_value *left = x86.bits_of(x86.operands[0][position]);
    left = inverts_first ? x86.body.invert(left) : left;
    return x86.body.binary(opcode, left, x86.bits_of(x86.operands[1][position]));
}

Values logic(const Instruction &x86) {
    ir_opcode opcode = x86.has("and") ? IR_AND : x86.has("xor") ? IR_XOR : IR_OR;
    return x86.map([&](size_t i) { return logic_element(x86, opcode, x86.has("andn"), i); });
}

Values sign_bits(const Instruction &x86) {
    Body &body = x86.body;
    ir_value *mask = x86.zero();
    for (size_t i = 0; i < x86.operands[0].size(); i++) {
        ir_value *bit = body.unary(IR_ZEXT, IR_I32, x86.sign_of(x86.operands[0][i]));
        mask = body.binary(IR_OR, mask, body.with_constant(IR_SHL, bit, i));
    }
    return {mask};
}

// "ptest" looks at all bits, and "vtest" at the signs.
Values test_bits(const Instruction &x86) {
    Body &body = x86.body;
    auto shares_bits = [&](bool inverts_first) {
        ir_value *shared = logic_element(x86, IR_AND, inverts_first, 0);
        for (size_t i = 1; i < x86.operands[0].size(); i++)
            shared = body.binary(IR_OR, shared, logic_element(x86, IR_AND, inverts_first, i));
        return x86.starts_with("vtest") ? x86.sign_of(shared) : body.compare_with_zero(IR_NE, shared);
    };
    if (!x86.has("nzc"))
        return {body.invert(shares_bits(x86.has("testc")))};
    ir_value *has_set = shares_bits(false);
    return {body.binary(IR_AND, has_set, shares_bits(true))};
}

} // namespace

std::vector<Rule> integer_rules() {
    return {
        {"p{add,sub}{s,us}{b,w} p{min,max}{s,u}{b,w,d} pmulh{,u,rs}w pavg{b,w}", arithmetic},
        {"ph{add,sub}{w,d,sw}", horizontal},
        {"p{abs,sign}{b,w,d} pabsq", with_sign},
        {"pmul{,u}dq pmaddwd pmaddubsw", products},
        {"psadbw", sum_of_differences},
        {"phminposuw", least_element},
        {"pack{ss,us}{wb,dw}", pack},
        {"pmov{sx,zx}{bw,bd,bq,wd,wq,dq}", extend},
        {"ps{ll,rl,ra}{w,d,q}{,i}", shift_alike},
        {"ps{ll,rl,ra}v{2di,4di,8di,4si,8si,16si}", shift_each},
        {"{and,andn,or,xor}{ps,pd} pandn andnotsi p{and,andn,or,xor}{d,q}", logic},
        {"movmsk{ps,pd} pmovmskb", sign_bits},
        {"ptest{z,c,nzc} vtest{z,c,nzc}{ps,pd}", test_bits},
    };
}
