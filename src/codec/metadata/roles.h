/* What a piece of metadata is about, in whichever block it stands, and so what becomes of it. */
#pragma once

#include "codec/metadata/metadata.h"
#include "core/image.h"

typedef enum Role {
    ROLE_PLAIN,
    ROLE_RIGHTS,
    ROLE_POSITION,
    ROLE_OPAQUE,       /* in a maker's own coding, so it may hold a position */
    ROLE_GEOREFERENCE, /* ties the pixels to the map */
    ROLE_STALE,        /* a preview, or a pointer to something that no output has */
    ROLE_PICTURE,      /* another picture of the scene, such as a depth map */
    ROLE_STACK,        /* describes the file as a stack of a certain shape */
    ROLE_OF_COLOUR,    /* true until the colours are converted */
    ROLE_OF_FRAME,     /* true until the picture moves in its frame */
    ROLE_PATH,         /* the same, but somebody's work */
    ROLE_OF_PIXELS,    /* true until it moves or is resized */
    /* These are set to what is true of the output. */
    ROLE_COLOUR_SPACE,
    ROLE_ORIENTATION,
    ROLE_WIDTH,
    ROLE_HEIGHT,
    ROLE_X_DENSITY,
    ROLE_Y_DENSITY,
    ROLE_DENSITY_UNIT,
} Role;

Role role_of_exif_tag(uint32_t tag, ByteRange value);
/* For a property of XMP, and for a text's keyword, as some programs name those alike. */
Role role_of_name(const char *name);
Role role_of_dataset(uint32_t id);

/* What was asked for, and what is true of the output. */
typedef struct RoleSelection {
    unsigned kept, removed; /* MetadataGroups */
    Shape shape;
    Framing framing;
    bool is_converted;
    int orientation;
    Density density; /* by the inch, if it has a unit */
    unsigned losses; /* grows */
} RoleSelection;

typedef struct MetadataItem {
    MetadataGroup block; /* in which it stands */
    Role role;
    const char *name; /* or NULL */
    ByteRange value;
    bool is_within_kept; /* a field of something that is kept */
} MetadataItem;

bool selection_keeps(RoleSelection *selection, const MetadataItem *item);
/* The number that an item that is kept must now have, or 0 if it stays as it is. */
double selection_number(const RoleSelection *selection, Role role);
