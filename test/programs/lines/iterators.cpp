// GCC gives the loop's call the line of an inlined iterator function.
#include <vector>

int main(int argc, char **)
{
    std::vector<int> values(40 * static_cast<std::size_t>(argc));
#pragma omp parallel for schedule(guided) // @loop
    for (auto &value : values)
        value++;
    return values[0] - 1;
}
