#include "folded.h"

#include "support/order.h"
#include "support/tables.h"
#include "support/text.h"

#include <inttypes.h>

enum {
    WORK,
    WAIT,
    PARTS,
    NS_PER_US = 1000,
};

// A path's time without that of the paths inside it. Site 0 stands for the serial code.
struct own_time {
    uint64_t site;
    uint64_t ns[PARTS];
};

static void split(const struct profile *profile, uint64_t time, uint64_t wait, uint64_t ns[PARTS])
{
    ns[WAIT] = duration_ns(&profile->run->timebase, MIN(wait, time));
    ns[WORK] = duration_ns(&profile->run->timebase, time) - ns[WAIT];
}

// 0 outside any region.
static unsigned region_around(const struct tree_node *nodes, unsigned site)
{
    while (site && !kind_is_member(nodes[site].kind))
        site = nodes[site].enclosing;
    return site;
}

static void put_in(struct table *times, unsigned site, const uint64_t ns[PARTS])
{
    struct own_time *time = tables_entry(times, site);
    time->ns[WORK] += ns[WORK];
    time->ns[WAIT] += ns[WAIT];
}

// From `site` outwards as far as its region. Leaves in `ns` what those don't have.
static void take_out(struct table *times, const struct tree_node *nodes, unsigned site,
                     uint64_t ns[PARTS])
{
    for (bool is_last = false; !is_last && (ns[WORK] || ns[WAIT]); site = nodes[site].enclosing) {
        struct own_time *outer = tables_find(times, site);
        for (int part = 0; outer && part < PARTS; part++) {
            uint64_t taken = MIN(ns[part], outer->ns[part]);
            outer->ns[part] -= taken;
            ns[part] -= taken;
        }
        is_last = !site || kind_is_member(nodes[site].kind);
    }
}

// A task's time is no part of another's, so it lies in what surrounds the outermost of them.
static unsigned creator_of_task(const struct tree_node *nodes, unsigned task)
{
    for (unsigned site = task; site && !kind_is_member(nodes[site].kind);
         site = nodes[site].enclosing)
        if (nodes[site].kind == KIND_TASK)
            task = site;
    return nodes[task].enclosing;
}

enum pass {
    PASS_ADD,
    PASS_TAKE_OUT_NESTED,
    PASS_TAKE_OUT_TASKS,
    PASSES,
};

// A task may run anywhere in its region, so all of them are first counted as the region's.
static void add_row(const struct profile *profile, struct table *times, const struct row *row,
                    unsigned site, const uint64_t ns[PARTS])
{
    put_in(times, site, ns);
    if (!kind_is_host(row_kind(row->key)))
        return;
    uint64_t hosted[PARTS];
    split(profile, row->hosted_time, row->hosted_wait, hosted);
    put_in(times, region_around(profile->call_tree.nodes, site), hosted);
    take_out(times, profile->call_tree.nodes, site, hosted);
}

static void visit_row(const struct profile *profile, struct table *times, const struct row *row,
                      enum pass pass)
{
    const struct tree_node *nodes = profile->call_tree.nodes;
    unsigned site = call_tree_site(profile->recording, row_site(row->key));
    enum kind kind = row_kind(row->key), own = site ? nodes[site].kind : KIND_NONE;
    uint64_t ns[PARTS];
    split(profile, row->time, row->wait, ns);
    if (!site || !nodes[site].path)
        return;
    // Of a region, only the primary's part lies in what forked it.
    bool is_nested = kind_is_member(own) ? kinds[kind].gives & GIVES_TEAM_SIZE : kind == own;
    if (pass == PASS_ADD && kind == own) {
        add_row(profile, times, row, site, ns);
    } else if (pass == PASS_TAKE_OUT_NESTED && is_nested && own != KIND_TASK) {
        take_out(times, nodes, nodes[site].enclosing, ns);
    } else if (pass == PASS_TAKE_OUT_TASKS && is_nested && own == KIND_TASK) {
        take_out(times, nodes, region_around(nodes, site), ns);
        // The folds of earlier releases don't say where tasks ran.
        take_out(times, nodes, creator_of_task(nodes, site), ns);
    }
}

static void append_frame(GString *stack, const char *name)
{
    g_autofree char *safe = text_for_terminal(*name ? name : "unknown");
    g_string_append_printf(stack, "%s%s", stack->len ? ";" : "", g_strdelimit(safe, ";", ','));
}

// A construct's body is a function of the same name as the one that it is in.
static char *stack_of(const struct profile *profile, const struct call_path *path)
{
    GString *stack = g_string_new("");
    g_autofree char *program = g_path_get_basename(profile->recording->info.program);
    append_frame(stack, program);
    const char *owner = NULL;
    for (guint i = 0; path && i < path->steps->len; i++) {
        const struct path_step *step = &g_array_index(path->steps, struct path_step, i);
        if (g_strcmp0(owner, step->place->function) != 0) {
            append_frame(stack, step->place->function);
            owner = NULL;
        }
        if (step->kind != KIND_NONE) {
            g_autofree char *label = region_label(profile->lines, step->kind, step->site);
            append_frame(stack, label);
            owner = step->place->function;
        }
    }
    return g_string_free(stack, false);
}

static void add_thread(const struct profile *profile, size_t index, struct own_time *totals)
{
    const struct replay *replay = profile->run->threads[index].replay;
    struct table times;
    tables_start(&times, sizeof(struct own_time));
    if (replay->is.thread_type == THREAD_INITIAL && !replay->is.is_helper) {
        struct thread_time time = thread_time_of(profile->run, index);
        struct own_time *serial = tables_entry(&times, SITE_NONE);
        serial->ns[WORK] = time.ns[ACTIVITY_USEFUL] + time.ns[ACTIVITY_RUNTIME];
        serial->ns[WAIT] = time.ns[ACTIVITY_WAIT] + time.ns[ACTIVITY_LOCK];
    }
    for (enum pass pass = 0; pass < PASSES; pass++)
        for (uint32_t i = 0; i < replay->rows.count; i++)
            visit_row(profile, &times, replay_row(replay, i), pass);
    for (uint32_t i = 0; i < times.count; i++) {
        const struct own_time *time = table_at(&times, i);
        totals[time->site].ns[WORK] += time->ns[WORK];
        totals[time->site].ns[WAIT] += time->ns[WAIT];
    }
    table_free(&times);
}

static gboolean write_line(void *stack, void *ns, void *text)
{
    g_string_append_printf(text, "%s %" PRIu64 "\n", (const char *)stack,
                           ((uint64_t)GPOINTER_TO_SIZE(ns) + NS_PER_US - 1) / NS_PER_US);
    return false;
}

char *folded_text(const struct profile *profile)
{
    size_t sites = profile->recording->site_count;
    struct own_time *totals = g_new0(struct own_time, sites);
    for (size_t thread = 0; thread < profile->run->thread_count; thread++)
        add_thread(profile, thread, totals);
    g_autoptr(GTree) lines = tree_by_text(NULL);
    for (size_t site = 0; site < sites; site++)
        for (int part = 0; part < PARTS; part++) {
            if (!totals[site].ns[part])
                continue;
            g_autofree char *stack = stack_of(profile, profile->call_tree.nodes[site].path);
            char *line = g_strconcat(stack, part == WAIT ? ";[waiting]" : "", NULL);
            size_t before = GPOINTER_TO_SIZE(g_tree_lookup(lines, line));
            g_tree_insert(lines, line, GSIZE_TO_POINTER(before + totals[site].ns[part]));
        }
    g_free(totals);
    GString *text = g_string_new("");
    g_tree_foreach(lines, write_line, text);
    return g_string_free(text, false);
}
