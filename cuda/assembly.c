#include "cuda/assembly.h"

#include <endian.h>
#include <string.h>
#include <zlib.h>

typedef struct CodedSegment {
    size_t head_offset, head_size;
    size_t offset, size;
} CodedSegment;

bool assembly_add(Assembly *assembly, const void *head, size_t head_size, size_t offset,
                  size_t size)
{
    CodedSegment segment = {assembly->heads.size, head_size, offset, size};
    return buffer_append(&assembly->heads, head, head_size) &&
           buffer_append(&assembly->segments, &segment, sizeof segment);
}

static bool give(Assembly *assembly, Target *target, const void *bytes, size_t size, bool is_last)
{
    CodedPiece piece = {bytes, size, !assembly->has_begun, is_last};
    assembly->has_begun = true;
    return target->write_coded(target, &piece, &target->error);
}

static bool give_stuffed(Assembly *assembly, Target *target, const uint8_t *bytes, size_t size)
{
    enum { PART = 32 * 1024 };
    uint8_t stuffed[2 * PART];
    for (const uint8_t *end = bytes + size; bytes < end;) {
        uint8_t *out = stuffed;
        for (const uint8_t *stop = bytes + size_min(PART, (size_t)(end - bytes)); bytes < stop;) {
            const uint8_t *full = memchr(bytes, 0xff, (size_t)(stop - bytes));
            size_t count = (size_t)((full ? full + 1 : stop) - bytes);
            out = mempcpy(out, bytes, count);
            bytes += count;
            if (full)
                *out++ = 0;
        }
        if (!give(assembly, target, stuffed, (size_t)(out - stuffed), false))
            return false;
    }
    return true;
}

static bool give_summed(Assembly *assembly, Target *target, const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return true;
    assembly->crc = (uint32_t)crc32_z(assembly->crc, bytes, size);
    return give(assembly, target, bytes, size, false);
}

static bool give_head(Assembly *assembly, Target *target, const CodedSegment *segment)
{
    const uint8_t *head = segment->head_size ? assembly->heads.bytes + segment->head_offset : NULL;
    if (target->coding.format != CODED_PNG)
        return !head || give(assembly, target, head, segment->head_size, false);
    uint32_t length = htobe32((uint32_t)(segment->head_size + segment->size));
    assembly->crc = 0;
    return give(assembly, target, &length, sizeof length, false) &&
           give_summed(assembly, target, (const uint8_t *)"IDAT", 4) &&
           give_summed(assembly, target, head, segment->head_size);
}

bool assembly_write(Assembly *assembly, Target *target, const uint8_t *bytes, size_t offset,
                    size_t size)
{
    bool is_png = target->coding.format == CODED_PNG;
    size_t count = assembly->segments.size / sizeof(CodedSegment);
    while (assembly->next < count) {
        const CodedSegment *segment =
            (const CodedSegment *)assembly->segments.bytes + assembly->next;
        size_t from = size_min(size_max(segment->offset, offset), offset + size);
        size_t to = size_min(segment->offset + segment->size, offset + size);
        if (!assembly->is_open && !give_head(assembly, target, segment))
            return false;
        assembly->is_open = true;
        if (!(is_png ? give_summed : give_stuffed)(assembly, target, bytes + (from - offset),
                                                   to - from))
            return false;
        if (to < segment->offset + segment->size)
            return true;
        assembly->is_open = false;
        uint32_t crc = htobe32(assembly->crc);
        bool is_last = ++assembly->next == count;
        if ((is_png || is_last) && !give(assembly, target, &crc, is_png ? sizeof crc : 0, is_last))
            return false;
    }
    return true;
}

void assembly_free(Assembly *assembly)
{
    buffer_free(&assembly->segments);
    buffer_free(&assembly->heads);
    *assembly = (Assembly){0};
}
