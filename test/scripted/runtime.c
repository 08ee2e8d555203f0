// An OMPT runtime that does what a script says, on real threads and a clock of its own.
//
//   answer CALLBACK RESULT        before the first step: what registering that callback returns
//   THREAD TIME CALLBACK ARG...   calls it, if it was registered and not refused
//   THREAD TIME finalize | leave  finalizes the tool; ends that thread
//
// CALLBACK is a number, and TIME the nanoseconds since the process started. Thread 0 is the main
// thread. An ARG is a number, dN (the address of ompt_data_t number N), sN (the code address of
// site N) or aN,N,... (the address of these 64-bit words). Registrations are printed to stdout.
#include "sites.h"

#include <dlfcn.h>
#include <omp-tools.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CALLBACKS = 64,
    THREADS = 4096,
    DATA = 1 << 22,
    ARGUMENTS = 12,
    WORDS = 256,
    STARTUP_STEP_NS = 50000,
    NS_PER_SECOND = 1000000000,
};

#define PROCESS_START_NS (UINT64_C(1000) * NS_PER_SECOND)
#define BLANKS " \n"

// Every argument of a callback is an integer or a pointer, and those beyond its own are ignored.
typedef void (*any_callback)(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t,
                             uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

static any_callback callbacks[CALLBACKS];
static ompt_set_result_t answers[CALLBACKS];
static ompt_start_tool_result_t *tool;
static ompt_data_t data[DATA];

static _Atomic uint64_t age_ns;
static atomic_bool stands_still;

static FILE *script;
static char *step; // the current line; NULL after the last
static struct player {
    sem_t turn;
    pthread_t thread;
    bool has_started;
} players[THREADS];

// The clock runs only until the tool has started, which measures its rate.
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    uint64_t ns = PROCESS_START_NS + age_ns;
    if (clock_id == CLOCK_THREAD_CPUTIME_ID || clock_id == CLOCK_PROCESS_CPUTIME_ID)
        ns = age_ns;
    else if (clock_id == CLOCK_BOOTTIME)
        ns = 0;
    else if (clock_id == CLOCK_MONOTONIC && !stands_still)
        age_ns += STARTUP_STEP_NS;
    *tp = (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
    return 0;
}

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "scripted runtime: %s\n", what);
        _Exit(99);
    }
}

static uint64_t number_below(const char *text, uint64_t limit)
{
    require(text, "a step is too short");
    uint64_t number = strtoull(text, NULL, 0);
    require(number < limit, "a number is too large");
    return number;
}

static ompt_set_result_t set_callback(ompt_callbacks_t callback, ompt_callback_t handler)
{
    printf("%d\n", callback);
    if (answers[callback] >= ompt_set_sometimes && answers[callback] <= ompt_set_always)
        callbacks[callback] = (any_callback)handler;
    return answers[callback];
}

static ompt_interface_fn_t lookup(const char *name)
{
    return strcmp(name, "ompt_set_callback") == 0 ? (ompt_interface_fn_t)set_callback : NULL;
}

static void read_step(void)
{
    static char *line;
    static size_t capacity;
    step = getline(&line, &capacity, script) > 0 ? line : NULL;
}

static uint64_t parse_argument(char *text, uint64_t **free_word, const uint64_t *words_end)
{
    if (*text == 'd')
        return (uintptr_t)&data[number_below(text + 1, DATA)];
    if (*text == 's')
        return (uintptr_t)site_address((unsigned)number_below(text + 1, SITES + 1));
    if (*text != 'a')
        return strtoull(text, NULL, 0);
    const uint64_t *first = *free_word;
    while (*text) {
        require(*free_word < words_end, "an array is too long");
        *(*free_word)++ = strtoull(text + 1, &text, 0);
    }
    return (uintptr_t)first;
}

static void call(any_callback callback)
{
    uint64_t a[ARGUMENTS] = {0}, words[WORDS], *free_word = words;
    char *text;
    for (int i = 0; i < ARGUMENTS && (text = strtok(NULL, BLANKS)); i++)
        a[i] = parse_argument(text, &free_word, words + WORDS);
    if (callback)
        callback(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
}

// Returns whether the thread goes on.
static bool take_step(void)
{
    strtok(step, BLANKS);
    age_ns = number_below(strtok(NULL, BLANKS), UINT64_MAX);
    const char *action = strtok(NULL, BLANKS);
    require(action, "a step is too short");
    if (strcmp(action, "finalize") == 0)
        tool->finalize(&tool->tool_data);
    else if (strcmp(action, "leave") == 0)
        return false;
    else
        call(callbacks[number_below(action, CALLBACKS)]);
    return true;
}

static struct player *player_of_step(void)
{
    return step ? &players[number_below(step, THREADS)] : NULL;
}

// Takes the steps that are this thread's, up to another's. Returns whether the thread goes on.
static bool take_turn(const struct player *self)
{
    bool goes_on = true;
    for (; goes_on && player_of_step() == self; read_step())
        goes_on = take_step();
    return goes_on;
}

static void await_turn(struct player *self)
{
    while (sem_wait(&self->turn) != 0)
        ;
}

static atomic_bool has_left;

static void *play(void *self)
{
    for (bool goes_on = true; goes_on;) {
        await_turn(self);
        goes_on = take_turn(self);
        has_left = !goes_on;
        sem_post(&players[0].turn);
    }
    return NULL;
}

static void give_turn(struct player *player)
{
    if (!player->has_started) {
        sem_init(&player->turn, 0, 0);
        require(pthread_create(&player->thread, NULL, play, player) == 0, "no more threads");
    }
    sem_post(&player->turn);
    await_turn(&players[0]);
    player->has_started = !has_left;
    if (has_left)
        pthread_join(player->thread, NULL);
}

static void read_answers(void)
{
    for (int i = 0; i < CALLBACKS; i++)
        answers[i] = ompt_set_always;
    for (read_step(); step && strncmp(step, "answer", strlen("answer")) == 0; read_step()) {
        strtok(step, BLANKS);
        uint64_t callback = number_below(strtok(NULL, BLANKS), CALLBACKS);
        answers[callback] = (ompt_set_result_t)number_below(strtok(NULL, BLANKS), INT32_MAX);
    }
}

static bool start_tool(void)
{
    void *library = dlopen(getenv("OMP_TOOL_LIBRARIES"), RTLD_LAZY);
    require(library, "cannot load OMP_TOOL_LIBRARIES");
    ompt_start_tool_result_t *(*start)(unsigned, const char *);
    *(void **)&start = dlsym(library, "ompt_start_tool");
    tool = start(202111, "scripted runtime");
    return tool && tool->initialize(lookup, 0, &tool->tool_data);
}

int main(int argc, char **argv)
{
    require(argc == 2 && (script = fopen(argv[1], "r")), "usage: runtime SCRIPT");
    read_answers();
    if (!start_tool())
        return 0;
    stands_still = true;
    sem_init(&players[0].turn, 0, 0);
    for (struct player *next; (next = player_of_step());)
        if (next == &players[0])
            take_turn(next);
        else
            give_turn(next);
    return 0;
}
