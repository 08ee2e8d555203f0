#include "offload/connection.h"

#include "capture/labels.h"
#include "offload/devices.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

static int is_libomptarget(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    return strstr(info->dlpi_name, "/libomptarget.so") != NULL;
}

bool connection_is_wanted(void)
{
    return dl_iterate_phdr(is_libomptarget, NULL);
}

void connection_check(void)
{
    if (device_is_seen(0) || !connection_is_wanted())
        return;
    int error = errno;
    void *runtime = dlopen("libomp.so", RTLD_LAZY | RTLD_NOLOAD);
    if (runtime)
        dlclose(runtime);
    else
        sites_labelled(SITE_NONE, LABEL_NOTE, 0,
                       "Target constructs are missing: libomptarget is loaded, but finds no "
                       "libomp.so to report to. Use `ompscope run`, or add the folder that has "
                       "libomp.so to LD_LIBRARY_PATH.");
    dlerror();
    errno = error;
}
