#include "files/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "codec/library.h"

#define ARCHIVE_FUNCTIONS(X, api)                                                                  \
    X(api, archive_error_string)                                                                   \
    X(api, archive_filter_bytes)                                                                   \
    X(api, archive_read_new)                                                                       \
    X(api, archive_read_support_format_tar)                                                        \
    X(api, archive_read_open)                                                                      \
    X(api, archive_read_next_header2)                                                              \
    X(api, archive_read_header_position)                                                           \
    X(api, archive_read_data)                                                                      \
    X(api, archive_read_free)                                                                      \
    X(api, archive_entry_new)                                                                      \
    X(api, archive_entry_free)                                                                     \
    X(api, archive_entry_pathname)                                                                 \
    X(api, archive_entry_copy_pathname)                                                            \
    X(api, archive_entry_hardlink)                                                                 \
    X(api, archive_entry_copy_hardlink)                                                            \
    X(api, archive_entry_symlink)                                                                  \
    X(api, archive_entry_copy_symlink)                                                             \
    X(api, archive_entry_filetype)                                                                 \
    X(api, archive_entry_size)                                                                     \
    X(api, archive_entry_set_size)                                                                 \
    X(api, archive_write_new)                                                                      \
    X(api, archive_write_set_format_gnutar)                                                        \
    X(api, archive_write_add_filter_gzip)                                                          \
    X(api, archive_write_set_options)                                                              \
    X(api, archive_write_set_bytes_per_block)                                                      \
    X(api, archive_write_open)                                                                     \
    X(api, archive_write_header)                                                                   \
    X(api, archive_write_data)                                                                     \
    X(api, archive_write_close)                                                                    \
    X(api, archive_write_free)
DEFINE_LIBRARY(tar, "libarchive.so.13", ARCHIVE_FUNCTIONS);

bool tar_load(Error *error)
{
    return library_load(&tar_library, error);
}

/* ---- Reading ---- */

struct TarReader {
    gzFile file; /* libarchive would not check gzip's sum */
    struct archive *archive;
    int gzip_status; /* the first fault, which a later read may forget */
    bool has_members;
    size_t block_size;
    uint8_t block[256 * KIB];
};

static la_ssize_t read_block(struct archive *archive, void *context, const void **block)
{
    TarReader *self = context;
    *block = self->block;
    int size = gzread(self->file, self->block, sizeof self->block);
    if (self->gzip_status == Z_OK)
        gzerror(self->file, &self->gzip_status);
    self->block_size = size > 0 ? (size_t)size : 0;
    return size;
}

static bool fail_reading(TarReader *self, Error *error)
{
    int code = self->gzip_status;
    const char *cause = tar.archive_error_string(self->archive);
    if (code == Z_ERRNO)
        return FAIL_ERRNO(error, "cannot read", errno);
    if (code != Z_OK && code != Z_BUF_ERROR)
        return FAIL(error, "the archive's gzip data is damaged");
    if (!self->has_members && code == Z_OK)
        return FAIL(error, "not a tar archive, plain or gzipped");
    if (!cause || code == Z_BUF_ERROR || strcasestr(cause, "truncated"))
        return FAIL(error, "the archive is truncated");
    return FAIL(error, "damaged archive: %s", cause);
}

TarReader *tar_reader_open(int fd, Error *error)
{
    TarReader *self = calloc(1, sizeof *self);
    if (!self || !(self->file = gzdopen(fd, "rb")))
        close(fd);
    bool ok = self && self->file && gzbuffer(self->file, 64 * KIB) == 0 &&
              (self->archive = tar.archive_read_new()) &&
              tar.archive_read_support_format_tar(self->archive) == ARCHIVE_OK;
    if (ok ? tar.archive_read_open(self->archive, self, NULL, read_block, NULL) == ARCHIVE_OK ||
                 fail_reading(self, error)
           : FAIL_MEMORY(error))
        return self;
    tar_reader_close(self);
    return NULL;
}

bool tar_is_gzipped(const TarReader *reader)
{
    return !gzdirect(reader->file);
}

/*
 * libarchive takes an archive that is cut between two members for whole, and stops at the first end
 * marker of several that were joined with cat.
 */
static bool check_end(TarReader *self, Error *error)
{
    la_int64_t used = tar.archive_filter_bytes(self->archive, 0);
    if (used == tar.archive_read_header_position(self->archive))
        return FAIL(error, "the archive is truncated");
    size_t unused = size_min((size_t)(gztell(self->file) - used), self->block_size);
    for (size_t at = self->block_size - unused; self->block_size > 0; at = 0) {
        for (; at < self->block_size; at++)
            if (self->block[at] != 0)
                return FAIL(error,
                            "the archive goes on after its end; give joined archives one by one");
        read_block(self->archive, self, &(const void *){NULL});
    }
    return self->gzip_status == Z_OK || fail_reading(self, error);
}

bool tar_next(TarReader *reader, TarEntry **entry, Error *error)
{
    if (!(*entry = tar.archive_entry_new()))
        return FAIL_MEMORY(error);
    int status = tar.archive_read_next_header2(reader->archive, *entry);
    /* The warning is of a name that is not ASCII, which keeps its bytes. */
    if ((status == ARCHIVE_OK || status == ARCHIVE_WARN) && tar_name(*entry))
        return reader->has_members = true;
    tar_entry_free(*entry);
    *entry = NULL;
    return status == ARCHIVE_EOF ? check_end(reader, error) : fail_reading(reader, error);
}

/* Memory is taken as the data comes, since a header can claim any size. */
bool tar_read(TarReader *reader, Buffer *data, size_t most, Error *error)
{
    while (most > 0) {
        size_t room = size_min(most, size_max(16 * MIB, data->size));
        if (!buffer_reserve(data, data->size + room))
            return FAIL_MEMORY(error);
        la_ssize_t size = tar.archive_read_data(reader->archive, data->bytes + data->size, room);
        if (size <= 0)
            return fail_reading(reader, error);
        data->size += (size_t)size;
        most -= (size_t)size;
    }
    return true;
}

void tar_reader_close(TarReader *reader)
{
    if (reader && reader->archive)
        tar.archive_read_free(reader->archive);
    if (reader && reader->file)
        gzclose(reader->file);
    free(reader);
}

/* ---- Members ---- */

const char *tar_name(TarEntry *entry)
{
    return tar.archive_entry_pathname(entry);
}

const char *tar_link(TarEntry *entry)
{
    const char *hard = tar.archive_entry_hardlink(entry);
    return hard ? hard : tar.archive_entry_symlink(entry);
}

bool tar_is_file(TarEntry *entry)
{
    return tar.archive_entry_filetype(entry) == AE_IFREG && !tar_link(entry);
}

size_t tar_size(TarEntry *entry)
{
    return tar_is_file(entry) ? (size_t)tar.archive_entry_size(entry) : 0;
}

void tar_change(TarEntry *entry, const char *name, const char *link, size_t size)
{
    tar.archive_entry_copy_pathname(entry, name);
    tar.archive_entry_set_size(entry, (la_int64_t)size);
    if (link && tar.archive_entry_hardlink(entry))
        tar.archive_entry_copy_hardlink(entry, link);
    else if (link)
        tar.archive_entry_copy_symlink(entry, link);
}

void tar_entry_free(TarEntry *entry)
{
    if (entry)
        tar.archive_entry_free(entry);
}

/* ---- Writing ---- */

struct TarWriter {
    struct archive *archive;
    ByteSink *sink; /* NULL once nothing more is to be written */
    Error failure;
};

static la_ssize_t write_block(struct archive *archive, void *context, const void *block,
                              size_t size)
{
    TarWriter *self = context;
    if (self->sink && !self->sink->write(self->sink, block, size, &self->failure))
        self->sink = NULL;
    return (la_ssize_t)size;
}

static bool check_writing(const TarWriter *self, bool ok, Error *error)
{
    const char *cause = ok ? NULL : tar.archive_error_string(self->archive);
    if (!self->sink)
        return FAIL(error, "%s", self->failure.text);
    return ok || FAIL(error, "cannot write the archive: %s", cause ? cause : "out of memory");
}

TarWriter *tar_writer_open(ByteSink *sink, bool gzips, Error *error)
{
    TarWriter *self = calloc(1, sizeof *self);
    if (!self || !(self->archive = tar.archive_write_new())) {
        free(self);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    self->sink = sink;
    struct archive *archive = self->archive;
    /* Images do not shrink, so a higher level would only take longer. */
    bool ok =
        tar.archive_write_set_format_gnutar(archive) == ARCHIVE_OK &&
        tar.archive_write_set_bytes_per_block(archive, 0) == ARCHIVE_OK &&
        (!gzips || (tar.archive_write_add_filter_gzip(archive) == ARCHIVE_OK &&
                    tar.archive_write_set_options(
                        archive, "gzip:!timestamp,gzip:compression-level=1") == ARCHIVE_OK)) &&
        tar.archive_write_open(archive, self, NULL, write_block, NULL) == ARCHIVE_OK;
    if (check_writing(self, ok, error))
        return self;
    tar_writer_close(self);
    return NULL;
}

bool tar_put_header(TarWriter *writer, TarEntry *entry, Error *error)
{
    return check_writing(writer, tar.archive_write_header(writer->archive, entry) >= ARCHIVE_WARN,
                         error);
}

bool tar_put_data(TarWriter *writer, const Buffer *data, Error *error)
{
    return data->size == 0 ||
           check_writing(writer,
                         tar.archive_write_data(writer->archive, data->bytes, data->size) ==
                             (la_ssize_t)data->size,
                         error);
}

bool tar_finish(TarWriter *writer, Error *error)
{
    return check_writing(writer, tar.archive_write_close(writer->archive) == ARCHIVE_OK, error);
}

void tar_writer_close(TarWriter *writer)
{
    if (!writer)
        return;
    writer->sink = NULL;
    tar.archive_write_free(writer->archive);
    free(writer);
}
