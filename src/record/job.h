// The results folder of several processes: the ranks of a job, or all that a launcher started.
//
// JOB/processes/NAME/ is the results folder of one process. JOB/recording/job/ holds the job's id
// and its places. A place belongs to a rank or to a launcher, and keeps others from merging until
// it moves from running/ to done/, or its owner has died.
#pragma once

#include "record/process.h"
#include "record/rank.h"

#define JOB_PROCESSES "processes"
#define JOB_STATE RECORDING_FOLDER "/job"
#define JOB_ID JOB_STATE "/id" // the number of places (0 if unknown), a space, the job's name
#define JOB_RUNNING JOB_STATE "/running"
#define JOB_DONE JOB_STATE "/done"
#define JOB_MERGED JOB_STATE "/merged" // has another name while a merge is due
#define RANK_PREFIX "rank-"

// The content of a place.
struct owner {
    uint64_t start_stamp;
    uint32_t pid, unused;
    char boot[BOOT_ID_SIZE];
};

// Makes the open `folder` that of the rank's job, unless another rank is faster. 0, or an errno.
int job_found(int folder, const struct rank *rank);
// 0, or an errno: EEXIST if the folder is another job's, or the place has been taken.
int job_take_place(int folder, const struct rank *rank);
