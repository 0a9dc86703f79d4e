/* The resident's reader of calls. The input lists changes to a sound call: an offset and a byte. */
#include <sys/socket.h>
#include <unistd.h>

#include "../unit/fake_backend.h"
#include "../unit/resident_rig.h"
#include "fuzz.h"
#include "resident/call.h"
#include "resident/channel.h"
#include "resident/order.h"

enum { MOST_PIXELS = 4096 };

static uint8_t sound[64 * KIB];
static size_t sound_size;

static void record_sound_call(void)
{
    int ends[2];
    Buffer jpeg = rig_jpeg();
    Plan *plan = rig_plan();
    RigTask own;
    rig_task(&own, plan, (FileBytes){.fd = -1, .bytes = jpeg.bytes, .size = jpeg.size});
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    Connection connection = {.channel = ends[0]};
    require(call_send(&connection, (Task *[]){&own.task, &own.task}, 2));
    close(ends[0]);
    ssize_t size = recv(ends[1], sound, sizeof sound, MSG_WAITALL);
    require(size > 0 && (size_t)size < sizeof sound);
    sound_size = (size_t)size;
    close(ends[1]);
    connection_free_buffers(&connection);
    plan_free(plan);
    buffer_free(&jpeg);
}

static bool read_call(const uint8_t *bytes, size_t size)
{
    Fake fake = FAKE("gpu:0");
    fake.backend.takes = fake.backend.gives = CODED_JPEG;
    fake.backend.group_tasks = 4;
    Error error;
    Order order = {
        .service = service_open(&(EngineSettings){.device = DEVICE_GPU, .memory = MIB}, &error),
        .backend = &fake.backend,
        .most_pixels = MOST_PIXELS,
    };
    int ends[2];
    require(order.service && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 &&
            channel_send(ends[0], bytes, size));
    close(ends[0]);
    Call call;
    bool is_read =
        channel_receive(ends[1], &call, sizeof call) && order_read(&order, ends[1], &call);
    for (size_t i = 0; is_read && i < order.count; i++) {
        const CodedSource *coded = &order.tasks[i]->coded;
        require(!coded->bytes ||
                (coded->bytes >= order.files.bytes &&
                 coded->bytes + coded->size <= order.files.bytes + order.files.size));
    }
    close(ends[1]);
    order_end(&order);
    order_forget_caller(&order);
    buffer_free(&order.files);
    require(order.service->engine->budget.taken == 0);
    service_close(order.service);
    return is_read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t changed[sizeof sound];
    if (sound_size == 0) {
        record_sound_call();
        require(read_call(sound, sound_size));
    }
    memcpy(changed, sound, sound_size);
    for (size_t i = 0; i + 3 <= size; i += 3)
        changed[(size_t)(data[i] | data[i + 1] << 8) % sound_size] = data[i + 2];
    read_call(changed, sound_size);
    return 0;
}
