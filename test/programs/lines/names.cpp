// Constructs in the kinds of C++ function whose names are hard to recover.
namespace
{
volatile int sink;

__attribute__((noinline)) void work(int value)
{
    sink = value;
}

void hidden()
{
#pragma omp parallel // @anonymous
    work(1);
}
} // namespace

namespace solver
{
struct Grid {
    __attribute__((noinline)) void relax(int n) const
    {
#pragma omp parallel for schedule(dynamic) // @method
        for (int i = 0; i < n; i++) {
#pragma omp task // @task
            {
#pragma omp critical // @in_task
                work(i + step);
            }
        }
    }

    int step = 1;
};

template <typename Number> void scale(Number factor)
{
#pragma omp parallel // @template
    work(static_cast<int>(factor));
}
} // namespace solver

int main(int argc, char **)
{
    hidden();
    solver::Grid().relax(4 * argc);
    solver::scale(2.0);
    auto lambda = [argc] {
#pragma omp parallel // @lambda
        work(argc);
    };
    lambda();
}
