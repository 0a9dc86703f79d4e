#include "core/jpeg_codes.h"

#include <string.h>

#include "core/error.h"
#include "core/size.h"

/* libjpeg-turbo's jpeg_simple_progression(). A grey image has those with luma. */
static const ScanPart PROGRESSION[MOST_WRITTEN_SCANS] = {
    {PART_ALL, 0, 0, 1, false},   {PART_LUMA, 1, 5, 2, false},  {PART_RED, 1, 63, 1, false},
    {PART_BLUE, 1, 63, 1, false}, {PART_LUMA, 6, 63, 2, false}, {PART_LUMA, 1, 63, 1, true},
    {PART_ALL, 0, 0, 0, true},    {PART_RED, 1, 63, 0, true},   {PART_BLUE, 1, 63, 0, true},
    {PART_LUMA, 1, 63, 0, true},
};

JpegScript jpeg_script(CodedFormat format, int channels)
{
    uint8_t present = channels == 1 ? PART_LUMA : PART_ALL;
    if (format != CODED_PROGRESSIVE_JPEG)
        return (JpegScript){1, {{present, 0, 63, 0, false}}};
    JpegScript script = {0};
    for (size_t i = 0; i < MOST_WRITTEN_SCANS; i++) {
        script.parts[script.count] = PROGRESSION[i];
        script.count += (script.parts[script.count].components &= present) != 0;
    }
    return script;
}

void jpeg_list_codes(const HuffmanTable *table, uint32_t *codes)
{
    const uint8_t *symbol = table->symbols;
    uint32_t code = 0;
    for (uint32_t length = 1; length <= 16; length++, code *= 2)
        for (size_t i = 0; i < table->counts[length - 1]; i++)
            codes[*symbol++] = code++ << 8 | length;
}

/* The rarest node but `other`, and the last of equals. */
static size_t rarest(const uint64_t *weights, size_t count, size_t other)
{
    size_t found = count;
    uint64_t least = UINT64_MAX - 1;
    for (size_t i = 0; i < count; i++) {
        if (weights[i] <= least && i != other) {
            least = weights[i];
            found = i;
        }
    }
    return found;
}

/* Figure K.3 of ITU-T T.81. It also drops the code that stands in for all ones. */
static void limit_lengths(unsigned *of_length, size_t longest)
{
    for (size_t length = longest; length > 16; length--) {
        while (of_length[length] > 0) {
            size_t shorter = length - 2;
            while (of_length[shorter] == 0)
                shorter--;
            of_length[length] -= 2;
            of_length[length - 1]++;
            of_length[shorter + 1] += 2;
            of_length[shorter]--;
        }
    }
    size_t length = 16;
    while (of_length[length] == 0)
        length--;
    of_length[length]--;
}

/* Annex K.2 of ITU-T T.81, with libjpeg-turbo's choice among equals. Gives the symbols in use. */
static size_t fit_table(const uint32_t *counts, HuffmanTable *table)
{
    uint64_t weights[JPEG_SYMBOLS + 1];
    uint8_t symbols[JPEG_SYMBOLS];
    uint16_t roots[JPEG_SYMBOLS + 1];
    uint16_t lengths[JPEG_SYMBOLS + 1] = {0};
    size_t used = 0;
    for (size_t symbol = 0; symbol < JPEG_SYMBOLS; symbol++) {
        symbols[used] = (uint8_t)symbol;
        weights[used] = counts[symbol];
        used += counts[symbol] > 0;
    }
    ASSERT(used > 0);
    weights[used] = 1;
    for (size_t i = 0; i <= used; i++)
        roots[i] = (uint16_t)i;
    for (size_t merges = 0; merges < used; merges++) {
        uint16_t first = (uint16_t)rarest(weights, used + 1, SIZE_MAX);
        uint16_t second = (uint16_t)rarest(weights, used + 1, first);
        weights[first] += weights[second];
        weights[second] = UINT64_MAX;
        for (size_t i = 0; i <= used; i++) {
            roots[i] = roots[i] == second ? first : roots[i];
            lengths[i] += roots[i] == first;
        }
    }
    unsigned of_length[JPEG_SYMBOLS + 1] = {0};
    size_t longest = 0;
    for (size_t i = 0; i <= used; i++) {
        of_length[lengths[i]]++;
        longest = size_max(longest, lengths[i]);
    }
    limit_lengths(of_length, longest);
    for (size_t i = 0; i < 16; i++)
        table->counts[i] = (uint8_t)of_length[i + 1];
    for (size_t length = 1, listed = 0; length <= longest; length++)
        for (size_t i = 0; i < used; i++)
            if (lengths[i] == length)
                table->symbols[listed++] = symbols[i];
    return used;
}

static uint8_t *put_segment_head(uint8_t *out, uint8_t marker, size_t size)
{
    return mempcpy(out, (uint8_t[]){0xff, marker, (uint8_t)((size + 2) >> 8), (uint8_t)(size + 2)},
                   4);
}

/* Turns the counts into codes, adds the bits that those take, and writes the table's segment. */
static uint8_t *put_table(uint8_t *out, uint8_t name, uint32_t *counts, uint64_t *bits)
{
    enum { MARKER_DHT = 0xc4 };
    HuffmanTable table;
    size_t used = fit_table(counts, &table);
    uint32_t codes[JPEG_SYMBOLS] = {0};
    jpeg_list_codes(&table, codes);
    for (size_t i = 0; i < JPEG_SYMBOLS; i++) {
        *bits += (uint64_t)counts[i] * (codes[i] & 255);
        counts[i] = codes[i];
    }
    out = put_segment_head(out, MARKER_DHT, 1 + sizeof table.counts + used);
    *out++ = name;
    return mempcpy(mempcpy(out, table.counts, sizeof table.counts), table.symbols, used);
}

uint8_t *jpeg_put_scan_head(uint8_t *out, ScanPart part, uint32_t *tables, uint64_t *bits)
{
    enum { MARKER_SOS = 0xda, AC_TABLE = 0x10 };
    bool has_dc = part.first == 0 && !part.is_refinement;
    for (uint8_t is_chroma = 0; is_chroma < 2; is_chroma++) {
        for (int is_ac = 0;
             is_ac < 2 && (part.components & (is_chroma ? PART_BLUE | PART_RED : PART_LUMA));
             is_ac++) {
            if (is_ac ? part.last == 0 : !has_dc)
                continue;
            out = put_table(out, is_ac ? AC_TABLE | is_chroma : is_chroma, tables, bits);
            tables += JPEG_SYMBOLS;
        }
    }
    size_t count = part.components == PART_ALL ? 3 : 1;
    out = put_segment_head(out, MARKER_SOS, 4 + 2 * count);
    *out++ = (uint8_t)count;
    for (int c = 0; c < 3; c++)
        if (part.components >> c & 1)
            out = mempcpy(out,
                          (uint8_t[]){(uint8_t)(c + 1),
                                      (uint8_t)(c == 0 ? 0 : has_dc << 4 | (part.last > 0))},
                          2);
    uint8_t high_bit = part.is_refinement ? part.low_bit + 1 : 0;
    return mempcpy(out, (uint8_t[]){part.first, part.last, (uint8_t)(high_bit << 4 | part.low_bit)},
                   3);
}
