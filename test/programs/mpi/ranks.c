// Rank r forks r + 1 regions, in each of which thread 1 sleeps while thread 0 has nothing to do.
// `ranks abstain R`, `ranks abort R` and `ranks kill R` make rank R do otherwise.
#include <omp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Both libraries' binary interfaces, so that the tests need none of their development packages.
int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Barrier(uintptr_t communicator);
int MPI_Comm_rank(uintptr_t communicator, int *rank);
#ifdef OPEN_MPI
extern char ompi_mpi_comm_world[];
#define WORLD ((uintptr_t)ompi_mpi_comm_world)
#else
#define WORLD 0x44000000
#endif

__attribute__((noinline)) static void work(int regions)
{
    for (int i = 0; i < regions; i++) {
#pragma omp parallel num_threads(2) // @region
        {
#pragma omp task // @task
#pragma omp critical
            usleep(1);
            if (omp_get_thread_num() == 1)
                usleep(50000);
        }
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    const char *odd = argc > 2 && strtol(argv[2], NULL, 10) == rank ? argv[1] : "";
    if (strcmp(odd, "abstain") != 0)
        work(rank + 1);
    MPI_Barrier(WORLD);
    if (strcmp(odd, "abort") == 0)
        abort();
    if (strcmp(odd, "kill") == 0)
        raise(SIGKILL);
    MPI_Barrier(WORLD);
    printf("rank %d\n", rank);
    return MPI_Finalize();
}
