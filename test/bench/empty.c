/* One parallel region: what a tool adds here is the cost of starting and finishing. */
int main(void)
{
#pragma omp parallel
    __asm__ volatile("" ::: "memory");
    return 0;
}
