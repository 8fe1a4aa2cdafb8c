// The encoder and the decoder agree, and damaged bytes give an error.
#include "ir_sample.h"
#include "plugin/compiler/ir/builder.h"
#include "plugin/compiler/ir/format.h"
#include "plugin/compiler/ir/forms.h"
#include "tap.h"

#include <stdlib.h>
#include <string.h>

static struct text encode_text(struct arena *arena, const char *text) {
    ir_function_list functions = {0};
    struct text code = {0};
    if (ir_parse(arena, text, &functions))
        abort();
    ir_encode(arena, &code, functions.items[0]);
    return code;
}

// The function as text, or the error.
static const char *decode_to_text(struct arena *arena, const void *bytes, size_t size) {
    struct ir_function *function = NULL;
    const char *error = ir_decode(arena, bytes, size, &function);
    if (error)
        return error;
    struct text text = {0};
    ir_print(arena, &text, function);
    return text.bytes;
}

static bool is_refused(struct arena *arena, const void *bytes, size_t size) {
    struct ir_function *function = NULL;
    return ir_decode(arena, bytes, size, &function) && !function;
}

static void test_summary(struct arena *arena, struct text code) {
    struct ir_summary summary;
    tap_ok(!ir_decode_summary(arena, (const uint8_t *)code.bytes, code.length, &summary), "summary is read");
    tap_same_text(summary.source_name, "step", "summary has the source name");
    tap_ok(summary.symbols.count == 2 && summary.keys.count == 1 && summary.location.line == 3,
           "summary has symbols, keys and location");
    tap_ok(summary.called_keys.count == 1 && strcmp(summary.called_keys.items[0], "int(int*)") == 0,
           "summary lists the keys of indirect calls");
}

static void test_ids_do_not_matter(struct arena *arena, struct text code) {
    struct ir_function *function = NULL;
    ir_decode(arena, (const uint8_t *)code.bytes, code.length, &function);
    struct text again = {0};
    ir_encode(arena, &again, function);
    tap_ok(again.length == code.length && memcmp(again.bytes, code.bytes, code.length) == 0,
           "a function built in another order gives the same bytes");
}

// Mending the checksum lets the damage reach the decoder proper. Whatever that accepts, the verifier and the
// printer must cope with.
static bool survives_with_checksum_mended(struct arena *arena, uint8_t *bytes, size_t size) {
    uint64_t checksum = ir_hash(0, bytes, size - FORMAT_CHECKSUM_BYTES);
    memcpy(bytes + size - FORMAT_CHECKSUM_BYTES, &checksum, FORMAT_CHECKSUM_BYTES);
    struct ir_function *function = NULL;
    if (ir_decode(arena, bytes, size, &function))
        return !function;
    return ir_verify(function) || decode_to_text(arena, bytes, size);
}

static void test_damage(struct text code) {
    bool refused_cuts = true;
    bool refused_flips = true;
    bool survived = true;
    for (size_t bit = 0; bit < code.length * 8; bit++) {
        struct arena arena = {0};
        uint8_t *bytes = arena_copy(&arena, code.bytes, code.length);
        refused_cuts &= is_refused(&arena, bytes, bit / 8);
        bytes[bit / 8] ^= 1 << bit % 8;
        refused_flips &= is_refused(&arena, bytes, code.length);
        survived &= survives_with_checksum_mended(&arena, bytes, code.length);
        arena_release(&arena);
    }
    tap_ok(refused_cuts, "every shortening is refused");
    tap_ok(refused_flips, "every flipped bit is refused");
    tap_ok(survived, "damage under a good checksum is survived");
}

int main(void) {
    struct arena arena = {0};
    struct text code = encode_text(&arena, stored_sample);
    tap_same_text(decode_to_text(&arena, code.bytes, code.length), stored_sample, "round trip");
    test_summary(&arena, code);
    test_ids_do_not_matter(&arena, code);
    test_damage(code);
    tap_ok(ir_hash(7, "eleven byte", 11) == 0x5718c54fa8f83bcaU, "the hash is what released objects hold");

    code.bytes[0] = IR_FORMAT_VERSION + 1;
    tap_ok(strstr(decode_to_text(&arena, code.bytes, code.length), "newer release") != NULL,
           "a later version is named as such");
    arena_release(&arena);
    return tap_done();
}
