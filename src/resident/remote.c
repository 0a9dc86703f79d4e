#include "resident/remote.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "resident/call.h"
#include "resident/channel.h"

#define CONNECT_MS 2000.0

typedef struct Remote {
    ResidentGpu gpu;
    Address address;
    Hello hello;
    atomic_int spare_channel; /* or -1 */
    atomic_size_t connections, waiting;
} Remote;

typedef struct RemoteWorkspace {
    Remote *remote;
    Connection connection;
} RemoteWorkspace;

int remote_connect(const Address *address, const Hello *hello, double patience_ms,
                   Greeting *greeting, pid_t *process)
{
    int channel = address_connect(address, patience_ms);
    if (channel < 0)
        return -1;
    if (address_trusts(channel, process) && channel_send(channel, hello, sizeof *hello) &&
        channel_receive(channel, greeting, sizeof *greeting))
        return channel;
    close(channel);
    return -1;
}

static int take_channel(Remote *remote)
{
    int channel = atomic_exchange(&remote->spare_channel, -1);
    if (channel >= 0)
        return channel;
    Greeting greeting;
    channel = remote_connect(&remote->address, &remote->hello, CONNECT_MS, &greeting, NULL);
    if (channel < 0 || greeting.readiness == READINESS_READY)
        return channel;
    close(channel);
    return -1;
}

static Workspace *open_workspace(Backend *backend, Error *error)
{
    Remote *remote = (Remote *)backend;
    RemoteWorkspace *workspace = malloc(sizeof *workspace);
    int channel = workspace ? take_channel(remote) : -1;
    if (channel < 0) {
        error_set(error, "the resident does not answer");
        free(workspace);
        return NULL;
    }
    channel_widen(channel);
    *workspace = (RemoteWorkspace){remote, {.channel = channel, .waiting = &remote->waiting}};
    remote->connections++;
    return (Workspace *)workspace;
}

static void close_workspace(Workspace *opaque)
{
    RemoteWorkspace *workspace = (RemoteWorkspace *)opaque;
    int channel = workspace->connection.channel;
    if (channel >= 0 &&
        !atomic_compare_exchange_strong(&workspace->remote->spare_channel, &(int){-1}, channel))
        close(channel);
    connection_free_buffers(&workspace->connection);
    free(workspace);
}

static void run(Workspace *workspace, Task *const *tasks, size_t count)
{
    call_resident(&((RemoteWorkspace *)workspace)->connection, tasks, count);
}

static size_t host_bytes(const Backend *backend, const Task *task)
{
    return call_bytes(task);
}

/* Only a device that keeps most threads waiting is the bottleneck. */
static bool is_saturated(Backend *backend)
{
    const Remote *remote = (Remote *)backend;
    return remote->waiting >= size_max(remote->connections * 3 / 4, 4);
}

static void close_remote(Backend *backend)
{
    Remote *remote = (Remote *)backend;
    int channel = remote->spare_channel;
    if (channel >= 0) {
        struct {
            Call last;
            PaceRecords paces;
        } farewell = {.paces = remote->gpu.paces};
        (void)channel_send(channel, &farewell, sizeof farewell);
        close(channel);
    }
    address_close(&remote->address);
    free(remote);
}

Backend *remote_open(Address *address, const Hello *hello, int channel, const Greeting *greeting,
                     Error *error)
{
    Remote *remote = malloc(sizeof *remote);
    if (!remote) {
        close(channel);
        address_close(address);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *remote = (Remote){.address = *address, .hello = *hello, .spare_channel = channel};
    remote->hello.purpose = PURPOSE_WORK;
    remote->gpu.paces = greeting->paces;
    Backend *backend = &remote->gpu.backend;
    *backend = (Backend){
        .is_resident = true,
        .takes = greeting->takes,
        .gives = greeting->gives,
        .group_tasks = greeting->group_tasks,
        .group_pixels = greeting->group_pixels,
        .open_workspace = open_workspace,
        .close_workspace = close_workspace,
        .run = run,
        .host_bytes = host_bytes,
        .is_saturated = is_saturated,
        .close = close_remote,
    };
    memcpy(backend->name, greeting->name, sizeof backend->name - 1);
    memcpy(backend->description, greeting->description, sizeof backend->description - 1);
    return backend;
}
