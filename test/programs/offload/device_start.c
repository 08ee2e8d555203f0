// What flang's code for the host device calls, and LLVM's runtime has for GPUs only.
int __kmpc_target_init(void *kernel, void *launch)
{
    (void)kernel, (void)launch;
    return -1;
}

void __kmpc_target_deinit(void)
{
}
