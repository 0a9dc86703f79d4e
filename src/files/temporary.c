#include "files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files/path.h"

enum { NAME_ATTEMPTS = 1000 };

static atomic_bool uses_names, links_through_proc;
static atomic_size_t open_count, most_open = SIZE_MAX;

/*
 * The files that have a hidden name. A signal handler can take no lock, so it waits until no thread
 * is changing the list. Such threads block signals, and must not call malloc() or free().
 */
static struct {
    pthread_mutex_t lock;
    Temporary *first;
    atomic_size_t changing;
    atomic_bool is_closed;
} named = {.lock = PTHREAD_MUTEX_INITIALIZER};

void temporary_remove_all(void)
{
    named.is_closed = true;
    while (named.changing > 0)
        poll(NULL, 0, 1);
    for (const Temporary *file = named.first; file; file = file->next)
        unlink(file->name);
}

static void begin_change(sigset_t *old_mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, old_mask);
    named.changing++;
    if (!named.is_closed)
        return;
    named.changing--;
    for (;;)
        pause();
}

static void end_change(const sigset_t *old_mask)
{
    named.changing--;
    pthread_sigmask(SIG_SETMASK, old_mask, NULL);
}

static void remember_name(Temporary *temporary, char *name)
{
    pthread_mutex_lock(&named.lock);
    temporary->name = name;
    temporary->previous = NULL;
    temporary->next = named.first;
    if (named.first)
        named.first->previous = temporary;
    named.first = temporary;
    pthread_mutex_unlock(&named.lock);
}

static void forget_name(Temporary *temporary)
{
    sigset_t mask;
    begin_change(&mask);
    pthread_mutex_lock(&named.lock);
    *(temporary->previous ? &temporary->previous->next : &named.first) = temporary->next;
    if (temporary->next)
        temporary->next->previous = temporary->previous;
    pthread_mutex_unlock(&named.lock);
    end_change(&mask);
    free(temporary->name);
    temporary->name = NULL;
}

static int link_unnamed(int fd, const char *path)
{
    if (!links_through_proc) {
        if (linkat(fd, "", AT_FDCWD, path, AT_EMPTY_PATH) == 0)
            return 0;
        if (errno == EEXIST)
            return EEXIST;
        links_through_proc = true; /* before Linux 6.10 the direct way is only for root */
    }
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return linkat(AT_FDCWD, link, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

static int try_name(Temporary *temporary, char *name, mode_t mode)
{
    sigset_t mask;
    begin_change(&mask);
    int number = 0;
    if (temporary->fd >= 0)
        number = link_unnamed(temporary->fd, name);
    else if ((temporary->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) < 0)
        number = errno;
    if (number == 0)
        remember_name(temporary, name);
    end_change(&mask);
    return number;
}

static long process_id;

static void probe_system(void)
{
    process_id = getpid();
    if (access("/proc/self/fd", X_OK) != 0)
        temporary_use_names();
}

/* Gives the open file a hidden name, or creates a file under one. */
static int give_hidden_name(Temporary *temporary, const char *folder, mode_t mode)
{
    static atomic_ulong serial;
    int number = EEXIST;
    for (int attempt = 0; number == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        char *name = NULL;
        if (asprintf(&name, "%s/.gpufilter-%ld-%lu.tmp", folder, process_id, serial++) < 0)
            return ENOMEM;
        number = try_name(temporary, name, mode);
        if (number != 0)
            free(name);
    }
    return number == EEXIST ? EBUSY : number;
}

void temporary_use_names(void)
{
    uses_names = true;
}

static int create_file(Temporary *temporary, const char *folder, mode_t mode)
{
    if (!uses_names) {
        temporary->fd = open(folder, O_WRONLY | O_TMPFILE | O_CLOEXEC, mode);
        if (temporary->fd >= 0)
            return 0;
        if (errno != EOPNOTSUPP && errno != EISDIR && errno != EINVAL)
            return errno;
        temporary_use_names();
    }
    return give_hidden_name(temporary, folder, mode);
}

int temporary_create(Temporary *temporary, const char *folder, mode_t mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_system);
    *temporary = (Temporary){.fd = -1};
    int number = create_file(temporary, folder, mode);
    open_count += number == 0;
    return number;
}

static int close_file(Temporary *temporary)
{
    open_count--;
    int number = close(temporary->fd) == 0 || errno == EINTR ? 0 : errno;
    temporary->fd = -1;
    return number;
}

void temporary_limit_open(size_t most)
{
    most_open = most;
}

bool temporary_is_crowded(void)
{
    return open_count > most_open;
}

int temporary_rest(Temporary *temporary, const char *folder)
{
    int number = temporary->name ? 0 : give_hidden_name(temporary, folder, 0);
    return number != 0 ? number : close_file(temporary);
}

int temporary_resume(Temporary *temporary)
{
    temporary->fd = open(temporary->name, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
    if (temporary->fd < 0)
        return errno;
    open_count++;
    return 0;
}

int temporary_publish(Temporary *temporary, const char *folder, const char *path, bool replaces)
{
    int number = 0;
    if (!temporary->name) {
        number = link_unnamed(temporary->fd, path);
        if (number == 0 && (number = close_file(temporary)) != 0)
            unlink(path);
        if (number != EEXIST || !replaces)
            return number;
        number = give_hidden_name(temporary, folder, 0);
    }
    /* A network file system may report a full disk no sooner than this. */
    if (number != 0 || (number = close_file(temporary)) != 0)
        return number;
    if (replaces)
        number = rename(temporary->name, path) == 0 ? 0 : errno;
    else
        number = path_rename_if_absent(temporary->name, path);
    if (number == 0)
        forget_name(temporary);
    return number;
}

void temporary_close(Temporary *temporary)
{
    if (temporary->fd >= 0)
        close_file(temporary);
    if (temporary->name) {
        unlink(temporary->name);
        forget_name(temporary);
    }
}
