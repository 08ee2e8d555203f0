// usage: offload regions|gigabytes SCALE. Prints the time taken, and how many regions ran.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int is_storm = strcmp(argv[1], "regions") == 0;
    size_t size = is_storm ? 64 : (size_t)128 << 20;
    long regions = 1 + (long)((is_storm ? 200000 : 24) * strtod(argv[2], NULL));
    char *data = memset(malloc(size), 1, size);
#pragma omp target // loads the image
    {
    }
    double began = omp_get_wtime();
    // The large array stays allocated, so that copying is all that takes time.
#pragma omp target data map(alloc : data[0 : size]) if (!is_storm)
    for (long region = 0; region < regions; region++) {
#pragma omp target map(always, tofrom : data[0 : size])
        data[0]++;
    }
    printf("inside_ns %.0f\nregions %ld\nbytes %zu\n", (omp_get_wtime() - began) * 1e9, regions,
           2 * size * (size_t)regions);
    free(data);
    return 0;
}
