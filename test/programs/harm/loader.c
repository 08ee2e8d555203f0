// Has no OpenMP of its own, so the runtime comes and goes with each library that it is given.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        printf("closed: %d\n", library ? dlclose(library) : -1);
    }
    return 0;
}
