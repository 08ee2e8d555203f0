#include "record/rank.h"

#include "record/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_RANKS = 1 << 30,
    DEEPEST_ANCESTOR = 16,
};

// The first that applies counts: under mpirun, Slurm's variables describe its daemons.
static const struct {
    const char *number, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PMI_ID", "PMI_SIZE"}, // Hydra with -pmi-port, which like PMIx may give no size
    {"PMIX_RANK", "PMIX_SIZE"},
};

// Open MPI 4 has only 16 bits of its own in the namespace, but a random key beside it.
static const char *const job_variables[] = {"PMIX_NAMESPACE",
                                            "OMPI_MCA_ess_base_jobid",
                                            "OMPI_MCA_orte_precondition_transports",
                                            "PMI_KVSNAME",
                                            "PMI_JOBID",
                                            "SLURM_JOB_ID",
                                            "SLURM_STEP_ID",
                                            "SLURM_RESTART_COUNT"};

static bool read_number(const char *variable, uint32_t *number)
{
    const char *text = getenv(variable);
    char *end;
    unsigned long value = text ? strtoul(text, &end, 10) : 0;
    if (!text || end == text || *end || value >= MOST_RANKS)
        return false;
    *number = (uint32_t)value;
    return true;
}

// A batch script is task 0 too, of no step. Interactive shells have a huge one, or a terminal.
static bool find_slurm_task(struct rank *rank)
{
    uint32_t job, step, restarts = 0;
    if (!read_number("SLURM_JOB_ID", &job) || !read_number("SLURM_STEP_ID", &step) ||
        getenv("SLURM_PTY_PORT") || !read_number("SLURM_PROCID", &rank->number))
        return false;
    if (!read_number("SLURM_STEP_NUM_TASKS", &rank->size))
        read_number("SLURM_NTASKS", &rank->size);
    if (!read_number("SLURM_RESTART_COUNT", &restarts))
        snprintf(rank->job, sizeof rank->job, "%u.%u", job, step);
    return true;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    do
        hash = (hash ^ (unsigned char)*text) * 0x100000001B3; // FNV-1a
    while (*text++);
    return hash;
}

// MPICH's Hydra exports no job id, but its proxy on every host is told where mpiexec listens.
static uint64_t hash_hydra_port(uint64_t hash)
{
    static const char option[] = "--control-port";
    unsigned long pid = (unsigned long)getppid();
    for (int depth = 0; depth < DEEPEST_ANCESTOR && pid > 1; depth++) {
        char path[48], text[1024] = "";
        snprintf(path, sizeof path, "/proc/%lu/cmdline", pid);
        file_read_text(path, text, sizeof text - 1);
        const char *found = memmem(text, sizeof text - 1, option, sizeof option);
        if (found)
            return hash_text(hash, found + sizeof option);
        snprintf(path, sizeof path, "/proc/%lu/stat", pid);
        found = file_read_text(path, text, sizeof text) ? strrchr(text, ')') : NULL;
        pid = found ? strtoul(found + strlen(") S"), NULL, 10) : 0;
    }
    return hash;
}

static void name_job(struct rank *rank)
{
    const uint64_t nothing = 0xCBF29CE484222325;
    uint64_t hash = nothing;
    for (size_t i = 0; i < sizeof job_variables / sizeof *job_variables; i++) {
        const char *value = getenv(job_variables[i]);
        hash = value ? hash_text(hash, value) : hash;
    }
    if (getenv("PMI_RANK") || getenv("PMI_ID"))
        hash = hash_hydra_port(hash);
    if (hash == nothing)
        strcpy(rank->job, RANK_UNNAMED_JOB);
    else
        snprintf(rank->job, sizeof rank->job, "job-%08" PRIx32, (uint32_t)(hash ^ hash >> 32));
}

bool rank_find(struct rank *rank)
{
    *rank = (struct rank){0};
    struct rank task = {0};
    bool is_task = find_slurm_task(&task), is_found = false;
    for (size_t i = 0; !is_found && i < sizeof launchers / sizeof *launchers; i++)
        if ((is_found = read_number(launchers[i].number, &rank->number)))
            read_number(launchers[i].size, &rank->size);
    // srun with PMIx exports no size of PMIx's.
    if (is_task && (!is_found || (!rank->size && rank->number == task.number)))
        *rank = task;
    if (!is_found && !is_task)
        return false;
    if (!*rank->job)
        name_job(rank);
    return rank->size != 1;
}
