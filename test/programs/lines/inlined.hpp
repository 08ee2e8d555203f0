// Directives in functions that are inlined into their callers.
#pragma once

#include <vector>

#define PARALLEL_FOR _Pragma("omp parallel for schedule(dynamic)")
#define SHARED_FOR _Pragma("omp for schedule(dynamic)")
#define OMP(directive) _Pragma(#directive)
#define INLINED __attribute__((always_inline)) inline

INLINED void bump(std::vector<long> &values, std::size_t i)
{
    values[i] += static_cast<long>(values.size());
}

INLINED void orphaned(std::vector<long> &values)
{
#pragma omp for schedule(dynamic) // @orphaned
    for (std::size_t i = 0; i < values.size(); i++) {
        bump(values, i);
    }
}

INLINED void guarded(std::vector<long> &values)
{
#pragma omp critical // @critical
    bump(values, 0);
#pragma omp barrier // @barrier
}
