/* Opens a file with its format's decoder, and hands out its rows in the colours that were asked
 * for. */
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "codec/frames/decoder.h"
#include "codec/metadata/colour_space.h"
#include "codec/metadata/resolve.h"
#include "codec/sniff.h"

static bool open_input(Reader *reader, Error *error)
{
    if (reader->input.fd >= 0) {
        struct stat status;
        if (fstat(reader->input.fd, &status) != 0)
            return FAIL_ERRNO(error, "cannot read", errno);
        reader->input.size = (size_t)status.st_size;
    }
    return cursor_open(&reader->cursor, &reader->input, error);
}

static bool open_decoder(Reader *reader, const Format *format, const Decoder *decoder, Error *error)
{
    reader->decoder = decoder;
    reader->header = (Header){.format = format, .decoder = decoder->name};
    if (decoder->load && !decoder->load(error))
        return false;
    reader->state = calloc(1, decoder->state_size);
    return reader->state ? decoder->open(reader, error) : FAIL_MEMORY(error);
}

static void close_decoder(Reader *reader)
{
    if (reader->state && reader->decoder->close)
        reader->decoder->close(reader);
    free(reader->state);
    reader->state = NULL;
    metadata_free(&reader->metadata);
    reader->metadata = (Metadata){0};
}

static bool read_header(Reader *reader, Error *error)
{
    const Format *format = sniff_format(&reader->cursor);
    if (!format) {
        sniff_explain(&reader->cursor, error);
        return false;
    }
    if (!format_is_built(format, error))
        return false;
    const Decoder *first = decoder_for_frame(format, reader->input.frame);
    if (!open_decoder(reader, format, first, error)) {
        Error unused;
        close_decoder(reader);
        if (!first->second || !open_decoder(reader, format, first->second, &unused))
            return false;
    }

    if (reader->input.frame)
        reader_take_frame_facts(reader);
    reader->header.reader_bytes += CURSOR_WINDOW + reader->metadata.profile.size;
    IccSpace space = reader->is_cmyk ? ICC_CMYK : icc_space_of(reader->header.shape.channels);
    Error warning = {.text = ""};
    if (!metadata_resolve(&reader->metadata, space, reader->settings.trusts_only_exif, &warning,
                          error))
        return false;
    reader_warn(reader, warning.text);
    reader->header.orientation = reader->metadata.orientation;
    return true;
}

Reader *reader_open(const FileBytes *input, const ReadSettings *settings, Error *error)
{
    Reader *reader = calloc(1, sizeof *reader);
    if (!reader) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    reader->input = *input;
    reader->settings = *settings;
    if (open_input(reader, error) && read_header(reader, error))
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_close(Reader *reader)
{
    if (!reader)
        return;
    close_decoder(reader);
    transform_destroy(reader->transform);
    free(reader->cmyk_row);
    buffer_free(&reader->whole);
    cursor_close(&reader->cursor);
    free(reader);
}

const Header *reader_header(const Reader *reader)
{
    return &reader->header;
}

void reader_facts(const Reader *reader, FileFacts *facts)
{
    facts->channels = reader->file_channels;
    facts->bits = reader->file_bits;
    icc_name(&reader->metadata.profile, facts->profile_name, sizeof facts->profile_name);
    if (reader->metadata.profile.size > 0 && !facts->profile_name[0])
        memcpy(facts->profile_name, "unnamed", sizeof "unnamed");
}

const Metadata *reader_metadata(const Reader *reader)
{
    return &reader->metadata;
}

const char *reader_warning(const Reader *reader)
{
    return reader->warning.text[0] ? reader->warning.text : NULL;
}

unsigned reader_losses(Reader *reader)
{
    return reader->losses | (reader->is_cmyk ? LOSS_INKS : 0) |
           (reader->found_damage ? LOSS_DAMAGE : 0) |
           (reader->decoder->find_losses ? reader->decoder->find_losses(reader) : 0);
}

bool reader_converts_colour(const Reader *reader)
{
    return reader->transform || reader->is_cmyk;
}

bool reader_profile_is_lost(const Reader *reader, const Format *format, int channels)
{
    return !reader->is_cmyk && !colour_fits(&reader->metadata, format, channels);
}

static bool decode_row(Reader *reader, uint8_t *row, Error *error)
{
    if (!reader->is_cmyk)
        return reader->decoder->read_row(reader, row, error);
    if (!reader->decoder->read_row(reader, reader->cmyk_row, error))
        return false;
    if (reader->transform)
        transform_row(reader->transform, reader->cmyk_row, row, reader->decoded.width);
    else
        cmyk_to_rgb(reader->cmyk_row, row, &reader->decoded);
    return true;
}

/* Rows that are lost to tolerated damage are zeros. */
static bool decode_band(Reader *reader, const Image *band, Error *error)
{
    for (size_t y = 0; y < band->shape.height; y++, reader->next_row++) {
        if (!reader->gave_up && !decode_row(reader, image_row(band, y), error)) {
            if (reader->next_row == 0 || !reader_tolerates(reader, error))
                return false;
            reader->gave_up = true;
        }
        if (reader->gave_up)
            memset(image_row(band, y), 0, shape_row_bytes(&band->shape));
    }
    if (reader->transform && !reader->is_cmyk)
        transform_image(reader->transform, band, reader->decode.pool);
    return true;
}

static bool read_rows(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    Reader *reader = (Reader *)source;
    const Decoder *decoder = reader->decoder;
    if (count > reader->decoded.height - reader->next_row)
        return FAIL(error, "more rows than the image has");
    if (count == 0)
        return true;
    Image band = {reader->decoded, stride, rows};
    band.shape.height = count;
    if ((reader->next_row == 0 && !decoder->start(reader, error)) ||
        !decode_band(reader, &band, error))
        return false;
    if (reader->next_row < reader->decoded.height || reader->found_damage || !decoder->finish)
        return true;
    return decoder->finish(reader, error) || reader_tolerates(reader, error);
}

static void finish_row(const RowSource *source, size_t y, uint8_t *row, uint8_t *scratch)
{
    const Reader *reader = (const Reader *)source;
    reader->decoder->finish_row(reader, y, row, scratch);
}

/* Only a profile that was to be applied makes a missing library an error. */
static bool do_without_transform(Reader *reader, Error *error)
{
    if (reader->decode.to_srgb && reader->metadata.profile.size > 0)
        return false;
    error_set(error, "%scolours are approximate: %s", reader->is_cmyk ? "CMYK " : "", error->text);
    reader_warn(reader, error->text);
    if (reader->is_cmyk)
        metadata_forget_colour(&reader->metadata);
    return true;
}

static bool prepare_transform(Reader *reader, Error *error)
{
    const Buffer *profile = colour_profile(&reader->metadata);
    bool wanted = profile->size > 0 && (reader->is_cmyk ? !reader->settings.ignores_cmyk_profile
                                                        : reader->decode.to_srgb);
    if (wanted && !icc_is_srgb(profile)) {
        if (!transform_is_available(error))
            return do_without_transform(reader, error);
        reader->transform = transform_create(profile, &reader->decoded);
        if (!reader->transform)
            reader_warn(reader, "the colour profile is damaged and was ignored");
    }
    if (wanted || reader->is_cmyk)
        metadata_forget_colour(&reader->metadata);
    return true;
}

static bool prepare_cmyk(Reader *reader, Error *error)
{
    Shape inks = reader->decoded;
    inks.channels++;
    reader->cmyk_row = malloc(shape_row_bytes(&inks));
    return reader->cmyk_row || FAIL_MEMORY(error);
}

/* The colours of indices are converted in the palette. */
static bool prepare_indices(Reader *reader, Error *error)
{
    Palette *palette = &reader->header.palette;
    ASSERT(palette->count > 0);
    reader->decoded.channels = 4;
    reader->decoded.type = SAMPLE_U8;
    if (!prepare_transform(reader, error))
        return false;
    uint8_t *colours = (uint8_t *)palette->colours;
    if (reader->transform)
        transform_row(reader->transform, colours, colours, (size_t)palette->count);
    transform_destroy(reader->transform);
    reader->transform = NULL;
    reader->decoded.channels = 1;
    return true;
}

RowSource *reader_rows(Reader *reader, const DecodeSettings *settings, Error *error)
{
    reader->decode = *settings;
    if (!reader->header.format->shrinks || settings->shrink < 1)
        reader->decode.shrink = 1;
    size_t shrink = (size_t)reader->decode.shrink;
    reader->decoded = reader->header.shape;
    reader->decoded.width = size_divide_up(reader->decoded.width, shrink);
    reader->decoded.height = size_divide_up(reader->decoded.height, shrink);
    if ((reader->is_cmyk && !prepare_cmyk(reader, error)) ||
        !(settings->as_indices ? prepare_indices : prepare_transform)(reader, error))
        return NULL;
    reader->source.read = read_rows;
    if (reader->decoder->finish_row && !reader_converts_colour(reader))
        reader->source.finish = finish_row;
    return &reader->source;
}

bool reader_is_coded(const Reader *reader, unsigned formats)
{
    return (formats & reader->header.coded) && !reader->transform && reader->decode.shrink == 1 &&
           !reader->decode.as_indices;
}

bool reader_coded(Reader *reader, unsigned formats, CodedSource *source)
{
    *source = (CodedSource){0};
    return reader_is_coded(reader, formats) && reader->input.fd < 0 &&
           reader->decoder->find_coded(reader, source);
}
