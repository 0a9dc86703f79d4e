#include "cli/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "files/temporary.h"

/* A GPU may be started once there are threads, when the environment can change only in place. */
static char cuda_queues[] = "CUDA_DEVICE_MAX_CONNECTIONS=16";
static char cuda_loading[] = "CUDA_MODULE_LOADING=EAGER";

Backend *process_open_gpu(const GpuRequest *request, Error *error)
{
    snprintf(strchr(cuda_queues, '=') + 1, sizeof "16", "%hu",
             (unsigned short)(request->queues % 32U));
    /* To load a kernel on its first use, CUDA waits for all that run, which may take long. */
    snprintf(strchr(cuda_loading, '=') + 1, sizeof "EAGER", "%s",
             request->queues == QUEUES_MOST ? "EAGER" : "LAZY");
    return gpu_open(&request->settings, error);
}

/*
 * If a standard stream is closed, the next file to be opened would take its number, and messages
 * would end up in an image. Opened the wrong way round, the stand-in still fails when it is used.
 */
static bool occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return false;
    }
    return true;
}

bool process_prepare(void)
{
    /* A line is one write, so that processes that share a log do not cut into each other's. */
    return occupy_standard_streams() && setvbuf(stderr, NULL, _IOLBF, BUFSIZ) == 0 &&
           (getenv("CUDA_DEVICE_MAX_CONNECTIONS") || putenv(cuda_queues) == 0) &&
           (getenv("CUDA_MODULE_LOADING") || putenv(cuda_loading) == 0);
}

static void clean_up_and_die(int number)
{
    temporary_remove_all();
    sigset_t own;
    sigemptyset(&own);
    sigaddset(&own, number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_sigmask(SIG_UNBLOCK, &own, NULL);
    raise(number);
    _exit(128 + number); /* the first process of a container survives its own signals */
}

void process_prepare_to_write(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue; /* as under nohup */
        action = (struct sigaction){.sa_handler = clean_up_and_die};
        sigfillset(&action.sa_mask);
        sigaction(fatal[i], &action, NULL);
    }
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        temporary_limit_open(files.rlim_cur / 4);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void process_reuse_memory(void)
{
#ifdef __GLIBC__
    /* As far as glibc itself raises them, but only once it has freed a block that large. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

size_t process_fit_address_space(size_t threads)
{
    const size_t thread_bytes = 128 * MIB; /* a worker's and a helper's stack are an eighth of it */
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return threads;
#ifdef __GLIBC__
    /* Each further arena reserves 64 MiB. */
    mallopt(M_ARENA_MAX, (int)size_min(limit.rlim_cur / (1024 * MIB) + 1, threads));
#endif
    return size_min(threads, size_max(limit.rlim_cur / thread_bytes, 1));
}

static bool skips_exit_handlers;

void process_skip_exit_handlers(void)
{
    skips_exit_handlers = true;
}

void process_exit(int status)
{
    if (skips_exit_handlers)
        _exit(status);
    exit(status);
}
