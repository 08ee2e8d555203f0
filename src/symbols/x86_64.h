// Reduces x86-64 instructions to their effect on control flow and on addresses in registers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A set of general registers has a bit for each, in the order of their encoding.
enum {
    X86_64_RESULT = 0x0001,       // rax
    X86_64_CALLEE_SAVED = 0xf028, // rbx, rbp, r12 to r15
};

enum operation {
    OPERATION_OTHER,
    OPERATION_CALL,
    OPERATION_JUMP,
    OPERATION_BRANCH, // a jump on a condition
    OPERATION_STOP,   // a return or a trap
    OPERATION_MOVE,
    OPERATION_SELECT, // a move on a condition
    OPERATION_ADD,
};

enum operand_kind {
    OPERAND_UNKNOWN,
    OPERAND_CONSTANT,
    OPERAND_SLOT,     // what is stored at an address
    OPERAND_TABLE,    // an element of the array at an address
    OPERAND_REGISTER, // a set of one
};

struct operand {
    enum operand_kind kind;
    uint64_t value;
};

struct instruction {
    uint64_t end; // the address of the next instruction
    enum operation operation;
    unsigned written;       // a set of registers
    struct operand operand; // the target of a call or jump, or the source of a move
};

// False if the `size` bytes, which are at `address`, do not start with an instruction.
bool x86_64_decode(const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction);

// A set of one register. `argument` counts from 1 to 6.
unsigned x86_64_argument_register(unsigned argument);

// Whether the two bytes are the opcode and operand of a `lea` relative to the instruction pointer.
static inline bool x86_64_starts_relative_lea(const uint8_t *bytes)
{
    return bytes[0] == 0x8d && (bytes[1] & 0xc7) == 0x05;
}
