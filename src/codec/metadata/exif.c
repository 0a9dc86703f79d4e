#include "codec/metadata/exif.h"

#include <math.h>

bool exif_add_all(Exif *exif, const Exif *from, Error *error)
{
    size_t first = exif_count(exif);
    size_t shift = exif->values.size;
    if (!bytes_append(&exif->values, from->values.bytes, from->values.size, error) ||
        !bytes_append(&exif->entries, from->entries.bytes, from->entries.size, error))
        return false;
    for (size_t i = first; i < exif_count(exif); i++)
        exif_entry(exif, i)->offset += shift;
    exif->is_little_endian = from->is_little_endian;
    exif->maker_note_offset = from->maker_note_offset;
    return true;
}

void exif_free(Exif *exif)
{
    buffer_free(&exif->entries);
    buffer_free(&exif->values);
    *exif = (Exif){0};
}

ExifEntry *exif_find(const Exif *exif, uint32_t tag)
{
    for (size_t i = 0; i < exif_count(exif); i++)
        if (exif_entry(exif, i)->tag == tag)
            return exif_entry(exif, i);
    return NULL;
}

ByteRange exif_value(const Exif *exif, const ExifEntry *entry)
{
    if (!entry)
        return (ByteRange){0};
    ASSERT(entry->offset + entry->size <= exif->values.size);
    return (ByteRange){exif->values.bytes + entry->offset, entry->size};
}

double exif_number(const Exif *exif, uint32_t tag, size_t index)
{
    const ExifEntry *entry = exif_find(exif, tag);
    union {
        uint16_t small;
        uint32_t parts[2];
    } number = {.parts = {0, 1}};
    if (!entry || entry->type < EXIF_SHORT || entry->type > EXIF_RATIONAL)
        return 0;
    size_t size = (size_t)2 << (entry->type - EXIF_SHORT);
    if (index >= entry->size / size)
        return 0;
    memcpy(&number, exif_value(exif, entry).bytes + index * size, size);
    if (entry->type == EXIF_SHORT)
        return number.small;
    return number.parts[1] ? (double)number.parts[0] / number.parts[1] : 0;
}

bool exif_set(Exif *exif, uint32_t tag, ExifType type, ByteRange value, Error *error)
{
    ExifEntry *old = exif_find(exif, tag);
    ExifEntry entry = {tag, old ? old->directory : 0, (uint8_t)type, exif->values.size, value.size};
    ASSERT(old || tag < EXIF_IN_GPS);
    if (!bytes_append(&exif->values, value.bytes, value.size, error))
        return false;
    if (old)
        *old = entry;
    return old || bytes_append(&exif->entries, &entry, sizeof entry, error);
}

bool exif_set_integer(Exif *exif, uint32_t tag, size_t value, Error *error)
{
    uint16_t small = (uint16_t)value;
    uint32_t large = (uint32_t)value;
    if (small == value)
        return exif_set(exif, tag, EXIF_SHORT, (ByteRange){(uint8_t *)&small, sizeof small}, error);
    return exif_set(exif, tag, EXIF_LONG, (ByteRange){(uint8_t *)&large, sizeof large}, error);
}

bool exif_set_fraction(Exif *exif, uint32_t tag, double value, Error *error)
{
    uint32_t parts[2] = {0, 1};
    while (parts[1] < 100000 && value * parts[1] < 1e8 &&
           fabs(remainder(value * parts[1], 1)) > 1e-6)
        parts[1] *= 10;
    parts[0] = (uint32_t)fmin(round(value * parts[1]), UINT32_MAX);
    return exif_set(exif, tag, EXIF_RATIONAL, (ByteRange){(uint8_t *)parts, sizeof parts}, error);
}

void exif_remove_at(Exif *exif, size_t index)
{
    ExifEntry *entry = exif_entry(exif, index);
    exif->entries.size -= sizeof *entry;
    memmove(entry, entry + 1, exif->entries.size - index * sizeof *entry);
}

void exif_remove(Exif *exif, uint32_t tag)
{
    for (size_t i = exif_count(exif); i-- > 0;)
        if (exif_entry(exif, i)->tag == tag)
            exif_remove_at(exif, i);
}
