#include "symbols/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "symbols/names.h"
#include "symbols/ranges.h"

enum {
    FIRST_STATEMENTS = 64
};

struct unit {
    Dwarf_Die die; // with split DWARF, the skeleton
    GPtrArray *scopes;
    GArray *scope_ranges;
    GHashTable *direct_calls; // the ends of the calls that no inlined code makes
    GHashTable *full_paths;   // by the file's name in the DWARF
};

struct debug_info {
    struct binary *binary;
    Dwarf *dwarf;
    GPtrArray *units;
    GArray *unit_ranges;
    GStringChunk *paths;
};

static void unit_free(void *data)
{
    struct unit *unit = data;
    g_clear_pointer(&unit->scopes, g_ptr_array_unref);
    g_clear_pointer(&unit->scope_ranges, g_array_unref);
    g_clear_pointer(&unit->direct_calls, g_hash_table_unref);
    g_hash_table_unref(unit->full_paths);
    g_free(unit);
}

struct debug_info *debug_info_open(struct binary *binary)
{
    struct debug_info *info = g_new0(struct debug_info, 1);
    info->binary = binary;
    info->units = g_ptr_array_new_with_free_func(unit_free);
    info->paths = g_string_chunk_new(1024);
    return info;
}

void debug_info_close(struct debug_info *info)
{
    g_clear_pointer(&info->unit_ranges, g_array_unref);
    g_ptr_array_unref(info->units);
    g_string_chunk_free(info->paths);
    dwarf_end(info->dwarf);
    g_free(info);
}

static void add_ranges(GArray *ranges, Dwarf_Die *die, void *value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
        ranges_add(ranges, start, end, value);
}

// Keeps no descriptor, as a program can have thousands of libraries.
static Dwarf *dwarf_of(const char *path)
{
    int descriptor = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return NULL;
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    elf_cntl(dwarf_getelf(dwarf), ELF_C_FDREAD);
    close(descriptor);
    return dwarf;
}

// libdw's own look-up by address needs .debug_aranges, which clang doesn't write.
static void index_units(struct debug_info *info)
{
    info->dwarf = dwarf_of(binary_dwarf_path(info->binary));
    info->unit_ranges = ranges_new();
    Dwarf_Die die;
    uint8_t type;
    for (Dwarf_CU *next = NULL;
         dwarf_get_units(info->dwarf, next, &next, NULL, &type, &die, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        struct unit *unit = g_new0(struct unit, 1);
        unit->die = die;
        unit->full_paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_ptr_array_add(info->units, unit);
        add_ranges(info->unit_ranges, &die, unit);
    }
    ranges_seal(info->unit_ranges);
}

static struct unit *unit_at(struct debug_info *info, uint64_t address)
{
    if (!info->unit_ranges)
        index_units(info);
    const struct range *range = ranges_find(info->unit_ranges, address);
    return range ? range->value : NULL;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static const char *full_path(struct debug_info *info, struct unit *unit, const char *name)
{
    if (!name)
        return NULL;
    char *path = g_hash_table_lookup(unit->full_paths, name);
    if (path)
        return path;
    // A relative folder comes from -fdebug-prefix-map, and libdw has put it in front already.
    const char *folder = string_of(&unit->die, DW_AT_comp_dir);
    bool is_anchored = g_path_is_absolute(name) || (folder && g_path_is_absolute(folder));
    g_autofree char *tidy =
        is_anchored ? g_canonicalize_filename(name, g_path_is_absolute(name) ? NULL : folder)
                    : g_strdup(name);
    path = g_string_chunk_insert_const(info->paths, tidy);
    g_hash_table_insert(unit->full_paths, g_strdup(name), path);
    return path;
}

const char *debug_info_full_path(struct debug_info *info, uint64_t address, const char *name)
{
    struct unit *unit = unit_at(info, address);
    return unit ? full_path(info, unit, name) : NULL;
}

static struct position position_of_row(struct debug_info *info, struct unit *unit, Dwarf_Line *row)
{
    int line = 0;
    dwarf_lineno(row, &line);
    return (struct position){full_path(info, unit, dwarf_linesrc(row, NULL, NULL)), (unsigned)line};
}

struct position debug_info_position(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at(info, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, address) : NULL;
    return row ? position_of_row(info, unit, row) : (struct position){0};
}

static uint64_t address_of_row(Dwarf_Lines *rows, size_t index)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
    return address;
}

// The line of `within` that the code at `address` was inlined at, or else `position`.
static struct position position_within(struct debug_info *info, const struct scope *within,
                                       uint64_t address, struct position position)
{
    const struct scope *scope = within ? debug_info_scope(info, address) : NULL;
    for (; scope && scope->is_inlined; scope = scope->outer)
        if (scope->outer == within)
            return scope->called_at;
    return position;
}

size_t debug_info_statements(struct debug_info *info, uint64_t start, uint64_t end,
                             const struct scope *within, struct position *positions, size_t limit)
{
    struct unit *unit = unit_at(info, start);
    Dwarf_Lines *rows;
    size_t count, index = 0, stored = 0;
    if (!unit || dwarf_getsrclines(&unit->die, &rows, &count) != 0)
        return 0;
    for (size_t high = count; index < high;) {
        size_t middle = index + (high - index) / 2;
        if (address_of_row(rows, middle) < start)
            index = middle + 1;
        else
            high = middle;
    }
    for (; index < count && stored < limit && address_of_row(rows, index) < end; index++) {
        Dwarf_Line *row = dwarf_onesrcline(rows, index);
        bool is_statement = false, is_end_mark = false;
        dwarf_linebeginstatement(row, &is_statement);
        dwarf_lineendsequence(row, &is_end_mark);
        if (is_statement && !is_end_mark)
            positions[stored++] = position_within(info, within, address_of_row(rows, index),
                                                  position_of_row(info, unit, row));
    }
    return stored;
}

struct position debug_info_first_position(struct debug_info *info, uint64_t address)
{
    struct position position = {0};
    debug_info_statements(info, address, address + 1, NULL, &position, 1);
    return position;
}

// dwarf_decl_file() rejects file 0, which DWARF 5 allows, and in split units may even abort.
static struct position position_in(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                                   unsigned file_name, unsigned line_name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index, line;
    Dwarf_Die owner;
    Dwarf_Files *files;
    size_t count;
    if (dwarf_formudata(dwarf_attr_integrate(die, line_name, &attribute), &line) != 0 ||
        dwarf_formudata(dwarf_attr_integrate(die, file_name, &attribute), &index) != 0 ||
        !dwarf_cu_die(attribute.cu, &owner, NULL, NULL, NULL, NULL, NULL, NULL) ||
        dwarf_getsrcfiles(&owner, &files, &count) != 0)
        return (struct position){0};
    return (struct position){full_path(info, unit, dwarf_filesrc(files, index, NULL, NULL)),
                             (unsigned)line};
}

static const struct scope *add_scope(struct debug_info *info, struct unit *unit, Dwarf_Die *die,
                                     const struct scope *outer)
{
    struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){
        .name = string_of(die, DW_AT_name),
        .linkage_name = string_of(die, DW_AT_linkage_name),
        .declared = position_in(info, unit, die, DW_AT_decl_file, DW_AT_decl_line),
        .called_at = position_in(info, unit, die, DW_AT_call_file, DW_AT_call_line),
        .is_inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine,
        .outer = outer,
    };
    // gfortran declares a C main() in the midst of the program that it starts.
    if (g_strcmp0(scope->name, "main") == 0 && dwarf_hasattr(&unit->die, DW_AT_identifier_case) &&
        !dwarf_hasattr_integrate(die, DW_AT_main_subprogram))
        scope->declared = (struct position){0};
    g_ptr_array_add(unit->scopes, scope);
    add_ranges(unit->scope_ranges, die, scope);
    return scope;
}

static void add_direct_call(struct unit *unit, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr end;
    unsigned name = dwarf_tag(die) == DW_TAG_call_site ? DW_AT_call_return_pc : DW_AT_low_pc;
    if (dwarf_formaddr(dwarf_attr(die, name, &attribute), &end) == 0)
        g_hash_table_add(unit->direct_calls, GSIZE_TO_POINTER(end));
}

static void index_children(struct debug_info *info, struct unit *unit, Dwarf_Die *parent,
                           const struct scope *outer)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        switch (dwarf_tag(&die)) {
        case DW_TAG_subprogram:
        case DW_TAG_inlined_subroutine:
            if (!dwarf_hasattr(&die, DW_AT_declaration))
                index_children(info, unit, &die, add_scope(info, unit, &die, outer));
            else
                index_children(info, unit, &die, outer);
            break;
        case DW_TAG_call_site:
        case DW_TAG_GNU_call_site:
            if (outer && !outer->is_inlined)
                add_direct_call(unit, &die);
            break;
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_class_type:
        case DW_TAG_structure_type:
        case DW_TAG_union_type:
        case DW_TAG_lexical_block:
            index_children(info, unit, &die, outer);
            break;
        default:
            break;
        }
    }
}

// GCC nests an outlined function in its owner. flang only starts its name with the owner's.
static void nest_outlined(struct unit *unit)
{
    g_autoptr(GHashTable) owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < unit->scopes->len; i++) {
        struct scope *scope = unit->scopes->pdata[i];
        if (scope->linkage_name && !scope->is_inlined && !name_is_outlined(scope->linkage_name))
            g_hash_table_insert(owners, (void *)scope->linkage_name, scope);
    }
    for (guint i = 0; i < unit->scopes->len; i++) {
        struct scope *scope = unit->scopes->pdata[i];
        const char *end = scope->linkage_name ? strstr(scope->linkage_name, "..omp_par") : NULL;
        if (!end || scope->outer)
            continue;
        g_autofree char *stem = g_strndup(scope->linkage_name, (size_t)(end - scope->linkage_name));
        const struct scope *owner = g_hash_table_lookup(owners, stem), *outer = owner;
        while (outer && outer != scope)
            outer = outer->outer;
        scope->outer = outer ? NULL : owner; // never a cycle
    }
}

static struct unit *unit_with_scopes_at(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_at(info, address);
    if (!unit || unit->scopes)
        return unit;
    unit->scopes = g_ptr_array_new_with_free_func(g_free);
    unit->scope_ranges = ranges_new();
    unit->direct_calls = g_hash_table_new(NULL, NULL);
    Dwarf_Die split = {0};
    dwarf_cu_info(unit->die.cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
    index_children(info, unit, split.addr ? &split : &unit->die, NULL);
    nest_outlined(unit);
    ranges_seal(unit->scope_ranges);
    return unit;
}

const struct scope *debug_info_scope(struct debug_info *info, uint64_t address)
{
    struct unit *unit = unit_with_scopes_at(info, address);
    const struct range *range = unit ? ranges_find(unit->scope_ranges, address) : NULL;
    return range ? range->value : NULL;
}

bool debug_info_is_direct_call(struct debug_info *info, uint64_t end)
{
    struct unit *unit = unit_with_scopes_at(info, end - 1);
    return unit && g_hash_table_contains(unit->direct_calls, GSIZE_TO_POINTER(end));
}

struct position debug_info_start(struct debug_info *info, const struct scope *scope,
                                 uint64_t address)
{
    if (scope && scope->declared.file)
        return scope->declared;
    struct function function;
    if (!binary_function_at(info->binary, address, &function))
        return (struct position){0};
    struct position rows[FIRST_STATEMENTS];
    if (debug_info_statements(info, function.start, function.end, NULL, rows, 1) && rows[0].line)
        return rows[0];
    // flang's outlined functions start with line 0.
    size_t count =
        debug_info_statements(info, function.start, function.end, NULL, rows, FIRST_STATEMENTS);
    for (size_t i = 0; i < count; i++)
        if (rows[i].line)
            return rows[i];
    return (struct position){0};
}

const struct scope *debug_info_scope_above(struct debug_info *info, uint64_t address,
                                           struct position position)
{
    struct unit *unit = unit_with_scopes_at(info, address);
    const struct scope *best = NULL;
    for (guint i = 0; unit && i < unit->scopes->len; i++) {
        const struct scope *scope = unit->scopes->pdata[i];
        if (scope->declared.file == position.file && scope->declared.line <= position.line &&
            (!best || scope->declared.line > best->declared.line) && scope->name &&
            !name_is_outlined(scope->name))
            best = scope;
    }
    return best;
}
