#include "files/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "files/attributes.h"
#include "files/backup.h"
#include "files/inputs/input.h"

/* Most thumbnails fit, and so take one write(). */
#define HELD_BYTES (128 * KIB)

static const char *final_name(const OutFile *file)
{
    return file->link_target ? file->link_target : file->name;
}

static int create_temporary(OutFile *file, mode_t mode)
{
    Path folder;
    path_folder(&folder, final_name(file));
    int number = temporary_create(&file->temporary, folder.text, mode);
    if (number != ENOENT || !file->rules.makes_folders)
        return number;
    number = path_make_folders(folder.text);
    return number != 0 ? number : temporary_create(&file->temporary, folder.text, mode);
}

static int rest_temporary(OutFile *file)
{
    if (!temporary_is_crowded())
        return 0;
    Path folder;
    path_folder(&folder, final_name(file));
    return temporary_rest(&file->temporary, folder.text);
}

static int open_replacement(OutFile *file)
{
    if (file->rules.kind == PLACE_VACANT && !file->rules.is_link)
        return create_temporary(file, 0666);
    Place place;
    place_examine(&place, file->name);
    if (place.error != 0)
        return place.error;
    if (place.is_link && !(file->link_target = strdup(place.target.text)))
        return ENOMEM;
    if (place.kind != PLACE_FILE)
        return place.kind == PLACE_VACANT ? create_temporary(file, 0666) : EEXIST;
    /* A rename would get round a file's write protection, which cp respects. */
    if (faccessat(AT_FDCWD, final_name(file), W_OK, AT_EACCESS) != 0)
        return errno;
    int number = create_temporary(file, 0600);
    if (number == 0 && file->rules.keeps_attributes)
        number = attributes_copy_extended(file->temporary.fd, final_name(file));
    if (number == 0)
        number = attributes_copy_permissions(file->temporary.fd, final_name(file), &place.status);
    return number;
}

static bool open_direct(OutFile *file, Error *error)
{
    /* Appending keeps what the shell has already put into a redirected /dev/stdout. */
    int fd = is_standard_stream(file->name)
                 ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                 : open(file->name, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot write", errno);
    if (isatty(fd)) {
        close(fd);
        return FAIL(error, "will not write an image to a terminal");
    }
    if (file->held.size > MIB)
        widen_pipe(fd);
    file->direct_fd = fd;
    return true;
}

static bool ensure_open(OutFile *file, Error *error)
{
    if (file->direct_fd >= 0 || file->temporary.fd >= 0)
        return true;
    if (file->rules.kind == PLACE_DIRECT)
        return open_direct(file, error);
    int number = file->temporary.name ? temporary_resume(&file->temporary) : open_replacement(file);
    return number == 0 || FAIL_ERRNO(error, "cannot write", number);
}

static bool write_all(int fd, const uint8_t *bytes, size_t size, Error *error)
{
    while (size > 0) {
        ssize_t written = write(fd, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return FAIL_ERRNO(error, "cannot write", errno);
        }
    }
    return true;
}

static bool flush(OutFile *file, const void *bytes, size_t size, Error *error)
{
    if (!ensure_open(file, error))
        return false;
    int fd = file->direct_fd >= 0 ? file->direct_fd : file->temporary.fd;
    size_t held = file->held.size;
    file->held.size = 0;
    return write_all(fd, file->held.bytes, held, error) && write_all(fd, bytes, size, error);
}

bool outfile_write_through(OutFile *file, const void *bytes, size_t size, Error *error)
{
    if (!flush(file, bytes, size, error))
        return false;
    int number = file->direct_fd >= 0 ? 0 : rest_temporary(file);
    return number == 0 || FAIL_ERRNO(error, "cannot write", number);
}

static bool take_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    OutFile *file = (OutFile *)sink;
    if (file->rules.kind != PLACE_DIRECT && size > HELD_BYTES - file->held.size)
        return outfile_write_through(file, bytes, size, error);
    return buffer_append(&file->held, bytes, size) || FAIL_MEMORY(error);
}

void outfile_begin(OutFile *file, const char *name, const OutRules *rules)
{
    *file = (OutFile){
        .sink = {take_bytes},
        .name = name,
        .rules = *rules,
        .direct_fd = -1,
        .temporary.fd = -1,
    };
}

static int close_direct(OutFile *file)
{
    int fd = file->direct_fd;
    file->direct_fd = -1;
    return close(fd) == 0 || errno == EINTR ? 0 : errno;
}

static int finish_temporary(OutFile *file)
{
    int fd = file->temporary.fd;
    const struct timespec *time = file->last.time;
    if (time && futimens(fd, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, *time}) != 0)
        return errno;
    return file->rules.syncs && fsync(fd) != 0 ? errno : 0;
}

static bool source_has_changed(const LastRules *last)
{
    const struct stat *then = last->source_status;
    struct stat now;
    return last->source &&
           (stat(last->source, &now) != 0 || !key_equal(key_of_file(&now), key_of_file(then)) ||
            now.st_size != then->st_size || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

static Commit conclude(const OutFile *file, int number, Error *error)
{
    if (number == 0)
        return COMMIT_DONE;
    if (number == EEXIST && file->rules.keeps_existing)
        return COMMIT_KEPT_EXISTING;
    error_set_errno(error, "cannot write", number);
    return COMMIT_FAILED;
}

static Commit publish(OutFile *file, Error *error)
{
    const char *name = final_name(file);
    if (source_has_changed(&file->last)) {
        error_set(error, "not written, because the input changed while it was being read");
        return COMMIT_FAILED;
    }
    int number = file->last.keeps_backup ? backup_make(name, &file->backup) : 0;
    if (number != 0) {
        error_set_errno(error, "not replaced, because it needs a backup and cannot have one",
                        number);
        return COMMIT_FAILED;
    }
    Path folder;
    path_folder(&folder, name);
    number = temporary_publish(&file->temporary, folder.text, name, !file->rules.keeps_existing);
    if (number != 0 && file->backup)
        backup_undo(name, file->backup);
    return conclude(file, number, error);
}

Commit outfile_commit(OutFile *file, Error *error)
{
    if (!flush(file, NULL, 0, error))
        return COMMIT_FAILED;
    if (file->direct_fd >= 0)
        return conclude(file, close_direct(file), error);
    int number = finish_temporary(file);
    return number == 0 ? publish(file, error) : conclude(file, number, error);
}

void outfile_close(OutFile *file)
{
    if (!file->name)
        return;
    if (file->direct_fd >= 0)
        close(file->direct_fd);
    temporary_close(&file->temporary);
    buffer_free(&file->held);
    free(file->link_target);
    free(file->backup);
    *file = (OutFile){0};
}
