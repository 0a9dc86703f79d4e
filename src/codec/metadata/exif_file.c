/* Reads and writes the directories in which TIFF and EXIF keep their tags. */
#include <stdlib.h>

#include "codec/metadata/exif.h"
#include "codec/metadata/metadata.h"

enum { DIRECTORY_MAIN, DIRECTORY_PHOTO, DIRECTORY_GPS, DIRECTORY_INTEROP, DIRECTORY_COUNT };
enum { TYPE_SIGNED_RATIONAL = 10, TYPE_LONG8 = 16, TYPE_UTF8 = 129 };
enum { TAG_LAYERS = 0x935c, MAX_ENTRIES = 2048 /* in a directory */ };

static const struct {
    uint32_t pointer_tag, tag_offset;
    uint8_t parent;
} directories[DIRECTORY_COUNT] = {
    [DIRECTORY_PHOTO] = {0x8769, 0, DIRECTORY_MAIN},
    [DIRECTORY_GPS] = {0x8825, EXIF_IN_GPS, DIRECTORY_MAIN},
    [DIRECTORY_INTEROP] = {0xa005, EXIF_IN_INTEROP, DIRECTORY_PHOTO},
};

/* A file's byte order, and the bytes of its offsets and of its counts of entries. */
typedef struct TiffDialect {
    bool is_little_endian;
    size_t word, count_size;
} TiffDialect;

static TiffDialect dialect_of(const uint8_t *header)
{
    bool is_big = header[2] == '+' || header[3] == '+';
    return (TiffDialect){header[0] == 'I', is_big ? 8 : 4, is_big ? 8 : 2};
}

static size_t load(TiffDialect dialect, const uint8_t *bytes, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[dialect.is_little_endian ? size - 1 - i : i];
    return value > SIZE_MAX ? SIZE_MAX : (size_t)value;
}

static void store(TiffDialect dialect, uint8_t *bytes, size_t size, uint64_t value)
{
    for (size_t i = 0; i < size; i++, value >>= 8)
        bytes[dialect.is_little_endian ? i : size - 1 - i] = (uint8_t)value;
}

/* 0 for a type that is unknown or points to a directory. */
static size_t type_size(size_t type)
{
    static const uint8_t sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, [TYPE_LONG8] = 8};
    return type < COUNT_OF(sizes) ? sizes[type] : type == TYPE_UTF8;
}

/* Turns a value from the file's byte order into the machine's, or back. */
static void swap(TiffDialect dialect, const ExifEntry *entry, uint8_t *bytes)
{
    bool is_fraction = entry->type == EXIF_RATIONAL || entry->type == TYPE_SIGNED_RATIONAL;
    size_t unit = is_fraction ? 4 : type_size(entry->type);
    /* IPTC is bytes, though it is often stated to be LONG. */
    if (unit < 2 || dialect.is_little_endian != HOST_IS_BIG_ENDIAN || entry->tag == EXIF_IPTC)
        return;
    for (uint8_t *at = bytes; at < bytes + entry->size; at += unit)
        for (size_t i = 0; i < unit / 2; i++) {
            uint8_t byte = at[i];
            at[i] = at[unit - 1 - i];
            at[unit - 1 - i] = byte;
        }
}

/* ---- Reading ---- */

/* Tags that tell how pixels are stored, point into the file, hold previews or only pad. */
static bool is_of_layout(uint32_t tag)
{
    static const uint16_t ranges[][2] = {
        {254, 255},
        {258, 266},
        {273, 273},
        {277, 281},
        {284, 284},
        {288, 293},
        {297, 297},
        {317, 317},
        {320, 330},
        {332, 347},
        {400, 435},
        {512, 530},
        {532, 559},
        {0x5010, 0x5091},
        {32995, 32998},
        {0x8773, 0x8773},
        {TAG_LAYERS, TAG_LAYERS},
        {50674, 50674},
        {50706, 50839},
        {0xea1c, 0xea1d},
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (tag >= ranges[i][0] && tag <= ranges[i][1])
            return true;
    return false;
}

typedef struct ExifReader {
    Exif *exif;
    Cursor *cursor;
    size_t size;
    size_t room; /* for values, which may overlap in the file */
    bool with_layout;
    TiffDialect dialect;
    size_t offsets[DIRECTORY_COUNT];
} ExifReader;

static bool fetch(ExifReader *self, size_t offset, uint8_t *bytes, size_t count)
{
    self->cursor->offset = offset;
    return offset <= self->size && count <= self->size - offset &&
           cursor_read(self->cursor, bytes, count) == count;
}

static bool read_entry(ExifReader *self, uint8_t directory, size_t at, const uint8_t *bytes,
                       Error *error)
{
    TiffDialect dialect = self->dialect;
    Exif *exif = self->exif;
    uint32_t tag = (uint32_t)load(dialect, bytes, 2);
    size_t type = load(dialect, bytes + 2, 2);
    size_t offset = load(dialect, bytes + 4 + dialect.word, dialect.word);
    for (size_t i = DIRECTORY_PHOTO; i < DIRECTORY_COUNT; i++) {
        if (tag == directories[i].pointer_tag) {
            size_t size = type == EXIF_SHORT ? 2 : type < TYPE_LONG8 ? 4 : dialect.word;
            self->offsets[i] = load(dialect, bytes + 4 + dialect.word, size);
            return true;
        }
    }
    ExifEntry entry = {tag + directories[directory].tag_offset, directory, (uint8_t)type,
                       .offset = exif->values.size};
    exif->has_layers |= entry.tag == TAG_LAYERS;
    if ((!self->with_layout && (is_of_layout(entry.tag) || type == TYPE_LONG8)) ||
        !size_multiply(load(dialect, bytes + 4, dialect.word), type_size(type), &entry.size) ||
        entry.size == 0 || entry.size > self->size)
        return true;
    if (entry.size > self->room) {
        exif->is_incomplete = true;
        return true;
    }
    if (entry.size <= dialect.word)
        offset = at + 4 + dialect.word;
    if (!bytes_reserve(&exif->values, entry.size, error))
        return false;
    if (!fetch(self, offset, exif->values.bytes + entry.offset, entry.size))
        return true;
    swap(dialect, &entry, exif->values.bytes + entry.offset);
    exif->values.size += entry.size;
    self->room -= entry.size;
    if (entry.tag == EXIF_MAKER_NOTE)
        exif->maker_note_offset = offset;
    return bytes_append(&exif->entries, &entry, sizeof entry, error);
}

static bool read_directory(ExifReader *self, uint8_t directory, Error *error)
{
    uint8_t bytes[20];
    size_t entry_size = 4 + 2 * self->dialect.word;
    size_t at = self->offsets[directory];
    if (at < 8 || !fetch(self, at, bytes, self->dialect.count_size))
        return true;
    /* A pointer that leads back would give one directory's tags the name of another. */
    for (size_t i = 0; i < directory; i++)
        if (self->offsets[i] == at)
            return true;
    size_t count = size_min(load(self->dialect, bytes, self->dialect.count_size), MAX_ENTRIES);
    at += self->dialect.count_size;
    for (; count > 0 && fetch(self, at, bytes, entry_size); count--, at += entry_size)
        if (!read_entry(self, directory, at, bytes, error))
            return false;
    if (self->with_layout && directory == DIRECTORY_MAIN &&
        fetch(self, at, bytes, self->dialect.word))
        self->exif->next_page = load(self->dialect, bytes, self->dialect.word);
    return true;
}

bool exif_read(Exif *exif, Cursor *cursor, size_t size, bool with_layout, Error *error)
{
    ExifReader self = {exif, cursor, size, 2 * size_min(size, MAX_METADATA / 2),
                       .with_layout = with_layout};
    uint8_t header[8];
    if (!fetch(&self, 0, header, sizeof header) || header[0] != header[1] ||
        (header[0] != 'I' && header[0] != 'M'))
        return true;
    self.dialect = dialect_of(header);
    size_t version = load(self.dialect, header + 2, 2);
    if ((version != '*' && version != '+') ||
        !fetch(&self, self.dialect.word, header, self.dialect.word))
        return true;
    exif->is_little_endian = self.dialect.is_little_endian;
    self.offsets[DIRECTORY_MAIN] =
        exif->page ? exif->page : load(self.dialect, header, self.dialect.word);
    for (int i = 0; i < DIRECTORY_COUNT; i++)
        if (!read_directory(&self, (uint8_t)i, error))
            return false;
    return true;
}

/* ---- Writing ---- */

typedef struct ExifWriter {
    Buffer *file;
    const Exif *exif;
    TiffDialect dialect;
    ExifEntry *entries; /* sorted; one with no size points to the directory in its `offset` */
    size_t count;
    size_t note_end;
} ExifWriter;

size_t exif_maker_note_end(const Exif *exif)
{
    /* No note that a camera wrote lies beyond the reach of a JPEG segment. */
    enum { FIRST = 16, LAST = 65500 };
    const ExifEntry *note = exif_find(exif, EXIF_MAKER_NOTE);
    bool stays = note && note->size > 8 && exif->maker_note_offset >= FIRST &&
                 exif->maker_note_offset + note->size <= LAST;
    return stays ? exif->maker_note_offset + note->size : 0;
}

/* Zeroed room at an even offset, clear of the maker note. 0 on failure. */
static size_t allocate(ExifWriter *self, size_t size, Error *error)
{
    size_t at = size_round_up(self->file->size, 2);
    if (at < self->note_end && at + size > self->exif->maker_note_offset)
        at = size_round_up(self->note_end, 2);
    return bytes_extend(self->file, at + size, error) ? at : 0;
}

static bool write_value(ExifWriter *self, const ExifEntry *entry, size_t field, Error *error)
{
    size_t offset = field;
    if (entry->tag == EXIF_MAKER_NOTE && self->note_end &&
        entry->offset == exif_find(self->exif, EXIF_MAKER_NOTE)->offset)
        offset = self->exif->maker_note_offset;
    else if (entry->size > self->dialect.word && !(offset = allocate(self, entry->size, error)))
        return false;
    if (!bytes_extend(self->file, offset + entry->size, error))
        return false;
    if (offset != field)
        store(self->dialect, self->file->bytes + field, self->dialect.word, offset);
    memcpy(self->file->bytes + offset, exif_value(self->exif, entry).bytes, entry->size);
    swap(self->dialect, entry, self->file->bytes + offset);
    return true;
}

/* `links` has, for each directory, the field that is to point to it. Parents are written first. */
static bool write_directory(ExifWriter *self, const ExifEntry *entries, size_t count, size_t *links,
                            Error *error)
{
    TiffDialect dialect = self->dialect;
    size_t entry_size = 4 + 2 * dialect.word;
    size_t at = allocate(self, dialect.count_size + count * entry_size + dialect.word, error);
    if (!at)
        return false;
    ASSERT(links[entries->directory] != 0);
    store(dialect, self->file->bytes + links[entries->directory], dialect.word, at);
    store(dialect, self->file->bytes + at, dialect.count_size, count);
    at += dialect.count_size;
    for (const ExifEntry *entry = entries; entry < entries + count; entry++, at += entry_size) {
        uint8_t *bytes = self->file->bytes + at;
        store(dialect, bytes, 2, entry->tag);
        store(dialect, bytes + 2, 2, entry->type);
        size_t each = type_size(entry->type);
        ASSERT(each > 0);
        store(dialect, bytes + 4, dialect.word, size_max(entry->size / each, 1));
        if (entry->size == 0)
            links[entry->offset] = at + 4 + dialect.word;
        else if (!write_value(self, entry, at + 4 + dialect.word, error))
            return false;
    }
    if (entries->directory == DIRECTORY_MAIN)
        store(dialect, self->file->bytes + at, dialect.word, self->exif->next_page);
    return true;
}

static int compare_entries(const void *first, const void *second)
{
    const ExifEntry *a = first;
    const ExifEntry *b = second;
    return a->directory != b->directory ? a->directory - b->directory : (int)a->tag - (int)b->tag;
}

/* Lists each tag once, and a pointer to each directory that has any. */
static void list_entries(ExifWriter *self)
{
    bool is_used[DIRECTORY_COUNT] = {false};
    for (size_t i = 0; i < exif_count(self->exif); i++) {
        const ExifEntry *entry = exif_entry(self->exif, i);
        if (entry->size > 0 && exif_find(self->exif, entry->tag) == entry) {
            self->entries[self->count++] = *entry;
            is_used[entry->directory] = true;
        }
    }
    for (size_t i = DIRECTORY_COUNT - 1; i > DIRECTORY_MAIN; i--) {
        is_used[directories[i].parent] |= is_used[i];
        if (is_used[i])
            self->entries[self->count++] =
                (ExifEntry){directories[i].pointer_tag, directories[i].parent,
                            self->dialect.word == 8 ? TYPE_LONG8 : EXIF_LONG, .offset = i};
    }
    qsort(self->entries, self->count, sizeof *self->entries, compare_entries);
}

bool exif_append_directories(Buffer *file, const Exif *exif, Error *error)
{
    ASSERT(file->size >= 8);
    ExifWriter self = {file, exif, dialect_of(file->bytes), .note_end = exif_maker_note_end(exif)};
    self.entries = calloc(exif_count(exif) + DIRECTORY_COUNT, sizeof *self.entries);
    if (!self.entries)
        return FAIL_MEMORY(error);
    list_entries(&self);
    size_t links[DIRECTORY_COUNT] = {self.dialect.word};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < self.count; first = end) {
        while (end < self.count && self.entries[end].directory == self.entries[first].directory)
            end++;
        ok = write_directory(&self, self.entries + first, end - first, links, error);
    }
    free(self.entries);
    return ok;
}

bool exif_write(Buffer *block, const Exif *exif, Error *error)
{
    const char *header = exif->is_little_endian ? "II*\0\0\0\0" : "MM\0*\0\0\0";
    block->size = 0;
    return exif_count(exif) == 0 ||
           (bytes_append(block, header, 8, error) && exif_append_directories(block, exif, error));
}
