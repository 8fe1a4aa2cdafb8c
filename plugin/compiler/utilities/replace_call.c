// Removes a call together with the IR_CATCH that may follow it.
#include "plugin/compiler/utilities/replace_call.h"

#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/flow.h"

void replace_call(struct ir_value *call, struct ir_value *result) {
    struct ir_value *next = call->next;
    if (next->opcode == IR_CATCH) {
        if (next->blocks[1] != next->blocks[0])
            ir_forget_predecessor(next->blocks[1], call->block);
        next->opcode = IR_JUMP;
        next->block_count = 1;
    }
    ir_replace(call, result);
}
