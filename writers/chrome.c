#include "chrome.h"

#include "output_files.h"
#include "json/values.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <unistd.h>

#define END_FIELDS ",\"ph\":\"E\"}"

enum {
    BUFFER_BYTES = 64 * 1024,
    TRANSFER_BITS = 36,
    MOST_DEVICE_ROWS = 256, // for each thread
};

struct chrome {
    char *path, *unfinished;
    FILE *file;
    _Atomic int error;
    uint64_t origin_unix_ns;
    _Atomic uint64_t
        rows; // given out so far, in all processes: Perfetto takes a thread id to be unique
    // The process that is being written:
    const struct profile *profile;
    unsigned process; // from 1
    uint64_t first_row;
    uint64_t delay_ns;
};

struct open_slice {
    uint64_t shown_task; // the timeline's current task while this slice is the innermost
    bool is_task;        // and opened by a switch
    uint32_t lock;       // that the slice itself holds, as a critical does
};

// Writes one row of the timeline.
struct pen {
    struct chrome *chrome;
    const struct replay *replay;
    uint32_t thread; // its shown number
    GString *text;
    char *prefix;      // of each event
    GHashTable *names; // by row key: an event's fields that name it
    GArray *open;      // of struct open_slice; the first stands for the thread
    uint64_t started_task;
    bool task_has_left;  // so the next switch only returns to what was beneath
    GArray *device_rows; // of struct device_row
    uint64_t row, transfers;
};

// Has work that one thread recorded for a device or a stream, and that does not overlap.
struct device_row {
    struct pen *pen;
    uint64_t device, stream; // 0 for work as the host saw it, else the stream's number + 1
    uint64_t free_from_ns;
};

// The caller frees it.
static char *quoted(const char *bytes)
{
    json_t *value = text(bytes);
    char *dump = json_dumps(value, JSON_ENCODE_ANY);
    json_decref(value);
    return dump;
}

// One call, so that threads' events don't mingle.
static void write_text(struct chrome *chrome, const char *events)
{
    if (chrome->file && !chrome->error && fputs(events, chrome->file) == EOF)
        chrome->error = errno;
}

// Microseconds, with three decimals. printf would take most of an export's time.
static void add_time(GString *text, uint64_t ns)
{
    char digits[32], *end = digits + sizeof digits, *at = end;
    for (int place = 0; ns || place < 4; place++, ns /= 10) {
        if (place == 3)
            *--at = '.';
        *--at = (char)('0' + ns % 10);
    }
    g_string_append_len(text, at, end - at);
}

static void add_event_ns(struct pen *pen, uint64_t ns, const char *fields)
{
    g_string_append(pen->text, pen->prefix);
    add_time(pen->text, pen->chrome->delay_ns + ns);
    g_string_append(pen->text, fields);
    if (pen->text->len >= BUFFER_BYTES) {
        write_text(pen->chrome, pen->text->str);
        g_string_truncate(pen->text, 0);
    }
}

static void add_event(struct pen *pen, uint64_t ticks, const char *fields)
{
    add_event_ns(pen, moment_ns(&pen->chrome->profile->run->timebase, ticks), fields);
}

// An arrow is bound to the slice that is open at each end. Perfetto knows it by its name, its
// categories and a 64-bit number, so the process is one of the categories.
static void add_arrow_end(struct pen *pen, uint64_t ns, bool is_head, const char *name, uint64_t id)
{
    char fields[160];
    snprintf(fields, sizeof fields,
             ",\"ph\":%s,\"cat\":\"arrow,process%u\",\"name\":\"%s\",\"id\":\"0x%" PRIx64 "\"}",
             is_head ? "\"f\",\"bp\":\"e\"" : "\"s\"", pen->chrome->process, name, id);
    add_event_ns(pen, ns, fields);
}

static const char *begin_fields(struct pen *pen, uint64_t key)
{
    char *fields = g_hash_table_lookup(pen->names, GSIZE_TO_POINTER(key));
    if (fields)
        return fields;
    const struct kind_info *kind = &kinds[row_kind(key)];
    g_autofree char *region =
        region_label(pen->chrome->profile->lines, row_kind(key), row_site(key));
    g_autofree char *name = quoted(region);
    fields = g_strdup_printf(",\"ph\":\"B\",\"cat\":\"%s\",\"name\":%s}",
                             kind->construct ? kind->construct : "tool", name);
    g_hash_table_insert(pen->names, GSIZE_TO_POINTER(key), fields);
    return fields;
}

static struct open_slice *innermost(const struct pen *pen)
{
    return &g_array_index(pen->open, struct open_slice, pen->open->len - 1);
}

static void open_slice(struct pen *pen, uint64_t time, uint64_t key, struct open_slice slice)
{
    add_event(pen, time, begin_fields(pen, key));
    g_array_append_val(pen->open, slice);
}

static void close_slice(struct pen *pen, uint64_t time, const char *fields)
{
    if (pen->open->len == 1)
        return;
    pen->task_has_left = innermost(pen)->is_task;
    g_array_set_size(pen->open, pen->open->len - 1);
    add_event(pen, time, fields);
}

static void enter(void *self, uint64_t time, uint32_t row)
{
    struct pen *pen = self;
    uint64_t key = replay_row(pen->replay, row)->key;
    bool is_member = kind_is_member(row_kind(key));
    // A task that is not on the replay's stack yet is entered for the first time.
    if (pen->started_task && pen->started_task != pen->replay->frames[pen->replay->is.task].id)
        add_arrow_end(pen, moment_ns(&pen->chrome->profile->run->timebase, time), true, "task",
                      pen->started_task);
    else
        open_slice(pen, time, key,
                   (struct open_slice){.shown_task = is_member ? 0 : innermost(pen)->shown_task});
    pen->started_task = 0;
}

static void leave(void *self, uint64_t time, uint32_t row)
{
    (void)row;
    close_slice(self, time, END_FIELDS);
}

static void leave_unfinished(void *self, uint64_t time, uint32_t row)
{
    (void)row;
    close_slice(self, time, ",\"ph\":\"E\",\"args\":{\"unfinished\":true}}");
}

static void create_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    (void)team;
    struct pen *pen = self;
    add_arrow_end(pen, moment_ns(&pen->chrome->profile->run->timebase, time), false, "task", task);
}

// Slices must nest on their thread, so each part of a suspended task is one of its own.
static void switch_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    (void)team;
    struct pen *pen = self;
    const struct open_slice *top = innermost(pen);
    pen->started_task = 0;
    if (!pen->task_has_left && top->is_task && task == top[-1].shown_task) {
        leave(pen, time, 0);
    } else if (!pen->task_has_left) {
        open_slice(pen, time, row_key(KIND_TASK, id_site(task)),
                   (struct open_slice){.shown_task = task, .is_task = true});
        pen->started_task = task;
    }
    pen->task_has_left = false;
}

// Holds overlap, and can end on another thread, so each is an asynchronous slice.
static void add_hold_end(struct pen *pen, uint64_t time, bool is_begin, uint32_t lock,
                         uint32_t order)
{
    char fields[192];
    snprintf(fields, sizeof fields,
             ",\"ph\":\"%c\",\"cat\":\"lock,process%u\",\"name\":\"lock held\",\"id\":\"0x%" PRIx64
             "\",\"args\":{\"lock\":%u,\"%s\":%u}}",
             is_begin ? 'b' : 'e', pen->chrome->process, (uint64_t)lock << 32 | order, lock,
             is_begin ? "set by thread" : "unset by thread", pen->thread);
    add_event(pen, time, fields);
}

static void acquire(void *self, uint64_t time, uint32_t lock, uint32_t order)
{
    struct pen *pen = self;
    if (pen->replay->top->kind != KIND_LOCK)
        innermost(pen)->lock = lock;
    else if (lock)
        add_hold_end(pen, time, true, lock, order);
}

static void release(void *self, uint64_t time, uint32_t lock, uint32_t order)
{
    if (lock && lock != innermost(self)->lock)
        add_hold_end(self, time, false, lock, order);
}

static void skip_time(void *self, uint64_t time)
{
    (void)self, (void)time;
}

static void skip_number(void *self, uint64_t time, uint32_t number)
{
    (void)self, (void)time, (void)number;
}

static void skip_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    (void)self, (void)time, (void)team, (void)task;
}

// Perfetto gives id 0 a meaning of its own, so `row` counts from 1.
static struct pen *pen_new(struct chrome *chrome, uint64_t row, const char *name)
{
    struct pen pen = {.chrome = chrome,
                      .row = row,
                      .text = g_string_new(""),
                      .prefix = g_strdup_printf(
                          ",\n{\"pid\":%u,\"tid\":%" PRIu64 ",\"ts\":", chrome->process, row),
                      .names = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                      .open = g_array_new(false, true, sizeof(struct open_slice))};
    g_array_set_size(pen.open, 1);
    g_autofree char *fields =
        g_strdup_printf(",\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":\"%s\"}}", name);
    add_event_ns(&pen, 0, fields);
    return g_memdup2(&pen, sizeof pen);
}

static void pen_finish(struct pen *pen)
{
    write_text(pen->chrome, pen->text->str);
    g_string_free(pen->text, true);
    g_hash_table_unref(pen->names);
    g_array_unref(pen->open);
    g_free(pen->prefix);
    g_free(pen);
}

// NULL if there are too many.
static struct device_row *device_row_for(struct pen *host, unsigned site, uint64_t begin_ns)
{
    const struct recording *recording = host->chrome->profile->recording;
    const struct label *device = recording_label(recording, site, LABEL_DEVICE);
    const struct label *stream = recording_label(recording, site, LABEL_STREAM);
    if (!device)
        return NULL;
    struct device_row wanted = {.device = (uint32_t)device->number,
                                .stream = stream ? stream->number + 1 : 0};
    GArray *rows = host->device_rows;
    for (guint i = 0; i < rows->len; i++) {
        struct device_row *row = &g_array_index(rows, struct device_row, i);
        if (row->device == wanted.device && row->stream == wanted.stream &&
            row->free_from_ns <= begin_ns)
            return row;
    }
    if (rows->len == MOST_DEVICE_ROWS)
        return NULL;
    g_autofree char *name =
        g_strdup_printf("device %" PRIu64 ", %s %" PRIu64, wanted.device,
                        stream ? "stream" : "for thread", stream ? stream->number : host->thread);
    wanted.pen = pen_new(host->chrome, ++host->chrome->rows, name);
    g_array_append_val(rows, wanted);
    return &g_array_index(rows, struct device_row, rows->len - 1);
}

// The host's own slice of a transfer is still open. Viewers sort events by their time.
static void draw_on_device(void *self, const struct device_work *work)
{
    struct pen *host = self;
    const struct timebase *timebase = &host->chrome->profile->run->timebase;
    uint64_t begin = moment_ns(timebase, work->begin),
             end = MAX(begin, moment_ns(timebase, work->end));
    struct device_row *row = device_row_for(host, row_site(work->key), begin);
    if (!row)
        return;
    enum kind kind = row_kind(work->key);
    add_event_ns(row->pen, begin, begin_fields(host, work->key));
    if (kind >= KIND_TRANSFER_TO && kind <= KIND_TRANSFER_PEER) {
        uint64_t id = host->row << TRANSFER_BITS | ++host->transfers;
        add_arrow_end(kind == KIND_TRANSFER_FROM ? row->pen : host, begin, false, "transfer", id);
        add_arrow_end(kind == KIND_TRANSFER_FROM ? host : row->pen, end, true, "transfer", id);
    }
    char fields[64];
    snprintf(fields, sizeof fields, ",\"ph\":\"E\",\"args\":{\"bytes\":%" PRIu64 "}}", work->bytes);
    add_event_ns(row->pen, end, kind_is_kernel(kind) ? END_FIELDS : fields);
    row->free_from_ns = end;
}

static void *begin_thread(void *self, size_t index, const struct replay *replay)
{
    struct chrome *chrome = self;
    g_autofree char *name = run_thread_name(chrome->profile->run, index);
    struct pen *pen = pen_new(chrome, chrome->first_row + index, name);
    pen->replay = replay;
    pen->thread = chrome->profile->run->threads[index].number;
    pen->device_rows = g_array_new(false, false, sizeof(struct device_row));
    return pen;
}

static void end_thread(void *drawn, const struct replay *replay)
{
    (void)replay;
    struct pen *pen = drawn;
    for (guint i = 0; i < pen->device_rows->len; i++)
        pen_finish(g_array_index(pen->device_rows, struct device_row, i).pen);
    g_array_unref(pen->device_rows);
    pen_finish(pen);
}

struct chrome *chrome_begin(const char *results, uint64_t origin_unix_ns)
{
    struct chrome *chrome = g_new0(struct chrome, 1);
    chrome->origin_unix_ns = origin_unix_ns;
    chrome->path = g_build_filename(results, output_file(OUTPUT_CHROME), NULL);
    // Reports take turns, so whatever is there is a killed one's.
    chrome->unfinished = g_build_filename(results, ".chrome-unfinished", NULL);
    unlink(chrome->unfinished);
    chrome->file = fopen(chrome->unfinished, "wxe");
    chrome->error = chrome->file ? 0 : errno;
    write_text(chrome, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
    return chrome;
}

void chrome_add_process(struct chrome *chrome, const struct profile *profile, const char *name)
{
    static const struct timeline timeline = {
        .enter = enter,
        .leave = leave,
        .enter_critical_task = enter,
        .leave_unfinished = leave_unfinished,
        .fork = skip_number,
        .join = skip_time,
        .team_begin = skip_number,
        .team_end = skip_number,
        .task_create = create_task,
        .task_switch = switch_task,
        .task_complete = skip_task,
        .acquire = acquire,
        .release = release,
        .device_work = draw_on_device,
    };
    uint64_t start = run_start_unix_ns(profile->run);
    chrome->profile = profile;
    chrome->process++;
    chrome->first_row = chrome->rows + 1;
    chrome->rows += profile->run->thread_count;
    chrome->delay_ns = start - MIN(start, chrome->origin_unix_ns);
    g_autofree char *label = quoted(name);
    g_autofree char *event = g_strdup_printf(
        "%s\n{\"pid\":%u,\"ph\":\"M\",\"name\":\"process_name\",\"args\":{\"name\":%s}}",
        chrome->process > 1 ? "," : "", chrome->process, label);
    write_text(chrome, event);
    if (!chrome->error)
        run_redraw(profile->run, &(struct canvas){&timeline, chrome, begin_thread, end_thread});
}

int chrome_finish(struct chrome *chrome)
{
    write_text(chrome, "\n]}\n");
    int error = chrome->error;
    if (chrome->file && fclose(chrome->file) != 0 && !error)
        error = errno;
    if (!error && rename(chrome->unfinished, chrome->path) != 0)
        error = errno;
    unlink(chrome->unfinished);
    g_free(chrome->unfinished);
    g_free(chrome->path);
    g_free(chrome);
    return error;
}

void chrome_discard(struct chrome *chrome)
{
    chrome->error = ECANCELED;
    chrome_finish(chrome);
}
