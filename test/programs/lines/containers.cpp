// GCC gives the barriers the lines of inlined functions of the container.
#include <vector>

int main(int argc, char **)
{
    std::vector<int> values(1000);
#pragma omp parallel // @region
    {
        std::vector<int> mine(100, argc);
#pragma omp for // @static
        for (unsigned i = 0; i < 1000; i++)
            values[i] = mine[i % 100];
        mine.resize(1500);
#pragma omp sections // @sections
        {
#pragma omp section
            mine.resize(5000);
#pragma omp section
            mine.resize(3);
        }
    }
    return values[0] - argc;
}
