// The numbers that the encoder and the decoder agree on. docs/internals/ir.md gives the layout.
#pragma once

// Opcodes from here on are made by passes.
#define FORMAT_OPCODE_LIMIT IR_RELOCATION

// The bytes end with this much of the hash of all that came before.
enum { FORMAT_CHECKSUM_BYTES = 4 };

// A string starts with one of these, or with FORMAT_STRING_EARLIER plus the position of an earlier new one.
enum format_string {
    FORMAT_STRING_NULL,
    FORMAT_STRING_NEW,
    FORMAT_STRING_EARLIER,
};

// The low bits of an operand. The comments say what the bits above them hold.
enum format_operand {
    FORMAT_OPERAND_VALUE,     // how far back it is from the next value's number, as a signed number
    FORMAT_OPERAND_CONSTANT,  // the type; the bits follow
    FORMAT_OPERAND_UNDEFINED, // the type
    FORMAT_OPERAND_SYMBOL,    // the index
};
enum { FORMAT_OPERAND_BITS = 2 };

// The fields that an instruction has. The common ones come first, to fit in one byte.
enum format_field {
    FORMAT_FIELD_POSITION = 1 << 0, // the line or the column differs from the last location's
    FORMAT_FIELD_FLAGS = 1 << 1,
    FORMAT_FIELD_INDEX = 1 << 2,
    FORMAT_FIELD_ACCESS = 1 << 3, // the alignment and the alias class
    FORMAT_FIELD_BLOCKS = 1 << 4,
    FORMAT_FIELD_FILE = 1 << 5, // differs from the last location's
    FORMAT_FIELD_SIGNATURE = 1 << 6,
    FORMAT_FIELD_NAME = 1 << 7,
    FORMAT_FIELD_SIZE = 1 << 8,
    FORMAT_FIELD_LIMIT = 1 << 9,
};
