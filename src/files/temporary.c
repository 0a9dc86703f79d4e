#include "files/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/size.h"

enum { NAME_ATTEMPTS = 1000 };

static atomic_bool uses_names, links_through_proc;

/* The files that have a hidden name, or are about to. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Temporary *first;
    size_t creating;
    bool dying;
} named = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static sem_t signal_arrived;
static atomic_int fatal_signal;

/* A handler can take no lock, so it only wakes a thread that can. */
static void note_signal(int number)
{
    int saved = errno;
    fatal_signal = number;
    sem_post(&signal_arrived);
    errno = saved;
}

static void clean_up_and_die(void)
{
    pthread_mutex_lock(&named.lock);
    named.dying = true;
    while (named.creating > 0)
        pthread_cond_wait(&named.changed, &named.lock);
    for (const Temporary *file = named.first; file; file = file->next)
        unlink(file->name);
    signal(fatal_signal, SIG_DFL);
    raise(fatal_signal);
    _exit(128 + fatal_signal); /* the first process of a container survives its own signals */
}

static void *await_signal(void *unused)
{
    while (sem_wait(&signal_arrived) != 0)
        continue;
    clean_up_and_die();
    return NULL;
}

static void die_if_signalled(void)
{
    if (fatal_signal != 0)
        clean_up_and_die();
}

static void watch_signals(void)
{
    static const int signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    pthread_t thread;
    if (sem_init(&signal_arrived, 0, 0) != 0 || atexit(die_if_signalled) != 0 ||
        pthread_create(&thread, NULL, await_signal, NULL) != 0)
        return;
    pthread_detach(thread);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART};
        sigaction(signals[i], &action, NULL);
    }
}

static void begin_naming(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_signals);
    pthread_mutex_lock(&named.lock);
    while (named.dying)
        pthread_cond_wait(&named.changed, &named.lock);
    named.creating++;
    pthread_mutex_unlock(&named.lock);
}

static void end_naming(Temporary *temporary)
{
    pthread_mutex_lock(&named.lock);
    if (temporary->name) {
        temporary->previous = NULL;
        temporary->next = named.first;
        if (named.first)
            named.first->previous = temporary;
        named.first = temporary;
    }
    named.creating--;
    pthread_cond_broadcast(&named.changed);
    pthread_mutex_unlock(&named.lock);
}

static void forget_name(Temporary *temporary)
{
    pthread_mutex_lock(&named.lock);
    *(temporary->previous ? &temporary->previous->next : &named.first) = temporary->next;
    if (temporary->next)
        temporary->next->previous = temporary->previous;
    pthread_mutex_unlock(&named.lock);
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

static int try_name(Temporary *temporary, const char *name, mode_t mode)
{
    if (temporary->fd >= 0)
        return link_unnamed(temporary->fd, name);
    temporary->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return temporary->fd >= 0 ? 0 : errno;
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
    begin_naming();
    for (int attempt = 0; number == EEXIST && attempt < NAME_ATTEMPTS; attempt++) {
        char *name = NULL;
        if (asprintf(&name, "%s/.gpufilter-%ld-%lu.tmp", folder, process_id, serial++) < 0) {
            number = ENOMEM;
            break;
        }
        number = try_name(temporary, name, mode);
        if (number == 0)
            temporary->name = name;
        else
            free(name);
    }
    end_naming(temporary);
    return number == EEXIST ? EBUSY : number;
}

void temporary_use_names(void)
{
    uses_names = true;
}

int temporary_create(Temporary *temporary, const char *folder, mode_t mode)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, probe_system);
    *temporary = (Temporary){.fd = -1};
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

static int close_file(Temporary *temporary)
{
    int number = close(temporary->fd) == 0 || errno == EINTR ? 0 : errno;
    temporary->fd = -1;
    return number;
}

static int rename_if_absent(const char *from, const char *to)
{
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno == EEXIST || access(to, F_OK) == 0)
        return EEXIST;
    return rename(from, to) == 0 ? 0 : errno; /* NFS, for one, lacks the flag */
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
        number = rename_if_absent(temporary->name, path);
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
