"""OMPT's numbers, from the OpenMP 5.2 specification."""

CALLBACKS = {name: number for number, name in enumerate("""
    thread_begin thread_end parallel_begin parallel_end task_create task_schedule implicit_task
    target target_data_op target_submit control_tool device_initialize device_finalize device_load
    device_unload sync_region_wait mutex_released dependences task_dependence work masked target_map
    sync_region lock_init lock_destroy mutex_acquire mutex_acquired nest_lock flush cancel reduction
    dispatch target_emi target_data_op_emi target_submit_emi target_map_emi error""".split(), 1)}
ANSWERS = {name: number for number, name in enumerate(
    ["error", "never", "impossible", "sometimes", "sometimes_paired", "always"])}

BEGIN, END, BEGIN_END = 1, 2, 3
INITIAL_THREAD, WORKER_THREAD = 1, 2
TEAM_BY_RUNTIME = 0x80000002
INITIAL_TASK, IMPLICIT_TASK, EXPLICIT_TASK = 1, 2, 4
UNDEFERRED, UNTIED = 0x8000000, 0x10000000
COMPLETE, YIELD, CANCEL, DETACH, EARLY_FULFILL, LATE_FULFILL, SWITCH = range(1, 8)
LOOP, SECTIONS, SINGLE_EXECUTOR, SINGLE_OTHER, DISTRIBUTE = 1, 2, 3, 4, 6
LOOP_DYNAMIC = 11
OLD_IMPLICIT_BARRIER, BARRIER, TASKWAIT, TASKGROUP, REDUCTION = 2, 3, 5, 6, 7
WORKSHARE_BARRIER, CLOSING_BARRIER = 8, 9
LOCK, TEST_LOCK, CRITICAL, ORDERED = 1, 2, 5, 7
ITERATION = 1
