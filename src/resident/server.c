#include "resident/server.h"

#include <dirent.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/clock.h"
#include "resident/caller.h"

/* A caller beyond these is turned away, and does its work itself. */
enum { MOST_CALLERS = 128 };

/* A thread that serves one caller after another, and keeps its buffers and workspaces. */
typedef struct Attendant {
    struct Server *server;
    struct Attendant *next_idle;
    pthread_cond_t called;
    int channel; /* -1 while it is idle */
    Answer answer;
} Attendant;

typedef struct Server {
    Residence residence;
    pthread_mutex_t lock;
    Attendant *attendants[MOST_CALLERS];
    size_t attendant_count;
    Attendant *idle; /* the latest first, whose memory is warm */
} Server;

bool resident_is_named(const char *program)
{
    return program && strcmp(program, RESIDENT_PROGRAM_NAME) == 0;
}

static void *attend(void *context)
{
    Attendant *self = context;
    Server *server = self->server;
    pthread_mutex_lock(&server->lock);
    for (;;) {
        while (self->channel < 0)
            pthread_cond_wait(&self->called, &server->lock);
        pthread_mutex_unlock(&server->lock);
        serve_caller(&server->residence, &self->answer, self->channel);
        pthread_mutex_lock(&server->lock);
        self->channel = -1;
        self->next_idle = server->idle;
        server->idle = self;
    }
    return NULL;
}

static bool add_attendant(Server *server, int channel)
{
    Attendant *self = server->attendant_count < MOST_CALLERS ? malloc(sizeof *self) : NULL;
    if (!self)
        return false;
    *self = (Attendant){
        .server = server,
        .called = PTHREAD_COND_INITIALIZER,
        .channel = channel,
        .answer.thread = server->attendant_count,
    };
    pthread_t thread;
    if (pthread_create(&thread, NULL, attend, self) != 0) {
        free(self);
        return false;
    }
    pthread_detach(thread);
    server->attendants[server->attendant_count++] = self;
    return true;
}

static void admit_caller(Server *server, int listener)
{
    int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (channel < 0) {
        if (errno != EAGAIN)
            poll(NULL, 0, 1); /* descriptors are short, and the caller is still in the queue */
        return;
    }
    pthread_mutex_lock(&server->lock);
    Attendant *idle = server->idle;
    if (idle) {
        server->idle = idle->next_idle;
        idle->channel = channel;
    }
    pthread_mutex_unlock(&server->lock);
    if (idle)
        pthread_cond_signal(&idle->called);
    else if (!add_attendant(server, channel))
        close(channel);
}

static bool gpu_hangs(const Server *server)
{
    double now = clock_ms();
    for (size_t i = 0; i < server->attendant_count; i++) {
        double hangs_at = server->attendants[i]->answer.hangs_at;
        if (hangs_at != 0 && now > hangs_at)
            return true;
    }
    return false;
}

/* Returns once the lifetime has left `stage`. `listener` may be -1. */
static void serve_while(Server *server, LifeStage stage, int listener)
{
    Lifetime *lifetime = &server->residence.lifetime;
    for (int ms = 0; lifetime_look(lifetime, &ms) == stage && !gpu_hangs(server);) {
        struct pollfd events[] = {{listener, POLLIN, 0}, {lifetime->wake_fd, POLLIN, 0}};
        if (poll(events, COUNT_OF(events), ms) > 0 && events[0].revents)
            admit_caller(server, listener);
    }
}

/* A pipe of the first caller's that stayed open here would keep its reader waiting. */
static bool close_inherited_files(void)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return false;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        long fd = strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != dirfd(folder))
            close((int)fd);
    }
    closedir(folder);
    return true;
}

bool resident_serve(GpuOpener *open_gpu, size_t memory)
{
    static Server server = {.lock = PTHREAD_MUTEX_INITIALIZER};
    const int lock = STDIN_FILENO;
    const EngineSettings settings = {
        .device = DEVICE_GPU, .threads = MOST_CALLERS, .memory = memory, .open_gpu = open_gpu};
    Address address;
    Hello hello;
    Error unused;
    prctl(PR_SET_NAME, "gpufilter");
    if (!close_inherited_files() || pread(lock, &hello, sizeof hello, 0) != sizeof hello ||
        !address_open(&address, false, &unused) || !address_is_locked_by(&address, lock))
        return false;
    int listener = chdir("/") == 0 ? address_listen(&address) : -1;
    bool is_open = listener >= 0 && residence_open(&server.residence, &settings, &address, &hello);
    if (is_open)
        serve_while(&server, LIFE_OPEN, listener);
    /* Those in the queue find the socket closed, and start the next resident. */
    address_release(&address, lock);
    if (!is_open)
        return false;
    close(listener);
    serve_while(&server, LIFE_CLOSING, -1);
    return true;
}
