#include "cuda/nvjpeg/library.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/build_facts.h"

/* The system's search comes first, then the folder that it was in when this was built. */
static void *load_library(void)
{
    const char *folders[] = {"", NVJPEG_FOLDER "/"};
    void *library = NULL;
    for (size_t i = 0; !library && i < COUNT_OF(folders); i++) {
        char path[sizeof NVJPEG_FOLDER + 32];
        snprintf(path, sizeof path, "%slibnvjpeg.so.%d", folders[i], NVJPEG_VER_MAJOR);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

static bool find_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address;
}

static void start_engines(Nvjpeg *nvjpeg)
{
    unsigned engines = 0;
    unsigned cores = 0;
    if (nvjpeg->CreateEx(NVJPEG_BACKEND_HARDWARE, NULL, NULL, NVJPEG_FLAGS_BITSTREAM_STRICT,
                         &nvjpeg->handle) != NVJPEG_STATUS_SUCCESS)
        nvjpeg->handle = NULL;
    else if (nvjpeg->GetHardwareDecoderInfo(nvjpeg->handle, &engines, &cores) ==
             NVJPEG_STATUS_SUCCESS)
        nvjpeg->engines = (int)(engines * cores);
}

/* The library stays loaded, since CUDA calls into it at exit. */
Nvjpeg *nvjpeg_open(void)
{
    void *library = load_library();
    Nvjpeg *nvjpeg = library ? malloc(sizeof *nvjpeg) : NULL;
    if (!nvjpeg)
        return NULL;
    *nvjpeg = (Nvjpeg){
        .setup = PTHREAD_MUTEX_INITIALIZER,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .lane_freed = PTHREAD_COND_INITIALIZER,
    };
    bool found = true;
#define FIND(name) found = found && find_function(library, "nvjpeg" #name, &nvjpeg->name);
    NVJPEG_FUNCTIONS(FIND)
#undef FIND
    if (!found) {
        free(nvjpeg);
        return NULL;
    }
    start_engines(nvjpeg);
    return nvjpeg;
}

void nvjpeg_close(Nvjpeg *nvjpeg)
{
    if (!nvjpeg)
        return;
    for (size_t i = 0; i < COUNT_OF(nvjpeg->lanes); i++)
        if (nvjpeg->lanes[i].state)
            (void)nvjpeg->JpegStateDestroy(nvjpeg->lanes[i].state);
    if (nvjpeg->handle)
        (void)nvjpeg->Destroy(nvjpeg->handle);
    free(nvjpeg);
}

int jpeg_engines(const Nvjpeg *nvjpeg)
{
    return nvjpeg ? nvjpeg->engines : 0;
}
