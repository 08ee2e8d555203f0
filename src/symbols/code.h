// Reads a binary's machine code: where calls go, and which addresses they pass. On architectures
// other than x86-64 it finds nothing.
//
// A call, or a jump that stands in for one, is known by the address that follows it.
#pragma once

#include "symbols/binary.h"
#include "symbols/runtime_entries.h"

struct code;

// With neither an address nor an import, the call goes through a pointer.
struct call {
    uint64_t start, end;
    uint64_t target;                   // a function of the same binary
    const char *import;                // or one that the dynamic linker finds
    const struct runtime_entry *entry; // set as well if the function is the runtime's
};

struct code *code_open(struct binary *binary);
void code_close(struct code *code);

// False if no call or jump is known to end at `end`.
bool code_call_at(struct code *code, uint64_t end, struct call *call);

// Of struct call: the jumps that leave the function around `address`. NULL if it is unknown.
const GArray *code_tail_calls(struct code *code, uint64_t address);

// Of uint64_t, for the caller to free: the addresses that a call of the runtime can pass. Empty if
// unknown, and several if the compiler has merged the calls of several directives.
GArray *code_idents(struct code *code, const struct call *call);
GArray *code_bodies(struct code *code, const struct call *call);

struct visit {
    uint64_t start, end;               // of an instruction
    const struct runtime_entry *entry; // if it calls the runtime
    bool is_call;
    bool begins_block; // it is the target of a jump, or follows one
};

enum walk {
    WALK_ON,
    WALK_NOT_PAST, // this instruction
    WALK_NO_MORE,
};

typedef enum walk code_visitor(struct visit visit, void *data);

// Visits the instruction that ends at `end`, and then, nearest first, those of its function that
// can run after it, or before it.
void code_walk(struct code *code, uint64_t end, bool forwards, code_visitor *visitor, void *data);

// The end of a call that hands the outlined function at `body` to the runtime, or 0.
uint64_t code_find_creator(struct code *code, uint64_t body);

// Of uint64_t, for the caller to free: the functions that a function pointer can lead to.
GArray *code_pointer_targets(struct code *code);
