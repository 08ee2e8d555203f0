// Reads and changes the state of a job's folder, as record/job.h lays it out.
#pragma once

#include "record/job.h"

#include <glib.h>

// False if `job` is no such folder. `places` becomes 0 if their number is unknown.
bool job_read_size(const char *job, uint32_t *places);

// Whether a place has an owner who may still finish. One on another host can't be seen to die.
bool job_is_busy(const char *job);
uint32_t job_count_places(const char *job);
// Gives up the place `name`, if process `pid` owns it.
void job_leave_place(const char *job, const char *name, uint32_t pid);

// Of all who try after results have changed, job_take_merge() is true for one.
void job_mark_unmerged(const char *job);
bool job_take_merge(const char *job);

struct job_process {
    char *name;   // "rank 3", "pid 1234"
    char *folder; // relative to the job's
    int rank;     // or -1
    uint32_t pid, outputs;
    uint64_t start_unix_ns;
    bool has_recording; // otherwise it has only its results
};

// Of struct job_process, by rank and start. Adds a sentence to `notes` for each that has
// neither a readable recording nor a profile.
GArray *job_list_processes(const char *job, GPtrArray *notes);

// Leaves an ordinary results folder, of the job's only process. False if that can't be done.
bool job_become_plain(const char *job, const struct job_process *only);
// Empties the folder of a job that has no process.
void job_dissolve(const char *job);
