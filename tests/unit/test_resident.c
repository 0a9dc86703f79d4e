/* Callers and a real resident: this program again, whose GPU echoes the scans that it is given. */
#include <fcntl.h>
#include <sys/socket.h>

#include "engine/machine.h"
#include "fake_backend.h"
#include "resident/call.h"
#include "resident/channel.h"
#include "resident/client.h"
#include "resident/remote.h"
#include "resident/server.h"
#include "resident_rig.h"
#include "scratch.h"
#include "unit.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
#define IS_SANITIZED
#endif
#endif

/* Each result is the size of its group, and then its source's scan. */
static void echo_scans(Workspace *workspace, Task *const *tasks, size_t count)
{
    const char *slow_file = getenv("SLOW_FILE");
    if (slow_file && access(slow_file, F_OK) == 0)
        usleep(50000);
    for (size_t i = 0; i < count; i++) {
        const CodedSource *source = &tasks[i]->coded;
        Target *target = tasks[i]->targets;
        const CodedPiece pieces[] = {{&(uint8_t){(uint8_t)count}, 1, true, false},
                                     {source->bytes, source->size, false, true}};
        bool is_coded = source->coding.format == CODED_JPEG;
        for (size_t k = 0; is_coded && k < COUNT_OF(pieces); k++)
            target->failed |= !target->write_coded(target, &pieces[k], &target->error);
        tasks[i]->status = is_coded ? TASK_DONE : TASK_TOO_LARGE;
        tasks[i]->decoder = "echo";
        if (tasks[i]->finished)
            tasks[i]->finished(tasks[i]);
    }
}

static Backend *open_echo(const GpuRequest *request, Error *error)
{
    static Fake fake;
    fake = FAKE("gpu:0");
    fake.backend.takes = fake.backend.gives = CODED_JPEG;
    fake.backend.group_tasks = 32;
    fake.backend.group_pixels = MIB;
    fake.backend.run = echo_scans;
    return &fake.backend;
}

static const GpuRequest patient = {.resident_seconds = 600, .is_patient = true};
static Buffer jpeg;
static Plan *plan;

static FileBytes jpeg_in_memory(void)
{
    return (FileBytes){.fd = -1, .bytes = jpeg.bytes, .size = jpeg.size};
}

/* A whole call, from finding the resident on. Gives the size of its group, or 0 on failure. */
static size_t call_once(FileBytes file)
{
    Error error;
    Backend *backend = resident_open(&patient, &error);
    Device *device = backend ? device_open(backend, true, 1, &error) : NULL;
    if (!device)
        return 0;
    RigTask own;
    rig_task(&own, plan, file);
    device_run(device, 0, (Task *[]){&own.task}, 1);
    /* The scan is what stands before the end marker. */
    size_t size = own.coded.size - 1;
    bool is_right = own.task.status == TASK_DONE && strcmp(own.task.decoder, "echo") == 0 &&
                    size > RIG_SIDE && size < jpeg.size &&
                    memcmp(own.coded.bytes + 1, jpeg.bytes + jpeg.size - 2 - size, size) == 0;
    size_t group = is_right ? own.coded.bytes[0] : 0;
    buffer_free(&own.coded);
    device_close(device);
    return group;
}

static FileBytes jpeg_in_file(void)
{
    int fd = open("photo.jpg", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || write(fd, jpeg.bytes, jpeg.size) != (ssize_t)jpeg.size)
        abort();
    return (FileBytes){.fd = fd, .size = jpeg.size};
}

static void a_file_crosses_as_bytes_or_as_a_descriptor(void)
{
    FileBytes file = jpeg_in_file();
    EXPECT(call_once(jpeg_in_memory()) == 1);
    EXPECT(call_once(file) == 1);
    close(file.fd);
}

static void a_descriptor_that_could_block_is_not_read(void)
{
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    pid_t resident = resident_process();
    EXPECT(call_once((FileBytes){.fd = ends[0], .size = jpeg.size}) == 0);
    EXPECT(call_once(jpeg_in_memory()) == 1 && resident_process() == resident);
    close(ends[0]);
    close(ends[1]);
}

static atomic_size_t largest_group, wrong_calls;

static void *call_several_times(void *unused)
{
    for (int i = 0; i < 4; i++) {
        size_t group = call_once(jpeg_in_memory());
        raise_to(&largest_group, group);
        wrong_calls += group == 0;
    }
    return NULL;
}

static void calls_that_arrive_together_are_grouped(void)
{
    REQUIRE(close(creat("slow", 0600)) == 0);
    machine_run_threads(24, call_several_times, NULL);
    EXPECT(unlink("slow") == 0 && wrong_calls == 0 && largest_group > 1);
}

static void paces_go_from_one_call_to_the_next(void)
{
    Error error;
    Backend *backend = resident_open(&patient, &error);
    REQUIRE(backend);
    ((ResidentGpu *)backend)->paces.of[1][1].measured_ms = 123;
    backend->close(backend);
    /* Nobody waits for the resident to take them in, and a later call would replace them. */
    usleep(500000);
    REQUIRE((backend = resident_open(&patient, &error)));
    EXPECT(((ResidentGpu *)backend)->paces.of[1][1].measured_ms == 123);
    backend->close(backend);
}

/* The bytes of a sound call. */
static size_t record_call(uint8_t *bytes, size_t room)
{
    int ends[2];
    RigTask own;
    rig_task(&own, plan, jpeg_in_memory());
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        abort();
    Connection connection = {.channel = ends[0]};
    ssize_t size =
        call_send(&connection, (Task *[]){&own.task}, 1) ? read(ends[1], bytes, room) : 0;
    connection_free_buffers(&connection);
    close(ends[0]);
    close(ends[1]);
    return size > 0 ? (size_t)size : 0;
}

static int connect_and_greet(const Address *address)
{
    Hello hello = {.purpose = PURPOSE_WORK, .seconds = 600};
    memcpy(hello.address, address->name, sizeof hello.address);
    Greeting greeting;
    return remote_connect(address, &hello, 60000, &greeting, NULL);
}

static void damaged_and_unfinished_calls_cost_the_others_nothing(void)
{
    static uint8_t sound[64 * KIB];
    static uint8_t damaged[sizeof sound];
    size_t size = record_call(sound, sizeof sound);
    Address address;
    Error error;
    REQUIRE(size > 0 && size < sizeof sound && address_open(&address, false, &error));
    pid_t resident = resident_process();
    int stalled = connect_and_greet(&address);
    EXPECT(channel_send(stalled, sound, size / 2));
    for (size_t at = 0; at < size; at += at < 256 ? 1 : 7) {
        memcpy(damaged, sound, size);
        damaged[at] ^= at % 2 ? 0x80 : 0x03;
        int channel = connect_and_greet(&address);
        (void)channel_send(channel, damaged, at % 5 ? size : at);
        shutdown(channel, SHUT_WR);
        while (read(channel, damaged, sizeof damaged) > 0)
            continue;
        close(channel);
    }
    EXPECT(call_once(jpeg_in_memory()) == 1 && resident_process() == resident);
    close(stalled);
    address_close(&address);
}

static void another_user_is_not_trusted(void)
{
    int ends[2];
    if (geteuid() != 0)
        SKIP("only root can be two users");
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    EXPECT(address_trusts(ends[0], NULL));
    if (seteuid(65534) == 0) {
        EXPECT(!address_trusts(ends[0], NULL));
        EXPECT(seteuid(0) == 0);
    }
    close(ends[0]);
    close(ends[1]);
}

typedef struct Footprint {
    size_t descriptors, bytes;
} Footprint;

static Footprint footprint_of(pid_t process)
{
    char name[64];
    char text[128] = "";
    snprintf(name, sizeof name, "/proc/%d/statm", process);
    FILE *file = fopen(name, "r");
    if (!file || !fgets(text, sizeof text, file))
        abort();
    fclose(file);
    size_t pages = strtoul(strchr(text, ' '), NULL, 10);
    snprintf(name, sizeof name, "/proc/%d/fd", process);
    return (Footprint){count_entries(name), pages * (size_t)sysconf(_SC_PAGESIZE)};
}

static void memory_and_descriptors_stay_flat(void)
{
#ifdef IS_SANITIZED
    SKIP("a sanitizer holds on to freed memory");
#endif
    enum { CALLS = 100000, FIRST_CALLS = 2000, CLOSING_CALLERS = 8 };
    FileBytes file = jpeg_in_file();
    pid_t resident = resident_process();
    Footprint early = {0};
    for (size_t i = 0; i < CALLS; i++) {
        REQUIRE(call_once(file) == 1);
        if (i == FIRST_CALLS)
            early = footprint_of(resident);
    }
    Footprint late = footprint_of(resident);
    EXPECT(late.descriptors < early.descriptors + CLOSING_CALLERS);
    EXPECT(late.bytes < early.bytes + MIB); /* 16 bytes lost in each call would be more */
    close(file.fd);
}

int main(int argc, char **argv)
{
    if (resident_is_named(argv[0]))
        _exit(!resident_serve(open_echo, 1024 * MIB));
    char slow_file[sizeof scratch_folder + 8];
    if (!scratch_enter())
        return 1;
    snprintf(slow_file, sizeof slow_file, "%s/slow", scratch_folder);
    setenv("SLOW_FILE", slow_file, 1);
    setenv("XDG_RUNTIME_DIR", scratch_folder, 1);
    jpeg = rig_jpeg();
    plan = rig_plan();
    RUN(a_file_crosses_as_bytes_or_as_a_descriptor);
    RUN(a_descriptor_that_could_block_is_not_read);
    RUN(calls_that_arrive_together_are_grouped);
    RUN(paces_go_from_one_call_to_the_next);
    RUN(damaged_and_unfinished_calls_cost_the_others_nothing);
    RUN(another_user_is_not_trusted);
    RUN(memory_and_descriptors_stay_flat);
    resident_stop();
    scratch_leave();
    return unit_end();
}
