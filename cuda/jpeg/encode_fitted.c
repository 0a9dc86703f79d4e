/* Encodes optimized and progressive JPEG on the device. The host fits the tables to each scan. */
#include <string.h>

#include "cuda/jpeg/encoding.h"

enum { LUMA = 1, BLUE = 2, RED = 4, ALL = 7, MOST_SCANS = 10, SYMBOLS = 256 };

/* libjpeg-turbo's jpeg_simple_progression(). A grey image has those with luma. */
static const ScanPart PROGRESSION[MOST_SCANS] = {
    {ALL, 0, 0, 1, false},   {LUMA, 1, 5, 2, false},  {RED, 1, 63, 1, false},
    {BLUE, 1, 63, 1, false}, {LUMA, 6, 63, 2, false}, {LUMA, 1, 63, 1, true},
    {ALL, 0, 0, 0, true},    {RED, 1, 63, 0, true},   {BLUE, 1, 63, 0, true},
    {LUMA, 1, 63, 0, true},
};

typedef struct Script {
    size_t count;
    ScanPart parts[MOST_SCANS];
} Script;

static Script script_of(const Target *target)
{
    uint8_t present = target->plan->out.channels == 1 ? LUMA : ALL;
    if (target->coding.format == CODED_OPTIMIZED_JPEG)
        return (Script){1, {{present, 0, 63, 0, false}}};
    Script script = {0};
    for (size_t i = 0; i < MOST_SCANS; i++) {
        script.parts[script.count] = PROGRESSION[i];
        script.count += (script.parts[script.count].components &= present) != 0;
    }
    return script;
}

static size_t scan_blocks(const Target *target, ScanPart part)
{
    const Shape *shape = &target->plan->out;
    if (part.first == 0)
        return target_mcus(target).all_blocks;
    return part.components == LUMA
               ? size_divide_up(shape->width, 8) * size_divide_up(shape->height, 8)
               : target_mcus(target).count;
}

static size_t table_count(ScanPart part)
{
    size_t each = (size_t)(part.first == 0 && !part.is_refinement) + (part.last > 0);
    return part.components == ALL ? 2 * each : each;
}

static size_t coefficient_bytes(const Target *target)
{
    return device_bytes(64 * target_mcus(target).all_blocks * sizeof(int16_t));
}

/* The bits of the runs, the runs of ends and the endings, one after another. */
static size_t scratch_bytes(size_t blocks)
{
    return device_bytes(size_divide_up(blocks, CODED_RUN) * sizeof(uint32_t) + 3 * blocks);
}

static size_t fitted_bytes(const Target *target)
{
    Script script = script_of(target);
    size_t bytes = scan_room(target) + encode_job_bytes(target) + coefficient_bytes(target);
    for (size_t i = 0; i < script.count; i++)
        bytes += scratch_bytes(scan_blocks(target, script.parts[i]));
    return bytes;
}

/* ---- Tables ---- */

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

/* Annex K.2 of ITU-T T.81, with libjpeg-turbo's choice among equals. Gives the number of symbols.
 */
static size_t fit_table(const uint32_t *counts, HuffmanTable *table)
{
    uint64_t weights[SYMBOLS + 1];
    uint8_t symbols[SYMBOLS];
    uint16_t roots[SYMBOLS + 1];
    uint16_t lengths[SYMBOLS + 1] = {0};
    size_t used = 0;
    for (size_t symbol = 0; symbol < SYMBOLS; symbol++) {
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
    unsigned of_length[SYMBOLS + 1] = {0};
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
    uint32_t codes[SYMBOLS] = {0};
    list_codes(&table, codes);
    for (size_t i = 0; i < SYMBOLS; i++) {
        *bits += (uint64_t)counts[i] * (codes[i] & 255);
        counts[i] = codes[i];
    }
    out = put_segment_head(out, MARKER_DHT, 1 + sizeof table.counts + used);
    *out++ = name;
    return mempcpy(mempcpy(out, table.counts, sizeof table.counts), table.symbols, used);
}

/* All that stands before a scan's data. */
static uint8_t *put_scan_head(uint8_t *out, ScanPart part, uint32_t *tables, uint64_t *bits)
{
    enum { MARKER_SOS = 0xda, AC_TABLE = 0x10 };
    bool has_dc = part.first == 0 && !part.is_refinement;
    for (uint8_t is_chroma = 0; is_chroma < 2; is_chroma++) {
        for (int is_ac = 0; is_ac < 2 && (part.components & (is_chroma ? BLUE | RED : LUMA));
             is_ac++) {
            if (is_ac ? part.last == 0 : !has_dc)
                continue;
            out = put_table(out, is_ac ? AC_TABLE | is_chroma : is_chroma, tables, bits);
            tables += SYMBOLS;
        }
    }
    size_t count = part.components == ALL ? 3 : 1;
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

/* ---- A group ---- */

/* The next scan and its tables, on the host. */
typedef struct ScanCursor {
    FittedScan *scan;
    uint32_t *tables;
} ScanCursor;

static void stage_scans(GpuWorkspace *workspace, const Target *target, EncodeJob *job,
                        ScanCursor *next)
{
    job->coefficients = (int16_t *)take_device_bytes(workspace, coefficient_bytes(target));
    Script script = script_of(target);
    for (const ScanPart *part = script.parts; part < script.parts + script.count; part++) {
        size_t blocks = scan_blocks(target, *part);
        FittedScan *scan = next->scan++;
        *scan = (FittedScan){
            .image = table_on_device(workspace, job),
            .part = *part,
            .blocks = (int)blocks,
            .table_count = (int)table_count(*part),
            .tables = table_on_device(workspace, next->tables),
            .run_bits = (uint32_t *)take_device_bytes(workspace, scratch_bytes(blocks)),
        };
        scan->end_runs = (uint16_t *)(scan->run_bits + size_divide_up(blocks, CODED_RUN));
        scan->endings = (uint8_t *)(scan->end_runs + blocks);
        next->tables += table_count(*part) * SYMBOLS;
    }
}

static void place_scans(GpuWorkspace *workspace, Chain *chain, ScanCursor *next)
{
    FittedScan *scans = next->scan;
    size_t count = script_of(chain->target).count;
    size_t offsets[MOST_SCANS];
    size_t end = 0;
    bool has_room = true;
    for (size_t i = 0; i < count; i++, next->scan++) {
        uint8_t head[4 * (5 + sizeof(HuffmanTable)) + 16];
        uint64_t bits = scans[i].other_bits;
        size_t head_size = (size_t)(put_scan_head(head, scans[i].part, next->tables, &bits) - head);
        next->tables += (size_t)scans[i].table_count * SYMBOLS;
        offsets[i] = size_round_up(end, sizeof(uint32_t));
        end = offsets[i] + size_divide_up(bits, 8);
        has_room = has_room && bits <= UINT32_MAX &&
                   assembly_add(&chain->assembly, head, head_size, offsets[i], end - offsets[i]);
    }
    if (!has_room || coded_result_bytes(end) > scan_room(chain->target))
        return;
    uint8_t *result = take_coded_result(workspace, chain, end);
    for (size_t i = 0; i < count; i++)
        scans[i].scan = (uint32_t *)(result + offsets[i]);
}

static bool encode_fitted(GpuWorkspace *workspace, Chain *const *chains, size_t count)
{
    size_t scan_count = 0;
    size_t words = 0;
    for (size_t i = 0; i < count; i++) {
        Script script = script_of(chains[i]->target);
        scan_count += script.count;
        for (size_t k = 0; k < script.count; k++)
            words += table_count(script.parts[k]) * SYMBOLS;
    }
    if (!reserve_tables(workspace, encode_job_table_bytes(count) +
                                       table_bytes(scan_count * sizeof(FittedScan)) +
                                       table_bytes(words * sizeof(uint32_t))))
        return false;
    EncodeJob *jobs = stage_encode_jobs(workspace, chains, count);
    FittedScan *scans = take_table(workspace, scan_count * sizeof *scans);
    uint32_t *tables =
        memset(take_table(workspace, words * sizeof *tables), 0, words * sizeof *tables);
    ScanCursor next = {scans, tables};
    for (size_t i = 0; i < count; i++)
        stage_scans(workspace, chains[i]->target, &jobs[i], &next);
    Queue *queue = &workspace->queue;
    FittedScan *device = table_on_device(workspace, scans);
    if (!send_tables(workspace) ||
        !workspace_check(workspace,
                         launch_transform(queue, jobs, table_on_device(workspace, jobs), count),
                         "encoding") ||
        !workspace_check(workspace, launch_count_symbols(queue, scans, device, scan_count),
                         "encoding") ||
        !fetch_tables(workspace, scans, tables + words))
        return false;
    uint8_t *results = take_device_bytes(workspace, 0);
    next = (ScanCursor){scans, tables};
    for (size_t i = 0; i < count; i++)
        place_scans(workspace, chains[i], &next);
    return resend_tables(workspace, scans, tables + words) &&
           clear_taken_since(workspace, results) &&
           workspace_check(workspace, launch_write_fitted(queue, scans, device, scan_count),
                           "encoding");
}

const DeviceEncoder optimized_device_encoder = {CODED_OPTIMIZED_JPEG, fitted_bytes, encode_fitted};
const DeviceEncoder progressive_device_encoder = {CODED_PROGRESSIVE_JPEG, fitted_bytes,
                                                  encode_fitted};
