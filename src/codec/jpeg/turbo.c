#include "codec/jpeg/turbo.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

#include "codec/jpeg/markers.h"

/* ---- Errors ---- */

typedef struct JpegTrap {
    struct jpeg_error_mgr manager;
    jmp_buf jump;
    Error *error; /* of the call in progress */
} JpegTrap;

static _Noreturn void escape(JpegTrap *trap)
{
    longjmp(trap->jump, 1);
}

static void describe(j_common_ptr info, Error *error)
{
    static const char redundant[] = "Corrupt JPEG data: ";
    char text[JMSG_LENGTH_MAX];
    info->err->format_message(info, text);
    size_t skip = strncmp(text, redundant, sizeof redundant - 1) == 0 ? sizeof redundant - 1 : 0;
    if (info->err->msg_code == JERR_OUT_OF_MEMORY)
        (void)FAIL_MEMORY(error);
    else
        error_set(error, "%s JPEG: %s", info->is_decompressor ? "damaged" : "cannot write",
                  text + skip);
}

static void on_error(j_common_ptr info)
{
    JpegTrap *trap = (JpegTrap *)info->err;
    describe(info, trap->error);
    escape(trap);
}

static void ignore_message(j_common_ptr info, int level)
{
}

static struct jpeg_error_mgr *set_trap(JpegTrap *trap, void (*on_message)(j_common_ptr, int))
{
    jpeg_std_error(&trap->manager);
    trap->manager.error_exit = on_error;
    trap->manager.emit_message = on_message;
    return &trap->manager;
}

/* ---- Decompressing ---- */

struct Decompressor {
    struct jpeg_decompress_struct info;
    JpegTrap trap;
    struct jpeg_source_mgr source;
    struct jpeg_progress_mgr progress;
    Cursor *cursor;
    size_t end;      /* the file is taken to end here */
    size_t good_end; /* up to here, the scans of a file of many were read */
    bool tolerant, hit_end, lost_data;
    bool is_finishing, has_leftovers;
    Error loss;
};

/* Whatever goes wrong after the end of the file is due to that. */
static void note_loss(Decompressor *self, const Error *cause)
{
    if (!self->lost_data) {
        self->loss = *cause;
        if (self->hit_end)
            cursor_fail(self->cursor, &self->loss);
    }
    self->lost_data = true;
    if (!self->tolerant || self->cursor->failure) {
        *self->trap.error = self->loss;
        escape(&self->trap);
    }
}

static void on_warning(j_common_ptr info, int level)
{
    Decompressor *self = (Decompressor *)info;
    int code = info->err->msg_code;
    self->has_leftovers |= code == JWRN_EXTRANEOUS_DATA && self->info.input_scan_number > 0;
    bool is_quirk = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                    code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
    if (level >= 0 || is_quirk || self->is_finishing)
        return;
    Error cause;
    describe(info, &cause);
    note_loss(self, &cause);
}

/* Stray bytes can hide scans from the count that was made beforehand. */
static void on_progress(j_common_ptr info)
{
    Decompressor *self = (Decompressor *)info;
    size_t unread = self->source.bytes_in_buffer + (self->info.unread_marker ? 2 : 0);
    if (!self->hit_end)
        self->good_end = self->cursor->offset - unread;
    if (!jpeg_check_scans((size_t)self->info.input_scan_number, self->trap.error)) {
        self->good_end = 0;
        escape(&self->trap);
    }
}

/*
 * libjpeg-turbo looks for bad Huffman codes only near the end of the bytes in hand. A file and
 * memory therefore give it the same pieces, or their verdicts could differ.
 */
static const uint8_t *take_piece(Decompressor *self, size_t *size)
{
    Cursor *cursor = self->cursor;
    size_t left = self->end - size_min(cursor->offset, self->end);
    size_t wanted = size_min(left, CURSOR_WINDOW - cursor->offset % CURSOR_WINDOW);
    cursor_peek(cursor, wanted);
    return cursor_take_some(cursor, wanted, size);
}

/* A missing end marker is supplied. If more is missing, the Huffman decoders warn of it. */
static boolean fill_source(j_decompress_ptr info)
{
    Decompressor *self = (Decompressor *)info;
    struct jpeg_source_mgr *source = &self->source;
    source->next_input_byte = take_piece(self, &source->bytes_in_buffer);
    if (source->bytes_in_buffer > 0)
        return TRUE;
    source->next_input_byte = END_MARKER;
    source->bytes_in_buffer = sizeof END_MARKER;
    self->hit_end = true;
    /* Arithmetic decoding goes on without a word when its data ends. */
    if ((info->arith_code && !self->is_finishing) || self->cursor->failure)
        note_loss(self, &(Error){.text = ""});
    return TRUE;
}

static void skip_source(j_decompress_ptr info, long count)
{
    Decompressor *self = (Decompressor *)info;
    size_t wanted = count > 0 ? (size_t)count : 0;
    size_t at_hand = size_min(wanted, self->source.bytes_in_buffer);
    self->source.next_input_byte += at_hand;
    self->source.bytes_in_buffer -= at_hand;
    self->cursor->offset += wanted - at_hand;
}

static void leave_source(j_decompress_ptr info)
{
}

/* A file that ends between two scans draws no warning. */
static void check_scans_are_complete(Decompressor *self)
{
    const struct jpeg_decompress_struct *info = &self->info;
    for (int c = 0; c < info->num_components; c++) {
        bool complete = info->comp_info[c].quant_table != NULL;
        for (int k = 0; k < DCTSIZE2 && info->progressive_mode && self->hit_end; k++)
            complete &= info->coef_bits[c][k] == 0;
        if (!complete)
            note_loss(self, &(Error){.text = "damaged JPEG: a scan is missing"});
    }
}

static bool fail_decompressing(const Decompressor *self, Error *error)
{
    return self->hit_end && cursor_fail(self->cursor, error);
}

static bool start_decompressing(Decompressor *self, const DecompressSettings *settings,
                                Error *error)
{
    static const J_COLOR_SPACE spaces[] = {JCS_GRAYSCALE, JCS_UNKNOWN, JCS_RGB, JCS_CMYK};
    struct jpeg_decompress_struct *info = &self->info;
    self->trap.error = error;
    if (setjmp(self->trap.jump))
        return fail_decompressing(self, error);
    jpeg_create_decompress(info);
    info->src = &self->source;
    info->progress = &self->progress;
    jpeg_read_header(info, TRUE);
    info->out_color_space = spaces[settings->shape.channels - 1];
    info->scale_denom = (unsigned)settings->shrink;
    jpeg_calc_output_dimensions(info);
    Shape shape = {info->output_width, info->output_height, info->num_components, SAMPLE_U8};
    if (!shape_equal(&shape, &settings->shape))
        return FAIL(error, "damaged JPEG: its headers disagree");
    jpeg_start_decompress(info);
    check_scans_are_complete(self);
    return true;
}

/* After a fatal error among its scans, reads the file again as if it ended before that. */
static bool salvage(Decompressor *self, const DecompressSettings *settings, Error *error)
{
    if (!self->tolerant || self->good_end == 0 || self->cursor->failure ||
        self->trap.manager.msg_code == JERR_OUT_OF_MEMORY)
        return false;
    note_loss(self, error);
    jpeg_destroy_decompress(&self->info);
    self->end = self->good_end;
    self->cursor->offset = 0;
    self->source.bytes_in_buffer = 0;
    return start_decompressing(self, settings, error);
}

Decompressor *decompressor_open(Cursor *cursor, const DecompressSettings *settings, Error *error)
{
    Decompressor *self = calloc(1, sizeof *self);
    if (!self) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    self->info.err = set_trap(&self->trap, on_warning);
    self->source = (struct jpeg_source_mgr){
        .init_source = leave_source,
        .fill_input_buffer = fill_source,
        .skip_input_data = skip_source,
        .resync_to_restart = jpeg_resync_to_restart,
        .term_source = leave_source,
    };
    self->progress.progress_monitor = on_progress;
    self->cursor = cursor;
    self->tolerant = settings->tolerant;
    self->end = SIZE_MAX;
    if (start_decompressing(self, settings, error) || salvage(self, settings, error))
        return self;
    decompressor_close(self);
    return NULL;
}

/* Adobe's programs store CMYK inverted, and all others follow them. */
static void invert(uint8_t *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = (uint8_t)~samples[i];
}

bool decompressor_read(Decompressor *self, uint8_t *row, Error *error)
{
    JSAMPROW rows[] = {row};
    self->trap.error = error;
    if (setjmp(self->trap.jump))
        return fail_decompressing(self, error);
    if (jpeg_read_scanlines(&self->info, rows, 1) != 1)
        return FAIL(error, "more rows than the image has");
    if (self->info.out_color_space == JCS_CMYK)
        invert(rows[0], 4 * (size_t)self->info.output_width);
    return true;
}

bool decompressor_has_leftovers(Decompressor *self, bool data_ends_here)
{
    struct jpeg_decompress_struct *info = &self->info;
    Error unused;
    self->trap.error = &unused;
    self->is_finishing = true;
    if (setjmp(self->trap.jump))
        return self->has_leftovers;
    if (!data_ends_here || info->unread_marker || jpeg_has_multiple_scans(info))
        self->end = self->source.bytes_in_buffer = 0;
    /*
     * The library counts what it passes over, and tells when it next looks for a marker. Unlike
     * jpeg_finish_decompress(), this looks for one without judging what follows.
     */
    info->unread_marker = MARKER_TEM;
    jpeg_resync_to_restart(info, 0);
    return self->has_leftovers;
}

bool decompressor_check(const Decompressor *self, Error *error)
{
    if (self->lost_data)
        *error = self->loss;
    return !self->lost_data;
}

void decompressor_close(Decompressor *self)
{
    if (self)
        jpeg_destroy_decompress(&self->info);
    free(self);
}

/* ---- Compressing ---- */

struct Compressor {
    struct jpeg_compress_struct info;
    JpegTrap trap;
    struct jpeg_destination_mgr destination;
    Buffer *out;
    uint8_t staging[16 * KIB];
};

static void reset_destination(j_compress_ptr info)
{
    Compressor *self = (Compressor *)info;
    self->destination.next_output_byte = self->staging;
    self->destination.free_in_buffer = sizeof self->staging;
}

static void deliver(Compressor *self, size_t size)
{
    if (!bytes_append(self->out, self->staging, size, self->trap.error))
        escape(&self->trap);
    reset_destination(&self->info);
}

static boolean empty_destination(j_compress_ptr info)
{
    Compressor *self = (Compressor *)info;
    deliver(self, sizeof self->staging);
    return TRUE;
}

static void finish_destination(j_compress_ptr info)
{
    Compressor *self = (Compressor *)info;
    deliver(self, sizeof self->staging - self->destination.free_in_buffer);
}

bool compressor_is_plain(const WriteSettings *settings)
{
    unsigned all_bits = 0;
    for (size_t c = 0; c < 3; c++)
        for (size_t i = 0; i < DCTSIZE2; i++)
            all_bits |= settings->tables.quantisers[c][i];
    const JpegTables *tables = &settings->tables;
    bool shares_chroma =
        memcmp(tables->quantisers[1], tables->quantisers[2], sizeof tables->quantisers[1]) == 0;
    return !needs_two_passes(settings) && all_bits <= UINT8_MAX && shares_chroma &&
           settings->subsampling.x <= 2 && settings->subsampling.y <= settings->subsampling.x;
}

Subsampling compressor_subsampling(const Shape *shape, const WriteSettings *settings)
{
    enum { FULL_CHROMA_QUALITY = 90 };
    if (shape->channels == 1)
        return (Subsampling){1, 1};
    if (settings->subsampling.x)
        return settings->subsampling;
    return settings->quality < FULL_CHROMA_QUALITY ? (Subsampling){2, 2} : (Subsampling){1, 1};
}

/* Components with equal tables share one, as they did in the file that the tables come from. */
static void set_tables(struct jpeg_compress_struct *info, const JpegTables *tables)
{
    enum { UNSCALED = 100 };
    int count = 0;
    for (int c = 0; c < info->num_components; c++) {
        const uint16_t *zigzag = tables->quantisers[c];
        if (c == 0 ||
            memcmp(zigzag, tables->quantisers[c - 1], sizeof tables->quantisers[c]) != 0) {
            unsigned rows[DCTSIZE2];
            for (int diagonal = 0; diagonal < 2 * DCTSIZE - 1; diagonal++) {
                for (int i = 0; i <= diagonal; i++) {
                    int y = diagonal % 2 ? i : diagonal - i;
                    if (y < DCTSIZE && diagonal - y < DCTSIZE)
                        rows[y * DCTSIZE + diagonal - y] = *zigzag++;
                }
            }
            jpeg_add_quant_table(info, count++, rows, UNSCALED, FALSE);
        }
        info->comp_info[c].quant_tbl_no = count - 1;
    }
}

static bool start_compressing(Compressor *self, const Shape *shape, const WriteSettings *settings,
                              Error *error)
{
    struct jpeg_compress_struct *info = &self->info;
    self->trap.error = error;
    if (setjmp(self->trap.jump))
        return false;
    jpeg_create_compress(info);
    info->dest = &self->destination;
    info->image_width = (JDIMENSION)shape->width;
    info->image_height = (JDIMENSION)shape->height;
    info->input_components = shape->channels;
    info->in_color_space = shape->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(info);
    if (settings->tables.quantisers[0][0])
        set_tables(info, &settings->tables);
    else
        jpeg_set_quality(info, settings->quality, TRUE);
    Subsampling subsampling = compressor_subsampling(shape, settings);
    info->comp_info[0].h_samp_factor = subsampling.x;
    info->comp_info[0].v_samp_factor = subsampling.y;
    info->write_JFIF_header = FALSE;
    info->optimize_coding = settings->optimize;
    if (settings->progressive)
        jpeg_simple_progression(info);
    jpeg_start_compress(info, TRUE);
    return true;
}

Compressor *compressor_open(const Shape *shape, const WriteSettings *settings, Buffer *out,
                            Error *error)
{
    Compressor *self = calloc(1, sizeof *self);
    if (!self) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    self->info.err = set_trap(&self->trap, ignore_message);
    self->destination = (struct jpeg_destination_mgr){
        .init_destination = reset_destination,
        .empty_output_buffer = empty_destination,
        .term_destination = finish_destination,
    };
    self->out = out;
    if (start_compressing(self, shape, settings, error))
        return self;
    compressor_close(self);
    return NULL;
}

bool compressor_write(Compressor *self, const uint8_t *row, Error *error)
{
    JSAMPROW rows[] = {(JSAMPROW)row};
    self->trap.error = error;
    if (setjmp(self->trap.jump))
        return false;
    jpeg_write_scanlines(&self->info, rows, 1);
    if (self->info.next_scanline == self->info.image_height)
        jpeg_finish_compress(&self->info);
    return true;
}

void compressor_close(Compressor *self)
{
    if (self)
        jpeg_destroy_compress(&self->info);
    free(self);
}
