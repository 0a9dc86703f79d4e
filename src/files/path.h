/* File names, as text and as places in the file system. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>

/* A name under construction. One that outgrows the system's limit is marked, and stops growing. */
typedef struct Path {
    size_t length;
    bool too_long;
    char text[PATH_MAX];
} Path;

void path_set(Path *path, const char *text, size_t length);
void path_append(Path *path, const char *text, size_t length);
/* Adds a name below the folder that `path` holds; an empty `path` is the working folder. */
void path_join(Path *path, const char *name, size_t length);
void path_truncate(Path *path, size_t length);

/* What follows the last slash. */
const char *path_base(const char *name);
/* The last dot of the base name, unless the name starts there; else the end of the text. */
const char *path_suffix(const char *name);
/* What follows that dot, or "". */
const char *path_extension(const char *name);
/* The folder that holds `name`, or ".". */
void path_folder(Path *folder, const char *name);

/* Returns 0 or an errno value, which is EEXIST if `to` exists. */
int path_rename_if_absent(const char *from, const char *to);

/* As mkdir -p. Returns 0 or an errno value. */
int path_make_folders(const char *folder);

/* The one spelling that a folder has, or will have once it is made. */
void path_canonical_folder(Path *canonical, const char *folder);
