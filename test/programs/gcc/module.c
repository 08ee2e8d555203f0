// A library with more thread-local storage than the loader has to spare by default.
static _Thread_local int counts[1 << 14];

int entry(void)
{
    int threads = 0;
#pragma omp parallel reduction(+ : threads) // @region
    threads += ++counts[threads] > 0;
    return threads;
}
