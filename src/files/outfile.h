/* An output that is written whole or not at all. */
#pragma once

#include "codec/codec.h"
#include "core/buffer.h"
#include "files/place.h"
#include "files/temporary.h"

typedef struct OutRules {
    PlaceKind kind; /* as place_examine() found it */
    bool is_link;
    bool makes_folders, keeps_existing, syncs, keeps_attributes;
} OutRules;

/* What is decided only when a file is whole. None of it applies to a direct place. */
typedef struct LastRules {
    const struct timespec *time; /* of its last change, or NULL for now */
    bool keeps_backup;
    const char *source; /* or NULL; a file that must still be as `source_status` has it */
    const struct stat *source_status;
} LastRules;

/* Nothing is opened until there is a buffer's worth to write; a direct place gets nothing early. */
typedef struct OutFile {
    ByteSink sink;
    const char *name; /* the caller's; NULL once closed */
    OutRules rules;
    LastRules last; /* the caller may set these before the commit */
    char *backup;   /* the name of the old file, if the commit kept it */
    Buffer held;
    char *link_target;
    int direct_fd;
    Temporary temporary;
} OutFile;

typedef enum Commit { COMMIT_DONE, COMMIT_KEPT_EXISTING, COMMIT_FAILED } Commit;

void outfile_begin(OutFile *file, const char *name, const OutRules *rules);
/* Writes what is held and then these bytes at once, also to a direct place. */
bool outfile_write_through(OutFile *file, const void *bytes, size_t size, Error *error);
Commit outfile_commit(OutFile *file, Error *error);
/* Drops whatever was not committed. Safe on zeros, and to repeat. */
void outfile_close(OutFile *file);
