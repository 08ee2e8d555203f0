// Writes one thread's events.
#include "otf2/devices.h"

enum {
    PROGRAM_REGION = 0,
};

struct pen {
    const struct trace *trace;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    struct dial dial;
    uint32_t thread; // index
    uint32_t number;
    bool draws_teams;
    uint32_t ranked_team, rank; // the thread's rank, in the team last asked about
    struct {
        uint8_t count;
        bool is_fresh, has_late; // since the last metric event
        OTF2_Type types[COUNTER_LIMIT];
        OTF2_MetricValue totals[COUNTER_LIMIT];
        uint64_t late[COUNTER_LIMIT];
    } counters;
};

static OTF2_TimeStamp stamp(const struct pen *pen, uint64_t ticks)
{
    return dial_read(&pen->dial, ticks);
}

// After a failure each further event would try to flush again.
#define WRITE(event, pen, attributes, ticks, ...)                                                  \
    do {                                                                                           \
        if (!archive_has_failed())                                                                 \
            OTF2_EvtWriter_##event((pen)->writer, attributes, stamp(pen, ticks), __VA_ARGS__);     \
    } while (0)

static void count(void *self, unsigned counter, uint64_t growth, bool is_late)
{
    struct pen *pen = self;
    *(is_late ? &pen->counters.late[counter] : &pen->counters.totals[counter].unsigned_int) +=
        growth;
    pen->counters.has_late |= is_late;
    pen->counters.is_fresh = pen->counters.count > 0;
}

static __attribute__((cold, noinline)) void write_totals(struct pen *pen, uint64_t time)
{
    WRITE(Metric, pen, NULL, time, COUNTERS_METRIC, pen->counters.count, pen->counters.types,
          pen->counters.totals);
    pen->counters.is_fresh = pen->counters.has_late;
    for (unsigned i = 0; pen->counters.has_late && i < COUNTER_LIMIT; i++)
        pen->counters.totals[i].unsigned_int += pen->counters.late[i];
    if (pen->counters.has_late)
        memset(pen->counters.late, 0, sizeof pen->counters.late);
    pen->counters.has_late = false;
}

// The counters' running totals go just before the event at which they were read.
static inline struct pen *after_totals(void *self, uint64_t time)
{
    struct pen *pen = self;
    if (G_UNLIKELY(pen->counters.is_fresh))
        write_totals(pen, time);
    return pen;
}

static void enter(void *self, uint64_t time, uint32_t row)
{
    struct pen *pen = after_totals(self, time);
    WRITE(Enter, pen, NULL, time, row);
}

static void leave(void *self, uint64_t time, uint32_t row)
{
    struct pen *pen = after_totals(self, time);
    WRITE(Leave, pen, NULL, time, row);
}

// Writing an event empties the list again.
static OTF2_AttributeList *flagged(const struct pen *pen, OTF2_AttributeRef attribute)
{
    OTF2_AttributeList_AddUint8(pen->attributes, attribute, 1);
    return pen->attributes;
}

static void enter_critical_task(void *self, uint64_t time, uint32_t row)
{
    struct pen *pen = after_totals(self, time);
    WRITE(Enter, pen, flagged(self, ATTRIBUTE_CRITICAL_PATH), time, row);
}

static void leave_unfinished(void *self, uint64_t time, uint32_t row)
{
    struct pen *pen = after_totals(self, time);
    WRITE(Leave, pen, flagged(self, ATTRIBUTE_UNFINISHED), time, row);
}

static void fork_team(void *self, uint64_t time, uint32_t requested)
{
    struct pen *pen = self;
    after_totals(pen, time);
    if (pen->draws_teams)
        WRITE(ThreadFork, pen, NULL, time, OTF2_PARADIGM_OPENMP, requested);
}

static void join_team(void *self, uint64_t time)
{
    struct pen *pen = self;
    if (pen->draws_teams)
        WRITE(ThreadJoin, pen, NULL, time, OTF2_PARADIGM_OPENMP);
}

static void begin_team(void *self, uint64_t time, uint32_t team)
{
    struct pen *pen = self;
    if (pen->draws_teams && team)
        WRITE(ThreadTeamBegin, pen, NULL, time, team - 1);
}

static void end_team(void *self, uint64_t time, uint32_t team)
{
    struct pen *pen = self;
    if (pen->draws_teams && team)
        WRITE(ThreadTeamEnd, pen, NULL, time, team - 1);
}

static uint32_t rank_in(const struct run *run, uint32_t team_id, uint32_t number)
{
    const struct team *team = run->join->teams->pdata[team_id - 1];
    uint32_t rank = 0;
    while (rank + 1 < team->size && run->recording->threads[team->threads[rank]].number != number)
        rank++;
    return rank;
}

struct task_name {
    OTF2_CommRef team;
    uint32_t creator, generation;
};

static inline __attribute__((always_inline)) struct task_name
name_task(struct pen *pen, uint32_t team, uint64_t task)
{
    const struct run *run = pen->trace->run;
    if (!team)
        team = run->join->threads[pen->thread].solo_team;
    if (task && id_thread(task) != pen->number)
        return (struct task_name){team - 1, rank_in(run, team, id_thread(task)), id_serial(task)};
    if (team != pen->ranked_team) {
        pen->ranked_team = team;
        pen->rank = rank_in(run, team, pen->number);
    }
    return (struct task_name){team - 1, pen->rank, id_serial(task)};
}

static void create_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    struct task_name name = name_task(self, team, task);
    WRITE(ThreadTaskCreate, (struct pen *)self, NULL, time, name.team, name.creator,
          name.generation);
}

static void switch_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    struct task_name name = name_task(self, team, task);
    WRITE(ThreadTaskSwitch, (struct pen *)self, NULL, time, name.team, name.creator,
          name.generation);
}

static void complete_task(void *self, uint64_t time, uint32_t team, uint64_t task)
{
    struct task_name name = name_task(self, team, task);
    WRITE(ThreadTaskComplete, (struct pen *)self, NULL, time, name.team, name.creator,
          name.generation);
}

static void acquire(void *self, uint64_t time, uint32_t lock, uint32_t order)
{
    WRITE(ThreadAcquireLock, (struct pen *)self, NULL, time, OTF2_PARADIGM_OPENMP, lock - 1, order);
}

static void release(void *self, uint64_t time, uint32_t lock, uint32_t order)
{
    WRITE(ThreadReleaseLock, (struct pen *)self, NULL, time, OTF2_PARADIGM_OPENMP, lock - 1, order);
}

static void draw_on_device(void *self, const struct device_work *work)
{
    struct pen *pen = self;
    lanes_draw(pen->trace, pen->thread, work, stamp(pen, work->begin), stamp(pen, work->end),
               pen->attributes);
}

static void *begin_thread(void *self, size_t index, const struct replay *replay)
{
    const struct trace *trace = self;
    const struct run *run = trace->run;
    struct pen pen = {.trace = trace,
                      .writer = OTF2_Archive_GetEvtWriter(trace->archive, location_id(run, index)),
                      .attributes = OTF2_AttributeList_New(),
                      .dial = dial_new(&run->timebase, trace->start, run->timeline_end),
                      .thread = (uint32_t)index,
                      .number = replay->thread,
                      .draws_teams = !run->join->teams_conflict};
    const char *names[COUNTER_LIMIT];
    pen.counters.count = (uint8_t)counter_names(run->recording, names);
    memset(pen.counters.types, OTF2_TYPE_UINT64, sizeof pen.counters.types);
    if (run->join->threads[index].is_main)
        OTF2_EvtWriter_Enter(pen.writer, NULL, trace->start, PROGRAM_REGION);
    return g_memdup2(&pen, sizeof pen);
}

void events_close(const struct trace *trace, OTF2_EvtWriter *writer, struct location *location)
{
    OTF2_EvtWriter_GetNumberOfEvents(writer, &location->events);
    // The global reader of OTF2 3.0 uses freed memory if a location has no event.
    if (!location->events) {
        OTF2_EvtWriter_MeasurementOnOff(writer, NULL, trace->start, OTF2_MEASUREMENT_ON);
        location->events++;
    }
    OTF2_Archive_CloseEvtWriter(trace->archive, writer);
}

static void end_thread(void *drawn, const struct replay *replay)
{
    g_autofree struct pen *pen = drawn;
    const struct trace *trace = pen->trace;
    if (trace->run->join->threads[pen->thread].is_main)
        leave(pen, UINT64_MAX, PROGRAM_REGION);
    OTF2_AttributeList_Delete(pen->attributes);
    if (archive_has_failed())
        return;
    struct location *location = &trace->locations[pen->thread];
    location->row_count = replay->rows.count;
    location->row_keys = g_new(uint64_t, location->row_count);
    for (uint32_t i = 0; i < location->row_count; i++)
        location->row_keys[i] = replay_row(replay, i)->key;
    events_close(trace, pen->writer, location);
    lanes_close(trace, pen->thread);
}

struct canvas events_canvas(struct trace *trace)
{
    static const struct timeline timeline = {
        .enter = enter,
        .leave = leave,
        .enter_critical_task = enter_critical_task,
        .leave_unfinished = leave_unfinished,
        .fork = fork_team,
        .join = join_team,
        .team_begin = begin_team,
        .team_end = end_team,
        .task_create = create_task,
        .task_switch = switch_task,
        .task_complete = complete_task,
        .acquire = acquire,
        .release = release,
        .device_work = draw_on_device,
        .count = count,
    };
    return (struct canvas){&timeline, trace, begin_thread, end_thread};
}
