#include "tool/priorities.h"

#include "collectors.h"
#include "offload/connection.h"

#include <stdio.h>

enum priority {
    MANDATORY = 1,
    OPTIONAL,
    COSTLY, // optional, and left out by most tools
};

struct row {
    const char *name;
    ompt_callbacks_t callback;
    ompt_callback_t handler; // NULL: nothing is made of these events
    enum priority priority;
    enum group group;
    enum level level; // the lowest that includes it
    bool matters;     // figures are missing if the runtime refuses it

    // Registered, whatever the level, if this other callback was refused.
    ompt_callbacks_t fallback_for;
    // The two must never both be registered.
    bool is_exclusive;

    // Where the group is off, this cheaper handler adds to the events of that other callback.
    ompt_callback_t partial_handler;
    ompt_callbacks_t adds_to;
    bool is_removable; // by -GROUP, since no time would be wrong without it
};

// The comparison makes the compiler check the handler's signature.
#define HANDLER(type, function) (ompt_callback_t)(1 ? (function) : (ompt_callback_##type##_t)NULL)
#define ROW(name, type, function) #name, ompt_callback_##name, HANDLER(type, function)
#define NAMESAKE(name, function) ROW(name, name, function)
#define UNHANDLED(name) #name, ompt_callback_##name, NULL
#define ADDS_TO(other, type, function)                                                             \
    .adds_to = ompt_callback_##other, .partial_handler = HANDLER(type, function)
#define INSTEAD_OF(other) .fallback_for = ompt_callback_##other, .is_exclusive = true

#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
// A fallback comes after the row that it stands in for, or adds to.
// clang-format off
static const struct row table[] = {
    {ROW(thread_begin, thread_begin, on_thread_begin),          MANDATORY, GROUP_THREAD,      LEVEL_MANDATORY, false},
    {ROW(thread_end, thread_end, on_thread_end),                MANDATORY, GROUP_THREAD,      LEVEL_MANDATORY, false},
    {ROW(parallel_begin, parallel_begin, on_parallel_begin),    MANDATORY, GROUP_PARALLEL,    LEVEL_MANDATORY, true},
    {ROW(parallel_end, parallel_end, on_parallel_end),          MANDATORY, GROUP_PARALLEL,    LEVEL_MANDATORY, true},
    {ROW(implicit_task, implicit_task, on_implicit_task),       MANDATORY, GROUP_PARALLEL,    LEVEL_MANDATORY, true},
    {ROW(task_create, task_create, on_task_create),             MANDATORY, GROUP_TASK,        LEVEL_MANDATORY, true},
    {ROW(task_schedule, task_schedule, on_task_schedule),       MANDATORY, GROUP_TASK,        LEVEL_MANDATORY, true},
    {NAMESAKE(control_tool, on_control_tool),                   MANDATORY, GROUP_CONTROL,     LEVEL_MANDATORY, false},
    {NAMESAKE(device_initialize, on_device_initialize),         MANDATORY, GROUP_DEVICE,      LEVEL_MANDATORY, true},
    {NAMESAKE(device_finalize, on_device_finalize),             MANDATORY, GROUP_DEVICE,      LEVEL_MANDATORY, false},
    {NAMESAKE(device_load, on_device_load),                     MANDATORY, GROUP_DEVICE,      LEVEL_MANDATORY, false},
    {NAMESAKE(device_unload, on_device_unload),                 MANDATORY, GROUP_DEVICE,      LEVEL_MANDATORY, false},
    {NAMESAKE(target_emi, on_target_emi),                       MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, false},
    {NAMESAKE(target_data_op_emi, on_data_op_emi),              MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, false},
    {NAMESAKE(target_submit_emi, on_submit_emi),                MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, false},
    {NAMESAKE(target, on_target),                               MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, true, INSTEAD_OF(target_emi)},
    {NAMESAKE(target_data_op, on_data_op),                      MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, true, INSTEAD_OF(target_data_op_emi)},
    {NAMESAKE(target_submit, on_submit),                        MANDATORY, GROUP_TARGET,      LEVEL_MANDATORY, true, INSTEAD_OF(target_submit_emi)},

    {ROW(work, work, on_work),                                  OPTIONAL,  GROUP_WORK,        LEVEL_STANDARD,  true},
    {ROW(masked, masked, on_masked),                            OPTIONAL,  GROUP_MASKED,      LEVEL_STANDARD,  true},
    {ROW(sync_region, sync_region, on_sync_region),             OPTIONAL,  GROUP_SYNC,        LEVEL_STANDARD,  true},
    {ROW(sync_region_wait, sync_region, on_sync_wait),          OPTIONAL,  GROUP_WAIT,        LEVEL_ALL,       true,
     .fallback_for = ompt_callback_sync_region, ADDS_TO(sync_region, sync_region, on_taskgroup_wait)},
    {ROW(flush, flush, on_flush),                               OPTIONAL,  GROUP_FLUSH,       LEVEL_ALL,       false},
    {ROW(cancel, cancel, on_cancel),                            OPTIONAL,  GROUP_CANCEL,      LEVEL_STANDARD,  false},
    {ROW(reduction, sync_region, on_reduction),                 OPTIONAL,  GROUP_REDUCTION,   LEVEL_STANDARD,  false},
    {ROW(error, error, on_error),                               OPTIONAL,  GROUP_ERROR,       LEVEL_STANDARD,  false},

    {ROW(mutex_acquire, mutex_acquire, on_mutex_acquire),       COSTLY,    GROUP_MUTEX,       LEVEL_STANDARD,  true},
    {ROW(mutex_acquired, mutex, on_mutex_acquired),             COSTLY,    GROUP_MUTEX,       LEVEL_STANDARD,  true},
    {ROW(mutex_released, mutex, on_mutex_released),             COSTLY,    GROUP_MUTEX,       LEVEL_STANDARD,  true},
    {ROW(nest_lock, nest_lock, on_nest_lock),                   COSTLY,    GROUP_MUTEX,       LEVEL_STANDARD,  false},
    {ROW(lock_init, mutex_acquire, on_lock_init),               COSTLY,    GROUP_LOCKS,       LEVEL_STANDARD,  false},
    {ROW(lock_destroy, mutex, on_lock_destroy),                 COSTLY,    GROUP_LOCKS,       LEVEL_STANDARD,  false},
    {ROW(dependences, dependences, on_dependences),             COSTLY,    GROUP_DEPENDENCES, LEVEL_STANDARD,  false},
    {ROW(task_dependence, task_dependence, on_task_dependence), COSTLY,    GROUP_DEPENDENCES, LEVEL_STANDARD,  false},
    {ROW(dispatch, dispatch, on_dispatch),                      COSTLY,    GROUP_DISPATCH,    LEVEL_ALL,       false,
     ADDS_TO(work, dispatch, on_dispatch_counted), .is_removable = true},
    {NAMESAKE(target_map_emi, on_map_emi),                      COSTLY,    GROUP_MAP,         LEVEL_STANDARD,  false},
    {NAMESAKE(target_map, on_map),                              COSTLY,    GROUP_MAP,         LEVEL_STANDARD,  false, INSTEAD_OF(target_map_emi)},
};
// clang-format on

enum {
    ROWS = sizeof table / sizeof *table,
};
_Static_assert(ROWS == 37 && (int)ROWS <= REGISTRATION_LIMIT, "every callback of OpenMP 5.2");

static bool is_chosen(const struct row *row, const struct settings *settings)
{
    uint32_t bit = 1U << row->group;
    return settings->added_groups & bit ||
           (row->level <= settings->level && !(settings->removed_groups & bit));
}

static ompt_callback_t choose_handler(const struct row *row, const struct settings *settings,
                                      const uint8_t *answers)
{
    if (row->fallback_for && answer_is_refusal(answers[row->fallback_for]))
        return row->handler;
    if (row->is_exclusive)
        return NULL;
    if (is_chosen(row, settings))
        return row->handler;
    unsigned other = row->adds_to ? answers[row->adds_to] : ANSWER_NOT_ASKED;
    bool is_removed = row->is_removable && settings->removed_groups >> row->group & 1;
    return other == ANSWER_NOT_ASKED || answer_is_refusal(other) || is_removed
               ? NULL
               : row->partial_handler;
}

static bool matters(const struct row *row, const struct settings *settings, const uint8_t *answers)
{
    if (settings->added_groups >> row->group & 1)
        return true;
    // A runtime that knows no devices is no loss to a program that has none.
    bool is_for_devices = row->group == GROUP_DEVICE || row->group == GROUP_TARGET;
    return row->matters &&
           (!is_for_devices || !answer_is_refusal(answers[ompt_callback_device_initialize]) ||
            connection_is_wanted());
}

void priorities_register(ompt_set_callback_t set_callback, const struct settings *settings,
                         struct process_info *info)
{
    uint8_t answers[ROWS + 1]; // by callback
    info->registration_count = ROWS;
    for (size_t i = 0; i < ROWS; i++) {
        const struct row *row = &table[i];
        ompt_callback_t handler = choose_handler(row, settings, answers);
        unsigned answer =
            handler ? (unsigned)set_callback(row->callback, handler) : ANSWER_NOT_ASKED;
        answers[row->callback] = handler && answer > ANSWER_ALWAYS ? ANSWER_ERROR : (uint8_t)answer;

        struct registration *kept = &info->registrations[i];
        *kept = (struct registration){.priority = (uint8_t)row->priority,
                                      .answer = answers[row->callback],
                                      .matters = matters(row, settings, answers),
                                      .partial = handler && handler != row->handler};
        snprintf(kept->callback, sizeof kept->callback, "%s", row->name);
        snprintf(kept->group, sizeof kept->group, "%s", group_names[row->group]);
    }
}
