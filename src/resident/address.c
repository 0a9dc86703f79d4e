#include "resident/address.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "core/size.h"
#include "files/key.h"
#include "resident/channel.h"

typedef struct EntryName {
    char text[ADDRESS_NAME_BYTES + sizeof ".lock"];
} EntryName;

static Key add_file(Key key, const char *path, bool with_contents)
{
    struct stat status = {0};
    (void)stat(path, &status); /* what is missing is the same for all */
    if (!with_contents)
        status = (struct stat){.st_ino = status.st_ino};
    char text[128];
    snprintf(text, sizeof text, "%ju %ju %jd %jd.%ld\n", (uintmax_t)status.st_dev,
             (uintmax_t)status.st_ino, (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
             status.st_mtim.tv_nsec);
    return key_of_text(key, text);
}

static Key add_cgroup(Key key)
{
    char text[4096];
    int fd = open("/proc/self/cgroup", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd >= 0 ? read(fd, text, sizeof text - 1) : 0;
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    /* Containers that share a folder all call their own cgroup "/". */
    return add_file(key_of_text(key, text), "/proc/self/ns/cgroup", false);
}

static Key identity(void)
{
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"};
    Key key = add_cgroup(add_file((Key){0}, "/proc/self/exe", true));
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        key = key_of_text(key_of_text(key, value ? "\n=" : "\n"), value ? value : "");
    }
    return key;
}

bool address_open(Address *address, bool makes_folder, Error *error)
{
    const char *runtime = getenv("XDG_RUNTIME_DIR");
    /* After su or sudo, the variable may still name the first user's folder. */
    struct stat status;
    bool is_own = runtime && stat(runtime, &status) == 0 && status.st_uid == geteuid();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/gpufilter-%ju", is_own ? runtime : "/tmp",
             (uintmax_t)geteuid());
    const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    address->folder = open(path, flags);
    if (address->folder < 0 && errno == ENOENT && makes_folder &&
        (mkdir(path, S_IRWXU) == 0 || errno == EEXIST))
        address->folder = open(path, flags);
    if (address->folder < 0)
        return FAIL_ERRNO(error, path, errno);
    if (fstat(address->folder, &status) != 0 || status.st_uid != geteuid() ||
        (status.st_mode & (S_IRWXG | S_IRWXO))) {
        address_close(address);
        return FAIL(error, "%s is not this user's alone", path);
    }
    Key key = identity();
    snprintf(address->name, sizeof address->name, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return true;
}

void address_close(Address *address)
{
    close(address->folder);
    address->folder = -1;
}

static EntryName lock_name(const Address *address)
{
    EntryName name;
    snprintf(name.text, sizeof name.text, "%s.lock", address->name);
    return name;
}

/* Through the open folder, which cannot be swapped for another, nor be too deep for a socket. */
static struct sockaddr_un socket_name(const Address *address)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, "/proc/self/fd/%d/%s", address->folder,
             address->name);
    return name;
}

static int close_for_error(int fd, int number)
{
    close(fd);
    errno = number;
    return -1;
}

bool address_is_locked_by(const Address *address, int lock)
{
    struct stat held;
    struct stat named;
    return fstat(lock, &held) == 0 &&
           fstatat(address->folder, lock_name(address).text, &named, 0) == 0 &&
           key_equal(key_of_file(&held), key_of_file(&named));
}

int address_lock(const Address *address)
{
    int lock = openat(address->folder, lock_name(address).text, O_RDWR | O_CREAT | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (lock < 0)
        return -1;
    if (flock(lock, LOCK_EX | LOCK_NB) != 0)
        return close_for_error(lock, errno);
    /* A resident that was ending may have removed the file since it was opened. */
    return address_is_locked_by(address, lock) ? lock : close_for_error(lock, EWOULDBLOCK);
}

int address_listen(const Address *address)
{
    struct sockaddr_un name = socket_name(address);
    unlinkat(address->folder, address->name, 0);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && (bind(fd, &name, sizeof name) != 0 || listen(fd, SOMAXCONN) != 0))
        return close_for_error(fd, errno);
    return fd;
}

int address_connect(const Address *address, double patience_ms)
{
    struct sockaddr_un name = socket_name(address);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (!channel_set_patience(fd, patience_ms) || connect(fd, &name, sizeof name) != 0))
        return close_for_error(fd, errno);
    return fd;
}

void address_release(const Address *address, int lock)
{
    /* If the folder was cleaned meanwhile, these names are another resident's. */
    if (address_is_locked_by(address, lock)) {
        unlinkat(address->folder, address->name, 0);
        unlinkat(address->folder, lock_name(address).text, 0);
    }
    close(lock);
}

bool address_trusts(int socket, pid_t *process)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.uid != geteuid())
        return false;
    if (process)
        *process = peer.pid;
    return true;
}
