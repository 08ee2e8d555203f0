// Runs the `main` of a library that it opens privately, as Python opens its extensions.
#include <dlfcn.h>

int main(int argc, char **argv)
{
    int (*run)(int, char **);
    *(void **)&run = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "main");
    return run(argc - 1, argv + 1);
}
