#include "symbols/bodies.h"

#include "symbols/directives.h"

enum {
    MOST_SAMPLES = 16,
    MOST_LEADING = 64,
    STEPS_AROUND_SINGLE = 8,
};

struct search {
    uint64_t from, begin;
    bool is_plain_barrier;
    unsigned steps;
};

struct vote {
    struct origin origin;
    unsigned weight; // a directive that was read in the source outweighs all guesses
};

// What is known of one construct.
struct construct {
    struct sources *sources;
    struct image *image;
    const struct call *call;
    bool is_end;                           // `call` is the barrier after the body
    unsigned directives;                   // that it can be
    struct position leading[MOST_LEADING]; // the statements that begin shortly before the call
    size_t leading_count, steps;
    size_t near_count; // how many of them have no other call in between
    size_t own_count;  // and how many have no jump in between either
    bool is_past_call, is_past_jump;
    struct vote votes[MOST_SAMPLES];
    size_t vote_count;
};

// Code without a line of its own has that of the code before it in memory.
static bool has_own_line(struct image *image, uint64_t address)
{
    struct debug_info *info = image->debug_info;
    const struct scope *scope = debug_info_scope(info, address);
    return !position_is_same(debug_info_position(info, address),
                             debug_info_position(info, address - 1)) ||
           (scope && scope->is_inlined && scope != debug_info_scope(info, address - 1));
}

static bool is_plain_barrier(const struct runtime_entry *entry)
{
    return entry && g_str_has_prefix(entry->name, "GOMP_barrier");
}

static enum walk look_for_begin(struct visit visit, void *data)
{
    struct search *search = data;
    if (visit.end == search->from)
        return WALK_ON;
    if (runtime_entry_begins_work(visit.entry)) {
        if (search->is_plain_barrier != (visit.entry->directives == ONLY(SINGLE)))
            return search->is_plain_barrier ? WALK_NOT_PAST : WALK_ON;
        search->begin = visit.end;
        return WALK_NO_MORE;
    }
    // Further away, the barrier may as well end a static loop, which begins without a call.
    if (search->is_plain_barrier && ++search->steps > STEPS_AROUND_SINGLE)
        return WALK_NO_MORE;
    return runtime_entry_ends_work(visit.entry) ? WALK_NOT_PAST : WALK_ON;
}

bool body_find_begin(struct image *image, struct call *call)
{
    if (is_plain_barrier(call->entry) && has_own_line(image, call->start))
        return false;
    struct search search = {call->end, 0, is_plain_barrier(call->entry), 0};
    code_walk(image->code, call->end, false, look_for_begin, &search);
    return search.begin && code_call_at(image->code, search.begin, call);
}

static enum walk note_leading(struct visit visit, void *data)
{
    struct construct *construct = data;
    if (visit.entry && visit.end != construct->call->end)
        return WALK_NOT_PAST;
    construct->leading_count += debug_info_statements(
        construct->image->debug_info, visit.start, visit.end, NULL,
        construct->leading + construct->leading_count, MOST_LEADING - construct->leading_count);
    construct->is_past_call |= visit.is_call && visit.end != construct->call->end;
    if (!construct->is_past_call)
        construct->near_count = construct->leading_count;
    if (!construct->is_past_call && !construct->is_past_jump)
        construct->own_count = construct->leading_count;
    construct->is_past_jump |= visit.begins_block;
    return ++construct->steps < MOST_LEADING ? WALK_ON : WALK_NO_MORE;
}

// The last of `count` leading statements from line `first` to `last`, or 0. With optimization, it
// is the directive in C++, and the loop's own line in C.
static unsigned leading_line(const struct construct *construct, size_t count, unsigned first,
                             struct position last)
{
    unsigned line = 0;
    for (size_t i = 0; i < count; i++) {
        struct position leading = construct->leading[i];
        if (leading.file == last.file && leading.line >= first && leading.line <= last.line)
            line = MAX(line, leading.line);
    }
    return line;
}

static bool lies_in(struct image *image, uint64_t address, const struct scope *scope)
{
    const struct scope *inner = debug_info_scope(image->debug_info, address);
    while (inner && inner != scope)
        inner = inner->outer;
    return inner;
}

// An inlined function that is entered only in the body can't hold the construct.
static bool can_hold(const struct construct *construct, const struct scope *scope)
{
    return !scope || !scope->is_inlined || !scope->outer ||
           lies_in(construct->image, construct->call->start, scope) ||
           (leading_line(construct, construct->leading_count, scope->declared.line,
                         scope->declared) &&
            leading_line(construct, construct->leading_count, scope->called_at.line,
                         scope->called_at));
}

// What the code at `address` in the body says of the construct; with no weight if nothing.
static struct vote vote_of(const struct construct *construct, uint64_t address)
{
    struct image *image = construct->image;
    const struct scope *scope = debug_info_scope(image->debug_info, address);
    struct position position = debug_info_position(image->debug_info, address);
    for (; position.line; position = scope->called_at, scope = scope->outer) {
        struct position start = debug_info_start(image->debug_info, scope, address);
        unsigned first = start.file == position.file ? start.line : 0;
        unsigned leading = leading_line(construct, construct->leading_count, first, position);
        const struct source *source = sources_get(construct->sources, image, position.file);
        unsigned line = source ? source_directive_around(source, first, position.line, leading,
                                                         construct->directives)
                               : 0;
        if (line)
            return (struct vote){{{position.file, line}, address, scope}, MOST_SAMPLES};
        if (!can_hold(construct, scope))
            continue;
        if (source && !(line = source_directive_at(source, leading, AT_MACRO)))
            line = source_directive_around(source, first, position.line, 0, AT_MACRO);
        // The source near the call is a better guide than a guess.
        if (!line && (construct->is_end || (source && construct->directives != AT_WORK)))
            break;
        // Before a jump, a line may have been moved out of the body. Before a call, it may lead to
        // other constructs, so the body's is safer.
        if (!line)
            line = leading_line(construct, construct->own_count, first, position);
        if (!line)
            line = leading_line(construct, construct->near_count, first, position);
        return (struct vote){{{position.file, line ? line : position.line}, address, scope}, 1};
    }
    return (struct vote){0};
}

// A body of nothing but tasks has no lines, but their functions begin at their directives.
static struct vote vote_of_task(const struct construct *construct, uint64_t end)
{
    struct image *image = construct->image;
    struct call call;
    g_autoptr(GArray) bodies =
        code_call_at(image->code, end, &call) ? code_bodies(image->code, &call) : NULL;
    if (!bodies || bodies->len != 1)
        return (struct vote){0};
    uint64_t body = g_array_index(bodies, uint64_t, 0);
    struct position task = debug_info_first_position(image->debug_info, body);
    const struct source *source = sources_get(construct->sources, image, task.file);
    struct position start = debug_info_start(image->debug_info, NULL, end - 1);
    unsigned first = start.file == task.file && start.line <= task.line ? start.line : 0;
    task.line =
        source ? source_directive_around(source, first, task.line, 0, construct->directives) : 0;
    return (struct vote){{task, body, NULL}, task.line ? MOST_SAMPLES : 0};
}

static enum walk sample_body(struct visit visit, void *data)
{
    struct construct *construct = data;
    const struct runtime_entry *entry = visit.entry;
    if (visit.end == construct->call->end)
        return WALK_ON;
    if (runtime_entry_ends_work(entry) || runtime_entry_begins_work(entry) ||
        (runtime_entry_bounds_block(entry) && runtime_entry_bounds_block(construct->call->entry)))
        return WALK_NOT_PAST;
    struct vote vote = {0};
    if (entry && entry->body_argument)
        vote = vote_of_task(construct, visit.end);
    if (!vote.weight && (has_own_line(construct->image, visit.start) ||
                         debug_info_first_position(construct->image->debug_info, visit.start).line))
        vote = vote_of(construct, visit.start);
    if (vote.weight)
        construct->votes[construct->vote_count++] = vote;
    // No call divides a static loop from a `nowait` one before it, so there the nearest decides.
    return construct->vote_count < (construct->is_end ? 1 : MOST_SAMPLES) ? WALK_ON : WALK_NO_MORE;
}

// The compiler can move some earlier code into the body, so the majority decides.
bool body_origin(struct sources *sources, struct image *image, const struct call *call,
                 struct origin *origin)
{
    struct construct construct = {.sources = sources, .image = image, .call = call};
    // An explicit barrier has a line of its own. Where the others belong, only the source can tell.
    construct.is_end =
        is_plain_barrier(call->entry) && !has_own_line(image, call->start) &&
        sources_get(sources, image, debug_info_start(image->debug_info, NULL, call->start).file);
    if (!construct.is_end && !runtime_entry_begins_work(call->entry) &&
        !runtime_entry_bounds_block(call->entry))
        return false;
    construct.directives = construct.is_end ? AT_WORKSHARING : call->entry->directives;
    if (!construct.is_end)
        code_walk(image->code, call->end, false, note_leading, &construct);
    code_walk(image->code, call->end, !construct.is_end, sample_body, &construct);
    size_t most = 0;
    for (size_t i = 0; i < construct.vote_count; i++) {
        size_t count = 0;
        for (size_t j = i; j < construct.vote_count; j++)
            if (position_is_same(construct.votes[i].origin.position,
                                 construct.votes[j].origin.position))
                count += construct.votes[j].weight;
        if (count > most) {
            most = count;
            *origin = construct.votes[i].origin;
        }
    }
    return most > 0;
}
