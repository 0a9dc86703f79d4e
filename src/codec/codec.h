/* Reading and writing image files. */
#pragma once

#include "core/coded.h"
#include "core/pool.h"
#include "core/rows.h"

/* ---- Formats ---- */

/* FORMAT_PNM takes the variant that fits the channels; the three after it fix one. */
typedef enum Format {
    FORMAT_NONE,
    FORMAT_PNG,
    FORMAT_JPEG,
    FORMAT_PNM,
    FORMAT_PGM,
    FORMAT_PPM,
    FORMAT_PAM,
    FORMAT_PFM,
    FORMAT_NPY,
    FORMAT_WEBP,
    FORMAT_TIFF,
} Format;

/* From a name for -F or an extension without its dot, in any letter case; else FORMAT_NONE. */
Format format_from_name(const char *name);
const char *format_name(Format format);
const char *format_extension(Format format);
bool format_is_readable(Format format);
/* False, naming the missing library, if this build lacks the format. */
bool format_is_built(Format format, Error *error);
/* The nearest that the format holds, which is the argument itself if it holds that. */
SampleType format_nearest_type(Format format, SampleType type);
int format_nearest_channels(Format format, int channels);

/* A line for each library that was built in, with its version. */
void codec_describe_build(char *text, size_t size);

/* ---- Reading ---- */

/* A regular file, read with pread() from offset 0, or bytes in memory. The caller owns either. */
typedef struct FileBytes {
    int fd; /* -1 for memory */
    const uint8_t *bytes;
    size_t size;
} FileBytes;

typedef struct ReadSettings {
    size_t max_pixels;
    bool tolerant;
    bool ignores_cmyk_profile;
} ReadSettings;

typedef struct Header {
    Format format;
    Shape shape;         /* as stored, after palettes are expanded and CMYK is made RGB */
    int orientation;     /* 1 to 8 */
    const char *decoder; /* static; the library that reads it */
    CodedFormat coded;   /* as which a device may be able to decode it */
    size_t reader_bytes; /* about the most memory that reading takes */
} Header;

typedef struct Reader Reader;

/* Reads the header and checks the limits; takes no memory for pixels. */
Reader *reader_open(const FileBytes *input, const ReadSettings *settings, Error *error);
void reader_close(Reader *reader);
const Header *reader_header(const Reader *reader);
/* What --info shows: the file's own channels and bits, and its profile's name or "". */
typedef struct FileFacts {
    int channels;
    int bits; /* 32 for float */
    char profile_name[128];
} FileFacts;
void reader_facts(const Reader *reader, FileFacts *facts);

/* The choices that depend on the outputs. */
typedef struct DecodeSettings {
    int shrink;   /* 1; for JPEG also 2, 4 or 8: both sides are divided, rounding up */
    bool to_srgb; /* convert from the embedded profile, if there is one; the shape stays */
    Pool *pool;
} DecodeSettings;

/* Called once. Costs little: decoding starts with the first read. The reader owns the source. */
RowSource *reader_rows(Reader *reader, const DecodeSettings *settings, Error *error);
/* After reader_rows(), for a FileBytes in memory: fills `source` if it is in one of `formats`. */
bool reader_coded(Reader *reader, unsigned formats, CodedSource *source);
/* After the last row: NULL, or what the user should be told of a file that was read all the same.
 */
const char *reader_warning(const Reader *reader);

/* ---- Streams ---- */

/* Cuts what comes through a pipe into whole images. */
typedef struct Splitter Splitter;

typedef enum SplitResult {
    SPLIT_FRAME,
    SPLIT_BAD, /* `error` says why; the next call looks for the next frame */
    SPLIT_END,
    SPLIT_FATAL, /* `error` says why, and nothing more can be read */
} SplitResult;

/*
 * With `single`, the first call gives the first image of any format, damaged or not, and leaves the
 * verdict to the reader.
 */
Splitter *splitter_open(int fd, bool single, const ReadSettings *settings, Error *error);
/* Never waits for bytes beyond the frame's end. The caller frees `*bytes`. */
SplitResult splitter_next(Splitter *splitter, uint8_t **bytes, size_t *size, Error *error);
void splitter_close(Splitter *splitter);

/* ---- Writing ---- */

typedef struct ByteSink ByteSink;
struct ByteSink {
    bool (*write)(ByteSink *sink, const void *bytes, size_t size, Error *error);
};

typedef enum MetadataRule { METADATA_ICC, METADATA_ALL, METADATA_NONE } MetadataRule;

typedef struct WriteSettings {
    int quality;
    Subsampling subsampling; /* zeros for the default */
    bool progressive, optimize, lossless;
    int compression; /* -1 for the default */
    MetadataRule metadata;
    bool keeps_orientation; /* the pixels were left as stored, so the tag is written */
} WriteSettings;

/* Whether the input has a profile that such an output cannot carry. */
bool reader_profile_is_lost(const Reader *reader, Format format, int channels);

/* False if the format cannot hold an image of this size. */
bool format_check_size(Format format, const Shape *shape, Error *error);
/* About the most memory that writing takes. */
size_t writer_bytes(Format format, const Shape *shape, const WriteSettings *settings);

typedef struct WriteJob {
    Format format;
    Shape shape;
    const WriteSettings *settings;
    const Reader *origin; /* whose metadata is kept; it outlives the writer. May be NULL. */
    ByteSink *bytes;
    Pool *pool;
} WriteJob;

typedef struct Writer Writer;

/* The file is whole once the sink has taken the last row. A profile that does not fit is left out.
 */
Writer *writer_open(const WriteJob *job, Error *error);
RowSink *writer_rows(Writer *writer);
void writer_close(Writer *writer);

/* Fills `coding` if a device that gives one of `formats` can encode the job's file exactly. */
bool writer_coding(const WriteJob *job, unsigned formats, Coding *coding);
/* Writes the file that such a device's pieces belong to, in place of a Writer. */
bool write_coded(const WriteJob *job, const CodedPiece *piece, Error *error);
