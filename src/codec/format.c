#include "codec/format.h"

bool format_is_built(const Format *format, Error *error)
{
    return !format->missing_library ||
           FAIL_UNSUPPORTED(error, "%s needs %s, which this build lacks", format->name,
                            format->missing_library);
}

bool format_check_writable(const Format *format, Error *error)
{
    return format_is_writable(format) ? format_is_built(format, error)
                                      : FAIL(error, "%s is read but not written", format->name);
}

SampleType format_nearest_type(const Format *format, SampleType type)
{
    if (type < format->shallowest)
        return format->shallowest;
    return type > format->deepest ? format->deepest : type;
}

int format_nearest_channels(const Format *format, int channels)
{
    ASSERT(channels >= 1 && channels <= 4);
    return format->channels[channels - 1];
}

bool format_check_size(const Format *format, const Shape *shape, Error *error)
{
    if (format->max_side && size_max(shape->width, shape->height) > format->max_side)
        return FAIL(error, "%zux%zu has a side over the limit of %zu for %s", shape->width,
                    shape->height, format->max_side, format->name);
    return true;
}
