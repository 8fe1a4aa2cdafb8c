// The instructions that only move elements about.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/x86/instruction.h"

namespace {

ir_value *pick(const Instruction &x86, const Values &source, size_t first, size_t count, ir_value *choice) {
    return x86.choose(choice, count, [&](size_t offset) { return source[first + offset]; });
}

// Each element is chosen from its own group: from four by two bits of the immediate, or from two by one.
Values shuffle(const Instruction &x86) {
    size_t group = x86.name.substr(x86.name.size() - 2) == "pd" ? 2 : 4;
    return x86.map([&](size_t i) {
        size_t in_group = i % group;
        const Values &source = x86.operands[x86.starts_with("shuf") && in_group >= group / 2 ? 1 : 0];
        if (x86.name == (i / group % 2 ? "pshuflw" : "pshufhw"))
            return source[i];
        return pick(x86, source, i - in_group, group, x86.field(group == 2 ? i : 2 * in_group));
    });
}

// The choices are the elements of the second operand.
Values permute(const Instruction &x86) {
    Body &body = x86.body;
    size_t group = x86.starts_with("permvar") ? x86.result_count : x86.lane_length();
    return x86.map([&](size_t i) {
        ir_value *choice = x86.operands[1][i];
        if (x86.name == "vpermilvarpd")
            choice = body.with_constant(IR_LSHR, choice, 1);
        ir_value *chosen = pick(x86, x86.operands[0], i - i % group, group, choice);
        return x86.name == "pshufb" ? body.select(x86.sign_of(choice), x86.zero(), chosen) : chosen;
    });
}

Values interleave(const Instruction &x86) {
    size_t first = x86.has("pckh") ? x86.lane_length() / 2 : 0;
    return x86.map(
        [&](size_t i) { return x86.operands[i % 2][x86.lane_start(i) + first + i % x86.lane_length() / 2]; });
}

Values move(const Instruction &x86) {
    const Values &left = x86.operands.front();
    const Values &right = x86.operands.back();
    if (x86.name == "movhlps")
        return {right[2], right[3], left[2], left[3]};
    if (x86.name == "movlhps")
        return {left[0], left[1], right[0], right[1]};
    if (x86.name == "movq")
        return {left[0], x86.zero()};
    return x86.map([&](size_t i) { return i == 0 ? right[i] : left[i]; });
}

Values duplicate(const Instruction &x86) {
    return x86.map([&](size_t i) { return x86.operands[0][i - i % 2 + (x86.name == "movshdup")]; });
}

Values broadcast(const Instruction &x86) {
    return Values(x86.result_count, x86.operands[0][0]);
}

// Also the casts between widths, which leave new upper lanes undefined.
Values repeat_lane(const Instruction &x86) {
    return x86.map([&](size_t i) { return x86.operands[0][i % x86.operands[0].size()]; });
}

Values blend(const Instruction &x86) {
    return x86.map([&](size_t i) {
        ir_value *takes_second = x86.has("blendv") ? x86.sign_of(x86.operands[2][i]) : x86.bit(i % 8);
        return x86.body.select(takes_second, x86.operands[1][i], x86.operands[0][i]);
    });
}

// A part is an element or a lane.
Values extract_part(const Instruction &x86) {
    const Values &source = x86.operands[0];
    return x86.map([&](size_t i) {
        return x86.choose(x86.field(0), source.size() / x86.result_count,
                          [&](size_t part) { return source[part * x86.result_count + i]; });
    });
}

Values insert_part(const Instruction &x86) {
    const Values &inserted = x86.operands[1];
    return x86.map([&](size_t i) {
        ir_value *incoming = x86.body.reinterpret(inserted[i % inserted.size()], x86.result_element);
        return x86.choose(x86.field(0), x86.result_count / inserted.size(), [&](size_t part) {
            return i / inserted.size() == part ? incoming : x86.operands[0][i];
        });
    });
}

// The immediate has four bits that clear elements, then the destination, then the source.
Values insert_float(const Instruction &x86) {
    ir_value *incoming = pick(x86, x86.operands[1], 0, 4, x86.field(6));
    return x86.map([&](size_t i) {
        ir_value *value = x86.choose(
            x86.field(4), 4, [&](size_t place) { return place == i ? incoming : x86.operands[0][i]; });
        return x86.body.select(x86.bit(i), x86.zero(), value);
    });
}

// Four bits for each lane: two choose one of the operands' four lanes, and the last clears it.
Values permute_lanes(const Instruction &x86) {
    size_t length = x86.lane_length();
    return x86.map([&](size_t i) {
        unsigned first = i / length * 4;
        ir_value *value = x86.choose(x86.field(first), 4, [&](size_t lane) {
            return x86.operands[lane / 2][lane % 2 * length + i % length];
        });
        return x86.body.select(x86.bit(first + 3), x86.zero(), value);
    });
}

// Shifts each lane as one number, or for "palignr" each pair of the operands' lanes. The elements are words
// of 8 bytes, and the count is in bits.
Values shift_lanes(const Instruction &x86) {
    const size_t most_words = 32;
    Body &body = x86.body;
    bool is_left = x86.name == "pslldqi";
    size_t source_count = x86.operands.size() - 1;
    ir_value *bits = body.with_constant(IR_AND, body.reinterpret(x86.field(0), IR_I64), 63);
    return x86.map([&](size_t i) {
        auto word = [&](size_t further) {
            return x86.choose(x86.field(6), most_words, [&](size_t words) {
                size_t from = is_left ? i % 2 - words - further : i % 2 + words + further;
                if (from >= 2 * source_count)
                    return x86.zero();
                return x86.operands[source_count - 1 - from / 2][x86.lane_start(i) + from % 2];
            });
        };
        ir_value *kept = body.binary(is_left ? IR_SHL : IR_LSHR, word(0), bits);
        // In two steps, since a shift by 64 is one by 0.
        ir_opcode back = is_left ? IR_LSHR : IR_SHL;
        ir_value *entering = body.with_constant(back, word(1), 1);
        return body.binary(IR_OR, kept, body.binary(back, entering, body.with_constant(IR_XOR, bits, 63)));
    });
}

} // namespace

std::vector<Rule> shuffle_rules() {
    return {
        {"{shuf,vpermil}{ps,pd} pshuf{d,lw,hw} perm{df,di}", shuffle},
        {"vpermilvar{ps,pd} permvar{sf,si,df,di} pshufb", permute},
        {"unpck{l,h}{ps,pd} punpck{l,h}{bw,wd,dq,qdq}", interleave},
        {"mov{ss,sd,hlps,lhps,q}", move},
        {"mov{sh,sl,d}dup", duplicate},
        {"pbroadcast{b,w,d,q} vbroadcast{ss_ps,sd_pd} broadcast{ss,sd}", broadcast},
        {"vbroadcastsi broadcast{f,i}{32x4,32x8,64x2,64x4} {ps,pd,si}{,256,512}_{,256}{ps,pd,si}",
         repeat_lane},
        {"blend{,v}{ps,pd} pblend{w,d,vb}", blend},
        {"vec_ext_v{16qi,8hi,4si,2di,4sf,2df} vextractf128_{ps,pd,si} extract128i "
         "extract{f,i}{32x4,32x8,64x2,64x4}",
         extract_part},
        {"vec_set_v{16qi,8hi,4si,2di,4sf} vinsertf128_{ps,pd,si} insert128i insert{f,i}{32x4,32x8,64x2,64x4}",
         insert_part},
        {"insertps", insert_float},
        {"vperm2f128_{ps,pd,si} permti", permute_lanes},
        {"ps{ll,rl}dqi palignr", shift_lanes},
    };
}
