/* A folder of its own for a test that makes files. It becomes the working folder. */
#pragma once

#include <dirent.h>
#include <ftw.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char scratch_folder[4096];

static inline int scratch_remove_entry(const char *name, const struct stat *status, int kind,
                                       struct FTW *walk)
{
    return remove(name);
}

static inline void scratch_remove(const char *name)
{
    nftw(name, scratch_remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static inline bool scratch_enter(void)
{
    const char *base = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/gpufilter-XXXXXX", base ? base : "/tmp");
    return mkdtemp(scratch_folder) && chdir(scratch_folder) == 0;
}

static inline void scratch_leave(void)
{
    scratch_remove(scratch_folder);
}

/* Hidden files included; 0 if there is no such folder. */
static inline size_t count_entries(const char *name)
{
    DIR *folder = opendir(name);
    if (!folder)
        return 0;
    size_t count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}
