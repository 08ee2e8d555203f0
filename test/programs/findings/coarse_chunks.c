// All the work is in the first of four chunks.
#include <unistd.h>

int main(void)
{
#pragma omp parallel for schedule(dynamic, 64)
    for (int i = 0; i < 256; i++)
        if (i < 64)
            usleep(3000);
    return 0;
}
