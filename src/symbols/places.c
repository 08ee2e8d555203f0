#include "symbols/places.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/directives.h"
#include "symbols/names.h"
#include "symbols/sources.h"

enum {
    IDENT_TEXT_OFFSET = 16, // of psource in the runtime's ident_t
    STATEMENTS_AHEAD = 64,
    BYTES_BEHIND = 256,
    DEEPEST_NESTING = 32,
};

struct places {
    struct sources *sources;
    GHashTable *labels; // each "name+0x1f" that was handed out, to its address
};

struct places *places_new(void)
{
    struct places *places = g_new(struct places, 1);
    places->sources = sources_new();
    places->labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return places;
}

void places_free(struct places *places)
{
    sources_free(places->sources);
    g_hash_table_unref(places->labels);
    g_free(places);
}

static const char *symbol_at(struct image *image, uint64_t address)
{
    struct function function;
    return binary_function_at(image->binary, address, &function) ? function.symbol : NULL;
}

static char *name_of_scope(const struct scope *scope, const char *symbol)
{
    const char *linkage_name = scope->linkage_name ? scope->linkage_name : scope->name;
    if (!linkage_name)
        return NULL;
    if (name_is_mangled(linkage_name))
        return name_of_owner(linkage_name);
    if (name_is_outlined(linkage_name)) {
        // The outer scope has Fortran's names as they were written.
        char *outer = scope->outer ? name_of_scope(scope->outer, symbol) : NULL;
        return outer ? outer : name_of_owner(linkage_name);
    }
    // GCC gives the DWARF of static functions and lambdas no linkage name.
    if (!scope->is_inlined && symbol && name_is_mangled(symbol))
        return name_of_owner(symbol);
    return g_strdup(scope->name ? scope->name : linkage_name);
}

static bool is_same(struct position a, struct position b)
{
    return a.file == b.file && a.line == b.line;
}

static bool is_after(struct position position, struct position earlier)
{
    return position.file == earlier.file && position.line > earlier.line;
}

// DWARF doesn't say where a function ends, but it has ended where its callers' lines begin.
static bool can_hold(const struct scope *scope, struct position position)
{
    struct position start = scope->declared;
    if (start.file != position.file || is_after(start, position))
        return false;
    for (; scope->outer; scope = scope->outer)
        if ((is_after(scope->called_at, start) && !is_after(scope->called_at, position)) ||
            (is_after(scope->outer->declared, start) &&
             !is_after(scope->outer->declared, position)))
            return false;
    return true;
}

// A call without a line of its own can count as part of a function inlined just before it.
static const struct scope *scope_holding(struct image *image, uint64_t address,
                                         struct position position)
{
    const struct scope *scope = debug_info_scope(image->debug_info, address);
    struct position given = debug_info_position(image->debug_info, address);
    while (position.line && scope && scope->is_inlined && scope->outer &&
           !is_same(given, position) && !can_hold(scope, position)) {
        given = scope->called_at;
        scope = scope->outer;
    }
    return scope;
}

static char *name_at(struct image *image, uint64_t address, struct position position)
{
    const char *symbol = symbol_at(image, address);
    const struct scope *scope = scope_holding(image, address, position);
    // A body can start with inlined code, and is not that function's for it.
    struct function function;
    bool is_start =
        binary_function_at(image->binary, address, &function) && function.start == address;
    while (is_start && scope && scope->is_inlined)
        scope = scope->outer;
    char *name = scope ? name_of_scope(scope, symbol) : NULL;
    return name || !symbol ? name : name_of_owner(symbol);
}

// An address in the call that starts the outlined function around `address`, or 0.
static uint64_t creator_of(struct image *image, uint64_t address)
{
    struct function body;
    if (!binary_function_at(image->binary, address, &body))
        return 0;
    uint64_t end = code_find_creator(image->code, body.start);
    return end ? end - 1 : 0;
}

// Nothing in the name or DWARF of clang's tasks says whose they are.
static char *owner_at(struct image *image, uint64_t address, struct position position)
{
    char *name = name_at(image, address, position);
    for (int depth = 0; !name && depth < DEEPEST_NESTING && (address = creator_of(image, address));
         depth++)
        name = name_at(image, address, position);
    return name;
}

static char *module_label(const struct module *module, uint64_t end)
{
    g_autofree char *name = g_path_get_basename(module->path);
    return g_strdup_printf("%s+0x%" PRIx64, name, end);
}

static char *label_of(struct places *places, struct image *image, uint64_t end)
{
    struct function function;
    bool has_symbol = binary_function_at(image->binary, end - 1, &function) && function.symbol;
    g_autofree char *name = has_symbol ? owner_at(image, end - 1, (struct position){0}) : NULL;
    if (!name)
        return module_label(image->module, end);

    // The outlined parts and overloads of a function share its name, and often offsets too. The
    // offset within the module then tells them apart.
    char *label = g_strdup_printf("%s+0x%" PRIx64, name, end - function.start);
    void *known_end = g_hash_table_lookup(places->labels, label);
    if (name_is_outlined(function.symbol) || (known_end && GPOINTER_TO_SIZE(known_end) != end)) {
        g_free(label);
        return g_strdup_printf("%s+0x%" PRIx64, name, end);
    }
    g_hash_table_insert(places->labels, g_strdup(label), GSIZE_TO_POINTER(end));
    return label;
}

static struct place place_new(const struct module *module, struct position position,
                              const char *function)
{
    return (struct place){
        .file = g_utf8_make_valid(position.file ? position.file : "", -1),
        .line = position.line,
        .function = g_utf8_make_valid(function ? function : "", -1),
        .module = g_utf8_make_valid(module ? module->path : "", -1),
    };
}

void place_clear(struct place *place)
{
    g_free(place->file);
    g_free(place->function);
    g_free(place->module);
    g_free(place->name);
    *place = (struct place){0};
}

struct place place_without_binary(const struct module *module, uint64_t end)
{
    g_autofree char *label = module ? module_label(module, end) : NULL;
    struct place place = place_new(module, (struct position){0}, label);
    place.lacks_binary = module != NULL;
    return place;
}

// `inside` is an address whose function is the one to name.
static struct place place_at(struct places *places, struct image *image, uint64_t end,
                             uint64_t inside, struct position position)
{
    if (!position.file || !position.line) {
        g_autofree char *label = label_of(places, image, end);
        return place_new(image->module, (struct position){0}, label);
    }
    // A body that GCC found equal to another keeps its lines, but has no scope.
    const char *symbol = symbol_at(image, inside);
    bool is_copy = symbol && strstr(symbol, "._omp_") && !name_is_mangled(symbol) &&
                   !debug_info_scope(image->debug_info, inside);
    g_autofree char *name = is_copy ? NULL : owner_at(image, inside, position);
    if (!name) {
        const struct scope *scope = debug_info_scope_above(image->debug_info, inside, position);
        name = scope ? name_of_scope(scope, NULL) : module_label(image->module, end);
    }
    return place_new(image->module, position, name);
}

static struct position first_position(struct image *image, uint64_t function_start)
{
    struct position position = {0};
    debug_info_statements(image->debug_info, function_start, function_start + 1, NULL, &position,
                          1);
    return position;
}

static struct position start_of_scope(struct image *image, const struct scope *scope,
                                      uint64_t address)
{
    if (scope && scope->declared.file)
        return scope->declared;
    struct function function;
    if (!binary_function_at(image->binary, address, &function))
        return (struct position){0};
    // flang's outlined functions start with line 0.
    struct position rows[STATEMENTS_AHEAD];
    size_t count = debug_info_statements(image->debug_info, function.start, function.end, NULL,
                                         rows, STATEMENTS_AHEAD);
    for (size_t i = 0; i < count; i++)
        if (rows[i].line)
            return rows[i];
    return (struct position){0};
}

struct place place_of_call(struct places *places, struct image *image, uint64_t end)
{
    struct position position = debug_info_position(image->debug_info, end - 1);
    if (!position.line)
        position = start_of_scope(image, debug_info_scope(image->debug_info, end - 1), end - 1);
    return place_at(places, image, end, end - 1, position);
}

static bool is_outlined(const struct scope *scope)
{
    const char *name = scope->linkage_name ? scope->linkage_name : scope->name;
    return name && name_is_outlined(name);
}

void places_visit_frames(struct image *image, const struct module *module, uint64_t address,
                         frame_visitor *visit, void *data)
{
    const struct scope *scope = image ? debug_info_scope(image->debug_info, address) : NULL;
    struct position position =
        image ? debug_info_position(image->debug_info, address) : (struct position){0};
    // What a construct's body was inlined into is only the compiler's wrapper.
    for (; scope && scope->is_inlined && scope->outer && !is_outlined(scope);
         scope = scope->outer) {
        g_autofree char *name = name_of_scope(scope, NULL);
        visit(place_new(module, position, name), data);
        position = scope->called_at;
    }
    const char *symbol = image ? symbol_at(image, address) : NULL;
    g_autofree char *name = scope ? name_of_scope(scope, symbol) : NULL;
    if (!name && symbol)
        name = name_of_owner(symbol);
    if (!name && symbol && (address = creator_of(image, address)))
        name = owner_at(image, address, (struct position){0});
    if (!name && module)
        name = g_path_get_basename(module->path);
    visit(place_new(module, position, name), data);
}

static const struct source *source_of(struct places *places, struct image *image, const char *file)
{
    return file ? sources_get(places->sources, file, image->module->path) : NULL;
}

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
static struct position position_in_ident(struct places *places, struct image *image, uint64_t ident,
                                         const struct call *call)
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
        line = line_meant_by_flang(source_of(places, image, file), line, call->entry);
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

// flang gives a directive that stands alone no line at all. It is the next one of its kind, unless
// a function or a construct that would have left its own line begins first.
static unsigned next_lone_directive(struct image *image, const struct source *source,
                                    const struct view *view)
{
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
        line = next_lone_directive(image, source, view);
    if (!line)
        line = source_directive_at(source, view->given.line, directive);
    if (!line && !is_closing)
        line = only_directive_ahead(image, source, view);
    // The calls around a loop can have the line of any statement in it.
    if (!line && (is_closing || directive == DIRECTIVE_LOOP))
        line = source_last_directive(source, view->first_line, last,
                                     is_closing ? AT_WORKSHARING : AT_WORK);
    return line;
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
        if (!is_same(debug_info_position(image->debug_info, earlier), given))
            break;
        const struct scope *scope = debug_info_scope(image->debug_info, earlier);
        if (scope && scope->is_inlined)
            return earlier;
    }
    return address;
}

// The line table's answer, corrected by the source where that is readable.
static struct position position_in_table(struct places *places, struct image *image, uint64_t end,
                                         enum directive directive, bool has_empty_ident)
{
    uint64_t origin = origin_of_line(image, end - 1, has_empty_ident);
    const struct scope *scope = debug_info_scope(image->debug_info, origin);
    struct position start = start_of_scope(image, scope, origin);
    struct position given = debug_info_position(image->debug_info, origin);
    struct position position = given.line ? given : start;
    if (directive == DIRECTIVE_LOCK || directive == DIRECTIVE_OTHER)
        return position;

    struct view view = {end,       directive, has_empty_ident, scope, {position.file, given.line},
                        start.line};
    for (const struct source *source; (source = source_of(places, image, view.given.file));) {
        unsigned line = line_in_source(image, source, &view);
        if (line)
            return (struct position){view.given.file, line};
        // The call can have the line of a function inlined just before it, such as an iterator's.
        // Then the directive is near where that function was called.
        if (!view.scope || !view.scope->is_inlined || !view.scope->outer)
            break;
        view.given = view.scope->called_at;
        view.scope = view.scope->outer;
        view.first_line = start_of_scope(image, view.scope, end - 1).line;
    }
    return position;
}

// The end of GCC's call that starts a `single`, if the barrier at `end` follows on its line; or 0.
static uint64_t single_before(struct image *image, uint64_t end)
{
    struct position given = debug_info_position(image->debug_info, end - 1);
    struct call call;
    for (uint64_t earlier = end - 1; earlier > 0 && end - earlier < BYTES_BEHIND; earlier--) {
        if (!given.line || !is_same(debug_info_position(image->debug_info, earlier - 1), given))
            break;
        if (code_call_at(image->code, earlier, &call) && call.import)
            return g_str_equal(call.import, "GOMP_single_start") ? earlier : 0;
    }
    return 0;
}

// GCC's outlined functions begin at their directive, or in Fortran at its last continuation line.
static struct position position_of_body(struct places *places, struct image *image, uint64_t body,
                                        enum directive directive)
{
    struct position position = first_position(image, body);
    const struct source *source = source_of(places, image, position.file);
    unsigned line = source ? source_directive_at(source, position.line, directive) : 0;
    return (struct position){position.file, line ? line : position.line};
}

bool place_of_directive(struct places *places, struct image *image, uint64_t end,
                        enum directive directive, struct place *place)
{
    uint64_t inside = end - 1;
    struct position position = {0};
    bool passes_ident = false;
    struct call call;
    if (code_call_at(image->code, end, &call) && call.entry) {
        bool has_ident = call.entry->ident_argument != 0;
        g_autoptr(GArray) passed =
            has_ident ? code_idents(image->code, &call) : code_bodies(image->code, &call);
        passes_ident = has_ident && passed->len > 0;
        for (guint i = 0; i < passed->len; i++) {
            uint64_t address = g_array_index(passed, uint64_t, i);
            struct position found = has_ident ? position_in_ident(places, image, address, &call)
                                              : position_of_body(places, image, address, directive);
            if (!found.line)
                continue;
            if (position.line && !is_same(found, position))
                return false;
            position = found;
            inside = has_ident ? inside : address;
        }
    }
    bool is_closing = !position.line && directive == DIRECTIVE_IMPLICIT_BARRIER;
    uint64_t single = is_closing ? single_before(image, end) : 0;
    if (single)
        position = position_in_table(places, image, single, DIRECTIVE_SINGLE, false);
    else if (!position.line)
        position = position_in_table(places, image, end, directive, passes_ident);
    *place = place_at(places, image, end, inside, position);
    return true;
}
