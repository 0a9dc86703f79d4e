/* The bytes as each kind of block, through the selection: XMP that parsed still does afterwards. */
#include "codec/jpeg/extended_xmp.h"
#include "codec/metadata/iptc.h"
#include "codec/metadata/output.h"
#include "codec/metadata/resolve.h"
#include "codec/metadata/xmp.h"
#include "fuzz.h"

static void require_xml(const Buffer *packet)
{
    Xmp xmp;
    require(xmp_parse(&xmp, range_of(packet)) || packet->size == 0);
    xmp_free(&xmp);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const unsigned choices[] = {METADATA_ALL, METADATA_ALL & ~METADATA_GPS,
                                       METADATA_COPYRIGHT};
    Error error;
    ByteRange bytes = {data, size};
    Metadata source = {0};
    require(metadata_set_exif(&source, data, size, &error) && iptc_take(&source, bytes, &error) &&
            range_append(&source.xmp, bytes, &error) &&
            metadata_add_comment(&source, bytes, &error) &&
            (size % 2 || range_append(&source.extended_xmp, bytes, &error)) &&
            metadata_resolve(&source, ICC_RGB, false, &(Error){.text = ""}, &error));
    WriteRequest request = {
        .format = format_from_name(size % 5 ? "jpeg" : "webp"),
        .shape = {70000, 5, 3, SAMPLE_U8},
        .framing = {0.5, 2, .is_moved = size % 7 == 0},
        .settings = &(WriteSettings){.metadata = choices[size % 3], .scales_density = true},
        .metadata = &source,
    };
    Metadata result;
    SplitXmp split;
    require(metadata_for_output(&result, &request, &error) &&
            xmp_split(&split, range_of(&result.xmp), 800, &error) && split.standard.size <= 800);
    require_xml(&result.xmp);
    require_xml(&split.standard);
    require_xml(&split.extension);
    buffer_free(&split.standard);
    buffer_free(&split.extension);
    metadata_free(&result);
    metadata_free(&source);
    return 0;
}
