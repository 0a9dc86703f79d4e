/* Reads and writes tar archives, gzipped or not, as streams, through libarchive. */
#pragma once

#include "codec/codec.h"

typedef struct TarReader TarReader;
typedef struct TarWriter TarWriter;
/* The header of a member. */
typedef struct archive_entry TarEntry;

/* False, naming the library, if archives cannot be used. Call it before the rest. */
bool tar_load(Error *error);

/* Takes over the descriptor, after a failure too. */
TarReader *tar_reader_open(int fd, Error *error);
bool tar_is_gzipped(const TarReader *reader);
/* Sets `*entry` to NULL at the archive's proper end. An entry is to be freed. */
bool tar_next(TarReader *reader, TarEntry **entry, Error *error);
/* Appends up to `most` bytes of the latest member. */
bool tar_read(TarReader *reader, Buffer *data, size_t most, Error *error);
void tar_reader_close(TarReader *reader);

const char *tar_name(TarEntry *entry);
/* The name that a link leads to, or NULL. */
const char *tar_link(TarEntry *entry);
bool tar_is_file(TarEntry *entry);
size_t tar_size(TarEntry *entry);
/* `link` may be NULL. */
void tar_change(TarEntry *entry, const char *name, const char *link, size_t size);
void tar_entry_free(TarEntry *entry);

TarWriter *tar_writer_open(ByteSink *sink, bool gzips, Error *error);
bool tar_put_header(TarWriter *writer, TarEntry *entry, Error *error);
bool tar_put_data(TarWriter *writer, const Buffer *data, Error *error);
/* Without this an archive gets no end, so that its readers see that it is cut. */
bool tar_finish(TarWriter *writer, Error *error);
void tar_writer_close(TarWriter *writer);
