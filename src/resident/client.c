#include "resident/client.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/clock.h"
#include "resident/channel.h"
#include "resident/remote.h"

/* A resident that is there answers at once, unless it has been stopped. */
#define BRIEF_MS 25.0
#define ANSWER_MS 2000.0
/* The driver may have to compile the kernels. */
#define GPU_START_MS 60000.0
enum { RETRY_MS = 2, MOST_LAUNCHES = 3 };

static int spawn(posix_spawn_file_actions_t *files, posix_spawnattr_t *attributes, int lock)
{
    static char name[] = RESIDENT_PROGRAM_NAME;
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    /* A session of its own keeps the terminal's signals away. */
    const short flags = POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
    bool is_set = !posix_spawn_file_actions_adddup2(files, lock, STDIN_FILENO) &&
                  !posix_spawn_file_actions_addopen(files, STDOUT_FILENO, "/dev/null", O_RDWR, 0) &&
                  !posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO) &&
                  !posix_spawnattr_setsigdefault(attributes, &all) &&
                  !posix_spawnattr_setsigmask(attributes, &none) &&
                  !posix_spawnattr_setflags(attributes, flags);
    pid_t process = 0;
    return is_set ? posix_spawn(&process, "/proc/self/exe", files, attributes,
                                (char *[]){name, NULL}, environ)
                  : ENOMEM;
}

/* The new process inherits the lock, so there is no moment at which a second could start. */
static bool launch(int lock, const Hello *hello, Error *error)
{
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    if (pwrite(lock, hello, sizeof *hello, 0) != sizeof *hello)
        return FAIL(error, "cannot write the resident's lock file");
    int number = posix_spawn_file_actions_init(&files);
    if (number == 0) {
        if ((number = posix_spawnattr_init(&attributes)) == 0) {
            number = spawn(&files, &attributes, lock);
            posix_spawnattr_destroy(&attributes);
        }
        posix_spawn_file_actions_destroy(&files);
    }
    return number == 0 || FAIL_ERRNO(error, "cannot start the resident", number);
}

/* Starts a resident unless one holds the lock. */
static bool launch_if_absent(const Address *address, const Hello *hello, size_t *launches,
                             Error *error)
{
    int lock = address_lock(address);
    if (lock < 0)
        return errno == EWOULDBLOCK || FAIL_ERRNO(error, "cannot lock", errno);
    bool is_launched = ++*launches <= MOST_LAUNCHES ? launch(lock, hello, error)
                                                    : FAIL(error, "the resident does not start");
    close(lock);
    return is_launched;
}

static Hello make_hello(const Address *address, Purpose purpose, const GpuRequest *request)
{
    Hello hello;
    memset(&hello, 0, sizeof hello);
    memcpy(hello.address, address->name, sizeof hello.address);
    hello.purpose = purpose;
    hello.has_codecs = request->settings.has_codecs;
    hello.plain_kernels = request->settings.plain_kernels;
    hello.gpu_index = request->settings.index;
    hello.memory_limit = request->settings.memory_limit;
    hello.seconds = request->resident_seconds;
    return hello;
}

/* Gives a channel to a resident that has greeted, or -1. One may be starting, or just ending. */
static int reach(const Address *address, const Hello *hello, Greeting *greeting, Error *error)
{
    bool is_patient = hello->purpose == PURPOSE_PATIENT_WORK;
    double patience_ms = is_patient ? ANSWER_MS : BRIEF_MS;
    double deadline = clock_ms() + patience_ms;
    size_t launches = 0;
    error_set(error, "the resident does not answer");
    for (;;) {
        int channel = remote_connect(address, hello, patience_ms, greeting, NULL);
        if (channel >= 0)
            return channel;
        if (!launch_if_absent(address, hello, &launches, error) || !is_patient ||
            clock_ms() > deadline)
            return -1;
        poll(NULL, 0, RETRY_MS);
    }
}

Backend *resident_open(const GpuRequest *request, Error *error)
{
    Address address;
    if (!address_open(&address, true, error))
        return NULL;
    Hello hello =
        make_hello(&address, request->is_patient ? PURPOSE_PATIENT_WORK : PURPOSE_WORK, request);
    Greeting greeting;
    int channel = reach(&address, &hello, &greeting, error);
    if (channel >= 0) {
        bool has_answered = greeting.readiness != READINESS_STARTING ||
                            (request->is_patient && channel_set_patience(channel, GPU_START_MS) &&
                             channel_receive(channel, &greeting, sizeof greeting));
        if (has_answered && greeting.readiness == READINESS_READY)
            return remote_open(&address, &hello, channel, &greeting, error);
        error_set(error, "the resident has no GPU ready");
        close(channel);
    }
    address_close(&address);
    return NULL;
}

static bool has_holder(const Address *address)
{
    int lock = address_lock(address);
    if (lock >= 0)
        address_release(address, lock);
    return lock < 0 && errno == EWOULDBLOCK;
}

/* Gives a channel if the resident has answered. Sets `process` even if it has not. */
static int visit(Purpose purpose, pid_t *process)
{
    Address address;
    Error unused;
    *process = 0;
    if (!address_open(&address, false, &unused))
        return -1;
    Hello hello = make_hello(&address, purpose, &(GpuRequest){0});
    double deadline = clock_ms() + ANSWER_MS;
    Greeting greeting;
    int channel = -1;
    while ((channel = remote_connect(&address, &hello, ANSWER_MS, &greeting, process)) < 0) {
        if (!has_holder(&address)) {
            *process = 0;
            break;
        }
        if (clock_ms() > deadline)
            break;
        poll(NULL, 0, RETRY_MS);
    }
    address_close(&address);
    return channel;
}

pid_t resident_process(void)
{
    pid_t process = 0;
    int channel = visit(PURPOSE_LOOK, &process);
    if (channel >= 0)
        close(channel);
    return process;
}

void resident_stop(void)
{
    pid_t process = 0;
    int channel = visit(PURPOSE_STOP, &process);
    if (process <= 0 && channel < 0)
        return;
    int watch = (int)syscall(SYS_pidfd_open, process, 0);
    if (channel < 0)
        kill(process, SIGKILL); /* it hangs, and its callers will do their work themselves */
    /* The channel closes as the process ends, but perhaps before the GPU has been let go. */
    const int ends[] = {channel, watch};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (ends[i] < 0)
            continue;
        while (poll(&(struct pollfd){.fd = ends[i], .events = POLLIN}, 1, -1) < 0 && errno == EINTR)
            continue;
        close(ends[i]);
    }
}
