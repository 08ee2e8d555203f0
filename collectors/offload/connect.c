// libompscope-connect.so: has the soname libomp.so, under which libomptarget looks for the host's
// runtime. preload.c loads it where the runtime goes by another name.

void (*ompscope_connect_to)(void *result);

void ompt_libomp_connect(void *result)
{
    ompscope_connect_to(result);
}
