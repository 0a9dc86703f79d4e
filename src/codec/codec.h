/* Reading and writing image files. */
#pragma once

#include "codec/format.h"
#include "codec/loss.h"
#include "codec/metadata/metadata.h"
#include "codec/palette.h"
#include "core/pool.h"
#include "core/rows.h"

/* ---- Formats ---- */

/* From a name for -F or an extension without its dot, in any letter case; else NULL. */
const Format *format_from_name(const char *name);

/* As which a device may decode a regular file, by its first bytes. */
CodedFormat format_coded_in(int fd);

/* The names or usual extensions of the formats that are written, or those of streams by name. */
typedef enum FormatListKind { LIST_NAMES, LIST_EXTENSIONS, LIST_STREAMED } FormatListKind;
typedef struct FormatList {
    char text[160]; /* as "png, jpeg or pnm" */
} FormatList;
FormatList format_list(FormatListKind kind);

/* A line for each library that was built in, with its version. */
void codec_describe_build(char *text, size_t size);

/* ---- Reading ---- */

/* A regular file, read with pread() from offset 0, or bytes in memory. The caller owns either. */
typedef struct FileBytes {
    int fd; /* -1 for memory */
    const uint8_t *bytes;
    size_t size;
    const struct Frame *frame; /* of frames/frames.h; NULL for the first image */
} FileBytes;

typedef struct ReadSettings {
    size_t max_pixels;
    bool tolerant;
    bool ignores_cmyk_profile;
    bool trusts_only_exif; /* for the orientation */
} ReadSettings;

/* How coarsely a JPEG is stored. All zeros for none. */
typedef struct JpegTables {
    Subsampling subsampling;    /* zeros for a grey image */
    uint16_t quantisers[3][64]; /* in zigzag order */
} JpegTables;

typedef struct Header {
    const Format *format;
    Shape shape;              /* as stored, after palettes are expanded and CMYK is made RGB */
    int orientation;          /* 1 to 8 */
    const char *decoder;      /* static; the library that reads it */
    FrameKind frames;         /* if the file may hold more that can be read */
    CodedFormat coded;        /* if, by its header, a device may decode it */
    const JpegTables *tables; /* or NULL */
    size_t reader_bytes;      /* about the most memory that reading takes */
    Palette palette;          /* of no colours, unless the decoder can give indices */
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
    int shrink;      /* 1, or if the format shrinks 2, 4 or 8; divides both sides, rounding up */
    bool to_srgb;    /* convert from the colour that the file states; the shape stays */
    bool as_indices; /* give a byte a pixel, its index into the header's palette */
    Pool *pool;
} DecodeSettings;

/* Called once. Costs little: decoding starts with the first read. The reader owns the source. */
RowSource *reader_rows(Reader *reader, const DecodeSettings *settings, Error *error);
/* After reader_rows(): whether a device that takes one of `formats` could give the same rows. */
bool reader_is_coded(const Reader *reader, unsigned formats);
/* If so, and the file is in memory and in good order, fills `source`. */
bool reader_coded(Reader *reader, unsigned formats, CodedSource *source);
/* After reader_rows(): what describes those rows. It lasts as long as the reader. */
const Metadata *reader_metadata(const Reader *reader);
/* After the last row: NULL, or a warning about the file. */
const char *reader_warning(const Reader *reader);
/* After the last row: the Losses of any result. It may read the whole file, so ask only at need. */
unsigned reader_losses(Reader *reader);

/* After reader_rows(): whether the rows have other colours than the file. */
bool reader_converts_colour(const Reader *reader);

/* ---- Streams ---- */

/* Whether the first image is followed by another, as in a saved stream. It reads the whole file. */
bool file_has_later_frames(const FileBytes *file);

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
/*
 * Never waits for bytes beyond the frame's end. The memory that `frame` had is taken in exchange,
 * for a later frame to be read straight into.
 */
SplitResult splitter_next(Splitter *splitter, Buffer *frame, Error *error);
void splitter_close(Splitter *splitter);

/* ---- Writing ---- */

typedef struct ByteSink ByteSink;
struct ByteSink {
    bool (*write)(ByteSink *sink, const void *bytes, size_t size, Error *error);
};

typedef enum TiffMethod {
    TIFF_METHOD_DEFAULT,
    TIFF_METHOD_NONE,
    TIFF_METHOD_LZW,
    TIFF_METHOD_DEFLATE,
    TIFF_METHOD_ZSTD,
    TIFF_METHOD_JPEG,
    TIFF_METHOD_G4,
} TiffMethod;

typedef struct WriteSettings {
    int quality;
    size_t max_bytes;        /* or 0; the quality is lowered until the file fits */
    JpegTables tables;       /* in place of the quality */
    Subsampling subsampling; /* zeros for the default */
    bool progressive, optimize, lossless;
    int compression; /* of PNG; -1 for the default */
    TiffMethod tiff_method;
    int colours; /* the most that a palette is to have; 0 if none is asked for */
    bool no_dither;
    unsigned metadata;         /* the MetadataGroups to keep */
    unsigned metadata_removed; /* those that were taken away by name, from wherever they stand */
    double dpi;                /* if above 0, the density */
    bool scales_density;       /* so that the printed size stays */
    bool keeps_orientation;    /* the pixels were left as stored, so the tag is written */
} WriteSettings;

/* Whether the input states its colour in a way that such an output cannot. */
bool reader_profile_is_lost(const Reader *reader, const Format *format, int channels);

typedef struct WriteOutcome {
    unsigned losses; /* of metadata that was asked for and not written */
    int quality;     /* that `max_bytes` has led to, or 0 */
    size_t bytes;    /* that a Writer has given */
} WriteOutcome;

typedef struct WriteRequest {
    /* One of these is set for a file of several frames, and for each frame of such a file. */
    const struct FrameList *frames;
    const struct WriteRequest *whole;
    const Format *format;
    Shape shape;
    const Palette *palette; /* if not NULL, the rows are 8-bit indices into it */
    bool is_bilevel;        /* the rows are 8-bit grey, to be stored in one bit */
    const WriteSettings *settings;
    const Metadata *metadata; /* the input's, which outlives the writer; or NULL */
    ByteSink *bytes;
    Pool *pool;
    Framing framing;       /* how the rows came from the input's */
    WriteOutcome *outcome; /* or NULL */
} WriteRequest;

typedef struct Writer Writer;

/* About the most memory that writing takes. */
size_t writer_bytes(const WriteRequest *request);
/* The file is whole once the sink has taken the last row. */
Writer *writer_open(const WriteRequest *request, Error *error);
RowSink *writer_rows(Writer *writer);
void writer_close(Writer *writer);

/* Fills `coding` if a device that gives one of `formats` can encode the request's file exactly. */
bool writer_coding(const WriteRequest *request, unsigned formats, Coding *coding);
/* Writes the file that such a device's pieces belong to, in place of a Writer. */
bool write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error);
