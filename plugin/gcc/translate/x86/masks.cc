// The instructions of AVX-512 that read or write a mask as their own work, and those that it added. A mask is
// an integer with a bit for each element. builtins.cc applies the mask that merges any other result with an
// old value.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/x86/instruction.h"

namespace {

Values wrapping(const Instruction &x86) {
    ir_opcode opcode = x86.has("add") ? IR_ADD : x86.has("sub") ? IR_SUB : IR_MUL;
    return x86.map([&](size_t i) { return x86.body.binary(opcode, x86.operands[0][i], x86.operands[1][i]); });
}

Values extreme_words(const Instruction &x86) {
    tree type = x86.has("uq") ? long_unsigned_type_node : long_integer_type_node;
    return x86.map([&](size_t i) {
        return compute_binary(x86.body, x86.has("min") ? MIN_EXPR : MAX_EXPR, type, x86.operands[0][i],
                              x86.operands[1][i]);
    });
}

// A narrowing leaves zeros after its elements.
Values unchanged(const Instruction &x86) {
    return x86.map([&](size_t i) { return i < x86.operands[0].size() ? x86.operands[0][i] : x86.zero(); });
}

// The immediate is a truth table, whose rows are numbered by a bit of each operand.
Values ternary_logic(const Instruction &x86) {
    Body &body = x86.body;
    return x86.map([&](size_t i) {
        Values rows;
        for (unsigned row = 0; row < 8; row++)
            rows.push_back(body.unary(IR_SEXT, x86.result_element, x86.bit(row)));
        for (size_t operand = 3; operand-- > 0; rows.resize(rows.size() / 2)) {
            for (size_t k = 0; k < rows.size() / 2; k++) {
                ir_value *differences = body.binary(IR_XOR, rows[2 * k], rows[2 * k + 1]);
                rows[k] = body.binary(IR_XOR, rows[2 * k],
                                      body.binary(IR_AND, differences, x86.operands[operand][i]));
            }
        }
        return rows[0];
    });
}

// The mask is the last operand, and clears the bits that it lacks.
Values mask_where(const Instruction &x86, const Instruction::Element &holds) {
    Body &body = x86.body;
    ir_value *bits = x86.zero();
    for (size_t i = 0; i < x86.operands[0].size(); i++)
        bits =
            body.binary(IR_OR, bits, body.with_constant(IR_SHL, body.reinterpret(holds(i), bits->type), i));
    return {body.binary(IR_AND, bits, body.reinterpret(x86.operands.back()[0], bits->type))};
}

Values compare_by_number(const Instruction &x86) {
    Instruction unmasked = x86;
    unmasked.operands.pop_back();
    tree type = SCALAR_FLOAT_TYPE_P(x86.element)
                    ? x86.element
                    : signed_or_unsigned_type_for(x86.starts_with("u"), x86.element);
    return mask_where(x86, [&](size_t i) { return numbered_test(unmasked, type, i); });
}

Values compare_by_name(const Instruction &x86) {
    Body &body = x86.body;
    return mask_where(x86, [&](size_t i) {
        ir_value *left = x86.operands[0][i];
        ir_value *right = x86.operands[1][i];
        if (x86.has("test"))
            return body.compare_with_zero(x86.has("testn") ? IR_EQ : IR_NE, body.binary(IR_AND, left, right));
        return body.compare(x86.has("eq") ? IR_EQ : IR_SGT, left, right);
    });
}

Values blend(const Instruction &x86) {
    return x86.map([&](size_t i) {
        return x86.body.select(x86.mask_bit(x86.operands[2][0], i), x86.operands[1][i], x86.operands[0][i]);
    });
}

// The operands are an address, a vector and a mask. An element that is left out goes to a spare variable,
// since its own address may be unmapped. A compressing store puts those that are left in next to each other.
Values access(const Instruction &x86) {
    Body &body = x86.body;
    const Values &vector = x86.operands[1];
    ir_value *spare = temporary_place(body, long_integer_type_node).base;
    ir_value *address = x86.operands[0][0];
    Values results;
    for (size_t i = 0; i < vector.size(); i++) {
        ir_value *is_in = x86.mask_bit(x86.operands[2][0], i);
        ir_value *used = body.select(is_in, address, spare);
        if (x86.has("store"))
            ir_store(&body.at, used, vector[i], 1);
        else
            results.push_back(body.select(is_in, ir_load(&body.at, vector[i]->type, used, 1), vector[i]));
        ir_value *next = body.offset(address, ir_type_size(vector[i]->type));
        address = x86.has("compress") ? body.select(is_in, next, address) : next;
    }
    return results;
}

Values mask_logic(const Instruction &x86) {
    Body &body = x86.body;
    ir_value *left = body.reinterpret(x86.operands.front()[0], x86.result_element);
    ir_value *right = body.reinterpret(x86.operands.back()[0], x86.result_element);
    if (x86.has("not") || x86.has("andn") || x86.has("xnor"))
        left = body.invert(left);
    if (x86.operands.size() == 1)
        return {left};
    return {body.binary(x86.has("and") ? IR_AND : x86.has("x") ? IR_XOR : IR_OR, left, right)};
}

} // namespace

std::vector<Rule> merged_rules() {
    return {
        {"p{add,sub}{b,w,d,q} pmull{w,d,q}", wrapping},
        {"p{min,max}{s,u}q", extreme_words},
        {"mova{ps,pd} movdqa{32,64} movdqu{qi,hi} pmov{wb,db,dw,qb,qw,qd}", unchanged},
        {"pternlog{d,q}", ternary_logic},
    };
}

std::vector<Rule> mask_rules() {
    return {
        {"{,u}cmp{b,w,d,q} cmp{ps,pd}", compare_by_number},
        {"pcmp{eq,gt}{b,w,d,q} ptest{,n}m{b,w,d,q}", compare_by_name},
        {"blendm{b,w,d,q,ps,pd}", blend},
        {"{load,store}{a,u}{ps,pd} {load,store}dqu{qi,hi,si,di} movdqa{32,64}{load,store} "
         "compressstore{sf,df,si,di}",
         access},
        {"k{and,andn,or,xor,xnor,not}{qi,hi,si,di} kmov{b,w,d,q}", mask_logic},
    };
}
