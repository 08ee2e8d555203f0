// Maps that clang describes in ways of their own.
#include <cstdio>

struct Mesh {
    double *cells;
    int count;

    void step() const
    {
#pragma omp target map(tofrom : cells[0 : count]) // @method
        cells[0]++;
    }
};

int main()
{
    double cells[50] = {}, grid[8][8] = {};
    Mesh{cells, 50}.step();
#pragma omp target data map(to : grid)
    {
#pragma omp target update from(grid[0 : 4 : 2][0 : 4]) // @strided
    }
    std::printf("%g\n", cells[0]);
    return 0;
}
