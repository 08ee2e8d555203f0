#include "symbols/origins.h"

#include <stdlib.h>

#include "symbols/bodies.h"
#include "symbols/directives.h"

enum {
    IDENT_TEXT_OFFSET = 16, // of psource in the runtime's ident_t
    STATEMENTS_AHEAD = 64,
    BYTES_BEHIND = 256,
};

// flang gives some constructs, such as `critical` and `sections`, the line of the statement before.
static unsigned line_meant_by_flang(const struct source *source, unsigned line,
                                    const struct runtime_entry *entry)
{
    if (!source || !line)
        return line;
    unsigned blocks = ONLY(CRITICAL) | ONLY(MASKED) | ONLY(ORDERED) | ONLY(TASKGROUP), next = 0;
    if (entry->directives == AT_WORK || entry->directives == AT_BARRIER) {
        next = source_next_directive(source, line, ONLY(SECTIONS) | ONLY(SINGLE));
        next = next == source_next_directive(source, line, AT_WORKSHARING) ? next : 0;
    } else if (!(entry->directives & ~blocks)) {
        next = source_next_directive(source, line, entry->directives);
    }
    return next ? next : line;
}

// clang passes the runtime ";file;function;line;column;;", which no optimization disturbs.
static struct position position_in_ident(struct sources *sources, struct image *image,
                                         uint64_t ident, const struct call *call)
{
    uint64_t text_address = binary_pointer_at(image->binary, ident + IDENT_TEXT_OFFSET);
    const char *text = binary_string_at(image->binary, text_address);
    g_auto(GStrv) fields = g_strsplit(text && *text == ';' ? text : "", ";", 0);
    if (g_strv_length(fields) != 7)
        return (struct position){0};

    // The line table's spelling of the file has been through -fdebug-prefix-map, so it comes first.
    const char *file = debug_info_position(image->debug_info, call->end - 1).file;
    g_autofree char *name = g_path_get_basename(fields[1]);
    g_autofree char *table_name = file ? g_path_get_basename(file) : NULL;
    unsigned line = (unsigned)strtoul(fields[3], NULL, 10);
    if (g_str_equal(name, "FIRModule")) // flang's, for any file
        line = line_meant_by_flang(sources_get(sources, image, file), line, call->entry);
    else if (file && !g_str_equal(name, table_name))
        file = debug_info_full_path(image->debug_info, call->end - 1, fields[1]);
    return (struct position){file, file ? line : 0};
}

// A call of the runtime, as seen from one of the functions that it was inlined through.
struct view {
    uint64_t end;
    enum directive directive;
    bool has_empty_ident;
    const struct scope *scope;
    struct position given;
    unsigned first_line; // of the function
};

// A call without a line of its own has that of earlier code, and its directive lies between that
// line and those of the code that follows.
static unsigned only_directive_ahead(struct image *image, const struct source *source,
                                     const struct view *view)
{
    struct function function;
    struct position rows[STATEMENTS_AHEAD];
    if (!binary_function_at(image->binary, view->end - 1, &function))
        return 0;
    size_t count = debug_info_statements(image->debug_info, view->end, function.end, view->scope,
                                         rows, STATEMENTS_AHEAD);
    unsigned from = view->given.line ? view->given.line : view->first_line, line = 0, found = 0;
    for (size_t i = 0; i < count && !found; i++)
        if (rows[i].file == view->given.file)
            found = source_directives_between(source, from, rows[i].line, view->directive, &line);
    return found == 1 ? line : 0;
}

// flang gives a directive that stands alone no line at all. It is the one above a statement that
// follows at once. Or it is the next one of its kind, unless a function or a construct that would
// have left its own line begins first.
static unsigned lone_directive(struct image *image, const struct source *source,
                               const struct view *view)
{
    struct position after = {0};
    debug_info_statements(image->debug_info, view->end, view->end + 1, view->scope, &after, 1);
    unsigned line = source_directive_at(source, after.line, 1U << view->directive);
    if (line && after.file == view->given.file)
        return line;
    struct position given = view->given;
    struct position next = {given.file,
                            source_next_directive(source, given.line + 1, 1U << view->directive)};
    unsigned other = source_next_directive(source, given.line + 1, ONLY(SINGLE) | ONLY(PARALLEL));
    bool is_same_function = debug_info_scope_above(image->debug_info, view->end - 1, given) ==
                            debug_info_scope_above(image->debug_info, view->end - 1, next);
    return is_same_function && (!other || other > next.line) ? next.line : 0;
}

static unsigned line_in_source(struct image *image, const struct source *source,
                               const struct view *view)
{
    enum directive directive = view->directive;
    bool is_closing = directive == DIRECTIVE_IMPLICIT_BARRIER;
    unsigned line = 0, last = view->given.line ? view->given.line : view->first_line;
    if (view->has_empty_ident && view->given.line && !is_closing)
        line = lone_directive(image, source, view);
    if (!line)
        line = source_directive_at(source, view->given.line, 1U << directive);
    if (!line && !is_closing)
        line = only_directive_ahead(image, source, view);
    // The calls around a loop can have the line of any statement in it, or of one just after it.
    unsigned around = is_closing ? AT_WORKSHARING : AT_WORK;
    if (line || !(is_closing || directive == DIRECTIVE_LOOP))
        return line;
    line = source_directive_around(source, view->first_line, last, 0, around);
    if (!line)
        line = source_directive_around(source, view->first_line, last, 0, AT_MACRO);
    return line ? line : source_last_directive(source, view->first_line, last, around);
}

// The inlined code just before `address` whose line has outlasted it, or else `address`. With
// `needs_line`, code of line 0 is passed over first.
static uint64_t origin_of_line(struct image *image, uint64_t address, bool needs_line)
{
    struct function function;
    if (!binary_function_at(image->binary, address, &function))
        return address;
    uint64_t limit = address - MIN(address - function.start, BYTES_BEHIND);
    while (needs_line && address > limit && !debug_info_position(image->debug_info, address).line)
        address--;
    struct position given = debug_info_position(image->debug_info, address);
    for (uint64_t earlier = address; earlier > limit && given.line; earlier--) {
        if (!position_is_same(debug_info_position(image->debug_info, earlier), given))
            break;
        const struct scope *scope = debug_info_scope(image->debug_info, earlier);
        if (scope && scope->is_inlined)
            return earlier;
    }
    return address;
}

// The line table's answer, corrected by the source where that is readable.
static struct origin origin_in_table(struct sources *sources, struct image *image,
                                     const struct call *call, enum directive directive,
                                     bool has_empty_ident)
{
    uint64_t end = call->end, address = origin_of_line(image, end - 1, has_empty_ident);
    const struct scope *scope = debug_info_scope(image->debug_info, address);
    struct position start = debug_info_start(image->debug_info, scope, address);
    struct position given = debug_info_position(image->debug_info, address);
    struct origin origin = {given.line ? given : start, end - 1, NULL};
    if (directive == DIRECTIVE_LOCK || directive == DIRECTIVE_OTHER)
        return origin;

    // GCC lists a call that has no line as its function's own, whatever code it stands in.
    bool is_borrowed =
        runtime_entry_is_gcc(call->entry) && debug_info_is_direct_call(image->debug_info, end);
    struct view view = {
        end, directive, has_empty_ident, scope, {origin.position.file, given.line}, start.line};
    for (;;) {
        const struct source *source = sources_get(sources, image, view.given.file);
        unsigned line = source ? line_in_source(image, source, &view) : 0;
        if (line)
            return (struct origin){{view.given.file, line}, end - 1, NULL};
        // The call can have the line of a function inlined just before it, such as an iterator's.
        // Then the directive is near where that function was called.
        if (!(source || is_borrowed) || !view.scope || !view.scope->is_inlined ||
            !view.scope->outer)
            return origin;
        view.given = view.scope->called_at;
        view.scope = view.scope->outer;
        view.first_line = debug_info_start(image->debug_info, view.scope, end - 1).line;
        if (is_borrowed)
            origin = (struct origin){view.given, end - 1, view.scope};
    }
}

// GCC's outlined functions begin at their directive, or in Fortran at its last continuation line.
static struct position position_of_body(struct sources *sources, struct image *image, uint64_t body,
                                        enum directive directive)
{
    struct position position = debug_info_first_position(image->debug_info, body);
    const struct source *source = sources_get(sources, image, position.file);
    unsigned line = source ? source_directive_at(source, position.line, 1U << directive) : 0;
    return (struct position){position.file, line ? line : position.line};
}

// False if what the call is passed belongs to several directives.
static bool find_passed(struct sources *sources, struct image *image, const struct call *call,
                        enum directive directive, const GArray *passed, bool are_idents,
                        struct origin *origin)
{
    for (guint i = 0; i < passed->len; i++) {
        uint64_t address = g_array_index(passed, uint64_t, i);
        struct position found = are_idents ? position_in_ident(sources, image, address, call)
                                           : position_of_body(sources, image, address, directive);
        if (!found.line)
            continue;
        if (origin->position.line && !position_is_same(found, origin->position))
            return false;
        *origin =
            (struct origin){found, call->entry->ident_argument ? call->end - 1 : address, NULL};
    }
    return true;
}

bool origin_find(struct sources *sources, struct image *image, uint64_t end,
                 enum directive directive, struct origin *origin)
{
    *origin = (struct origin){0};
    struct call call = {.end = end};
    bool passes_ident = false;
    if (code_call_at(image->code, end, &call) && call.entry) {
        g_autoptr(GArray) idents = code_idents(image->code, &call);
        passes_ident = idents->len > 0;
        if (!find_passed(sources, image, &call, directive, idents, true, origin))
            return false;
        // Without optimization, clang keeps a task's ident in memory, where it can't be traced.
        if (!origin->position.line && (!call.entry->ident_argument || call.entry->takes_task)) {
            g_autoptr(GArray) bodies = code_bodies(image->code, &call);
            if (!find_passed(sources, image, &call, directive, bodies, false, origin))
                return false;
        }
    }
    if (origin->position.line)
        return true;

    if (runtime_entry_ends_work(call.entry) && body_find_begin(image, &call))
        directive = call.entry->directives == AT_WORK ? DIRECTIVE_LOOP : DIRECTIVE_SINGLE;
    if (!body_origin(sources, image, &call, origin))
        *origin = origin_in_table(sources, image, &call, directive, passes_ident);
    return true;
}
