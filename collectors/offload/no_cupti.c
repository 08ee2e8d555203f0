// In place of cupti.c, where the build found no CUPTI.
#include "capture/labels.h"
#include "offload/cuda.h"

bool cuda_start(void)
{
    sites_labelled(SITE_NONE, LABEL_NOTE, 0,
                   "GPU times are as the host saw them: ompscope was built without CUPTI.");
    return false;
}

void cuda_flush(void)
{
}

void cuda_flush_if_due(void)
{
}
