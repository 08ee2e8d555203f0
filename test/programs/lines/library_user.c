// Calls the library. Given two paths, it then renames the first to the second, as a rebuild would.
#include <stdio.h>

#include "library.h"

int main(int argc, char **argv)
{
    library_call();
    library_jump();
    return argc == 3 && rename(argv[1], argv[2]) != 0;
}
