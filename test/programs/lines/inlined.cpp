// GCC's calls around a loop have no line, and stand amid inlined code.
#include "inlined.hpp"

// clang-format off
__attribute__((noinline)) static void combined(std::vector<long> &values)
{
    PARALLEL_FOR // @first_macro
    for (std::size_t i = 0; i < values.size(); i++) {
        values[i] *= 2;
    }
    PARALLEL_FOR // @second_macro
    for (std::size_t i = 0; i < values.size(); i++) {
        bump(values, i);
    }
#pragma omp parallel for schedule(guided) // @range
    for (auto &value : values) {
        value++;
    }
}

__attribute__((noinline)) static void separate(std::vector<long> &values)
{
#pragma omp parallel // @region
    {
        orphaned(values);
#ifndef STATIC
#pragma omp for schedule(dynamic) // @variant
#else
#pragma omp for schedule(static)
#endif
        for (std::size_t i = 0; i < values.size(); i++) {
            bump(values, i);
        }
#pragma omp for schedule(guided) // @after_variant
        for (auto &value : values) {
            value++;
        }
        SHARED_FOR // @shared_macro
        for (std::size_t i = 0; i < values.size(); i++) {
            bump(values, i);
        }
        OMP(omp for schedule(dynamic)) // @argument
        for (std::size_t i = 0; i < values.size(); i++) {
            bump(values, i);
        }
        guarded(values);
#pragma omp single // @single
        bump(values, 1);
#pragma omp for // @static
        for (std::size_t i = 0; i < values.size(); i++) {
            bump(values, i);
        }
#pragma omp sections // @sections
        {
#pragma omp section
            bump(values, 2);
#pragma omp section
            bump(values, 3);
        }
        guarded(values);
    }
}
// clang-format on

int main(int argc, char **)
{
    std::vector<long> values(40 * static_cast<std::size_t>(argc));
    combined(values);
    separate(values);
}
