// GCC inlines each helper, and leaves the calls of its construct with the lines of other code.
static long values[100];

static void bump(int i)
{
    values[i] += i;
}

static void dynamic(int count)
{
#pragma omp for schedule(dynamic) // @dynamic
    for (int i = 0; i < count; i++) {
        bump(i);
    }
}

static void fixed(int count)
{
#pragma omp for // @static
    for (int i = 0; i < count; i++) {
        bump(i);
    }
}

static void sections(void)
{
#pragma omp sections // @sections
    {
#pragma omp section
        bump(1);
#pragma omp section
        bump(2);
    }
}

static void single(void)
{
#pragma omp single // @single
    bump(3);
}

static void ordered(int count)
{
#pragma omp for ordered schedule(dynamic) // @ordered_loop
    for (int i = 0; i < count; i++) {
        bump(i);
#pragma omp ordered // @ordered
        bump(0);
    }
}

static void group(void)
{
#pragma omp taskgroup // @taskgroup
    bump(5);
}

int main(int argc, char **argv)
{
    (void)argv;
#pragma omp parallel // @region
    {
        dynamic(10 * argc);
#pragma omp for schedule(dynamic) // @own
        for (int i = 0; i < 100; i++) {
            bump(i);
        }
        fixed(10 * argc);
        sections();
        single();
        ordered(10 * argc);
        group();
#pragma omp taskgroup // @own_taskgroup
        bump(6);
#pragma omp single nowait // @own_single
        bump(4);
#pragma omp barrier                     // @barrier
#pragma omp for schedule(guided) nowait // @last
        for (int i = 0; i < 100; i++) {
            bump(i);
        }
    }
    return values[0] != 0;
}
