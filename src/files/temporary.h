/*
 * Files that get their name only when they are whole. Where the file system allows, they have no
 * name until then, so that not even SIGKILL leaves one behind. Elsewhere they have a hidden one,
 * which temporary_remove_all() can remove when a signal ends the process.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct Temporary Temporary;
struct Temporary {
    int fd;     /* -1 for none */
    char *name; /* NULL while it has none */
    Temporary *previous, *next;
};

/* Both return 0 or an errno value, which is EEXIST if `path` exists and may not be replaced. */
int temporary_create(Temporary *temporary, const char *folder, mode_t mode);
int temporary_publish(Temporary *temporary, const char *folder, const char *path, bool replaces);

/* Beyond this many open at once, files are to rest: they are closed from one write to the next. */
void temporary_limit_open(size_t most);
bool temporary_is_crowded(void);
/* Both return 0 or an errno value. A file that rests has a name and no descriptor. */
int temporary_rest(Temporary *temporary, const char *folder);
int temporary_resume(Temporary *temporary);

/* Removes the file unless it was published. */
void temporary_close(Temporary *temporary);

/* For a signal handler that then ends the process. Threads that use a name later never return. */
void temporary_remove_all(void);

/* From now on, acts as on a file system that has no files without names. */
void temporary_use_names(void);
