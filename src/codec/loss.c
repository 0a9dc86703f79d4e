#include "codec/loss.h"

#include "core/size.h"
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
                                        "georeferencing"};
    const char *words[COUNT_OF(names)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (losses >> i & 1)
            words[count++] = names[i];
    LossList list;
    words_join(list.text, sizeof list.text, words, count, " and ");
    return list;
}
