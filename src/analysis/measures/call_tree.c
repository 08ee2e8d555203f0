#include "analysis/measures/call_tree.h"

struct grower {
    const struct recording *recording;
    const struct lines *lines;
    struct stack_frames *frames;
    struct call_tree tree;
    GHashTable *by_text;
};

unsigned call_tree_site(const struct recording *recording, unsigned site)
{
    const struct label *label = recording_label(recording, site, LABEL_PATH);
    return label ? (unsigned)(label - recording->labels) : SITE_NONE;
}

// A parent is always the earlier site.
static unsigned parent_of(const struct recording *recording, unsigned site)
{
    uint64_t parent = recording->labels[site].number;
    return parent < site && (recording->labels[parent].type == LABEL_CALLER ||
                             recording->labels[parent].type == LABEL_PATH)
               ? (unsigned)parent
               : SITE_NONE;
}

// Appends the innermost first.
static void add_steps(struct grower *grower, GArray *steps, unsigned node)
{
    const struct recording *recording = grower->recording;
    unsigned site = node;
    while (recording->labels[site].type != LABEL_NONE)
        site = recording->labels[site].base;
    const struct site *call = &recording->sites[site];
    const GArray *places =
        call->module ? stack_frames_at(grower->frames, call->module, call->address - 1) : NULL;
    guint count = places ? places->len : 0;
    if (recording->labels[node].type == LABEL_PATH) {
        // The directive's own line is the better one. After a tail call it is in another function.
        struct path_step own = {lines_at(grower->lines, node), grower->tree.nodes[node].kind, node};
        g_array_append_val(steps, own);
        const struct place *last = count ? &g_array_index(places, struct place, count - 1) : NULL;
        count -=
            last && (strcmp(last->function, own.place->function) == 0 ||
                     (!own.place->line && g_str_has_prefix(own.place->function, last->function)));
    }
    while (count--)
        g_array_append_vals(
            steps, &(struct path_step){.place = &g_array_index(places, struct place, count)}, 1);
}

// What starts a process or a thread.
static bool is_start_up(const struct path_step *step)
{
    g_autofree char *module = g_path_get_basename(step->place->module);
    return step->kind == KIND_NONE &&
           (strcmp(step->place->function, "_start") == 0 || g_str_has_prefix(module, "libc.so") ||
            g_str_has_prefix(module, "ld-linux"));
}

// What follows a user region may be inlined into the same function as that, and then begins with
// the same calls. Its steps are those from `inner` to `user`, and the region's are the rest.
static void drop_repeated_calls(GArray *backwards, guint inner, guint user)
{
    const struct path_step *steps = &g_array_index(backwards, struct path_step, 0);
    guint repeated = 0;
    for (; repeated + 1 < MIN(user - inner, backwards->len - user); repeated++) {
        const struct place *one = steps[user - 1 - repeated].place,
                           *other = steps[backwards->len - 1 - repeated].place;
        if (one->line != other->line || strcmp(one->function, other->function) != 0)
            break;
    }
    g_array_remove_range(backwards, user - repeated, repeated);
}

static GArray *steps_to(struct grower *grower, unsigned node)
{
    g_autoptr(GArray) backwards = g_array_new(false, false, sizeof(struct path_step));
    for (guint inner = 0; node; node = parent_of(grower->recording, node)) {
        guint before = backwards->len;
        add_steps(grower, backwards, node);
        guint added = backwards->len - before;
        if (before && grower->tree.nodes[node].kind == KIND_USER)
            drop_repeated_calls(backwards, inner, before);
        inner = backwards->len - added;
    }
    GArray *steps = g_array_new(false, false, sizeof(struct path_step));
    for (guint i = backwards->len; i-- > 0;)
        if (steps->len || i == 0 || !is_start_up(&g_array_index(backwards, struct path_step, i)))
            g_array_append_val(steps, g_array_index(backwards, struct path_step, i));
    return steps;
}

static char *describe_steps(const GArray *steps, guint count, bool with_files)
{
    GString *text = g_string_new("");
    for (guint i = 0; i < count; i++) {
        const struct path_step *step = &g_array_index(steps, struct path_step, i);
        const struct place *place = step->place;
        g_autofree char *label = place_label(place);
        g_string_append_printf(text, "%s%s", i ? " > " : "",
                               *place->function ? place->function : "unknown");
        if (place->line && with_files)
            g_string_append_printf(text, " (%s)", label);
        else if (place->line)
            g_string_append_printf(text, ":%u", place->line);
        if (step->kind != KIND_NONE)
            g_string_append_printf(text, " [%s]",
                                   place->name ? place->name : kinds[step->kind].construct);
    }
    return g_string_free(text, false);
}

char *call_path_callers(const struct call_path *path)
{
    return describe_steps(path->steps, path->steps->len - 1, false);
}

static void path_free(void *data)
{
    struct call_path *path = data;
    g_array_unref(path->steps);
    g_free(path->text);
    g_free(path);
}

// Several addresses can have the same lines.
static struct call_path *path_for(struct grower *grower, unsigned node,
                                  const struct construct *construct)
{
    struct tree_node *known = &grower->tree.nodes[node];
    if (known->path)
        return known->path;
    struct call_path *path = g_new0(struct call_path, 1);
    path->construct = construct;
    path->steps = steps_to(grower, node);
    path->text = describe_steps(path->steps, path->steps->len, true);
    char *key = g_strdup_printf("%p %s", (const void *)construct, path->text);
    if ((known->path = g_hash_table_lookup(grower->by_text, key))) {
        path_free(path);
        g_free(key);
    } else {
        g_hash_table_insert(grower->by_text, key, known->path = path);
        g_ptr_array_add(grower->tree.paths, path);
    }
    return known->path;
}

// Other rows at such a site have no address of their own, like a region's last barrier.
static enum kind leading_kind(enum kind kind)
{
    if (kind == KIND_FORK || kind == KIND_FORK_BY_PROGRAM)
        return KIND_MEMBER;
    if (kind == KIND_LEAGUE || kind == KIND_TASK_CREATE)
        return kind == KIND_LEAGUE ? KIND_LEAGUE_MEMBER : KIND_TASK;
    return kind_is_member(kind) || kind == KIND_TASK || kind_is_host(kind) ? kind : KIND_NONE;
}

static void find_kinds(struct grower *grower, const struct replay *replay)
{
    for (uint32_t i = 0; i < replay->rows.count; i++) {
        uint64_t key = replay_row(replay, i)->key;
        unsigned node = call_tree_site(grower->recording, row_site(key));
        if (node && leading_kind(row_kind(key)))
            grower->tree.nodes[node].kind = leading_kind(row_kind(key));
    }
}

static void add_rows(struct grower *grower, const struct run *run, const struct replay *replay,
                     const struct constructs *constructs)
{
    for (uint32_t i = 0; i < replay->rows.count; i++) {
        const struct row *row = replay_row(replay, i);
        unsigned node = call_tree_site(grower->recording, row_site(row->key));
        const struct construct *construct = constructs_find(constructs, row->key);
        if (!node || !construct || !leading_kind(row_kind(row->key)) ||
            leading_kind(row_kind(row->key)) != grower->tree.nodes[node].kind)
            continue;
        struct call_path *path = path_for(grower, node, construct);
        unsigned gives = kinds[row_kind(row->key)].gives;
        path->count += gives & GIVES_COUNT ? row->count : 0;
        path->time_ns += gives & GIVES_TIME ? duration_ns(&run->timebase, row->time) : 0;
        path->wait_ns += gives & GIVES_TIME ? duration_ns(&run->timebase, row->wait) : 0;
    }
}

static int by_time(const void *a, const void *b)
{
    const struct call_path *one = *(void *const *)a, *other = *(void *const *)b;
    return one->time_ns == other->time_ns ? strcmp(one->text, other->text)
                                          : (one->time_ns < other->time_ns ? 1 : -1);
}

static void group_by_construct(struct call_tree *tree)
{
    g_ptr_array_sort(tree->paths, by_time);
    tree->by_construct = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < tree->paths->len; i++) {
        struct call_path *path = tree->paths->pdata[i];
        GPtrArray *own = g_hash_table_lookup(tree->by_construct, path->construct);
        if (!own)
            g_hash_table_insert(tree->by_construct, (void *)path->construct,
                                own = g_ptr_array_new());
        g_ptr_array_add(own, path);
    }
}

struct call_tree call_tree_merge(const struct run *run, const struct constructs *constructs,
                                 const struct lines *lines, struct stack_frames *frames)
{
    const struct recording *recording = run->recording;
    g_autoptr(GHashTable) by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct tree_node *nodes = g_new0(struct tree_node, recording->site_count);
    struct grower grower = {recording,
                            lines,
                            frames,
                            {.paths = g_ptr_array_new_with_free_func(path_free), .nodes = nodes},
                            by_text};
    for (unsigned site = SITE_FIRST; site < recording->site_count; site++) {
        unsigned parent = parent_of(recording, site);
        nodes[site].enclosing =
            recording->labels[parent].type == LABEL_PATH ? parent : nodes[parent].enclosing;
    }
    for (size_t thread = 0; thread < run->thread_count; thread++)
        find_kinds(&grower, run->threads[thread].replay);
    for (size_t thread = 0; thread < run->thread_count; thread++)
        add_rows(&grower, run, run->threads[thread].replay, constructs);
    group_by_construct(&grower.tree);
    return grower.tree;
}

void call_tree_free(struct call_tree *tree)
{
    g_hash_table_unref(tree->by_construct);
    g_ptr_array_unref(tree->paths);
    g_free(tree->nodes);
}
