// A user region around a parallel loop, and two of one name.
#include <ompscope.h>
#include <unistd.h>

int main(void)
{
    ompscope_begin("solve");
#pragma omp parallel for num_threads(2)
    for (int i = 0; i < 2; i++)
        usleep(50000);
    ompscope_end();
    ompscope_begin("output"); // @first
    usleep(20000);
    ompscope_end();
    ompscope_begin("output"); // @second
    usleep(30000);
    ompscope_end();
    return 0;
}
