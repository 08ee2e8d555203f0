#include "symbols/x86_64.h"

enum {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12
};
enum {
    REX_B = 1,
    REX_R = 4,
    REX_W = 8
};
enum {
    MAP_PLAIN,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A
};

// What follows each opcode, 16 opcodes a row:
//   .  nothing     b  1 byte    z  2 or 4 bytes    v  2, 4 or 8 bytes    m  ModRM
//   p  (a prefix)  w  2 bytes   d  4 bytes         q  8 bytes            B  ModRM and b
//   e  3 bytes                                                           Z  ModRM and z
static const char plain_layouts[] = "mmmmbz..mmmmbz.."
                                    "mmmmbz..mmmmbz.."
                                    "mmmmbzp.mmmmbzp."
                                    "mmmmbzp.mmmmbzp."
                                    "pppppppppppppppp"
                                    "................"
                                    "...mppppzZbB...."
                                    "bbbbbbbbbbbbbbbb"
                                    "BZ.Bmmmmmmmmmmmm"
                                    "................"
                                    "qqqq....bz......"
                                    "bbbbbbbbvvvvvvvv"
                                    "BBw...BZe.w..b.."
                                    "mmmm....mmmmmmmm"
                                    "bbbbbbbbdd.b...."
                                    "p.pp..BZ......mm";
static const char layouts_0f[] = "mmmm.........m.B"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmm....mmmmmmmm"
                                 "................"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "BBBBmmm.mmmmmmmm"
                                 "dddddddddddddddd"
                                 "mmmmmmmmmmmmmmmm"
                                 "...mBm.....mBmmm"
                                 "mmmmmmmmmmBmmmmm"
                                 "mmBmBBBm........"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm"
                                 "mmmmmmmmmmmmmmmm";

struct reader {
    const uint8_t *bytes;
    size_t size, position; // reading may pass the end, and then gives zeros
};

struct fields {
    bool is_16_bit, is_vector;
    unsigned rex, map, opcode, modrm;
    uint64_t displacement, immediate;
};

static unsigned read_byte(struct reader *reader)
{
    size_t position = reader->position++;
    return position < reader->size ? reader->bytes[position] : 0;
}

static uint64_t read_signed(struct reader *reader, unsigned size)
{
    uint64_t value = 0, sign = size ? UINT64_C(1) << (8 * size - 1) : 0;
    for (unsigned i = 0; i < size; i++)
        value |= (uint64_t)read_byte(reader) << 8 * i;
    return (value ^ sign) - sign;
}

static void read_opcode(struct reader *reader, struct fields *fields)
{
    unsigned byte;
    while (plain_layouts[byte = read_byte(reader)] == 'p') {
        fields->is_16_bit |= byte == 0x66;
        fields->rex = (byte & 0xf0) == 0x40 ? byte : 0;
    }
    fields->is_vector = byte == 0xc5 || byte == 0xc4 || byte == 0x62;
    if (fields->is_vector) {
        unsigned payload = read_byte(reader);
        fields->map = byte == 0xc5 ? MAP_0F : payload & 7;
        reader->position += byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2;
        byte = read_byte(reader);
    } else if (byte == 0x0f) {
        byte = read_byte(reader);
        fields->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
        if (fields->map != MAP_0F)
            byte = read_byte(reader);
    }
    fields->opcode = byte;
}

static char layout_of(const struct fields *fields)
{
    if (fields->map == MAP_PLAIN)
        return plain_layouts[fields->opcode];
    if (fields->map == MAP_0F)
        return layouts_0f[fields->opcode];
    return fields->map == MAP_0F3A ? 'B' : 'm';
}

static void read_modrm(struct reader *reader, struct fields *fields)
{
    fields->modrm = read_byte(reader);
    unsigned mode = fields->modrm >> 6, base = fields->modrm & 7;
    if (mode != 3 && base == RSP)
        base = read_byte(reader) & 7;
    bool is_long = mode == 2 || (mode == 0 && base == RBP);
    fields->displacement = read_signed(reader, is_long ? 4 : mode == 1);
}

static unsigned opcode_extension(const struct fields *fields)
{
    return fields->modrm >> 3 & 7;
}

static unsigned immediate_size(const struct fields *fields, char layout)
{
    // Of the instructions that share these two opcodes, only TEST has an immediate.
    if (fields->map == MAP_PLAIN && (fields->opcode | 1) == 0xf7 && opcode_extension(fields) > 1)
        return 0;
    bool is_64_bit = fields->rex & REX_W;
    unsigned word = fields->is_16_bit && !is_64_bit ? 2 : 4;
    switch (layout) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return word;
    case 'v':
        return is_64_bit ? 8 : word;
    default:
        return 0;
    }
}

static struct operand modrm_operand(const struct fields *fields, uint64_t end)
{
    if (fields->modrm >> 6 == 3)
        return (struct operand){OPERAND_REGISTER,
                                (fields->modrm & 7) + (fields->rex & REX_B ? R8 : 0)};
    if ((fields->modrm & 0xc7) == RBP)
        return (struct operand){OPERAND_SLOT, end + fields->displacement};
    return (struct operand){OPERAND_UNKNOWN, 0};
}

static struct instruction interpret(const struct fields *fields, uint64_t end)
{
    unsigned reg = opcode_extension(fields) + (fields->rex & REX_R ? R8 : 0);
    struct operand rm = modrm_operand(fields, end);
    struct operand target = {OPERAND_ADDRESS, end + fields->immediate};
    struct operand immediate = {OPERAND_IMMEDIATE, fields->immediate};
    struct instruction other = {.end = end};
    unsigned opcode = fields->map << 8 | fields->opcode;

    if (fields->is_vector)
        return other;
    if ((opcode & ~0xfu) == 0x70 || (opcode & ~0xfu) == 0x180)
        return (struct instruction){end, OPERATION_BRANCH, 0, target};
    if ((opcode & ~0xfu) == 0x140)
        return (struct instruction){end, OPERATION_SELECT, reg, rm};
    if ((opcode & ~7u) == 0xb8)
        return (struct instruction){end, OPERATION_MOVE,
                                    (opcode & 7) + (fields->rex & REX_B ? R8 : 0), immediate};
    switch (opcode) {
    case 0xe8:
        return (struct instruction){end, OPERATION_CALL, 0, target};
    case 0xe9:
    case 0xeb:
        return (struct instruction){end, OPERATION_JUMP, 0, target};
    case 0xff:
        if (opcode_extension(fields) == 2)
            return (struct instruction){end, OPERATION_CALL, 0, rm};
        if (opcode_extension(fields) == 4)
            return (struct instruction){end, OPERATION_JUMP, 0, rm};
        return other;
    case 0xc3:  // ret
    case 0xcc:  // int3
    case 0x10b: // ud2
        return (struct instruction){.end = end, .operation = OPERATION_STOP};
    case 0x8d: // lea
        rm.kind = rm.kind == OPERAND_SLOT ? OPERAND_ADDRESS : OPERAND_UNKNOWN;
        return (struct instruction){end, OPERATION_MOVE, reg, rm};
    case 0x8b:
        return (struct instruction){end, OPERATION_MOVE, reg, rm};
    case 0x89:
    case 0x01:
        if (rm.kind != OPERAND_REGISTER)
            return other;
        return (struct instruction){end, opcode == 0x89 ? OPERATION_MOVE : OPERATION_ADD,
                                    (unsigned)rm.value, (struct operand){OPERAND_REGISTER, reg}};
    case 0xc7: // to memory, it writes no register but may still take an address
        return (struct instruction){end,
                                    rm.kind == OPERAND_REGISTER ? OPERATION_MOVE : OPERATION_OTHER,
                                    (unsigned)rm.value, immediate};
    default:
        return other;
    }
}

bool x86_64_decode(const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction)
{
    struct reader reader = {bytes, size, 0};
    struct fields fields = {0};
    read_opcode(&reader, &fields);
    char layout = layout_of(&fields);
    if (layout == 'm' || layout == 'B' || layout == 'Z')
        read_modrm(&reader, &fields);
    fields.immediate = read_signed(&reader, immediate_size(&fields, layout));
    if (reader.position > size)
        return false;
    *instruction = interpret(&fields, address + reader.position);
    return true;
}

unsigned x86_64_argument_register(unsigned argument)
{
    static const unsigned registers[] = {RDI, RSI, RDX, RCX, R8, R9};
    return registers[argument - 1];
}

bool x86_64_survives_calls(unsigned register_number)
{
    return register_number == RBX || register_number == RBP || register_number >= R12;
}
