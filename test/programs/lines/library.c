// A shared library with one ordinary call of the runtime and one tail call.
#include "library.h"

static volatile int sink;

void library_call(void)
{
#pragma omp parallel // @call
    sink = 1;
    sink = 2;
}

void library_jump(void)
{
#pragma omp parallel // @jump
    sink = 3;
}
