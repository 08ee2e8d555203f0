// GCC's static loops begin without a call, and a body of nothing but tasks has no lines.
static double now[64], next[64];
static volatile int size = 32, count = 3;

static void steps(void)
{
#pragma omp parallel // @region
    for (int step = 0, n = size; step < count; step++) {
#pragma omp for // @first
        for (int i = 1; i < n; i++)
            next[i] = now[i - 1] + now[i + 1];
#pragma omp single // @single
        now[0] += next[1];
#pragma omp for // @second
        for (int i = 1; i < n; i++)
            now[i] = next[i] / 2;
#pragma omp single // @creator
        {
#pragma omp taskgroup // @group
            {
#pragma omp task // @task
                now[0]++;
            }
        }
#pragma omp for nowait
        for (int i = 1; i < n; i++)
            next[i] = now[i] * now[i] + now[i - 1] / (now[i + 1] + 1);
#pragma omp for // @after_nowait
        for (int i = 1; i < n; i++)
            next[i]++;
#pragma omp for nowait
        for (int i = 1; i < n; i++)
            now[i] = next[i];
#pragma omp barrier // @barrier
    }
}

int main(void)
{
    steps();
}
