#include "codec/jpeg/extended_xmp.h"

#include <math.h>
#include <stdio.h>

#include "codec/metadata/xmp.h"

/* ---- MD5 (RFC 1321), which the standard prescribes for the name ---- */

static void md5_block(uint32_t state[4], const uint32_t sines[64], const uint8_t *block)
{
    static const uint8_t turns[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const uint8_t word_orders[4][2] = {{1, 0}, {5, 1}, {3, 5}, {7, 0}};
    uint32_t a = state[0];
    uint32_t b = state[1];
    uint32_t c = state[2];
    uint32_t d = state[3];
    for (size_t i = 0; i < 64; i++) {
        size_t round = i / 16;
        uint32_t mixes[] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        size_t word = (word_orders[round][0] * i + word_orders[round][1]) % 16;
        uint32_t sum = a + mixes[round] + sines[i] + __builtin_bswap32(load_be32(block + 4 * word));
        int turn = turns[round][i % 4];
        a = d;
        d = c;
        c = b;
        b += sum << turn | sum >> (32 - turn);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

static void md5(ByteRange bytes, char digest[XMP_DIGEST_SIZE + 1])
{
    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    uint32_t sines[64];
    for (size_t i = 0; i < 64; i++)
        sines[i] = (uint32_t)(fabs(sin((double)i + 1)) * 0x1p32);
    uint64_t bits = 8 * (uint64_t)bytes.size;
    for (; bytes.size >= 64; bytes = range_after(bytes, 64))
        md5_block(state, sines, bytes.bytes);
    uint8_t tail[128] = {0};
    size_t size = bytes.size < 56 ? 64 : 128;
    memcpy(tail, bytes.bytes, bytes.size);
    tail[bytes.size] = 0x80;
    for (size_t i = 0; i < 8; i++)
        tail[size - 8 + i] = (uint8_t)(bits >> 8 * i);
    for (size_t at = 0; at < size; at += 64)
        md5_block(state, sines, tail + at);
    for (size_t i = 0; i < 16; i++)
        snprintf(digest + 2 * i, 3, "%02X", state[i / 4] >> i % 4 * 8 & 0xff);
}

/* ---- Splitting ---- */

static bool is_top_property(const XmpNode *node)
{
    return node->kind == XMP_PROPERTY && !node->is_nested;
}

static size_t size_without(const Xmp *xmp, size_t largest)
{
    size_t size = xmp->packet.size;
    for (size_t i = 0; i < xmp_count(xmp); i++) {
        const XmpNode *node = xmp_node(xmp, i);
        if (is_top_property(node) && node->end - node->start > largest)
            size -= node->end - node->start;
    }
    return size;
}

static void keep_only(Xmp *xmp, size_t largest, bool keeps_larger)
{
    for (size_t i = 0; i < xmp_count(xmp); i++) {
        XmpNode *node = xmp_node(xmp, i);
        node->is_removed =
            is_top_property(node) && (node->end - node->start > largest) != keeps_larger;
    }
}

static bool split_parsed(SplitXmp *split, Xmp *xmp, size_t limit, Error *error)
{
    static const char trailer[] = "\n<?xpacket end=\"w\"?>";
    char link[320];
    /* The padding after the document is left out. */
    size_t root = xmp_node(xmp, 0)->start;
    bool is_wrapped = range_contains((ByteRange){xmp->packet.bytes, root}, "<?xpacket");
    xmp->packet.size = xmp_node(xmp, 0)->end;
    size_t room = limit - sizeof trailer - sizeof link;
    size_t largest = xmp->packet.size;
    while (largest > 0 && size_without(xmp, largest) > room)
        largest /= 2;
    if (size_without(xmp, largest) > room || (xmp->packet.size > room && xmp->list_end == 0))
        return true;
    link[0] = '\0';
    if (xmp->packet.size > room) {
        keep_only(xmp, largest, true);
        if (!xmp_write(&split->extension, xmp, (ByteRange){0}, error))
            return false;
        /* The extension has no wrapper. */
        split->extension.size -= root;
        memmove(split->extension.bytes, split->extension.bytes + root, split->extension.size);
        md5(range_of(&split->extension), split->digest);
        snprintf(link, sizeof link,
                 "<rdf:Description xmlns:rdf=\"http://www.w3.org/1999/02/22-rdf-syntax-ns#\" "
                 "rdf:about=\"\" xmlns:xmpNote=\"http://ns.adobe.com/xmp/note/\" "
                 "xmpNote:HasExtendedXMP=\"%s\"/>",
                 split->digest);
        keep_only(xmp, largest, false);
    }
    return xmp_write(&split->standard, xmp, range_of_text(link), error) &&
           (!is_wrapped || range_append(&split->standard, range_of_text(trailer), error));
}

bool xmp_split(SplitXmp *split, ByteRange packet, size_t limit, Error *error)
{
    *split = (SplitXmp){0};
    if (packet.size <= limit)
        return range_append(&split->standard, packet, error);
    Xmp xmp;
    bool ok = !xmp_parse(&xmp, packet) || split_parsed(split, &xmp, limit, error);
    xmp_free(&xmp);
    return ok;
}
