#include "resident/caller.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "resident/channel.h"

/* A caller that is silent this long in mid-call is dropped, and frees what it holds of the GPU. */
#define CALLER_PATIENCE_MS 20000.0
#define HELLO_PATIENCE_MS 5000.0
/* How long a resident without a GPU stays to say so, which spares a loop many starts. */
#define UNUSABLE_SECONDS 5.0
#define KEPT_REPLY_BYTES (4 * MIB)

static bool is_valid(const Residence *residence, const Hello *hello)
{
    return memcmp(hello->address, residence->address->name, sizeof hello->address) == 0 &&
           hello->purpose <= PURPOSE_STOP && hello->gpu_index >= GPU_FIRST_CAPABLE &&
           hello->seconds >= 0 && hello->seconds <= MOST_RESIDENT_SECONDS;
}

static bool serves(const Service *service, const GpuSettings *asked)
{
    const GpuSettings *own = &service->engine->settings.gpu;
    return own->index == asked->index && own->has_codecs == asked->has_codecs &&
           own->plain_kernels == asked->plain_kernels && own->memory_limit == asked->memory_limit;
}

/* NULL if there is no room for another. */
static Service *service_for(Residence *residence, const Hello *hello)
{
    EngineSettings settings = residence->settings;
    settings.gpu = (GpuSettings){
        .index = hello->gpu_index,
        .has_codecs = hello->has_codecs != 0,
        .plain_kernels = hello->plain_kernels != 0,
        .memory_limit = hello->memory_limit,
    };
    Service *service = NULL;
    Error unused;
    pthread_mutex_lock(&residence->lock);
    for (size_t i = 0; !service && i < residence->service_count; i++)
        if (serves(residence->services[i], &settings.gpu))
            service = residence->services[i];
    if (!service && residence->service_count < MOST_SERVICES &&
        (service = service_open(&settings, &unused))) {
        residence->services[residence->service_count++] = service;
        engine_start_gpu(service->engine, QUEUES_MANY);
    }
    pthread_mutex_unlock(&residence->lock);
    return service;
}

bool residence_open(Residence *residence, const EngineSettings *settings, const Address *address,
                    const Hello *first)
{
    *residence =
        (Residence){.settings = *settings, .address = address, .lock = PTHREAD_MUTEX_INITIALIZER};
    return is_valid(residence, first) && lifetime_init(&residence->lifetime, first->seconds) &&
           service_for(residence, first);
}

static Greeting make_greeting(Service *service, bool waits)
{
    Greeting greeting;
    memset(&greeting, 0, sizeof greeting);
    const Device *gpu = service ? engine_gpu(service->engine, waits) : NULL;
    if (!gpu) {
        bool is_absent = !service || service->engine->gpu_state == GPU_ABSENT;
        greeting.readiness = is_absent ? READINESS_UNUSABLE : READINESS_STARTING;
        return greeting;
    }
    const Backend *backend = gpu->backend;
    greeting.readiness = READINESS_READY;
    memcpy(greeting.name, backend->name, sizeof greeting.name);
    memcpy(greeting.description, backend->description, sizeof greeting.description);
    greeting.takes = backend->takes;
    greeting.gives = backend->gives;
    greeting.group_tasks = backend->group_tasks;
    greeting.group_pixels = backend->group_pixels;
    greeting.paces = service_paces(service);
    return greeting;
}

static bool has_no_gpu(Residence *residence)
{
    bool has_none = true;
    pthread_mutex_lock(&residence->lock);
    for (size_t i = 0; i < residence->service_count; i++)
        has_none = has_none && residence->services[i]->engine->gpu_state == GPU_ABSENT;
    pthread_mutex_unlock(&residence->lock);
    return has_none;
}

/* Gives the service if its GPU is ready. A caller counts as work even if it keeps to the CPU. */
static Service *greet(Residence *residence, const Hello *hello, int channel)
{
    if (!lifetime_begin_work(&residence->lifetime))
        return NULL;
    Service *service = service_for(residence, hello);
    Greeting greeting = make_greeting(service, false);
    bool is_sent = channel_send(channel, &greeting, sizeof greeting);
    if (is_sent && greeting.readiness == READINESS_STARTING &&
        hello->purpose == PURPOSE_PATIENT_WORK) {
        greeting = make_greeting(service, true);
        is_sent = channel_send(channel, &greeting, sizeof greeting);
    }
    bool is_unusable = greeting.readiness == READINESS_UNUSABLE;
    lifetime_end_work(&residence->lifetime, is_unusable ? 0 : hello->seconds);
    if (is_unusable && has_no_gpu(residence))
        lifetime_shorten(&residence->lifetime, UNUSABLE_SECONDS);
    return is_sent && greeting.readiness == READINESS_READY ? service : NULL;
}

/* Between calls a caller may take as long as it likes: it holds nothing but this thread. */
static bool await_call(int channel, Call *call)
{
    while (poll(&(struct pollfd){.fd = channel, .events = POLLIN}, 1, -1) < 0 && errno == EINTR)
        continue;
    return channel_receive(channel, call, sizeof *call);
}

static void serve_calls(Residence *residence, Answer *answer, Device *gpu, double seconds)
{
    Order *order = &answer->order;
    Call call;
    while (!answer->is_broken && await_call(answer->channel, &call)) {
        if (call.task_count == 0) {
            PaceRecords paces;
            if (channel_receive(answer->channel, &paces, sizeof paces) &&
                pace_records_are_valid(&paces))
                service_set_paces(order->service, &paces);
            return;
        }
        if (!lifetime_begin_work(&residence->lifetime))
            return;
        if (order_read(order, answer->channel, &call))
            answer_order(answer, gpu);
        else
            answer->is_broken = true;
        order_end(order);
        /* After a fault, nothing but a new process gets a working CUDA. */
        if (answer->gpu_has_failed)
            lifetime_close(&residence->lifetime);
        lifetime_end_work(&residence->lifetime, seconds);
    }
}

static void serve_work(Residence *residence, Answer *answer, int channel, const Hello *hello)
{
    Service *service = greet(residence, hello, channel);
    Device *gpu = service ? engine_gpu(service->engine, false) : NULL;
    if (!gpu || !channel_set_patience(channel, CALLER_PATIENCE_MS))
        return;
    channel_widen(channel);
    answer->channel = channel;
    answer->is_broken = false;
    answer->order.service = service;
    answer->order.backend = gpu->backend;
    answer->order.most_pixels = SIZE_MAX;
    serve_calls(residence, answer, gpu, hello->seconds);
    order_forget_caller(&answer->order);
    if (answer->replies.capacity > KEPT_REPLY_BYTES)
        buffer_free(&answer->replies);
}

void serve_caller(Residence *residence, Answer *answer, int channel)
{
    Hello hello;
    if (!address_trusts(channel, NULL) || !channel_set_patience(channel, HELLO_PATIENCE_MS) ||
        !channel_receive(channel, &hello, sizeof hello) || !is_valid(residence, &hello)) {
        close(channel);
        return;
    }
    if (hello.purpose == PURPOSE_WORK || hello.purpose == PURPOSE_PATIENT_WORK) {
        serve_work(residence, answer, channel, &hello);
    } else {
        Greeting greeting = make_greeting(NULL, false);
        (void)channel_send(channel, &greeting, sizeof greeting);
    }
    /* The one who stops it waits for its channel to close, which it does with the process. */
    if (hello.purpose == PURPOSE_STOP)
        lifetime_close(&residence->lifetime);
    else
        close(channel);
}
