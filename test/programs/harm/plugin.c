// A library with one region. With -DOTHER it has the same layout, and another line.
static volatile _Atomic int sink;

#ifdef AT_LOAD
__attribute__((constructor))
#endif
void entry(void)
{
#ifndef OTHER
#pragma omp parallel num_threads(2) // @first
    sink = 1;
#else
#pragma omp parallel num_threads(2) // @other
    sink = 2;
#endif
    sink = 0;
}
