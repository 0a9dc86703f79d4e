/* Reads the primary image of a HEIC with libheif, which decodes it whole. */
#include <libheif/heif.h>

#include "codec/decoder.h"
#include "codec/heif/boxes.h"
#include "codec/heif/samples.h"
#include "codec/library.h"

#define HEIF_FUNCTIONS(X, api)                                                                     \
    X(api, heif_init)                                                                              \
    X(api, heif_get_version)                                                                       \
    X(api, heif_get_version_number)                                                                \
    X(api, heif_have_decoder_for_format)                                                           \
    X(api, heif_context_alloc)                                                                     \
    X(api, heif_context_free)                                                                      \
    X(api, heif_context_read_from_memory_without_copy)                                             \
    X(api, heif_context_set_max_decoding_threads)                                                  \
    X(api, heif_context_get_number_of_top_level_images)                                            \
    X(api, heif_context_get_primary_image_ID)                                                      \
    X(api, heif_context_get_primary_image_handle)                                                  \
    X(api, heif_image_handle_release)                                                              \
    X(api, heif_image_handle_get_width)                                                            \
    X(api, heif_image_handle_get_height)                                                           \
    X(api, heif_image_handle_has_alpha_channel)                                                    \
    X(api, heif_image_handle_is_premultiplied_alpha)                                               \
    X(api, heif_image_handle_get_luma_bits_per_pixel)                                              \
    X(api, heif_image_handle_get_raw_color_profile_size)                                           \
    X(api, heif_image_handle_get_raw_color_profile)                                                \
    X(api, heif_image_handle_get_nclx_color_profile)                                               \
    X(api, heif_nclx_color_profile_free)                                                           \
    X(api, heif_image_handle_get_list_of_metadata_block_IDs)                                       \
    X(api, heif_image_handle_get_metadata_content_type)                                            \
    X(api, heif_image_handle_get_metadata_size)                                                    \
    X(api, heif_image_handle_get_metadata)                                                         \
    X(api, heif_decoding_options_alloc)                                                            \
    X(api, heif_decoding_options_free)                                                             \
    X(api, heif_decode_image)                                                                      \
    X(api, heif_image_get_width)                                                                   \
    X(api, heif_image_get_height)                                                                  \
    X(api, heif_image_get_bits_per_pixel_range)                                                    \
    X(api, heif_image_get_plane_readonly)                                                          \
    X(api, heif_image_release)

static struct {
    HEIF_FUNCTIONS(LIBRARY_POINTER, unused)
} heif;

static void load_plugins(void)
{
    heif.heif_init(NULL);
}

DEFINE_LIBRARY_FOR(heif, "libheif.so.1", HEIF_FUNCTIONS, load_plugins);

typedef struct HeicReader {
    struct heif_context *context;
    struct heif_image_handle *handle;
    bool library_transforms; /* it crops and turns, as the file's order of them is not ours */
    struct heif_image *image;
    HeifPixels pixels;
} HeicReader;

static bool load_heic(Error *error)
{
    return library_load(&heif_library, error);
}

static bool succeeded(struct heif_error outcome, Reader *reader, Error *error)
{
    enum { FIRST_FOR_IOS_18 = 0x01120200 };
    if (outcome.code == heif_error_Ok)
        return true;
    if (outcome.subcode == heif_suberror_End_of_data)
        return cursor_fail(&reader->cursor, error);
    const char *cause = outcome.message;
    int length = (int)strcspn(cause, "\n");
    if (heif.heif_get_version_number() < FIRST_FOR_IOS_18 &&
        heif_has_brand(&reader->cursor, "tmap"))
        return FAIL_UNSUPPORTED(
            error, "libheif %s (package libheif1) is too old for this HEIC; 1.18.2 reads it",
            heif.heif_get_version());
    bool is_unsupported = outcome.code == heif_error_Unsupported_feature;
    return FAIL(error, "%s HEIC: %.*s", is_unsupported ? "unsupported" : "damaged", length, cause);
}

static bool read_block(Reader *reader, heif_item_id id, size_t *total, Buffer *block, Error *error)
{
    const struct heif_image_handle *handle = ((HeicReader *)reader->state)->handle;
    size_t size = heif.heif_image_handle_get_metadata_size(handle, id);
    if (!metadata_count(total, size, error) || !bytes_reserve(block, size, error))
        return false;
    if (heif.heif_image_handle_get_metadata(handle, id, block->bytes).code == heif_error_Ok)
        block->size = size;
    return true;
}

static bool read_descriptions(Reader *reader, size_t *total, Error *error)
{
    const struct heif_image_handle *handle = ((HeicReader *)reader->state)->handle;
    Metadata *metadata = &reader->metadata;
    heif_item_id ids[8];
    int count = heif.heif_image_handle_get_list_of_metadata_block_IDs(handle, "mime", ids, 8);
    for (int i = 0; i < count && metadata->xmp.size == 0; i++) {
        const char *type = heif.heif_image_handle_get_metadata_content_type(handle, ids[i]);
        if (strcmp(type, "application/rdf+xml") == 0 &&
            !read_block(reader, ids[i], total, &metadata->xmp, error))
            return false;
    }
    Buffer exif = {0};
    bool ok = heif.heif_image_handle_get_list_of_metadata_block_IDs(handle, "Exif", ids, 1) < 1 ||
              (read_block(reader, ids[0], total, &exif, error) &&
               heif_set_exif(metadata, exif.bytes, exif.size, error));
    buffer_free(&exif);
    return ok;
}

static bool read_colour(Reader *reader, size_t *total, Error *error)
{
    const struct heif_image_handle *handle = ((HeicReader *)reader->state)->handle;
    Buffer *profile = &reader->metadata.profile;
    size_t size = heif.heif_image_handle_get_raw_color_profile_size(handle);
    if (!metadata_count(total, size, error) || !bytes_reserve(profile, size, error))
        return false;
    if (size > 0 &&
        heif.heif_image_handle_get_raw_color_profile(handle, profile->bytes).code == heif_error_Ok)
        profile->size = size;
    struct heif_color_profile_nclx *points = NULL;
    if (heif.heif_image_handle_get_nclx_color_profile(handle, &points).code == heif_error_Ok) {
        heif_set_code_points(&reader->metadata, (int)points->color_primaries,
                             (int)points->transfer_characteristics);
        heif.heif_nclx_color_profile_free(points);
    }
    return true;
}

static bool read_shape(Reader *reader, const HeifProperties *properties, Error *error)
{
    HeicReader *self = reader->state;
    Area *kept = &self->pixels.kept;
    Shape coded = {properties->width, properties->height, 4, SAMPLE_U16};
    if (!shape_check(&coded, reader->settings.max_pixels, error))
        return false;
    *kept = (Area){0, 0, coded.width, coded.height};
    self->library_transforms = properties->is_cropped_after_turn;
    if (self->library_transforms)
        *kept = (Area){0, 0, (size_t)heif.heif_image_handle_get_width(self->handle),
                       (size_t)heif.heif_image_handle_get_height(self->handle)};
    else if (properties->is_cropped &&
             !heif_crop(properties->aperture, coded.width, coded.height, kept))
        return FAIL(error, "damaged HEIC: its crop lies outside the image");
    reader->file_bits = heif.heif_image_handle_get_luma_bits_per_pixel(self->handle);
    if (reader->file_bits < 1)
        return FAIL(error, "damaged HEIC: it does not say how it is coded");
    reader->file_channels = (properties->is_grey ? 1 : 3) +
                            (heif.heif_image_handle_has_alpha_channel(self->handle) != 0);
    Shape shape = {kept->width, kept->height, reader->file_channels,
                   reader->file_bits > 8 ? SAMPLE_U16 : SAMPLE_U8};
    coded.type = shape.type;
    reader->header.reader_bytes = reader->input.size + 2 * shape_bytes(&coded);
    return reader_set_shape(reader, shape, error);
}

static bool open_heic(Reader *reader, Error *error)
{
    HeicReader *self = reader->state;
    const uint8_t *file = reader_whole_file(reader, error);
    if (!file)
        return false;
    bool is_avif = heif_has_brand(&reader->cursor, "avif");
    if (!heif.heif_have_decoder_for_format(is_avif ? heif_compression_AV1 : heif_compression_HEVC))
        return FAIL_UNSUPPORTED(error,
                                "libheif lacks a decoder; install the package libheif-plugin-%s",
                                is_avif ? "dav1d" : "libde265");
    self->context = heif.heif_context_alloc();
    if (!self->context)
        return FAIL_MEMORY(error);
    heif_item_id id = 0;
    size_t size = reader->input.size;
    if (!succeeded(heif.heif_context_read_from_memory_without_copy(self->context, file, size, NULL),
                   reader, error) ||
        !succeeded(heif.heif_context_get_primary_image_ID(self->context, &id), reader, error) ||
        !succeeded(heif.heif_context_get_primary_image_handle(self->context, &self->handle), reader,
                   error))
        return false;
    HeifProperties properties = heif_properties(file, size, id);
    size_t total = 0;
    if (!read_shape(reader, &properties, error) || !read_colour(reader, &total, error) ||
        !read_descriptions(reader, &total, error))
        return false;
    reader->metadata.orientation = self->library_transforms ? 1 : properties.orientation;
    if (heif.heif_context_get_number_of_top_level_images(self->context) > 1)
        reader_warn_of_more_images(reader);
    return true;
}

static enum heif_chroma interleaved_like(const Shape *shape)
{
    bool has_alpha = channels_have_alpha(shape->channels);
    if (shape->type == SAMPLE_U8)
        return has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB;
    if (HOST_IS_BIG_ENDIAN)
        return has_alpha ? heif_chroma_interleaved_RRGGBBAA_BE : heif_chroma_interleaved_RRGGBB_BE;
    return has_alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE;
}

static bool start_heic(Reader *reader, Error *error)
{
    HeicReader *self = reader->state;
    const Shape *shape = &reader->header.shape;
    struct heif_decoding_options *options = heif.heif_decoding_options_alloc();
    if (!options)
        return FAIL_MEMORY(error);
    options->ignore_transformations = !self->library_transforms;
    size_t threads = pool_threads(reader->decode.pool);
    heif.heif_context_set_max_decoding_threads(self->context, threads > 1 ? (int)threads : 0);
    struct heif_error outcome = heif.heif_decode_image(
        self->handle, &self->image, heif_colorspace_RGB, interleaved_like(shape), options);
    heif.heif_decoding_options_free(options);
    if (!succeeded(outcome, reader, error))
        return false;
    HeifPixels *pixels = &self->pixels;
    enum heif_channel channel = heif_channel_interleaved;
    int stride = 0;
    pixels->data = heif.heif_image_get_plane_readonly(self->image, channel, &stride);
    pixels->stride = (size_t)stride;
    pixels->bits = shape->type == SAMPLE_U8
                       ? 8
                       : heif.heif_image_get_bits_per_pixel_range(self->image, channel);
    pixels->is_premultiplied = heif.heif_image_handle_is_premultiplied_alpha(self->handle);
    if (!pixels->data || pixels->bits < 8 || pixels->bits > 16 ||
        (shape->type == SAMPLE_U16 && pixels->bits == 8) ||
        heif.heif_image_get_width(self->image, channel) <
            (int64_t)(pixels->kept.x + shape->width) ||
        heif.heif_image_get_height(self->image, channel) <
            (int64_t)(pixels->kept.y + shape->height))
        return FAIL(error, "damaged HEIC: its image is not what its header says");
    return true;
}

static bool read_heic_row(Reader *reader, uint8_t *row, Error *error)
{
    const HeicReader *self = reader->state;
    heif_copy_row(&self->pixels, reader->next_row, &reader->header.shape, row);
    return true;
}

static void close_heic(Reader *reader)
{
    const HeicReader *self = reader->state;
    if (self->image)
        heif.heif_image_release(self->image);
    if (self->handle)
        heif.heif_image_handle_release(self->handle);
    if (self->context)
        heif.heif_context_free(self->context);
}

const Decoder heic_decoder = {
    .name = "libheif",
    .state_size = sizeof(HeicReader),
    .load = load_heic,
    .open = open_heic,
    .start = start_heic,
    .read_row = read_heic_row,
    .close = close_heic,
};
