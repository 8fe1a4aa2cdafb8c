// Finds the rule for a builtin of x86, and gives it the operands. Read instruction.h first.
#include "plugin/gcc/gcc.h"

#include "plugin/gcc/translate/x86/instruction.h"

namespace {

using Rules = std::unordered_map<std::string, Values (*)(const Instruction &)>;

std::vector<std::string> split(const std::string &text, char separator) {
    std::vector<std::string> parts(1);
    for (char letter : text) {
        if (letter == separator)
            parts.emplace_back();
        else
            parts.back() += letter;
    }
    return parts;
}

void add_rule(Rules &rules, const Rule &rule) {
    std::vector<std::string> pending = split(rule.names, ' ');
    while (!pending.empty()) {
        std::string name = pending.back();
        pending.pop_back();
        size_t open = name.find('{');
        size_t close = name.find('}');
        if (open == std::string::npos) {
            rules.emplace(name, rule.translate);
            continue;
        }
        for (const std::string &choice : split(name.substr(open + 1, close - open - 1), ','))
            pending.push_back(std::string(name).replace(open, close - open + 1, choice));
    }
}

Rules rules_of(std::initializer_list<std::vector<Rule> (*)()> groups) {
    Rules rules;
    for (auto *group : groups)
        for (const Rule &rule : group())
            add_rule(rules, rule);
    return rules;
}

bool remove_suffix(std::string_view &name, std::string_view suffix) {
    bool has_it = name.size() > suffix.size() && name.substr(name.size() - suffix.size()) == suffix;
    name.remove_suffix(has_it ? suffix.size() : 0);
    return has_it;
}

// What the elements that a mask leaves out become.
enum class Masking { none, merged, zeroed, addend };

struct Name {
    std::string stem;
    Masking masking = Masking::none;
};

Name read_name(std::string_view name) {
    const std::string_view prefix = "__builtin_ia32_";
    if (name.substr(0, prefix.size()) != prefix)
        return {};
    name.remove_prefix(prefix.size());
    Masking masking = remove_suffix(name, "_mask")    ? Masking::merged
                      : remove_suffix(name, "_maskz") ? Masking::zeroed
                      : remove_suffix(name, "_mask3") ? Masking::addend
                                                      : Masking::none;
    // These have a mask though their names do not say so.
    if (name.rfind("ptestm", 0) == 0 || name.rfind("ptestnm", 0) == 0)
        masking = Masking::merged;
    remove_suffix(name, "_gpr");
    if (remove_suffix(name, "512") || remove_suffix(name, "256") || remove_suffix(name, "128"))
        remove_suffix(name, "_");
    return {std::string(name), masking};
}

// An `int` after the mask says how to round. Only the thread's own way is known here.
bool drop_rounding(Instruction &x86) {
    const uint64_t current_direction = 4;
    size_t count = x86.operands.size();
    if (count < 3 || VECTOR_TYPE_P(TREE_TYPE(gimple_call_arg(x86.call, count - 2))) ||
        TYPE_MAIN_VARIANT(prototype_of(gimple_call_fntype(x86.call)).back()) != integer_type_node)
        return true;
    const ir_value *rounding = x86.operands.back().front();
    x86.operands.pop_back();
    return rounding->opcode == IR_CONSTANT && rounding->bits[0] == current_direction;
}

// The mask is last. Before it are the old values, unless the instruction has three operands and writes over
// one.
Values translate_merged(Instruction &x86, Masking masking, Values (*translate)(const Instruction &)) {
    ir_value *mask = x86.operands.back().front();
    x86.operands.pop_back();
    bool overwrites = x86.starts_with("vf") || x86.starts_with("pternlog");
    Values old = !overwrites ? x86.operands.back() : x86.operands[masking == Masking::addend ? 2 : 0];
    if (!overwrites)
        x86.operands.pop_back();
    Values results = translate(x86);
    // A conversion of a short vector leaves zeros after its elements, whatever the mask.
    bool converts = x86.starts_with("cvt") || x86.starts_with("pmov");
    for (size_t i = 0; i < results.size() && (!converts || i < x86.operands[0].size()); i++) {
        ir_value *result = x86.body.reinterpret(results[i], x86.result_element);
        results[i] =
            x86.body.select(x86.mask_bit(mask, i), result, masking == Masking::zeroed ? x86.zero() : old[i]);
    }
    return results;
}

// The instructions of the other files whose masked forms differ in nothing else.
std::vector<Rule> maskable_rules() {
    return {{"{add,sub,mul,div,min,max,sqrt,and,andn,or,xor,shuf,vpermil,vpermilvar,unpckl,unpckh}{ps,pd} "
             "vf{m,nm}{add,sub}{ps,pd} cvt{,t}{ps,pd}2dq cvtdq2{ps,pd} cvtps2pd cvtpd2ps vcvtph2ps "
             "p{add,sub}{s,us}{b,w} p{min,max}{s,u}{b,w,d} pmulh{,u,rs}w pavg{b,w} pabs{b,w,d,q} "
             "pmul{,u}dq pmaddwd pmaddubsw pack{ss,us}{wb,dw} pmov{sx,zx}{bw,bd,bq,wd,wq,dq} "
             "ps{ll,rl,ra}{w,d,q}{,i} ps{ll,rl,ra}v{2di,4di,8di,4si,8si,16si} p{and,andn,or,xor}{d,q} "
             "pshuf{b,d,lw,hw} perm{df,di} permvar{sf,si,df,di} punpck{l,h}{bw,wd,dq,qdq} "
             "mov{sh,sl,d}dup pbroadcast{b,w,d,q} broadcast{ss,sd} "
             "{broadcast,extract,insert}{f,i}{32x4,32x8,64x2,64x4}",
             nullptr}};
}

// Its instructions have the same names as those that came after them.
bool is_mmx(tree type) {
    return VECTOR_TYPE_P(type) && int_size_in_bytes(type) < 16;
}

} // namespace

Values Instruction::map(const Element &compute) const {
    Values results;
    for (size_t i = 0; i < result_count; i++)
        results.push_back(compute(i));
    return results;
}

ir_value *Instruction::field(unsigned first) const {
    ir_value *immediate = operands.back().front();
    if (immediate->opcode == IR_CONSTANT)
        return body.constant(IR_I32, immediate->bits[0] >> first);
    return body.with_constant(IR_LSHR, body.reinterpret(immediate, IR_I32), first);
}

ir_value *Instruction::bit(unsigned position) const {
    return body.unary(IR_TRUNC, IR_I1, field(position));
}

ir_value *Instruction::choose(ir_value *choice, size_t count, const Element &compute) const {
    if (choice->opcode == IR_CONSTANT)
        return compute(choice->bits[0] % count);
    Values candidates;
    for (size_t i = 0; i < count; i++)
        candidates.push_back(compute(i));
    return pick_element(body, candidates, choice);
}

ir_value *Instruction::mask_bit(ir_value *mask, size_t position) const {
    if (mask->opcode == IR_CONSTANT)
        return body.constant(IR_I1, mask->bits[0] >> position & 1);
    return body.unary(IR_TRUNC, IR_I1, body.with_constant(IR_LSHR, mask, position));
}

ir_value *Instruction::bits_of(ir_value *value) const {
    return body.reinterpret(value, ir_integer_type(ir_type_size(value->type)));
}

std::pair<ir_value *, ir_value *> Instruction::neighbours(size_t position) const {
    size_t twice = position % lane_length() * 2;
    const Values &source = operands[twice / lane_length()];
    size_t first = lane_start(position) + twice % lane_length();
    return {source[first], source[first + 1]};
}

bool translate_x86_builtin(Body &body, gcall *call) {
    if (!gimple_call_builtin_p(call, BUILT_IN_MD))
        return false;
    static const Rules plain =
        rules_of({float_rules, integer_rules, shuffle_rules, access_rules, scalar_rules});
    static const Rules maskable = rules_of({maskable_rules});
    static const Rules merged = rules_of({merged_rules});
    static const Rules with_mask = rules_of({mask_rules});
    auto [name, masking] = read_name(IDENTIFIER_POINTER(DECL_NAME(gimple_call_fndecl(call))));
    // Of AVX-512's own, only the instructions on masks come with none.
    const Rules &rules = masking == Masking::none ? (name.rfind('k', 0) == 0 ? with_mask : plain)
                         : with_mask.count(name)  ? with_mask
                         : merged.count(name)     ? merged
                                                  : plain;
    auto rule = rules.find(name);
    tree result = gimple_call_return_type(call);
    tree first = gimple_call_num_args(call) > 0 ? TREE_TYPE(gimple_call_arg(call, 0)) : void_type_node;
    if (rule == rules.end() || is_mmx(result) || is_mmx(first))
        return false;
    bool has_result = !VOID_TYPE_P(result);
    Instruction instruction{body,
                            call,
                            rule->first,
                            {},
                            element_type(first),
                            has_result ? type_of_elements(body, result) : IR_VOID,
                            has_result ? element_count(result) : 0};
    for (unsigned i = 0; i < gimple_call_num_args(call); i++)
        instruction.operands.push_back(values_of(body, gimple_call_arg(call, i)));
    if (body.refusal)
        return true;
    // Only their operands tell the broadcasts that have a mask from those that have none.
    if (instruction.has("broadcast") && instruction.operands.size() == 3)
        masking = Masking::merged;
    if (masking != Masking::none &&
        (!drop_rounding(instruction) || (&rules == &plain && !maskable.count(name))))
        return false;
    bool is_merged = masking != Masking::none && &rules != &with_mask;
    Values results =
        is_merged ? translate_merged(instruction, masking, rule->second) : rule->second(instruction);
    if (tree destination = gimple_call_lhs(call))
        assign(body, destination, results);
    return true;
}
