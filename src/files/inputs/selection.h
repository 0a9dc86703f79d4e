/* Which files a walk takes. */
#pragma once

#include "files/naming.h"

enum { MAX_GLOBS = 64 };

typedef struct GlobList {
    const char *globs[MAX_GLOBS];
    size_t count;
} GlobList;

typedef struct Selection {
    GlobList includes, excludes;
} Selection;

typedef enum NameKind {
    NAME_OTHER,
    NAME_IMAGE,        /* or an archive of them */
    NAME_UNREAD_IMAGE, /* of a format that is not read */
} NameKind;

/* Both take a base name. */
NameKind selection_judge(const Selection *selection, const char *name, bool wants_archives);
bool selection_excludes(const Selection *selection, const char *name);

/*
 * A walk once passed over the recent formats. So that scripts keep working, a sound file of one is
 * skipped where it would fail, or would be replaced unasked.
 */
bool name_has_recent_format(const char *name);

/* The images that a walk did not take for their format. */
typedef struct UnreadImages {
    size_t count;
    uint64_t extensions; /* a bit for each that was seen */
} UnreadImages;

void unread_add(UnreadImages *unread, const char *name);
void unread_describe(const UnreadImages *unread, Error *warning);
