#include "cuda/trace.h"

#include <nvtx3/nvToolsExt.h>

void trace_begin(const char *name)
{
    nvtxRangePushA(name);
}

void trace_end(void)
{
    nvtxRangePop();
}
