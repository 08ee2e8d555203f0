#include "symbols/pragmas.h"

#include <stdbool.h>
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
    int depth; // of brackets
};

struct scan {
    GArray *pragmas;
    unsigned line;
    GString *text;     // of the last pragma
    guint waiting;     // the pragmas from this index on have not met their statement
    bool is_variant;   // an #else has come since the last pragma
    bool is_continued; // by the previous line
    // For C and C++:
    GArray *blocks;
    int depth;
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

static void scan_fortran(struct scan *scan, const char *text, bool is_fixed)
{
    const char *rest = fortran_directive(text), *start = text + strspn(text, BLANKS);
    if (rest) {
        // Fixed form marks a continuation in column 6, and free form at the end of the line before.
        bool is_marked = *rest && !strchr(BLANKS "0", *rest);
        if (!scan->pragmas->len || !(is_marked || scan->is_continued))
            begin_directive(scan);
        rest += *rest != '\0';
        rest += strspn(rest, BLANKS "&");
        size_t length = strcspn(rest, "&!");
        scan->is_continued = rest[length] == '&';
        extend_directive(scan, rest, length);
    } else if (*start == '#') {
        note_branch(scan, start + 1);
    } else if (*start && *start != '!' && !(is_fixed && strchr("cC*", *text))) {
        end_waiting(scan, scan->line);
    }
}

static void end_blocks(struct scan *scan)
{
    for (guint count; scan->ended_line && (count = scan->blocks->len);) {
        struct block block = g_array_index(scan->blocks, struct block, count - 1);
        if (block.depth < scan->depth)
            break;
        pragma_at(scan, block.index)->end_line = scan->ended_line;
        g_array_set_size(scan->blocks, count - 1);
    }
    scan->ended_line = 0;
}

static void begin_block(struct scan *scan)
{
    end_blocks(scan);
    struct block block = {scan->pragmas->len - 1, scan->depth};
    g_array_append_val(scan->blocks, block);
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
        for (; *text && *text != quote; text++)
            if (*text == '\\' && !*++text) {
                g_snprintf(scan->closer, sizeof scan->closer, "%c", quote);
                break;
            }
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
        add_pragma(scan)->directives = AT_MACRO;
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
