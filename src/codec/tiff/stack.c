#include "codec/tiff/stack.h"

#include <stdlib.h>

#include "codec/metadata/exif.h"
#include "codec/metadata/roles.h"

static bool is_imagej(const char *text)
{
    return strncmp(text, "ImageJ=", strlen("ImageJ=")) == 0;
}

static size_t imagej_pages(const char *text)
{
    const char *images = strstr(text, "\nimages=");
    return images ? strtoul(images + strlen("\nimages="), NULL, 10) : 1;
}

bool tiff_read_stack(Reader *reader, const TiffFile *file, Error *error)
{
    const char *text = NULL;
    if (!file->api->TIFFGetField(file->handle, TIFFTAG_IMAGEDESCRIPTION, &text) ||
        role_of_exif_tag(EXIF_DESCRIPTION, range_of_text(text)) != ROLE_STACK)
        return true;
    const Frame *frame = reader->input.frame;
    Stack *stack = &reader->metadata.stack;
    stack->shape = reader->header.shape;
    stack->has_more_pages = reader->header.frames == FRAMES_PAGED || (frame && frame->number > 1);
    /* Past 4 GiB ImageJ lists only the first of its pages. */
    if (!stack->has_more_pages && is_imagej(text) && imagej_pages(text) > 1)
        reader_warn_of_more_images(reader);
    /* The text may give a range in the samples' units, or name their type. */
    bool has_own_samples = reader->file_bits == 8 * (int)sample_bytes(stack->shape.type) &&
                           !reader->is_cmyk && !(reader->losses & (LOSS_BANDS | LOSS_SAMPLES));
    size_t total = 0;
    return !has_own_samples || (metadata_count(&total, strlen(text), error) &&
                                bytes_append(&stack->description, text, strlen(text) + 1, error));
}

static bool is_true_of(const Stack *stack, const WriteRequest *request)
{
    const FrameList *frames = request->whole ? request->whole->frames : NULL;
    const Shape *shape = &request->shape;
    const char *text = (const char *)stack->description.bytes;
    if (shape->type != stack->shape.type || shape->channels != stack->shape.channels ||
        request->is_bilevel || (stack->has_more_pages && (!frames || frames->lacks_some)))
        return false;
    if (!is_imagej(text))
        return shape_equal(shape, &stack->shape) && !request->framing.is_transposed &&
               request->framing.scale_x == 1 && request->framing.scale_y == 1;
    /* ImageJ takes the pages of an uncompressed stack to follow one another without gaps. */
    return imagej_pages(text) == (frames ? frames->count : 1) &&
           !(frames && request->settings->tiff_method == TIFF_METHOD_NONE);
}

bool tiff_write_stack(Writer *writer, const TiffFile *file, Error *error)
{
    const WriteRequest *request = &writer->request;
    const WriteSettings *settings = &writer->settings;
    const Metadata *source = request->metadata;
    bool is_wanted =
        (settings->metadata & METADATA_EXIF) ||
        (request->whole && settings->metadata && !(settings->metadata_removed & METADATA_EXIF));
    if (!source || source->stack.description.size == 0 || !is_wanted ||
        !is_true_of(&source->stack, request))
        return true;
    if (request->outcome)
        request->outcome->losses &= ~(unsigned)LOSS_STACK;
    /* ImageJ's text names the unit, and the resolution says how many pixels make one. */
    const char *text = (const char *)source->stack.description.bytes;
    if (is_imagej(text) && strstr(text, "\nunit=") && settings->dpi == 0) {
        Density density = source->density;
        const Framing *framing = &request->framing;
        writer->metadata.density = (Density){
            (framing->is_transposed ? density.y : density.x) * framing->scale_x,
            (framing->is_transposed ? density.x : density.y) * framing->scale_y, density.unit};
    }
    return file->api->TIFFSetField(file->handle, TIFFTAG_IMAGEDESCRIPTION, text) ||
           tiff_fail(file, error);
}
