#include "codec/jpeg/fast_read/mcus.h"

#include "core/clones.h"

void mcu_code_init(McuCode *code, const JpegHeader *header)
{
    enum { MOST_DC_BITS = 11, MOST_AC_BITS = 10 };
    for (size_t i = 0; i < 2; i++) {
        symbol_table_init(&code->tables[0][i], header->dc[i].counts, header->dc[i].symbols,
                          (SymbolRules){.is_dc = true, .most_value_bits = MOST_DC_BITS});
        symbol_table_init(&code->tables[1][i], header->ac[i].counts, header->ac[i].symbols,
                          (SymbolRules){.most_value_bits = MOST_AC_BITS});
    }
    code->block_count = 0;
    for (int c = 0; c < header->component_count; c++) {
        const JpegComponent *component = &header->components[c];
        for (int i = 0; i < component->across * component->down; i++) {
            size_t block = code->block_count++;
            ASSERT(block < MOST_MCU_BLOCKS);
            code->blocks[block].dc = &code->tables[0][component->dc_table];
            code->blocks[block].ac = &code->tables[1][component->ac_table];
            code->blocks[block].component = (size_t)c;
            code->blocks[block].x = (size_t)(i % component->across);
            code->blocks[block].y = (size_t)(i / component->across);
        }
    }
}

bool mcu_run_begin(McuRun *run, McuMark start)
{
    run->count = 0;
    start.coefficient = 0;
    if (!buffer_reserve(&run->marks, 256 * sizeof start))
        return false;
    *mcu_run_end(run) = start;
    return true;
}

void mcu_run_free(McuRun *run)
{
    buffer_free(&run->marks);
    buffer_free(&run->coefficients);
}

static inline bool make_room_for_mcu(McuRun *run)
{
    size_t marks = (run->count + 2) * sizeof(McuMark);
    size_t coefficients =
        (mcu_run_end(run)->coefficient + (size_t)MOST_MCU_BLOCKS * BLOCK_SIZE) * sizeof(uint32_t);
    return (marks <= run->marks.capacity && coefficients <= run->coefficients.capacity) ||
           (buffer_reserve(&run->marks, marks) &&
            buffer_reserve(&run->coefficients, size_max(coefficients, 64 * KIB)));
}

WITH_AVX2_CLONE bool mcu_run_decode(McuRun *run, const McuCode *code, CodedBits data, size_t end,
                                    size_t most, size_t *stop)
{
    McuMark mark = *mcu_run_end(run);
    BitReader reader = bits_from(data.bytes, mark.bit);
    while (mark.bit < end && run->count < most) {
        *stop = end;
        if (!make_room_for_mcu(run))
            return false;
        uint32_t *out = (uint32_t *)run->coefficients.bytes + mark.coefficient;
        uint32_t place = (uint32_t)(run->count % LANES);
        bool is_sound = true;
        for (size_t i = 0; i < code->block_count; i++, place += BLOCK_SIZE * LANES) {
            uint32_t raw = 0;
            Symbol symbol = take_symbol(code->blocks[i].dc, &reader, &raw);
            uint16_t *dc = &mark.dc[code->blocks[i].component];
            *dc += (uint16_t)signed_value(symbol, raw);
            *out++ = (uint32_t)*dc << 16 | place;
            const SymbolTable *ac = code->blocks[i].ac;
            uint32_t last = symbol.step - 1U;
            while (last < BLOCK_SIZE - 1) {
                symbol = take_symbol(ac, &reader, &raw);
                last += symbol.step;
                *out++ = ((uint32_t)signed_value(symbol, raw) << 16) + place + last * LANES;
            }
            out -= last >= STEP_END;
            is_sound &= last == BLOCK_SIZE - 1 || last >= STEP_END;
        }
        *stop = bits_position(&reader, data.bytes);
        if (!is_sound || *stop > data.count)
            return false;
        mark.bit = (uint32_t)*stop;
        mark.coefficient = (uint32_t)(out - (uint32_t *)run->coefficients.bytes);
        *mcu_mark(run, ++run->count) = mark;
    }
    return true;
}

/* The MCUs are in one group, and take the lanes from 0 on. */
static void scatter(const McuRun *run, Interval mcus, BlockLanes *blocks)
{
    const uint32_t *all = (const uint32_t *)run->coefficients.bytes;
    const uint32_t *end = all + mcu_mark(run, mcus.end)->coefficient;
    size_t first_lane = mcus.begin % LANES;
    for (const uint32_t *at = all + mcu_mark(run, mcus.begin)->coefficient; at < end; at++)
        ((int16_t *)blocks)[(uint16_t)*at - first_lane] = (int16_t)(*at >> 16);
}

bool mcu_span_transform(const McuSpan *span, const McuCode *code, const Plane *planes,
                        size_t mcu_columns)
{
    BlockLanes blocks[MOST_MCU_BLOCKS];
    memset(blocks, 0, sizeof blocks);
    bool is_sound = true;
    for (Interval group = {0, span->mcus.begin}; group.end < span->mcus.end;) {
        group = (Interval){group.end, size_min((group.end / LANES + 1) * LANES, span->mcus.end)};
        size_t count = interval_length(group);
        scatter(span->run, group, blocks);
        for (size_t i = 0; i < code->block_count; i++) {
            size_t c = code->blocks[i].component;
            for (size_t lane = 0; lane < count; lane++)
                blocks[i].at[0][lane] = (int16_t)(blocks[i].at[0][lane] + span->dc_offsets[c]);
            uint8_t *corners[LANES];
            BlockGrid grid = {mcu_columns, planes[c].blocks, code->blocks[i].x, code->blocks[i].y};
            find_corners(&planes[c], grid, span->first_in_image + group.begin - span->mcus.begin,
                         count, corners);
            is_sound &= inverse_blocks(&blocks[i], &planes[c], corners, count);
        }
    }
    return is_sound;
}
