#include "codec/tiff/library.h"

#include <stdio.h>

#include "codec/config.h"
#include "codec/frames/frames.h"

static void set_handlers(void);

static TiffApi tiff;
DEFINE_LIBRARY_FOR(tiff, TIFF_LIBRARY_FILE, TIFF_FUNCTIONS, set_handlers);

/* The handlers are shared by all files, and run on the thread that made the failing call. */
static _Thread_local Error complaint;
static _Thread_local bool read_past_end;

__attribute__((format(printf, 2, 0))) static void on_error(const char *module, const char *format,
                                                           va_list arguments)
{
    if (complaint.text[0])
        return;
    vsnprintf(complaint.text, sizeof complaint.text, format, arguments);
    complaint.text[strcspn(complaint.text, "\r\n")] = '\0';
}

/* The JPEG and fax codecs only warn of what they could not decode. */
__attribute__((format(printf, 2, 0))) static void on_warning(const char *module, const char *format,
                                                             va_list arguments)
{
    if (complaint.text[0] || !module ||
        (strcmp(module, "JPEGLib") != 0 && strncmp(module, "Fax", 3) != 0))
        return;
    on_error(module, format, arguments);
    if (strstr(complaint.text, "extraneous"))
        complaint.text[0] = '\0';
}

static void set_handlers(void)
{
    tiff.TIFFSetErrorHandler(on_error);
    tiff.TIFFSetWarningHandler(on_warning);
}

void tiff_clear_complaints(void)
{
    complaint.text[0] = '\0';
    read_past_end = false;
}

bool tiff_has_complaint(void)
{
    return complaint.text[0] != '\0';
}

bool tiff_fail(const TiffFile *file, Error *error)
{
    if (read_past_end && !file->is_output)
        return cursor_fail(&file->cursor, error);
    const char *cause = complaint.text + strspn(complaint.text, ": ");
    return FAIL(error, "%s TIFF: %s", file->is_output ? "cannot write" : "damaged",
                cause[0] ? cause : "bad data");
}

static tmsize_t read_bytes(thandle_t handle, void *bytes, tmsize_t count)
{
    TiffFile *file = handle;
    size_t got = cursor_read(&file->cursor, bytes, (size_t)count);
    read_past_end |= got < (size_t)count;
    return (tmsize_t)got;
}

static tmsize_t write_bytes(thandle_t handle, void *bytes, tmsize_t count)
{
    TiffFile *file = handle;
    Buffer *written = &file->written;
    size_t start = file->cursor.offset;
    size_t end = start + (size_t)count;
    if (!file->is_output || !buffer_reserve(written, end + 1))
        return -1;
    if (start > written->size)
        memset(written->bytes + written->size, 0, start - written->size);
    memcpy(written->bytes + start, bytes, (size_t)count);
    file->size = written->size = size_max(written->size, end);
    file->cursor.offset = end;
    return count;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    TiffFile *file = handle;
    toff_t target = offset + (whence == SEEK_END   ? file->size
                              : whence == SEEK_CUR ? file->cursor.offset
                                                   : 0);
    if (target > PTRDIFF_MAX / 2)
        return (toff_t)-1;
    file->cursor.offset = (size_t)target;
    return target;
}

static toff_t get_size(thandle_t handle)
{
    return ((TiffFile *)handle)->size;
}

static int close_nothing(thandle_t handle)
{
    return 0;
}

static bool open_file(TiffFile *file, const char *mode, Error *error)
{
    if (!library_load(&tiff_library, error))
        return false;
    tiff_clear_complaints();
    file->api = &tiff;
    file->handle = tiff.TIFFClientOpen("", mode, file, read_bytes, write_bytes, seek, close_nothing,
                                       get_size, NULL, NULL);
    return file->handle || tiff_fail(file, error);
}

bool tiff_open_input(TiffFile *file, const FileBytes *input, Error *error)
{
    *file = (TiffFile){.size = input->size};
    /* m: no memory map. D: load the lists of strips later, once the size has been checked. */
    if (!cursor_open(&file->cursor, input, error) || !open_file(file, "rmD", error))
        return false;
    return !input->frame || input->frame->number == 1 ||
           tiff.TIFFSetSubDirectory(file->handle, input->frame->offset) || tiff_fail(file, error);
}

bool tiff_open_output(TiffFile *file, bool is_big, Error *error)
{
    *file = (TiffFile){.is_output = true};
    return open_file(file, is_big ? "w8" : "w", error);
}

void tiff_close(TiffFile *file)
{
    if (file->handle)
        tiff.TIFFCleanup(file->handle);
    cursor_close(&file->cursor);
    buffer_free(&file->written);
}
