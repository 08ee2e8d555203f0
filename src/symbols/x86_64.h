// Decodes just enough x86-64 to follow control flow and the addresses that are put in registers.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    OPERAND_ADDRESS,   // relative to the instruction, so valid wherever the module is loaded
    OPERAND_IMMEDIATE, // an address only in a module that cannot move
    OPERAND_SLOT,      // what is stored at an address
    OPERAND_REGISTER,
};

struct operand {
    enum operand_kind kind;
    uint64_t value;
};

struct instruction {
    uint64_t end; // the address of the next instruction
    enum operation operation;
    unsigned destination; // the register that a move, select or add writes
    struct operand operand;
};

// False if the `size` bytes, which are at `address`, hold less than one instruction.
bool x86_64_decode(const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction);

enum {
    X86_64_RESULT_REGISTER = 0
};

// `argument` counts from 1 to 6.
unsigned x86_64_argument_register(unsigned argument);
bool x86_64_survives_calls(unsigned register_number);
