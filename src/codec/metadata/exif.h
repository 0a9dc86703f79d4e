/* EXIF as a list of tags, from and to TIFF's directories. Any bytes are safe to read. */
#pragma once

#include "codec/bytes.h"
#include "codec/cursor.h"

/* With its NUL, what comes before the block in a JPEG. */
#define EXIF_PREFIX "Exif\0"

/* The tags of two directories share their numbers with others, so they are offset by these. */
enum { EXIF_IN_GPS = 1 << 16, EXIF_IN_INTEROP = 2 << 16 };
enum {
    EXIF_WIDTH = 0x100,
    EXIF_HEIGHT = 0x101,
    EXIF_DESCRIPTION = 0x10e,
    EXIF_ORIENTATION = 0x112,
    EXIF_X_RESOLUTION = 0x11a,
    EXIF_Y_RESOLUTION = 0x11b,
    EXIF_RESOLUTION_UNIT = 0x128,
    EXIF_TRANSFER_FUNCTION = 0x12d,
    EXIF_ARTIST = 0x13b,
    EXIF_WHITE_POINT = 0x13e,
    EXIF_PRIMARIES = 0x13f,
    EXIF_CHROMA_POSITION = 0x213,
    EXIF_XMP = 0x2bc,
    EXIF_COPYRIGHT = 0x8298,
    EXIF_IPTC = 0x83bb,
    EXIF_PHOTOSHOP = 0x8649,
    EXIF_CAPTURE_TIME = 0x9003,
    EXIF_COMPONENTS = 0x9101,
    EXIF_COMPRESSED_BITS = 0x9102,
    EXIF_SUBJECT_AREA = 0x9214,
    EXIF_MAKER_NOTE = 0x927c,
    EXIF_CAPTURE_FRACTION = 0x9291,
    EXIF_COLOUR_SPACE = 0xa001,
    EXIF_SUBJECT_LOCATION = 0xa214,
    EXIF_GAMMA = 0xa500,
    EXIF_INTEROP_INDEX = EXIF_IN_INTEROP + 1,
};

typedef enum ExifType {
    EXIF_BYTE = 1,
    EXIF_ASCII,
    EXIF_SHORT,
    EXIF_LONG,
    EXIF_RATIONAL,
    EXIF_UNDEFINED = 7,
} ExifType;

typedef struct ExifEntry {
    uint32_t tag;
    uint8_t directory, type;
    size_t offset, size; /* of its value in `values`, in the machine's byte order */
} ExifEntry;

/* All zeros is an empty one. It never holds a thumbnail's directory. */
typedef struct Exif {
    Buffer entries, values;
    bool is_little_endian;
    bool has_layers;          /* Photoshop's, which are not read */
    bool is_incomplete;       /* tags were skipped for their size */
    size_t maker_note_offset; /* where it stood, since many point into themselves by that */
    size_t page;              /* if set before reading, the offset of the directory to start at */
    size_t next_page;         /* the offset of its directory; only if read with the layout */
} Exif;

/*
 * Adds the tags of the `size` bytes at the cursor, which start with a TIFF header. Tags that tell
 * how pixels are stored are skipped unless `with_layout`. False only if memory is short.
 */
bool exif_read(Exif *exif, Cursor *cursor, size_t size, bool with_layout, Error *error);
/* The same for an EXIF block in memory. */
static inline bool exif_read_block(Exif *exif, ByteRange block, Error *error)
{
    Cursor cursor = cursor_over(block.bytes, block.size);
    return exif_read(exif, &cursor, block.size, false, error);
}

/* Adds the tags of `from`. Where a tag is there twice, the first counts. */
bool exif_add_all(Exif *exif, const Exif *from, Error *error);
void exif_free(Exif *exif);

static inline size_t exif_count(const Exif *exif)
{
    return exif->entries.size / sizeof(ExifEntry);
}

static inline ExifEntry *exif_entry(const Exif *exif, size_t index)
{
    ASSERT(index < exif_count(exif));
    return (ExifEntry *)exif->entries.bytes + index;
}

/* NULL if it is absent. */
ExifEntry *exif_find(const Exif *exif, uint32_t tag);
/* The bytes of a value; none if `entry` is NULL. */
ByteRange exif_value(const Exif *exif, const ExifEntry *entry);
/* One of the integers or fractions of a tag; 0 if there is no such thing. */
double exif_number(const Exif *exif, uint32_t tag, size_t index);

/* These change a tag, or add it to the main directory. `value` must not lie in `exif`. */
bool exif_set(Exif *exif, uint32_t tag, ExifType type, ByteRange value, Error *error);
bool exif_set_integer(Exif *exif, uint32_t tag, size_t value, Error *error);
bool exif_set_fraction(Exif *exif, uint32_t tag, double value, Error *error);
void exif_remove_at(Exif *exif, size_t index);
void exif_remove(Exif *exif, uint32_t tag);

/* Sets `block` to a TIFF header and the directories, or to nothing if there are no tags. */
bool exif_write(Buffer *block, const Exif *exif, Error *error);
/* The end of the maker note, if it is to stay where it stood; else 0. */
size_t exif_maker_note_end(const Exif *exif);
/*
 * Appends the directories to a TIFF file and points its header to them. If the file reaches past
 * its header, it must have left the bytes up to exif_maker_note_end() free.
 */
bool exif_append_directories(Buffer *file, const Exif *exif, Error *error);
