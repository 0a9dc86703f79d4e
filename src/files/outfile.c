#include "files/outfile.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "files/input.h"

/* Most thumbnails fit, and so take one write(). */
#define HELD_BYTES (128 * KIB)

static const char *final_name(const OutFile *file)
{
    return file->link_target ? file->link_target : file->name;
}

static int copy_access_list(int fd, const char *name)
{
    static const char attribute[] = "system.posix_acl_access";
    char list[4096];
    ssize_t size = getxattr(name, attribute, list, sizeof list);
    if (size > 0)
        return fsetxattr(fd, attribute, list, (size_t)size, 0) == 0 ? 0 : errno;
    if (errno == ENODATA)
        fremovexattr(fd, attribute); /* the folder may have handed one down */
    return 0;
}

/* The owner and group go along as far as this user may give them. */
static int copy_permissions(int fd, const char *name, const struct stat *old)
{
    mode_t mode = old->st_mode & 07777;
    if (fchown(fd, old->st_uid, old->st_gid) != 0) {
        mode &= ~(mode_t)(S_ISUID | S_ISGID);
        if (fchown(fd, (uid_t)-1, old->st_gid) != 0)
            mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* another group gains nothing */
    }
    int number = copy_access_list(fd, name);
    /* FAT and its kin have no permissions to keep. */
    if (number == 0 && fchmod(fd, mode) != 0 && errno != EPERM && errno != EOPNOTSUPP)
        number = errno;
    return number;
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
    return number != 0 ? number
                       : copy_permissions(file->temporary.fd, final_name(file), &place.status);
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
    file->direct_fd = fd;
    return true;
}

static bool ensure_open(OutFile *file, Error *error)
{
    if (file->direct_fd >= 0 || file->temporary.fd >= 0)
        return true;
    if (file->rules.kind == PLACE_DIRECT)
        return open_direct(file, error);
    int number = open_replacement(file);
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

bool outfile_write_through(OutFile *file, const void *bytes, size_t size, Error *error)
{
    if (!ensure_open(file, error))
        return false;
    int fd = file->direct_fd >= 0 ? file->direct_fd : file->temporary.fd;
    size_t held = file->held.size;
    file->held.size = 0;
    return write_all(fd, file->held.bytes, held, error) && write_all(fd, bytes, size, error);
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

static int publish(OutFile *file)
{
    if (file->direct_fd >= 0) {
        int fd = file->direct_fd;
        file->direct_fd = -1;
        return close(fd) == 0 || errno == EINTR ? 0 : errno;
    }
    if (file->rules.syncs && fsync(file->temporary.fd) != 0)
        return errno;
    Path folder;
    path_folder(&folder, final_name(file));
    return temporary_publish(&file->temporary, folder.text, final_name(file),
                             !file->rules.keeps_existing);
}

Commit outfile_commit(OutFile *file, Error *error)
{
    if (!outfile_write_through(file, NULL, 0, error))
        return COMMIT_FAILED;
    int number = publish(file);
    if (number == 0)
        return COMMIT_DONE;
    if (number == EEXIST && file->rules.keeps_existing)
        return COMMIT_KEPT_EXISTING;
    error_set_errno(error, "cannot write", number);
    return COMMIT_FAILED;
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
    *file = (OutFile){0};
}
