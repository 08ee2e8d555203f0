// Is killed while its few events are still in shared memory.
#include "work.h"

#include <signal.h>

int main(void)
{
    work(1);
    return raise(SIGKILL);
}
