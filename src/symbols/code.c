#include "symbols/code.h"

#include <string.h>

#include "symbols/x86_64.h"

enum {
    PLT_STUB_SIZE = 16,
    NO_REGISTER = 0,
    // These keep a function of many directives from taking quadratic time.
    LONGEST_TRACE = 2000,
    MOST_OVERLONG_TRACES = 256,
    SHORT_TRACE = 64,
};

struct listing {
    struct function function;
    GArray *instructions;
    GHashTable *jumps_to; // the index of an instruction to a GSList of the indexes of jumps to it
    GArray *tail_calls;   // filled in on first use
    guint overlong_traces;
};

struct code {
    struct binary *binary;
    GHashTable *listings;   // by the function's start
    GHashTable *references; // a function to a place that holds its address; on first use
};

// A point in the search for an argument: its value is in `holder` before instruction `index`.
struct step {
    guint index;
    unsigned holder; // NO_REGISTER while looking for the call that allocated a task
};

static bool decode(const struct section *section, uint64_t address, struct instruction *instruction)
{
    size_t offset = address - section->address;
    return offset < section->size &&
           x86_64_decode(section->bytes + offset, section->size - offset, address, instruction);
}

static const struct instruction *instruction_at(const struct listing *listing, guint index)
{
    return &g_array_index(listing->instructions, struct instruction, index);
}

static uint64_t start_of(const struct listing *listing, guint index)
{
    return index ? instruction_at(listing, index - 1)->end : listing->function.start;
}

static guint first_ending_after(const struct listing *listing, uint64_t address)
{
    guint low = 0, high = listing->instructions->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (instruction_at(listing, middle)->end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool is_jump(const struct instruction *instruction)
{
    return instruction->operation == OPERATION_JUMP || instruction->operation == OPERATION_BRANCH;
}

static bool is_within(const struct listing *listing, uint64_t address)
{
    return address >= listing->function.start && address < listing->function.end;
}

static bool falls_through(const struct instruction *instruction)
{
    return instruction->operation != OPERATION_JUMP && instruction->operation != OPERATION_STOP;
}

static bool is_local_jump(const struct listing *listing, const struct instruction *instruction)
{
    return is_jump(instruction) && instruction->operand.kind == OPERAND_CONSTANT &&
           is_within(listing, instruction->operand.value);
}

static void index_jumps(struct listing *listing)
{
    listing->jumps_to = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    for (guint i = 0; i < listing->instructions->len; i++) {
        const struct instruction *jump = instruction_at(listing, i);
        if (!is_local_jump(listing, jump))
            continue;
        void *target = GUINT_TO_POINTER(first_ending_after(listing, jump->operand.value));
        GSList *jumps = g_hash_table_lookup(listing->jumps_to, target);
        g_hash_table_steal(listing->jumps_to, target);
        g_hash_table_insert(listing->jumps_to, target, g_slist_prepend(jumps, GUINT_TO_POINTER(i)));
    }
}

static struct listing *listing_at(struct code *code, uint64_t address)
{
    struct function function;
    const struct section *section = binary_section_at(code->binary, address);
    if (!binary_is_x86_64(code->binary) || !section ||
        !binary_function_at(code->binary, address, &function))
        return NULL;
    struct listing *listing = g_hash_table_lookup(code->listings, GSIZE_TO_POINTER(function.start));
    if (listing)
        return listing;

    listing = g_new0(struct listing, 1);
    listing->function = function;
    listing->instructions = g_array_new(FALSE, FALSE, sizeof(struct instruction));
    struct instruction next = {.end = function.start};
    while (next.end < function.end && decode(section, next.end, &next))
        g_array_append_val(listing->instructions, next);
    index_jumps(listing);
    g_hash_table_insert(code->listings, GSIZE_TO_POINTER(function.start), listing);
    return listing;
}

static void listing_free(void *data)
{
    struct listing *listing = data;
    g_array_unref(listing->instructions);
    g_hash_table_unref(listing->jumps_to);
    g_clear_pointer(&listing->tail_calls, g_array_unref);
    g_free(listing);
}

struct code *code_open(struct binary *binary)
{
    struct code *code = g_new0(struct code, 1);
    code->binary = binary;
    code->listings = g_hash_table_new_full(NULL, NULL, NULL, listing_free);
    return code;
}

void code_close(struct code *code)
{
    g_hash_table_unref(code->listings);
    g_clear_pointer(&code->references, g_hash_table_unref);
    g_free(code);
}

static const char *import_behind_stub(struct code *code, const struct section *plt, uint64_t stub)
{
    struct instruction next = {.end = stub};
    while (next.end < stub + PLT_STUB_SIZE && decode(plt, next.end, &next))
        if (next.operation == OPERATION_JUMP && next.operand.kind == OPERAND_SLOT)
            return binary_import_at(code->binary, next.operand.value);
    return NULL;
}

static struct call call_to(struct code *code, uint64_t end, struct operand operand)
{
    struct call call = {.end = end};
    struct function function = {0};
    if (operand.kind == OPERAND_SLOT) {
        call.import = binary_import_at(code->binary, operand.value);
    } else if (operand.kind == OPERAND_CONSTANT) {
        const struct section *section = binary_section_at(code->binary, operand.value);
        if (section && section->is_plt)
            call.import = import_behind_stub(code, section, operand.value);
        else if (binary_function_at(code->binary, operand.value, &function))
            call.target = operand.value;
    }
    call.entry = runtime_entry_find(call.import ? call.import : function.symbol);
    return call;
}

static struct call call_of(struct code *code, struct listing *listing, guint index);

// A walk backwards through a function, along every path, to the values that a register can hold.
struct trace {
    struct code *code;
    struct listing *listing;
    GArray *pending; // of struct step
    GHashTable *visited;
    GArray *values; // of struct operand
    bool lost;
};

static void trace_before(struct trace *trace, guint index, unsigned holder)
{
    struct step step = {index, holder};
    if (g_hash_table_add(trace->visited, GSIZE_TO_POINTER((size_t)index << 16 | holder)))
        g_array_append_val(trace->pending, step);
}

static void trace_source(struct trace *trace, guint index, struct operand source)
{
    if (source.kind == OPERAND_REGISTER) {
        trace_before(trace, index, (unsigned)source.value);
        return;
    }
    trace->lost |= source.kind == OPERAND_UNKNOWN;
    for (guint i = 0; i < trace->values->len; i++)
        if (g_array_index(trace->values, struct operand, i).value == source.value)
            return;
    g_array_append_val(trace->values, source);
}

static void trace_through_call(struct trace *trace, guint index, unsigned holder)
{
    if (holder == NO_REGISTER) {
        const struct runtime_entry *entry = call_of(trace->code, trace->listing, index).entry;
        bool allocates = entry && entry->body_argument;
        trace_before(trace, index,
                     allocates ? x86_64_argument_register(entry->body_argument) : NO_REGISTER);
    } else if (holder == X86_64_RESULT) {
        trace->lost = true;
    } else if (holder & X86_64_CALLEE_SAVED) {
        trace_before(trace, index, holder);
    }
    // No other register holds a value across a call, so this call does not return.
}

static void trace_through(struct trace *trace, guint index, unsigned holder)
{
    const struct instruction *instruction = instruction_at(trace->listing, index);
    enum operation operation = instruction->operation;
    if (operation == OPERATION_CALL) {
        trace_through_call(trace, index, holder);
    } else if (!(instruction->written & holder)) {
        if (falls_through(instruction))
            trace_before(trace, index, holder);
    } else if (operation == OPERATION_MOVE || operation == OPERATION_SELECT) {
        trace_source(trace, index, instruction->operand);
        if (operation == OPERATION_SELECT)
            trace_before(trace, index, holder);
    } else {
        trace->lost = true;
    }
}

// Of struct operand; empty unless the value is known on every path.
static GArray *values_before(struct code *code, struct listing *listing, guint index,
                             unsigned holder)
{
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    struct trace trace = {
        code, listing, pending, visited, g_array_new(FALSE, FALSE, sizeof(struct operand)), false};
    guint longest = listing->overlong_traces < MOST_OVERLONG_TRACES ? LONGEST_TRACE : SHORT_TRACE;
    trace_before(&trace, index, holder);
    for (guint i = 0; i < pending->len && !trace.lost; i++) {
        struct step step = g_array_index(pending, struct step, i);
        GSList *jump = g_hash_table_lookup(listing->jumps_to, GUINT_TO_POINTER(step.index));
        for (; jump; jump = jump->next)
            trace_before(&trace, GPOINTER_TO_UINT(jump->data), step.holder);
        listing->overlong_traces += i == longest;
        if (step.index == 0 || i == longest)
            trace.lost = true;
        else
            trace_through(&trace, step.index - 1, step.holder);
    }
    return trace.lost ? g_array_set_size(trace.values, 0) : trace.values;
}

static struct call call_of(struct code *code, struct listing *listing, guint index)
{
    const struct instruction *instruction = instruction_at(listing, index);
    struct operand callee = instruction->operand;
    // With -fno-plt, a function that is called often is kept in a register.
    if (callee.kind == OPERAND_REGISTER) {
        g_autoptr(GArray) values = values_before(code, listing, index, (unsigned)callee.value);
        if (values->len == 1)
            callee = g_array_index(values, struct operand, 0);
    }
    struct call call = call_to(code, instruction->end, callee);
    call.start = start_of(listing, index);
    return call;
}

bool code_call_at(struct code *code, uint64_t end, struct call *call)
{
    struct listing *listing = listing_at(code, end - 1);
    guint index = listing ? first_ending_after(listing, end - 1) : 0;
    if (!listing || index == listing->instructions->len)
        return false;
    const struct instruction *instruction = instruction_at(listing, index);
    if (instruction->end != end ||
        (instruction->operation != OPERATION_CALL && !is_jump(instruction)))
        return false;
    *call = call_of(code, listing, index);
    return true;
}

static void enqueue(GQueue *pending, GHashTable *seen, guint index)
{
    if (g_hash_table_add(seen, GUINT_TO_POINTER(index)))
        g_queue_push_tail(pending, GUINT_TO_POINTER(index));
}

void code_walk(struct code *code, uint64_t end, bool forwards, code_visitor *visitor, void *data)
{
    struct listing *listing = listing_at(code, end - 1);
    if (!listing)
        return;
    g_auto(GQueue) pending = G_QUEUE_INIT;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    enqueue(&pending, seen, first_ending_after(listing, end - 1));
    while (pending.length && g_hash_table_size(seen) < LONGEST_TRACE) {
        guint index = GPOINTER_TO_UINT(g_queue_pop_head(&pending));
        if (index == listing->instructions->len)
            continue;
        const struct instruction *at = instruction_at(listing, index);
        bool is_local = is_local_jump(listing, at);
        bool is_call = at->operation == OPERATION_CALL || (is_jump(at) && !is_local);
        GSList *jumps = g_hash_table_lookup(listing->jumps_to, GUINT_TO_POINTER(index));
        struct visit visit = {start_of(listing, index), at->end,
                              is_call ? call_of(code, listing, index).entry : NULL, is_call,
                              jumps || (index && is_jump(at - 1))};
        enum walk walk = visitor(visit, data);
        if (walk == WALK_NO_MORE)
            return;
        if (walk == WALK_NOT_PAST)
            continue;
        if (forwards ? falls_through(at) : index && falls_through(at - 1))
            enqueue(&pending, seen, forwards ? index + 1 : index - 1);
        if (forwards && is_local)
            enqueue(&pending, seen, first_ending_after(listing, at->operand.value));
        for (GSList *jump = forwards ? NULL : jumps; jump; jump = jump->next)
            enqueue(&pending, seen, GPOINTER_TO_UINT(jump->data));
    }
}

// A switch statement jumps through a table of addresses, or of offsets that it adds to one.
static bool is_switch(struct code *code, const struct listing *listing, guint index)
{
    const struct instruction *jump = instruction_at(listing, index);
    if (jump->operand.kind == OPERAND_TABLE)
        return is_within(listing, binary_pointer_at(code->binary, jump->operand.value));
    return index > 0 && jump->operand.kind == OPERAND_REGISTER &&
           jump[-1].operation == OPERATION_ADD && jump[-1].written == jump->operand.value;
}

const GArray *code_tail_calls(struct code *code, uint64_t address)
{
    struct listing *listing = listing_at(code, address);
    if (!listing || listing->tail_calls)
        return listing ? listing->tail_calls : NULL;
    listing->tail_calls = g_array_new(FALSE, FALSE, sizeof(struct call));
    for (guint i = 0; i < listing->instructions->len; i++) {
        const struct instruction *instruction = instruction_at(listing, i);
        if (is_jump(instruction) && !is_local_jump(listing, instruction) &&
            !is_switch(code, listing, i)) {
            struct call call = call_of(code, listing, i);
            g_array_append_val(listing->tail_calls, call);
        }
    }
    return listing->tail_calls;
}

static GArray *addresses_passed(struct code *code, const struct call *call, unsigned argument,
                                bool through_task)
{
    GArray *addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    if (!argument && !through_task)
        return addresses;
    struct listing *listing = listing_at(code, call->end - 1);
    g_autoptr(GArray) values =
        values_before(code, listing, first_ending_after(listing, call->end - 1),
                      through_task ? NO_REGISTER : x86_64_argument_register(argument));
    for (guint i = 0; i < values->len; i++) {
        struct operand value = g_array_index(values, struct operand, i);
        if (value.kind != OPERAND_CONSTANT)
            return g_array_set_size(addresses, 0);
        g_array_append_val(addresses, value.value);
    }
    return addresses;
}

GArray *code_idents(struct code *code, const struct call *call)
{
    return addresses_passed(code, call, call->entry->ident_argument, false);
}

GArray *code_bodies(struct code *code, const struct call *call)
{
    return addresses_passed(code, call, call->entry->body_argument, call->entry->takes_task);
}

static bool starts_function(struct code *code, uint64_t address)
{
    struct function function;
    const struct section *section = binary_section_at(code->binary, address);
    return section && section->is_code && !section->is_plt &&
           binary_function_at(code->binary, address, &function) && function.start == address;
}

static void note_reference(struct code *code, uint64_t target, uint64_t place)
{
    if (starts_function(code, target))
        g_hash_table_insert(code->references, GSIZE_TO_POINTER(target), GSIZE_TO_POINTER(place));
}

// Decoding a large binary would take seconds. Matching bytes can only find too much, and rarely.
static void note_references_in_code(struct code *code, const struct section *section)
{
    bool is_fixed = !binary_is_relocatable(code->binary);
    int32_t value;
    for (size_t offset = 2; offset + sizeof value <= section->size; offset++) {
        uint64_t place = section->address + offset;
        memcpy(&value, section->bytes + offset, sizeof value);
        if (x86_64_starts_relative_lea(section->bytes + offset - 2))
            note_reference(code, place + sizeof value + (uint64_t)value, place);
        else if (is_fixed && (uint64_t)value - section->address < section->size)
            note_reference(code, (uint64_t)value, place);
    }
}

static GHashTable *references(struct code *code)
{
    if (code->references)
        return code->references;
    code->references = g_hash_table_new(NULL, NULL);
    const GArray *sections = binary_sections(code->binary);
    for (guint i = 0; i < sections->len; i++)
        if (g_array_index(sections, struct section, i).is_code)
            note_references_in_code(code, &g_array_index(sections, struct section, i));
    return code->references;
}

uint64_t code_find_creator(struct code *code, uint64_t body)
{
    uint64_t taken =
        GPOINTER_TO_SIZE(g_hash_table_lookup(references(code), GSIZE_TO_POINTER(body)));
    struct listing *listing = taken ? listing_at(code, taken) : NULL;
    if (!listing)
        return 0;
    // The address may be taken well before the call, in code that was inlined from elsewhere.
    guint count = listing->instructions->len, first = first_ending_after(listing, taken);
    for (guint i = 0; i < MIN(count, LONGEST_TRACE); i++) {
        struct call call;
        if (!code_call_at(code, instruction_at(listing, (first + i) % count)->end, &call) ||
            !call.entry)
            continue;
        g_autoptr(GArray) bodies = code_bodies(code, &call);
        for (guint j = 0; j < bodies->len; j++)
            if (g_array_index(bodies, uint64_t, j) == body)
                return call.end;
    }
    return 0;
}

GArray *code_pointer_targets(struct code *code)
{
    GArray *targets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    GHashTableIter iterator;
    void *function;
    g_hash_table_iter_init(&iterator, references(code));
    while (g_hash_table_iter_next(&iterator, &function, NULL))
        g_array_append_vals(targets, &(uint64_t){GPOINTER_TO_SIZE(function)}, 1);
    g_hash_table_iter_init(&iterator, binary_exports(code->binary));
    while (g_hash_table_iter_next(&iterator, NULL, &function))
        g_array_append_vals(targets, &(uint64_t){GPOINTER_TO_SIZE(function)}, 1);

    const GArray *sections = binary_sections(code->binary);
    for (guint i = 0; i < sections->len; i++) {
        const struct section *section = &g_array_index(sections, struct section, i);
        uint64_t address = section->address + -section->address % sizeof address;
        for (; section->is_data && address < section->address + section->size;
             address += sizeof address) {
            uint64_t pointer = binary_pointer_at(code->binary, address);
            if (starts_function(code, pointer))
                g_array_append_val(targets, pointer);
        }
    }
    return targets;
}
