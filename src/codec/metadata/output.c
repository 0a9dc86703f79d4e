#include "codec/metadata/output.h"

#include <math.h>

#include "codec/metadata/colour_space.h"
#include "codec/metadata/icc.h"
#include "codec/metadata/select.h"

static bool keep_colour(Metadata *metadata, const WriteRequest *request, Error *error)
{
    const Metadata *source = request->metadata;
    const Format *format = request->format;
    if (!colour_fits(source, format, request->shape.channels))
        return true;
    memcpy(metadata->colour, source->colour, sizeof metadata->colour);
    const Buffer *profile =
        colour_tags_suffice(source, format) ? &source->profile : colour_profile(source);
    return !icc_suits(profile, format->max_profile, request->shape.channels) ||
           range_append(&metadata->profile, range_of(profile), error);
}

/* Whether anything in a block of that group may have been asked for. */
static bool is_wanted(const RoleSelection *selection, MetadataGroup block)
{
    return (selection->kept & (block | METADATA_GPS | METADATA_COPYRIGHT)) &&
           !(selection->removed & block);
}

/* ---- XMP ---- */

/* Parses the source's packets as one, whose bytes may lie in `joined`. Failure empties `xmp`. */
static bool load_xmp(RoleSelection *selection, const Metadata *source, Xmp *xmp, Buffer *joined,
                     Error *error)
{
    bool is_parsed = xmp_parse(xmp, range_of(&source->xmp));
    bool is_whole = is_parsed;
    if (is_parsed && source->extended_xmp.size > 0) {
        Xmp extension;
        Buffer more = {0};
        is_whole = xmp_parse(&extension, range_of(&source->extended_xmp)) && xmp->list_end > 0;
        bool ok = !is_whole || (xmp_write_descriptions(&more, &extension, error) &&
                                xmp_write(joined, xmp, range_of(&more), error));
        xmp_free(&extension);
        buffer_free(&more);
        if (!ok)
            return false;
        if (is_whole) {
            xmp_free(xmp);
            is_whole = is_parsed = xmp_parse(xmp, range_of(joined));
        }
    }
    /* What cannot be parsed cannot be cleared of previews and positions, so it is left out. */
    if (!is_parsed)
        xmp_free(xmp);
    if (!is_whole && is_wanted(selection, METADATA_XMP))
        selection->losses |= LOSS_XMP;
    return true;
}

/* ---- Density ---- */

static Density density_in_xmp(const Xmp *xmp)
{
    double unit = xmp_number(xmp, "tiff:ResolutionUnit");
    return density_of_tiff(xmp_number(xmp, "tiff:XResolution"), xmp_number(xmp, "tiff:YResolution"),
                           unit == 0 ? 2 : unit);
}

static Density density_for_output(Density density, const WriteSettings *settings, Framing framing)
{
    if (settings->dpi > 0)
        return (Density){settings->dpi, settings->dpi, DENSITY_INCH};
    if (!density_is_known(density))
        return (Density){0};
    if (framing.is_transposed)
        density = (Density){density.y, density.x, density.unit};
    if (settings->scales_density) {
        density.x *= framing.scale_x;
        density.y *= framing.scale_y;
    }
    return density;
}

/* PNG counts whole pixels to the metre, which is within 0.013 of what was meant by the inch. */
static double per_inch(double per_cm)
{
    double exact = per_cm * 2.54;
    return exact >= 1 && fabs(exact - round(exact)) < 0.013 ? round(exact) : exact;
}

/* A format without a field for density keeps it in EXIF. `exif` is NULL if there can be none. */
static bool keep_density(Metadata *metadata, RoleSelection *selection, const Format *format,
                         Density density, Exif *exif, Error *error)
{
    bool is_asked = density.x > 0 && (selection->kept & METADATA_DENSITY);
    bool is_held = format->holds & METADATA_DENSITY;
    if (is_asked && is_held)
        metadata->density = density;
    else if (is_asked && !exif)
        selection->losses |= LOSS_DENSITY;
    if (!exif || density.x == 0 || !((is_asked && !is_held) || exif_find(exif, EXIF_X_RESOLUTION)))
        return true;
    return exif_set_fraction(exif, EXIF_X_RESOLUTION, selection->density.x, error) &&
           exif_set_fraction(exif, EXIF_Y_RESOLUTION, selection->density.y, error) &&
           exif_set_integer(exif, EXIF_RESOLUTION_UNIT, selection->density.unit + 1U, error);
}

/* ---- EXIF ---- */

/* Whether it says more than the pixels and the density do. */
static bool has_substance(const Exif *exif)
{
    for (size_t i = 0; i < exif_count(exif); i++) {
        const ExifEntry *entry = exif_entry(exif, i);
        if (role_of_exif_tag(entry->tag, exif_value(exif, entry)) < ROLE_COLOUR_SPACE)
            return true;
    }
    return false;
}

/* Drops the largest tags until the block fits. */
static bool write_exif(Buffer *block, RoleSelection *selection, Exif *exif, size_t limit,
                       Error *error)
{
    if (!exif_write(block, exif, error))
        return false;
    for (size_t most = limit; limit && block->size > limit; most /= 2) {
        for (size_t i = exif_count(exif); i-- > 0;) {
            if (exif_entry(exif, i)->size > most) {
                exif_remove_at(exif, i);
                selection->losses |= LOSS_EXIF;
            }
        }
        if (!exif_write(block, exif, error))
            return false;
        exif->maker_note_offset = 0;
    }
    return true;
}

/* ---- All of it ---- */

static bool keep_descriptions(Metadata *metadata, RoleSelection *selection,
                              const WriteRequest *request, Xmp *xmp, Exif *exif, Error *error)
{
    const Metadata *source = request->metadata;
    const Format *format = request->format;
    Density density = density_for_output(density_is_known(source->density) ? source->density
                                                                           : density_in_xmp(xmp),
                                         request->settings, selection->framing);
    selection->density = density.unit != DENSITY_CM
                             ? density
                             : (Density){per_inch(density.x), per_inch(density.y), DENSITY_INCH};
    bool holds_exif = format->holds & METADATA_EXIF;
    Exif *spare = holds_exif && !(selection->removed & METADATA_EXIF) ? exif : NULL;
    if (!select_exif(selection, exif, error) ||
        (xmp_count(xmp) > 0 && !select_xmp(selection, xmp, &metadata->xmp, error)) ||
        !select_iptc(selection, source, format, metadata, spare, error) ||
        !select_texts(selection, source, format, metadata, spare, error) ||
        !keep_density(metadata, selection, format, density, spare, error))
        return false;
    if (metadata->xmp.size > 0 && !(format->holds & METADATA_XMP)) {
        selection->losses |= LOSS_XMP;
        buffer_free(&metadata->xmp);
    }
    if (!holds_exif) {
        selection->losses |= has_substance(exif) ? LOSS_EXIF : 0;
        return true;
    }
    return (metadata->orientation == 1 ||
            exif_set_integer(exif, EXIF_ORIENTATION, (size_t)metadata->orientation, error)) &&
           write_exif(&metadata->exif, selection, exif, format->max_exif, error);
}

bool metadata_for_output(Metadata *metadata, const WriteRequest *request, Error *error)
{
    const WriteSettings *settings = request->settings;
    const Metadata *source = request->metadata;
    *metadata = (Metadata){.orientation = 1};
    if (!source)
        return true;
    if (settings->keeps_orientation)
        metadata->orientation = source->orientation;
    RoleSelection selection = {
        .kept = settings->metadata,
        .removed = settings->metadata_removed,
        .shape = request->shape,
        .framing = request->framing,
        .is_converted = source->is_converted,
        .orientation = metadata->orientation,
    };
    if (settings->dpi > 0 || settings->scales_density) {
        selection.kept |= METADATA_DENSITY;
        selection.removed &= ~(unsigned)METADATA_DENSITY;
    }
    /* A scan's pages may differ in density, and would then be shown in different sizes. */
    if (request->whole && request->format->keeps_frames == FRAMES_PAGED && selection.kept)
        selection.kept |= METADATA_DENSITY & ~selection.removed;
    bool needs_xmp = is_wanted(&selection, METADATA_XMP) ||
                     ((selection.kept & METADATA_DENSITY) && !density_is_known(source->density));
    Exif exif = {0};
    Xmp xmp = {0};
    Buffer joined = {0};
    bool ok = (!(selection.kept & METADATA_ICC) || keep_colour(metadata, request, error)) &&
              (!is_wanted(&selection, METADATA_EXIF) ||
               exif_read_block(&exif, range_of(&source->exif), error)) &&
              (!needs_xmp || range_until_nul(range_of(&source->xmp)).size == 0 ||
               load_xmp(&selection, source, &xmp, &joined, error)) &&
              keep_descriptions(metadata, &selection, request, &xmp, &exif, error);
    exif_free(&exif);
    xmp_free(&xmp);
    buffer_free(&joined);
    unsigned unread = source->unread & selection.kept;
    write_request_lose(request, selection.losses | (unread & METADATA_EXIF ? LOSS_EXIF : 0) |
                                    (unread & METADATA_XMP ? LOSS_XMP : 0) |
                                    (unread & METADATA_IPTC ? LOSS_IPTC : 0) |
                                    (unread & METADATA_TEXT ? LOSS_TEXT : 0));
    return ok;
}
