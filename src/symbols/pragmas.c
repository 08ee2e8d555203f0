#include "symbols/pragmas.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/directives.h"

#define BLANKS " \t\r"

enum {
    SENTINEL_LENGTH = 5,
    LONGEST_DELIMITER = 16, // of a raw string
};

// A pragma whose statement has not ended.
struct block {
    guint index;
    int depth;           // of brackets, or of Fortran's loops
    unsigned long label; // that ends a Fortran loop, or 0
};

struct scan {
    GArray *pragmas;
    unsigned line;
    GString *text;     // of the last pragma
    guint waiting;     // the pragmas from this index on have not met their statement
    bool is_variant;   // an #else has come since the last pragma
    bool is_continued; // by the previous line
    GArray *blocks;
    int depth;
    // For C and C++:
    unsigned ended_line; // where a statement ended, unless an `else` comes next; or 0
    bool is_in_pragma;
    char closer[LONGEST_DELIMITER + sizeof ")\""]; // of the open comment or string, or ""
};

static const struct {
    const char *word;
    unsigned directives;
    bool combines; // another construct's name can follow
} constructs[] = {
    {"parallel", AT_PARALLEL, true},
    {"teams", AT_TEAMS, true},
    {"target", 0, true},
    {"distribute", ONLY(LOOP), true},
    {"masked", ONLY(MASKED), true},
    {"master", ONLY(MASKED), true},
    {"for", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"do", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"loop", ONLY(LOOP) | ONLY(IMPLICIT_BARRIER), false},
    {"sections", AT_WORK | ONLY(IMPLICIT_BARRIER), false},
    {"single", ONLY(SINGLE) | ONLY(IMPLICIT_BARRIER), false},
    {"workshare", ONLY(SINGLE) | AT_BARRIER, false},
    {"task", ONLY(TASK), false},
    {"taskloop", AT_TASKLOOP, false},
    {"taskwait", ONLY(TASKWAIT), false},
    {"taskgroup", ONLY(TASKGROUP), false},
    {"barrier", AT_BARRIER, false},
    {"critical", ONLY(CRITICAL), false},
    {"ordered", ONLY(ORDERED), false},
    {"flush", ONLY(FLUSH), false},
};

// Moves past blanks and `token` if that comes next.
static bool skip(const char **text, const char *token)
{
    const char *start = *text + strspn(*text, BLANKS);
    size_t length = strlen(token);
    if (g_ascii_strncasecmp(start, token, length) != 0 ||
        (g_ascii_isalpha(token[length - 1]) && g_ascii_isalnum(start[length])))
        return false;
    *text = start + length;
    return true;
}

static unsigned parse_directives(const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(constructs); i++)
        if (skip(&text, constructs[i].word))
            return constructs[i].directives | (constructs[i].combines ? parse_directives(text) : 0);
    return 0;
}

static struct pragma *pragma_at(const struct scan *scan, guint index)
{
    return &g_array_index(scan->pragmas, struct pragma, index);
}

static void end_waiting(struct scan *scan, unsigned statement_line)
{
    for (; scan->waiting < scan->pragmas->len; scan->waiting++)
        pragma_at(scan, scan->waiting)->statement_line = statement_line;
    scan->is_variant = false;
}

static struct pragma *add_pragma(struct scan *scan)
{
    struct pragma pragma = {scan->line, scan->line, scan->line, UINT_MAX, 0};
    g_array_append_val(scan->pragmas, pragma);
    return pragma_at(scan, scan->pragmas->len - 1);
}

static void begin_directive(struct scan *scan)
{
    if (!scan->is_variant)
        end_waiting(scan, scan->line - 1);
    scan->is_variant = false;
    add_pragma(scan);
    g_string_truncate(scan->text, 0);
}

static void extend_directive(struct scan *scan, const char *text, size_t length)
{
    struct pragma *pragma = pragma_at(scan, scan->pragmas->len - 1);
    g_string_append_len(scan->text, text, (gssize)length);
    g_string_append_c(scan->text, ' ');
    pragma->last_line = scan->line;
    pragma->directives = parse_directives(scan->text->str);
    if (skip(&(const char *){scan->text->str}, "target") &&
        (strcasestr(scan->text->str, "nowait") || strcasestr(scan->text->str, "depend")))
        pragma->directives |= ONLY(TASK);
}

// `text` follows the #.
static void note_branch(struct scan *scan, const char *text)
{
    scan->is_variant |= g_str_has_prefix(text + strspn(text, BLANKS), "el");
}

static struct block *block_at(const struct scan *scan, guint index)
{
    return &g_array_index(scan->blocks, struct block, index);
}

static void end_blocks_from(struct scan *scan, guint first, unsigned line)
{
    for (guint i = first; i < scan->blocks->len; i++)
        pragma_at(scan, block_at(scan, i)->index)->end_line = line;
    g_array_set_size(scan->blocks, first);
}

static void end_blocks(struct scan *scan)
{
    guint first = scan->blocks->len;
    while (scan->ended_line && first && block_at(scan, first - 1)->depth >= scan->depth)
        first--;
    end_blocks_from(scan, first, scan->ended_line);
    scan->ended_line = 0;
}

static void begin_block(struct scan *scan)
{
    end_blocks(scan);
    struct block block = {scan->pragmas->len - 1, scan->depth, 0};
    g_array_append_val(scan->blocks, block);
}

static bool is_fixed_form(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && (!strcasecmp(suffix, ".f") || !strcasecmp(suffix, ".for") ||
                      !strcasecmp(suffix, ".ftn") || !strcasecmp(suffix, ".f77"));
}

// What follows the sentinel, or NULL.
static const char *fortran_directive(const char *text)
{
    text += strspn(text, BLANKS);
    bool has_sentinel = *text && strchr("!cC*", *text) && !strncasecmp(text + 1, "$omp", 4);
    return has_sentinel ? text + SENTINEL_LENGTH : NULL;
}

static bool applies_to_loop(unsigned directives)
{
    return directives & (ONLY(LOOP) | ONLY(TASKLOOP)) && !(directives & ONLY(SECTIONS));
}

// Ends the innermost construct of `directives`, with its variants and all that is open in it.
static void end_construct(struct scan *scan, unsigned directives)
{
    guint first = scan->blocks->len;
    unsigned statement_line = 0;
    for (guint i = first; i-- > 0;) {
        const struct pragma *pragma = pragma_at(scan, block_at(scan, i)->index);
        if (statement_line && pragma->statement_line != statement_line)
            break;
        if (pragma->directives == directives) {
            first = i;
            statement_line = pragma->statement_line;
        }
    }
    end_blocks_from(scan, first, scan->line);
}

static void note_fortran_directive(struct scan *scan, const char *text)
{
    bool is_end = g_ascii_strncasecmp(text, "end", strlen("end")) == 0;
    unsigned directives = parse_directives(is_end ? text + strlen("end") : text);
    if (!directives || directives == AT_BARRIER || directives & (ONLY(TASKWAIT) | ONLY(FLUSH)))
        return;
    if (!is_end)
        begin_block(scan);
    else if (!applies_to_loop(directives))
        end_construct(scan, directives);
}

// A loop's `end` directive is optional, so its construct ends with the loop.
static void follow_loops(struct scan *scan, const char *text)
{
    char *rest;
    unsigned long label = strtoul(text, &rest, 10), last_label = 0;
    const char *colon = rest + strspn(rest, BLANKS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
    text = *colon == ':' ? colon + 1 : rest;
    bool is_end = skip(&text, "enddo") || (skip(&text, "end") && skip(&text, "do"));
    if (!is_end && skip(&text, "do") && *text != '_' && !(last_label = strtoul(text, NULL, 10)))
        scan->depth++;
    scan->depth -= is_end && !label;
    for (guint i = scan->blocks->len; (is_end || label || last_label) && i-- > 0;) {
        struct block *block = block_at(scan, i);
        if (block->index >= scan->waiting)
            block->label = last_label;
        else if (applies_to_loop(pragma_at(scan, block->index)->directives) &&
                 (block->label ? block->label == label : block->depth >= scan->depth))
            end_blocks_from(scan, i, scan->line);
    }
}

static void scan_fortran(struct scan *scan, const char *text, bool is_fixed)
{
    const char *rest = fortran_directive(text), *start = text + strspn(text, BLANKS);
    if (rest) {
        // Fixed form marks a continuation in column 6, and free form at the end of the line before.
        bool is_marked = *rest && !strchr(BLANKS "0", *rest);
        bool is_new = !scan->pragmas->len || !(is_marked || scan->is_continued);
        if (is_new)
            begin_directive(scan);
        rest += *rest != '\0';
        rest += strspn(rest, BLANKS "&");
        size_t length = strcspn(rest, "&!");
        scan->is_continued = rest[length] == '&';
        extend_directive(scan, rest, length);
        if (is_new)
            note_fortran_directive(scan, rest);
    } else if (*start == '#') {
        note_branch(scan, start + 1);
    } else if (*start && *start != '!' && !(is_fixed && strchr("cC*", *text))) {
        follow_loops(scan, text);
        end_waiting(scan, scan->line);
    }
}

// Moves past blanks, comments and the rest of an open string.
static const char *next_token(struct scan *scan, const char *text)
{
    for (;; text += 2) {
        if (!(text = strstr(text, scan->closer)))
            return "";
        text += strlen(scan->closer);
        text += strspn(text, BLANKS);
        bool is_comment = text[0] == '/' && text[1] == '*';
        g_strlcpy(scan->closer, is_comment ? "*/" : "", sizeof scan->closer);
        if (!is_comment)
            return text[0] == '/' && text[1] == '/' ? "" : text;
    }
}

static const char *after_token(struct scan *scan, const char *text)
{
    if (*text == '"' || *text == '\'') {
        char quote = *text++;
        for (; *text && *text != quote; text += *text == '\\' && text[1] ? 2 : 1)
            if (g_str_equal(text, "\\"))
                g_snprintf(scan->closer, sizeof scan->closer, "%c", quote);
        return text + (*text != '\0');
    }
    // In a number, a quote only separates digits.
    const char *end = text;
    while (g_ascii_isalnum(*end) || *end == '_' || (*end == '\'' && g_ascii_isdigit(*text)))
        end++;
    if (*end == '"' && end[-1] == 'R') {
        size_t length = strcspn(end + 1, "(\" ");
        if (end[1 + length] == '(' && length <= LONGEST_DELIMITER) {
            g_snprintf(scan->closer, sizeof scan->closer, ")%.*s\"", (int)length, end + 1);
            return end + 1 + length;
        }
    }
    return end + (end == text);
}

static void scan_statements(struct scan *scan, const char *text)
{
    for (; *(text = next_token(scan, text)); text = after_token(scan, text)) {
        if (scan->ended_line && skip(&(const char *){text}, "else"))
            scan->ended_line = 0;
        end_blocks(scan);
        if (*text != '{')
            end_waiting(scan, scan->line);
        scan->depth += (*text == '{' || *text == '(') - (*text == '}' || *text == ')');
        if (*text == ';' || *text == '}')
            scan->ended_line = scan->line;
    }
}

// A name in capitals, with or without arguments, that has the line to itself.
static bool is_macro(const char *text)
{
    const char *end = text + strspn(text, G_CSET_A_2_Z G_CSET_DIGITS "_");
    if (end == text || g_ascii_isdigit(*text))
        return false;
    struct scan aside = {0};
    text = next_token(&aside, end);
    for (int depth = 0; *text == '(' || (depth && *text);
         text = next_token(&aside, after_token(&aside, text)))
        depth += (*text == '(') - (*text == ')');
    return !*text;
}

// A macro that says "omp" names its construct too, as OMP(single) and OMP_FOR do.
static unsigned macro_directives(const char *text)
{
    g_autofree char *words = g_strdelimit(g_strndup(text, strcspn(text, "/")), "_(\",", ' ');
    bool says_omp = false;
    for (const char *word = words; *word; word += strspn(word, BLANKS)) {
        unsigned directives = says_omp ? parse_directives(word) : 0;
        // A name may tell only a part of what the macro stands for.
        if (directives)
            return directives | ((size_t)(word - words) < strcspn(text, "(") ? AT_MACRO : 0);
        says_omp |= skip(&(const char *){word}, "omp") || skip(&(const char *){word}, "openmp");
        word += strcspn(word, BLANKS);
    }
    return AT_MACRO;
}

static void scan_c(struct scan *scan, const char *text)
{
    bool was_continued = scan->is_continued;
    size_t length = strlen(text);
    const char *end = text + length - (length && text[length - 1] == '\\');
    text = was_continued ? text : next_token(scan, text);
    const char *rest = text;
    bool is_preprocessed = was_continued || skip(&rest, "#");
    scan->is_continued = is_preprocessed && *end;
    if (!was_continued) {
        scan->is_in_pragma =
            (is_preprocessed ? skip(&rest, "pragma")
                             : skip(&rest, "_Pragma") && skip(&rest, "(") && skip(&rest, "\"")) &&
            skip(&rest, "omp");
        if (scan->is_in_pragma) {
            begin_directive(scan);
            begin_block(scan);
        }
    }
    if (scan->is_in_pragma)
        extend_directive(scan, rest, (size_t)(end - rest));

    if (is_preprocessed) {
        if (!was_continued && !scan->is_in_pragma)
            note_branch(scan, text + 1);
        // A comment can begin here and end further down.
        while (*(text = next_token(scan, text)))
            text = after_token(scan, text);
    } else if (scan->is_in_pragma) {
        const char *close = strstr(rest, "\")");
        scan_statements(scan, close ? close + 2 : "");
    } else if (is_macro(text)) {
        add_pragma(scan)->directives = macro_directives(text);
        begin_block(scan);
    } else {
        scan_statements(scan, text);
    }
}

static GArray *scan_lines(const GPtrArray *lines, bool is_fortran, bool is_fixed)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) blocks = g_array_new(FALSE, FALSE, sizeof(struct block));
    struct scan scan = {.pragmas = g_array_new(FALSE, FALSE, sizeof(struct pragma)),
                        .text = text,
                        .blocks = blocks};
    for (scan.line = 1; scan.line <= lines->len; scan.line++) {
        if (is_fortran)
            scan_fortran(&scan, lines->pdata[scan.line - 1], is_fixed);
        else
            scan_c(&scan, lines->pdata[scan.line - 1]);
    }
    end_waiting(&scan, lines->len);
    end_blocks(&scan);
    return scan.pragmas;
}

GArray *pragmas_scan(char *contents, const char *path)
{
    bool has_sentinel = false;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    for (char *text; (text = strsep(&contents, "\n"));) {
        g_ptr_array_add(lines, g_strchomp(text));
        has_sentinel = has_sentinel || fortran_directive(text);
    }
    // Included files can have any name, so directives decide the language. C's come first, because
    // its comments can quote Fortran's.
    GArray *pragmas = scan_lines(lines, false, false);
    bool is_c = !has_sentinel;
    for (guint i = 0; i < pragmas->len && !is_c; i++)
        is_c = g_array_index(pragmas, struct pragma, i).directives & ~(unsigned)AT_MACRO;
    if (is_c)
        return pragmas;
    g_array_unref(pragmas);
    return scan_lines(lines, true, is_fixed_form(path));
}
