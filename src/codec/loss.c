#include "codec/loss.h"

#include "codec/metadata/xmp.h"
#include "core/words.h"

LossList losses_describe(unsigned losses)
{
    /* In the order of the bits. */
    static const char *const names[] = {"further pages or frames",
                                        "further bands",
                                        "CMYK inks",
                                        "damaged image data",
                                        "a gain map",
                                        "a video",
                                        "layers or depth maps",
                                        "EXIF",
                                        "XMP",
                                        "IPTC",
                                        "text",
                                        "density",
                                        "georeferencing",
                                        "clipping paths",
                                        "the description of a stack",
                                        "the original samples"};
    const char *words[COUNT_OF(names)];
    size_t count = 0;
    Error unused;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (losses >> i & 1)
            words[count++] = 1U << i == LOSS_XMP && !xmp_is_available(&unused)
                                 ? "XMP (which needs expat)"
                                 : names[i];
    LossList list;
    words_join(list.text, sizeof list.text, words, count, " and ");
    return list;
}
