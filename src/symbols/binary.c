#include "symbols/binary.h"

#include <dwarf.h>
#include <string.h>

#include "symbols/elf_files.h"
#include "symbols/ranges.h"
#include "symbols/runtime_entries.h"

struct symbol_table {
    Elf *elf;
    Elf_Data *data;
    size_t names;
};

struct binary {
    const struct module *module;
    Elf *elf;
    GElf_Ehdr header;
    GArray *sections;
    struct symbol_table dynamic_symbols;
    bool is_runtime, calls_runtime;

    // The rest is filled in on first use.
    bool looked_for_dwarf;
    char *dwarf_path;
    Elf *debug_elf;
    GArray *functions, *variables;
    GHashTable *exports;
    GHashTable *imports;  // slot to name
    GHashTable *pointers; // address to the value that relocation stores there
};

static struct symbol_table symbol_table_open(Elf *elf, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = elf ? elf_file_section(elf, name) : NULL;
    if (!gelf_getshdr(section, &header))
        return (struct symbol_table){0};
    return (struct symbol_table){elf, elf_getdata(section, NULL), header.sh_link};
}

// Returns the symbol's name, or NULL past the end of the table.
static const char *symbol_table_get(const struct symbol_table *table, int index, GElf_Sym *symbol)
{
    if (!gelf_getsym(table->data, index, symbol))
        return NULL;
    const char *name = elf_strptr(table->elf, table->names, symbol->st_name);
    return name ? name : "";
}

static bool defines_function(const GElf_Sym *symbol)
{
    return GELF_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
}

static void read_sections(struct binary *binary)
{
    size_t file_size = 0, names = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(binary->elf, &file_size);
    elf_getshdrstrndx(binary->elf, &names);
    binary->sections = g_array_new(FALSE, FALSE, sizeof(struct section));
    for (Elf_Scn *next = NULL; (next = elf_nextscn(binary->elf, next));) {
        GElf_Shdr header;
        if (!gelf_getshdr(next, &header) || !(header.sh_flags & SHF_ALLOC) ||
            header.sh_type == SHT_NOBITS || header.sh_offset > file_size ||
            header.sh_size > file_size - header.sh_offset)
            continue;
        const char *name = elf_strptr(binary->elf, names, header.sh_name);
        struct section section = {
            .address = header.sh_addr,
            .size = header.sh_size,
            .bytes = file + header.sh_offset,
            .is_code = header.sh_flags & SHF_EXECINSTR,
            .is_plt = name && g_str_has_prefix(name, ".plt"),
            .is_data = header.sh_type == SHT_PROGBITS && !(header.sh_flags & SHF_EXECINSTR),
        };
        g_array_append_val(binary->sections, section);
    }
}

static void find_role(struct binary *binary)
{
    GElf_Sym symbol;
    const char *name;
    for (int i = 0; (name = symbol_table_get(&binary->dynamic_symbols, i, &symbol)); i++) {
        if (symbol.st_shndx == SHN_UNDEF)
            binary->calls_runtime |= runtime_entry_find(name) != NULL;
        else
            binary->is_runtime |= runtime_entry_marks_runtime(name);
    }
}

struct binary *binary_open(const struct module *module)
{
    Elf *elf = elf_file_open(module->path, module->build_id);
    if (!elf)
        return NULL;
    struct binary *binary = g_new0(struct binary, 1);
    binary->module = module;
    binary->elf = elf;
    gelf_getehdr(elf, &binary->header);
    binary->dynamic_symbols = symbol_table_open(elf, ".dynsym");
    read_sections(binary);
    find_role(binary);
    return binary;
}

void binary_close(struct binary *binary)
{
    g_clear_pointer(&binary->functions, g_array_unref);
    g_clear_pointer(&binary->variables, g_array_unref);
    g_clear_pointer(&binary->exports, g_hash_table_unref);
    g_clear_pointer(&binary->imports, g_hash_table_unref);
    g_clear_pointer(&binary->pointers, g_hash_table_unref);
    g_array_unref(binary->sections);
    g_free(binary->dwarf_path);
    elf_end(binary->debug_elf);
    elf_end(binary->elf);
    g_free(binary);
}

bool binary_is_x86_64(const struct binary *binary)
{
    return binary->header.e_machine == EM_X86_64;
}

bool binary_is_relocatable(const struct binary *binary)
{
    return binary->header.e_type == ET_DYN;
}

bool binary_is_runtime(const struct binary *binary)
{
    return binary->is_runtime;
}

bool binary_calls_runtime(const struct binary *binary)
{
    return binary->calls_runtime;
}

const char *binary_dwarf_path(struct binary *binary)
{
    // Unpacking libc's debug file takes longer than a whole report, and shows no directive.
    if (!binary->looked_for_dwarf)
        binary->dwarf_path =
            elf_file_find_dwarf(binary->elf, binary->module->path, binary->calls_runtime);
    binary->looked_for_dwarf = true;
    return binary->dwarf_path;
}

const GArray *binary_sections(const struct binary *binary)
{
    return binary->sections;
}

const struct section *binary_section_at(const struct binary *binary, uint64_t address)
{
    for (guint i = 0; i < binary->sections->len; i++) {
        const struct section *section = &g_array_index(binary->sections, struct section, i);
        if (address - section->address < section->size)
            return section;
    }
    return NULL;
}

static void index_relocation(struct binary *binary, const GElf_Rela *relocation)
{
    void *address = GSIZE_TO_POINTER(relocation->r_offset);
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    if (type == R_X86_64_RELATIVE) {
        g_hash_table_insert(binary->pointers, address, GSIZE_TO_POINTER(relocation->r_addend));
    } else if (type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT) {
        GElf_Sym symbol;
        int index = (int)GELF_R_SYM(relocation->r_info);
        const char *name = symbol_table_get(&binary->dynamic_symbols, index, &symbol);
        g_hash_table_insert(binary->imports, address, (char *)name);
    }
}

static void index_relocations(struct binary *binary)
{
    static const char *const section_names[] = {".rela.dyn", ".rela.plt"};
    if (binary->imports)
        return;
    binary->imports = g_hash_table_new(NULL, NULL);
    binary->pointers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(section_names); i++) {
        Elf_Data *data = elf_getdata(elf_file_section(binary->elf, section_names[i]), NULL);
        GElf_Rela relocation;
        for (int index = 0; gelf_getrela(data, index, &relocation); index++)
            index_relocation(binary, &relocation);
    }
}

const char *binary_import_at(struct binary *binary, uint64_t slot)
{
    index_relocations(binary);
    return g_hash_table_lookup(binary->imports, GSIZE_TO_POINTER(slot));
}

uint64_t binary_pointer_at(struct binary *binary, uint64_t address)
{
    uint64_t value = 0;
    const struct section *section = binary_section_at(binary, address);
    if (section && section->address + section->size - address >= sizeof value)
        memcpy(&value, section->bytes + (address - section->address), sizeof value);
    if (value)
        return value;
    index_relocations(binary);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(binary->pointers, GSIZE_TO_POINTER(address)));
}

const char *binary_string_at(const struct binary *binary, uint64_t address)
{
    const struct section *section = binary_section_at(binary, address);
    if (!section)
        return NULL;
    size_t offset = address - section->address;
    const char *string = (const char *)section->bytes + offset;
    return memchr(string, 0, section->size - offset) ? string : NULL;
}

static void index_symbols(struct binary *binary)
{
    struct symbol_table table = symbol_table_open(binary->elf, ".symtab");
    if (!table.data && binary_dwarf_path(binary)) {
        binary->debug_elf = elf_file_open(binary->dwarf_path, binary->module->build_id);
        table = symbol_table_open(binary->debug_elf, ".symtab");
    }
    if (!table.data)
        table = binary->dynamic_symbols;

    binary->functions = ranges_new();
    binary->variables = ranges_new();
    GElf_Sym symbol;
    const char *name;
    for (int i = 0; (name = symbol_table_get(&table, i, &symbol)); i++)
        if (defines_function(&symbol) || GELF_ST_TYPE(symbol.st_info) == STT_OBJECT)
            ranges_add(defines_function(&symbol) ? binary->functions : binary->variables,
                       symbol.st_value, symbol.st_value + symbol.st_size, (char *)name);
    ranges_seal(binary->functions);
    ranges_seal(binary->variables);
}

const char *binary_variable_at(struct binary *binary, uint64_t address)
{
    if (!binary->variables)
        index_symbols(binary);
    const struct range *range = ranges_find(binary->variables, address);
    return range ? range->value : NULL;
}

// Stripping leaves the unwinder's sorted table of function starts, which libdw does not expose.
static bool find_unwind_entry(const struct binary *binary, uint64_t address,
                              struct function *function)
{
    static const uint8_t usual_format[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                           DW_EH_PE_datarel | DW_EH_PE_sdata4};
    const struct {
        uint8_t format[4];
        int32_t frames;
        uint32_t count;
        struct {
            int32_t start, frame;
        } entries[];
    } *table;

    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(binary->elf, ".eh_frame_hdr");
    Elf_Data *data = elf_getdata(section, NULL);
    const struct section *text = binary_section_at(binary, address);
    if (!text || !text->is_code || !gelf_getshdr(section, &header) || !data ||
        data->d_size < sizeof *table)
        return false;
    table = data->d_buf;
    if (memcmp(table->format, usual_format, sizeof usual_format) != 0 ||
        table->count > (data->d_size - sizeof *table) / sizeof *table->entries)
        return false;

    *function = (struct function){.end = text->address + text->size};
    for (uint32_t low = 0, high = table->count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        uint64_t start = header.sh_addr + (uint64_t)table->entries[middle].start;
        if (start <= address) {
            function->start = start;
            low = middle + 1;
        } else {
            function->end = MIN(function->end, start);
            high = middle;
        }
    }
    return function->start >= text->address;
}

bool binary_function_at(struct binary *binary, uint64_t address, struct function *function)
{
    if (!binary->functions)
        index_symbols(binary);
    const struct range *range = ranges_find(binary->functions, address);
    if (!range)
        return find_unwind_entry(binary, address, function);
    *function = (struct function){range->start, range->end, range->value};
    return true;
}

GHashTable *binary_exports(struct binary *binary)
{
    if (binary->exports)
        return binary->exports;
    binary->exports = g_hash_table_new(g_str_hash, g_str_equal);
    GElf_Sym symbol;
    const char *name;
    for (int i = 0; (name = symbol_table_get(&binary->dynamic_symbols, i, &symbol)); i++)
        if (defines_function(&symbol))
            g_hash_table_insert(binary->exports, (char *)name, GSIZE_TO_POINTER(symbol.st_value));
    return binary->exports;
}
