// The replay's stack of open intervals, and its clocks. Like its siblings, this is inlined into the
// one decoding loop.
#pragma once

#include "replay/replay.h"

enum mode {
    MODE_FOLD,
    MODE_ASK, // needs the rows' keys, but none of their figures
    MODE_DRAW,
};

#define ASKS (REPLAY_MODE == MODE_ASK)
#define HOOKED(r, hook) (REPLAY_MODE == MODE_DRAW && (r)->hooks.hook != NULL)

#define DRAW(r, event, ...)                                                                        \
    do {                                                                                           \
        if (HOOKED(r, timeline))                                                                   \
            (r)->hooks.timeline->event((r)->hooks.drawn, __VA_ARGS__);                             \
    } while (0)

// Unoptimised, as for the sanitizers, the loop with everything inlined takes minutes to compile.
#ifdef __OPTIMIZE__
#define HOT static inline __attribute__((always_inline))
#else
#define HOT static inline
#endif
#define RARELY(condition) __builtin_expect(!!(condition), 0)

// Closes the top frame, whatever it is, and counts no repair.
static void close_top(struct replay *r);

HOT struct reply next_reply(struct replay *r, enum question_type type, uint64_t subject)
{
    if (REPLAY_MODE != MODE_DRAW || !reply_size(type))
        return (struct reply){0};
    struct reply_source *source = r->hooks.replies[topic_of(type, subject)];
    if (RARELY(source->at >= source->end))
        source->refill(source);
    struct reply reply = reply_decode(source->at, type);
    source->at += reply_size(type);
    return reply;
}

HOT void put_question(struct replay *r, uint64_t time, enum question_type type, uint64_t subject,
                      uint64_t detail, uint64_t extra)
{
    struct question_queue *queue = &r->hooks.questions[topic_of(type, subject)];
    if (RARELY(queue->end == queue->limit))
        queue->grow(queue);
    __builtin_prefetch(queue->end + 16, 1); // the join read them on another CPU
    *queue->end++ = (struct question){
        time, r->is.spent[ACTIVITY_USEFUL], subject, detail, (uint32_t)extra, (uint16_t)type,
        false};
}

HOT struct reply ask_at(struct replay *r, uint64_t time, enum question_type type, uint64_t subject,
                        uint64_t detail, uint64_t extra)
{
    if (ASKS && type >= ASK_RELEASE && RARELY(r->is_between_regions)) {
        r->is_between_regions = false;
        put_question(r, r->is.now, ASK_ELSEWHERE, 0, 0, 0);
    }
    if (ASKS)
        put_question(r, time, type, subject, detail, extra);
    return next_reply(r, type, subject);
}

HOT struct reply ask(struct replay *r, enum question_type type, uint64_t subject, uint64_t detail,
                     uint64_t extra)
{
    return ask_at(r, r->is.now, type, subject, detail, extra);
}

// Time never runs backwards, whatever the records say.
HOT void advance_as(struct replay *r, uint64_t time, unsigned activity)
{
    if (HOOKED(r, sampler) && RARELY(time >= r->hooks.sampler->next))
        r->hooks.sampler->take(r->hooks.sampler, r, time, activity);
    if (RARELY(time < r->is.now))
        return;
    r->is.spent[activity] += time - r->is.now;
    r->is.now = time;
}

HOT void advance(struct replay *r, uint64_t time)
{
    advance_as(r, time, r->top->activity);
}

HOT uint64_t program_clock(const struct replay *r)
{
    return r->is.now - r->is.spent[ACTIVITY_TOOL];
}

// The two clocks of the current task stand still while it is suspended.
HOT uint64_t task_clock(const struct replay *r)
{
    return program_clock(r) - r->is.hidden_time;
}

HOT uint64_t wait_clock(const struct replay *r)
{
    return r->is.spent[ACTIVITY_WAIT] + r->is.spent[ACTIVITY_LOCK] - r->is.hidden_wait;
}

static __attribute__((noinline)) uint32_t add_entry(struct replay *r, struct table *table,
                                                    uint64_t key)
{
    uint32_t index = table_add(table, key);
    if (index == TABLE_ABSENT)
        longjmp(r->out_of_memory, 1);
    return index;
}

HOT void *entry_for(struct replay *r, struct table *table, uint64_t key)
{
    uint32_t index = table_find(table, key);
    return table_at(table, RARELY(index == TABLE_ABSENT) ? add_entry(r, table, key) : index);
}

static __attribute__((noinline)) uint32_t find_row(struct replay *r, uint64_t key)
{
    uint32_t index = table_find(&r->rows, key);
    if (index == TABLE_ABSENT) {
        index = add_entry(r, &r->rows, key);
        replay_row(r, index)->min = UINT64_MAX;
    }
    return index;
}

HOT uint32_t row_for(struct replay *r, enum kind kind, unsigned site)
{
    struct recent_row *recent = &r->recent_rows[(site * 7 + kind) % RECENT_ROWS];
    uint32_t key = (uint32_t)row_key(kind, site);
    if (RARELY(recent->key != key))
        *recent = (struct recent_row){key, find_row(r, key)};
    return recent->index;
}

HOT uint32_t tally(struct replay *r, enum kind kind, unsigned site)
{
    uint32_t index = row_for(r, kind, site);
    if (!ASKS)
        replay_row(r, index)->count++;
    return index;
}

static inline void untally(struct replay *r, enum kind kind, unsigned site)
{
    uint32_t index = row_for(r, kind, site);
    replay_row(r, index)->count--;
}

HOT void sample(struct row *row, uint64_t duration)
{
    if (ASKS)
        return;
    row->min = duration < row->min ? duration : row->min;
    row->max = duration > row->max ? duration : row->max;
}

HOT uint64_t frame_key(const struct replay *r, const struct frame *frame)
{
    return replay_row(r, frame->row)->key;
}

HOT unsigned frame_site(const struct replay *r, const struct frame *frame)
{
    return row_site(frame_key(r, frame));
}

HOT uint32_t depth(const struct replay *r)
{
    return (uint32_t)(r->top - r->frames);
}

// The frame of the explicit or implicit task that is running.
HOT struct frame *current_task(const struct replay *r)
{
    return &r->frames[r->is.task];
}

HOT struct frame *current_team(const struct replay *r)
{
    return &r->frames[r->is.team];
}

// Invalidates pointers to frames.
HOT struct frame *push(struct replay *r, enum kind kind, enum family family, uint32_t row,
                       enum activity activity)
{
    if (RARELY(r->top + 1 == r->frames_end) && !replay_reserve_frames(r, 2 * (size_t)depth(r)))
        longjmp(r->out_of_memory, 1);
    struct frame *frame = ++r->top;
    if (!ASKS) {
        frame->begin = task_clock(r);
        frame->waited = wait_clock(r);
    }
    frame->row = row;
    frame->kind = (uint8_t)kind;
    frame->family = (uint8_t)family;
    frame->activity = (uint8_t)activity;
    frame->flags = 0;
    return frame;
}

HOT struct frame *enter(struct replay *r, enum kind kind, enum family family, unsigned site,
                        enum activity activity)
{
    uint32_t row = tally(r, kind, site);
    DRAW(r, enter, r->is.now, row);
    return push(r, kind, family, row, activity);
}

// Books the top frame's time and removes it. Returns that time.
HOT uint64_t pop(struct replay *r)
{
    const struct frame *frame = r->top--;
    if (ASKS)
        return 0;
    struct row *row = replay_row(r, frame->row);
    uint64_t time = task_clock(r) - frame->begin;
    row->time += time;
    row->wait += wait_clock(r) - frame->waited;
    return time;
}

HOT void draw_leave(struct replay *r, const struct frame *frame)
{
    if (RARELY(frame->flags & FRAME_UNFINISHED))
        DRAW(r, leave_unfinished, r->is.now, frame->row);
    else
        DRAW(r, leave, r->is.now, frame->row);
}

HOT void leave(struct replay *r)
{
    const struct frame *frame = r->top;
    draw_leave(r, frame);
    uint64_t duration = pop(r);
    // What began on another thread gets its duration from the record before its end.
    if (RARELY(frame->flags & FRAME_RESUMED) && r->is.whole_duration_at == r->is.events)
        duration = r->is.whole_duration;
    if (!RARELY(frame->flags & FRAME_SPLITTER))
        sample(replay_row(r, frame->row), duration);
}

// Closes the frames above `index`, whose ends never came.
HOT void unwind_to(struct replay *r, uint32_t index)
{
    while (RARELY(r->top > &r->frames[index])) {
        r->is.repairs[REPAIR_MISSING_END]++;
        close_top(r);
    }
}

// Between a fork and its primary's task, or that and the join, no other task or fork can begin.
HOT void close_idle_fork(struct replay *r)
{
    const struct frame *fork = r->frames + r->idle_fork;
    if (RARELY(r->idle_fork > r->is.task) && fork <= r->top && fork->family == FAMILY_FORK &&
        !(fork->flags & FRAME_HIDDEN))
        unwind_to(r, r->idle_fork - 1);
}

// Something without duration.
static inline void mark(struct replay *r, uint64_t time, enum kind kind, unsigned site)
{
    advance(r, time);
    uint32_t row = tally(r, kind, site);
    DRAW(r, enter, r->is.now, row);
    DRAW(r, leave, r->is.now, row);
}

HOT struct stretch lost_so_far(const struct replay *r)
{
    const uint64_t *spent = r->is.spent;
    uint64_t idle = spent[ACTIVITY_WAIT] + spent[ACTIVITY_RUNTIME];
    return (struct stretch){idle, idle + spent[ACTIVITY_LOCK] + spent[ACTIVITY_TOOL]};
}

// Returns the stretch so far and starts a new one.
HOT struct stretch restart_stretch(struct replay *r)
{
    struct stretch start = r->is.stretch_start, lost = lost_so_far(r);
    r->is.stretch_start = lost;
    r->is.useful_at_stretch = r->is.spent[ACTIVITY_USEFUL];
    return (struct stretch){lost.idle - start.idle, lost.stalled - start.stalled};
}

HOT void continue_stretch(struct replay *r, struct stretch so_far)
{
    struct stretch lost = lost_so_far(r);
    r->is.stretch_start = (struct stretch){lost.idle - so_far.idle, lost.stalled - so_far.stalled};
}

HOT void end_stretch(struct replay *r, uint32_t row, enum question_type type, uint64_t extra)
{
    replay_row(r, row)->stretch_work += r->is.spent[ACTIVITY_USEFUL] - r->is.useful_at_stretch;
    struct stretch stretch = restart_stretch(r);
    replay_row(r, row)->stretches.idle += stretch.idle;
    replay_row(r, row)->stretches.stalled += stretch.stalled;
    ask(r, type, stretch.idle, stretch.stalled, extra);
}
