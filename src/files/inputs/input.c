#include "files/inputs/input.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct timespec input_examine(Input *input)
{
    struct stat status;
    if (input->error != 0)
        return (struct timespec){0};
    if (is_standard_stream(input->path) ? fstat(STDIN_FILENO, &status)
                                        : stat(input->path, &status)) {
        input->error = errno;
        return (struct timespec){0};
    }
    input->error = S_ISDIR(status.st_mode) ? EISDIR : 0;
    input->regular = S_ISREG(status.st_mode);
    input->size = input->regular ? (size_t)status.st_size : 0;
    input->file = key_of_file(&status);
    return status.st_mtim;
}

bool input_check(const Input *input, Error *error)
{
    if (input->error == EISDIR)
        return FAIL(error, "is a folder (-R reads the images in it)");
    return input->error == 0 || FAIL_ERRNO(error, NULL, input->error);
}

int input_open(const Input *input, Error *error)
{
    if (!input_check(input, error))
        return -1;
    int fd = is_standard_stream(input->path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                             : open(input->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        error_set_errno(error, NULL, errno);
    else if (!input->regular)
        widen_pipe(fd);
    return fd;
}

void widen_pipe(int fd)
{
    /* It may be no pipe, or the user may be at the limit. */
    (void)fcntl(fd, F_SETPIPE_SZ, (int)MIB);
}
