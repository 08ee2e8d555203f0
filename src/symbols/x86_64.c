#include "symbols/x86_64.h"

#include <Zydis/Zydis.h>

static unsigned register_bit(ZydisRegister part)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? 1U << (whole - ZYDIS_REGISTER_RAX) : 0;
}

static enum operation operation_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return OPERATION_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return OPERATION_JUMP;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD2:
        return OPERATION_STOP;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_LEA:
        return OPERATION_MOVE;
    case ZYDIS_MNEMONIC_ADD:
        return OPERATION_ADD;
    default:
        if (decoded->meta.category == ZYDIS_CATEGORY_COND_BR)
            return OPERATION_BRANCH;
        return decoded->meta.category == ZYDIS_CATEGORY_CMOV ? OPERATION_SELECT : OPERATION_OTHER;
    }
}

static struct operand operand_of(const ZydisDecodedOperand *operand, uint64_t end)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && register_bit(operand->reg.value))
        return (struct operand){OPERAND_REGISTER, register_bit(operand->reg.value)};
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (struct operand){OPERAND_CONSTANT,
                                operand->imm.value.u + (operand->imm.is_relative ? end : 0)};
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        uint64_t displacement = (uint64_t)operand->mem.disp.value;
        bool is_read = operand->mem.type == ZYDIS_MEMOP_TYPE_MEM;
        if (operand->mem.base == ZYDIS_REGISTER_RIP)
            return (struct operand){is_read ? OPERAND_SLOT : OPERAND_CONSTANT, end + displacement};
        if (operand->mem.base == ZYDIS_REGISTER_NONE)
            return (struct operand){OPERAND_TABLE, displacement};
    }
    return (struct operand){OPERAND_UNKNOWN, 0};
}

bool x86_64_decode(const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction)
{
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded, operands)))
        return false;

    *instruction = (struct instruction){
        .end = address + decoded.length,
        .operation = operation_of(&decoded),
    };
    if (decoded.operand_count_visible)
        instruction->operand =
            operand_of(&operands[decoded.operand_count_visible - 1], instruction->end);
    for (unsigned i = 0; i < decoded.operand_count; i++)
        if (operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
            instruction->written |= register_bit(operands[i].reg.value);
    return true;
}

unsigned x86_64_argument_register(unsigned argument)
{
    static const ZydisRegister registers[] = {ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
                                              ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX,
                                              ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9};
    return register_bit(registers[argument - 1]);
}
