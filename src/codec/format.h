/* The descriptor of a file format. Each is defined in its folder, and listed in formats.c. */
#pragma once

#include "core/coded.h"
#include "core/image.h"

enum { MAX_FORMATS = 24 };

struct Cursor;
struct FrameMeasure;

/* What a file's further images are. */
typedef enum FrameKind { FRAMES_NONE, FRAMES_ANIMATED, FRAMES_PAGED } FrameKind;

typedef struct Format Format;
struct Format {
    const char *name;
    const char *extensions[4];   /* the usual one first */
    const Format *family;        /* the format of which this is a variant with fixed channels */
    const char *missing_library; /* if this build lacks it */
    bool is_recent;              /* release 0.1 did not know it; see files/inputs/selection.h */

    /* Reading. A format that is not read, or is read as its family, has no probe. */
    bool (*probe)(struct Cursor *cursor); /* whether such a file starts there; the cursor stays */
    const struct Decoder *decoder;
    const struct FrameDecoder *frame_decoder; /* if the decoder may set `frames` of a Header */
    bool shrinks;                             /* the decoder can divide both sides by 2, 4 or 8 */
    /* If its files can follow one another in a pipe: moves to the end of one. See frame.h. */
    bool (*measure)(struct FrameMeasure *frame, Error *error);
    /* Optional: a stricter probe, for finding the next frame among damaged bytes. */
    bool (*starts_frame)(struct Cursor *cursor);

    /* Writing. A format that is not written has no channels. */
    const struct Encoder *encoder;
    const Format *written_as;            /* stands in for a format that is only read */
    const struct Encoder *frame_encoder; /* joins frames, if it keeps any */
    FrameKind keeps_frames;              /* of an input, without being asked to */
    bool keeps_only_own_frames;
    int channels[4]; /* what it stores for 1 to 4 */
    SampleType shallowest, deepest;
    size_t max_side;      /* 0 if only MAX_SIDE applies */
    size_t max_profile;   /* in bytes; 0 if it holds none */
    unsigned holds;       /* the MetadataGroups that it has a place for, other than colour */
    unsigned colour_tags; /* a bit for each ColourTagKind that it can state */
    size_t max_exif;      /* in bytes; 0 for no limit */
    bool has_keywords;    /* its texts have names; otherwise it holds only comments */
    bool keeps_units;     /* its samples are numbers for programs, not colours to be shown */
    bool holds_indices, holds_bilevel; /* see WriteRequest */
    bool is_always_bilevel;
    bool quantises, has_quality; /* it heeds `colours`, and `quality`, of the WriteSettings */

    CodedFormat coded; /* what a device with codecs may take or give in place of its rows */
    /* The cost on one server core while all are busy, for choosing a device. */
    double decode_sample_ns, decode_byte_ns, encode_sample_ns;
};

static inline bool format_is_readable(const Format *format)
{
    return format->probe || format->family;
}

static inline bool format_is_writable(const Format *format)
{
    return format->channels[0] > 0;
}

/* For an output that is to have the format of its input. */
static inline const Format *format_for_output(const Format *input)
{
    return input->written_as ? input->written_as : input;
}

/* False, naming the missing library, if this build lacks the format. */
bool format_is_built(const Format *format, Error *error);
/* The same, and false too if the format is only read. */
bool format_check_writable(const Format *format, Error *error);
/* The nearest that a writable format holds, which is the argument itself if it holds that. */
SampleType format_nearest_type(const Format *format, SampleType type);
int format_nearest_channels(const Format *format, int channels);
/* False if the format cannot hold an image of this size. */
bool format_check_size(const Format *format, const Shape *shape, Error *error);
