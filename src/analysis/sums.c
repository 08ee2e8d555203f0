#include "analysis/sums.h"

#include "support/tables.h"

// All who were worker `number` of one primary at one site, and that primary's side of it.
struct seat {
    uint64_t key;
    struct span_sum workers, primary;
};

static void add_sums(struct span_sum *total, const struct span_sum *part)
{
    total->count += part->count;
    total->begins += part->begins;
    total->ends += part->ends;
}

static uint64_t seat_key(uint64_t arrival)
{
    union span_key key = {arrival};
    key.in_barrier = 0;
    return key.whole;
}

static void gather_seats(const struct run *run, struct table *seats)
{
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct table *arrivals = &run->threads[thread].replay->arrivals;
        for (uint32_t i = 0; i < arrivals->count; i++) {
            struct seat *seat = tables_entry(seats, seat_key(table_key(arrivals, i)));
            add_sums(&seat->workers, table_at(arrivals, i));
        }
    }
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct table *forks = &run->threads[thread].replay->forks;
        for (uint32_t i = 0; i < forks->count; i++)
            for (union span_key key = {table_key(forks, i)}; key.number-- > 1;) {
                uint32_t index = table_find(seats, key.whole);
                if (index != TABLE_ABSENT)
                    add_sums(&((struct seat *)table_at(seats, index))->primary, table_at(forks, i));
            }
    }
}

// Takes one thread's share of a difference of sums out of its idle time.
static uint64_t take_from_idle(struct replay *replay, uint64_t difference, double share)
{
    uint64_t *idle = &replay->is.spent[ACTIVITY_IDLE];
    uint64_t taken = (int64_t)difference > 0 ? (uint64_t)((double)difference * share) : 0;
    taken = MIN(taken, *idle);
    *idle -= taken;
    return taken;
}

static struct row *find_row(const struct replay *replay, enum kind kind, unsigned site)
{
    uint32_t index = table_find(&replay->rows, row_key(kind, site));
    return replay_row(replay, index == TABLE_ABSENT ? 0 : index);
}

static void settle(struct replay *replay, const struct span_sum *own, const struct seat *seat,
                   uint64_t end)
{
    // One side can be a region ahead if the run ended in it. Any more, and records are missing.
    uint64_t ahead = seat->primary.count - seat->workers.count;
    if (ahead + 1 > 2 || !own->count || own->count > seat->workers.count)
        return;
    double share = (double)own->count / (double)seat->workers.count;
    union span_key key = {own->key};
    uint64_t rest =
        key.site == SITE_RUNTIME ? 0 : // hidden helpers stay idle
            take_from_idle(replay, seat->primary.ends - ahead * end - seat->workers.ends, share);
    uint64_t wake_up =
        take_from_idle(replay, seat->workers.begins + ahead * end - seat->primary.begins, share);

    uint64_t wait = key.in_barrier ? rest : 0;
    replay->is.spent[ACTIVITY_RUNTIME] += wake_up;
    replay->is.spent[key.in_barrier ? ACTIVITY_WAIT : ACTIVITY_USEFUL] += rest;
    struct row *member = find_row(replay, key.league ? KIND_LEAGUE_MEMBER : KIND_MEMBER, key.site);
    member->time += rest;
    member->wait += wait;
    member->stretches.idle += wake_up + wait;
    member->stretches.stalled += wake_up + wait;
    struct row *barrier = find_row(replay, KIND_BARRIER_CLOSING, key.site);
    barrier->time += wait;
    barrier->wait += wait;
}

void sums_settle_workers(struct run *run)
{
    struct table seats;
    tables_start(&seats, sizeof(struct seat));
    gather_seats(run, &seats);
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        struct replay *replay = run->threads[thread].replay;
        for (uint32_t i = 0; i < replay->arrivals.count; i++)
            settle(replay, table_at(&replay->arrivals, i),
                   tables_entry(&seats, seat_key(table_key(&replay->arrivals, i))), run->end);
    }
    table_free(&seats);
}

static bool ends_stretches(const struct replay *replay, const struct row *row)
{
    return row->count && !replay->is.is_helper && kinds[row_kind(row->key)].gives & GIVES_STRETCHES;
}

// A team's threads can meet in different rows: when one cancels the region, or where the compiler
// gave them separate calls. Rows that no whole team came through are compared with each other.
static void compare_split_barriers(struct table *tallies)
{
    struct table teams;
    tables_start(&teams, sizeof(uint64_t));
    struct keyed_tally *rows = table_at(tallies, 0);
    for (uint32_t i = 0; i < tallies->count; i++)
        if (kind_is_member(row_kind(rows[i].key)) && rows[i].is_shared)
            tables_entry(&teams, rows[i].company);
    g_autoptr(GPtrArray) split = g_ptr_array_new();
    struct stretch_tally all = {0};
    for (uint32_t i = 0; i < tallies->count; i++)
        if (!kind_is_member(row_kind(rows[i].key)) && !tables_find(&teams, rows[i].company)) {
            g_ptr_array_add(split, &rows[i]);
            tally_add(&all, rows[i].tally.least, 1);
        }
    for (guint i = 0; i < split->len; i++)
        ((struct keyed_tally *)split->pdata[i])->tally.least = all.least;
    table_free(&teams);
}

struct table sums_tally_stretches(const struct run *run)
{
    struct table tallies;
    tables_start(&tallies, sizeof(struct keyed_tally));
    for (size_t thread = 0; thread < run->thread_count; thread++) {
        const struct replay *replay = run->threads[thread].replay;
        for (const struct row *row = replay_row(replay, 0);
             row < replay_row(replay, replay->rows.count); row++)
            if (ends_stretches(replay, row)) {
                struct keyed_tally *entry = tables_entry(&tallies, row->key);
                entry->is_shared = entry->tally.threads > 0;
                entry->company = (entry->company + thread + 1) * UINT64_C(0x9E3779B97F4A7C15);
                tally_add(&entry->tally, row->stretches, row->count);
                entry->work += row->stretch_work;
            }
    }
    compare_split_barriers(&tallies);
    return tallies;
}

void sums_find_imbalance(struct run *run)
{
    struct table tallies = sums_tally_stretches(run);
    for (struct thread_run *thread = run->threads; thread < run->threads + run->thread_count;
         thread++) {
        const struct replay *replay = thread->replay;
        for (const struct row *row = replay_row(replay, 0);
             row < replay_row(replay, replay->rows.count); row++)
            if (ends_stretches(replay, row))
                thread->imbalance +=
                    tally_share(&((struct keyed_tally *)tables_entry(&tallies, row->key))->tally,
                                row->stretches, row->count);
        run->imbalance += thread->imbalance;
    }
    table_free(&tallies);
}
