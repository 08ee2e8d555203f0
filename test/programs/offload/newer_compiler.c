// Preloaded: makes the kernel arguments look like those of a future compiler, whose arrays lie
// elsewhere. Built with -DRESTORE and preloaded last, it hands the runtime the real ones.
#include <dlfcn.h>
#include <stdint.h>

struct future_arguments {
    uint32_t version, count;
    uintptr_t wild[6];
    void *real;
};

int __tgt_target_kernel(void *location, int64_t device, int32_t teams, int32_t threads,
                        void *region, void *arguments)
{
    __typeof__(&__tgt_target_kernel) next;
    *(void **)&next = dlsym(RTLD_NEXT, "__tgt_target_kernel");
#ifdef RESTORE
    return next(location, device, teams, threads, region,
                ((struct future_arguments *)arguments)->real);
#else
    struct future_arguments future = {99, 1000, {8, 8, 8, 8, 8, 8}, arguments};
    return next(location, device, teams, threads, region, &future);
#endif
}
