// Directives that are macros, one inside the other, in a function that GCC inlines.
#define PRAGMA(text) _Pragma(#text)
#define OMP(text) PRAGMA(omp text)
#define OMP_FOR OMP(for schedule(dynamic))
#define GUARDED OMP(critical)

static volatile int value, size = 4;

__attribute__((noinline)) static void work(int amount)
{
    value = amount;
}

// clang-format off
static void guarded(int amount)
{
    GUARDED // @critical
    work(amount);
}

static const auto step = []() {
    OMP(for ordered schedule(dynamic)) // @loop
    for (int i = 0; i < size; i++) {
        work(1);
        OMP(ordered) // @ordered
        {
            work(2);
        }
    }
    OMP(single) // @single
    {
        work(3); // @in_single
    }
    OMP(sections) // @sections
    {
        OMP(section)
        work(4);
        OMP(section)
        work(5);
    }
    OMP_FOR // @named
    for (int i = 0; i < size; i++) {
        guarded(i);
    }
};

int main()
{
    OMP(parallel) // @region
    {
        work(0);
        step();
        work(6);
    }
}
// clang-format on
