#include "resident/call.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "codec/codec.h"
#include "resident/channel.h"

/* Rows cross in parts that stay in the cache, and that the socket takes without waiting. */
#define PART_BYTES (128 * KIB)

/* ---- Asking ---- */

typedef struct Packer {
    Buffer *bytes;
    bool has_failed;
} Packer;

/* The arrays follow the recipe in the order of their visits, so their addresses are left out. */
static void *pack_array(void *context, const void *array, size_t size)
{
    Packer *packer = context;
    packer->has_failed |= !buffer_append(packer->bytes, array, size);
    return NULL;
}

static bool pack_recipe(const Recipe *original, Buffer *bytes)
{
    Recipe recipe;
    memcpy(&recipe, original, sizeof recipe);
    bytes->size = 0;
    if (!buffer_append(bytes, &recipe, sizeof recipe))
        return false;
    Packer packer = {.bytes = bytes};
    if (!recipe_visit_tables(&recipe, pack_array, &packer) || packer.has_failed)
        return false;
    memcpy(bytes->bytes, &recipe, sizeof recipe);
    return true;
}

static size_t offered_bytes(const Task *task)
{
    return task->file && task->file->size <= MOST_FILE_BYTES ? task->file->size : 0;
}

static const Recipe *recipe_of(const Task *task)
{
    return plan_origin(task->targets[0].plan)->recipe;
}

/* Notes in `head` whether the resident needs to be sent this recipe. */
static bool update_recipe(Connection *connection, const Recipe *recipe, TaskHead *head)
{
    Buffer packed = connection->scratch;
    bool is_packed = pack_recipe(recipe, &packed);
    connection->scratch = packed;
    if (!is_packed || (packed.size == connection->recipe.size &&
                       memcmp(packed.bytes, connection->recipe.bytes, packed.size) == 0))
        return is_packed;
    connection->scratch = connection->recipe;
    connection->recipe = packed;
    head->recipe_bytes = packed.size;
    return true;
}

static bool send_task(Connection *connection, const Task *task, const Task *previous)
{
    TaskHead head = {.target_count = task->target_count, .file_bytes = offered_bytes(task)};
    if ((!previous || recipe_of(previous) != recipe_of(task)) &&
        !update_recipe(connection, recipe_of(task), &head))
        return false;
    Buffer *message = &connection->scratch;
    message->size = 0;
    bool is_built = buffer_append(message, &head, sizeof head) &&
                    buffer_append(message, connection->recipe.bytes, head.recipe_bytes);
    for (size_t i = 0; is_built && i < task->target_count; i++) {
        const Target *target = &task->targets[i];
        TargetHead target_head = {plan_origin(target->plan)->request, target->coding};
        target_head.request.omits_weights = false;
        is_built = buffer_append(message, &target_head, sizeof target_head);
    }
    int fd = head.file_bytes > 0 ? task->file->fd : -1;
    return is_built && channel_send_with(connection->channel, message->bytes, message->size, fd) &&
           (head.file_bytes == 0 || fd >= 0 ||
            channel_send(connection->channel, task->file->bytes, head.file_bytes));
}

bool call_send(Connection *connection, Task *const *tasks, size_t count)
{
    Call call = {.task_count = (uint32_t)count, .is_timed = tasks[0]->timed};
    double patience_ms = LEAST_PATIENCE_MS;
    for (size_t i = 0; i < count; i++) {
        call.file_bytes += offered_bytes(tasks[i]);
        patience_ms += patience_for(tasks[i]);
    }
    bool is_sent = channel_set_patience(connection->channel, patience_ms) &&
                   channel_send(connection->channel, &call, sizeof call);
    for (size_t i = 0; is_sent && i < count; i++)
        is_sent = send_task(connection, tasks[i], i > 0 ? tasks[i - 1] : NULL);
    return is_sent;
}

/* ---- Serving the replies ---- */

typedef struct TaskProgress {
    bool has_ended, source_has_failed;
} TaskProgress;

static size_t part_rows(const Shape *shape)
{
    return size_max(PART_BYTES / shape_row_bytes(shape), 1);
}

static bool send_rows(Connection *connection, Task *task, TaskProgress *progress, size_t wanted)
{
    const Shape *shape = &task->targets[0].plan->in;
    size_t row_bytes = shape_row_bytes(shape);
    /* The rows start where the allocator would have put them. */
    const size_t start = sizeof(max_align_t);
    if (!buffer_reserve(&connection->scratch, start + part_rows(shape) * row_bytes))
        return false;
    uint8_t *rows = connection->scratch.bytes + start;
    while (wanted > 0 && !progress->source_has_failed) {
        RowsHead head = {size_min(part_rows(shape), wanted)};
        wanted -= head.count;
        if (!task->source->read(task->source, rows, row_bytes, head.count, &task->error)) {
            progress->source_has_failed = true;
            head.count = 0;
        }
        memcpy(rows - sizeof head, &head, sizeof head);
        if (!channel_send(connection->channel, rows - sizeof head,
                          sizeof head + head.count * row_bytes))
            return false;
    }
    return true;
}

static bool receive_part(Connection *connection, size_t size)
{
    return buffer_reserve(&connection->scratch, size) &&
           channel_receive(connection->channel, connection->scratch.bytes, size);
}

static bool receive_rows(Connection *connection, Target *target, size_t count)
{
    const Shape *shape = &target->plan->out;
    size_t row_bytes = shape_row_bytes(shape);
    for (size_t rows = 0; count > 0; count -= rows) {
        rows = size_min(part_rows(shape), count);
        if (!receive_part(connection, rows * row_bytes))
            return false;
        target->failed =
            target->failed || !target->sink->write(target->sink, connection->scratch.bytes,
                                                   row_bytes, rows, &target->error);
    }
    return true;
}

static bool receive_coded(Connection *connection, Target *target, const Reply *reply)
{
    if (target->coding.format == CODED_NONE)
        return false;
    size_t done = 0;
    do {
        size_t size = size_min(PART_BYTES, reply->size - done);
        if (!receive_part(connection, size))
            return false;
        CodedPiece piece = {connection->scratch.bytes, size, reply->is_first && done == 0,
                            reply->is_last && done + size == reply->size};
        target->failed = target->failed || !target->write_coded(target, &piece, &target->error);
        done += size;
    } while (done < reply->size);
    return true;
}

static void end_task(Task *task, TaskProgress *progress, TaskStatus status, const Error *error)
{
    /* Any other failure may be the resident's own, which the caller would not have had. */
    task->status = progress->source_has_failed ? TASK_FAILED
                   : status == TASK_FAILED     ? TASK_DEVICE_FAILED
                                               : status;
    if (!progress->source_has_failed && status != TASK_DONE)
        task->error = *error;
    progress->has_ended = true;
    if (task->finished)
        task->finished(task);
}

static bool receive_end(Connection *connection, Task *task, TaskProgress *progress)
{
    TaskEnd end;
    if (!channel_receive(connection->channel, &end, sizeof end))
        return false;
    for (size_t i = 0; task->timed && i < task->target_count; i++) {
        Target *target = &task->targets[i];
        size_t pass_bytes = target->plan->pass_count * sizeof(double);
        if (!receive_part(connection, sizeof target->ms + pass_bytes))
            return false;
        memcpy(target->ms, connection->scratch.bytes, sizeof target->ms);
        if (target->pass_ms)
            memcpy(target->pass_ms, connection->scratch.bytes + sizeof target->ms, pass_bytes);
    }
    if (end.decoder[0])
        task->decoder = memcpy(connection->decoder, end.decoder, sizeof end.decoder - 1);
    end.error.text[sizeof end.error.text - 1] = '\0';
    end_task(task, progress, end.status, &end.error);
    return true;
}

static bool serve_reply(Connection *connection, const Reply *reply, Task *task,
                        TaskProgress *progress)
{
    if (progress->has_ended || reply->target >= task->target_count)
        return false;
    switch ((ReplyKind)reply->kind) {
    case REPLY_NEEDS_ROWS:
        return send_rows(connection, task, progress, reply->size);
    case REPLY_ROWS:
        return receive_rows(connection, &task->targets[reply->target], reply->size);
    case REPLY_CODED:
        return receive_coded(connection, &task->targets[reply->target], reply);
    case REPLY_END:
        return receive_end(connection, task, progress);
    }
    return false;
}

static bool serve_replies(Connection *connection, Task *const *tasks, TaskProgress *progress,
                          size_t count)
{
    for (size_t ended = 0; ended < count;) {
        Reply reply;
        ++*connection->waiting;
        bool has_reply = channel_receive(connection->channel, &reply, sizeof reply);
        --*connection->waiting;
        if (!has_reply || reply.task >= count ||
            !serve_reply(connection, &reply, tasks[reply.task], &progress[reply.task]))
            return false;
        ended += reply.kind == REPLY_END;
    }
    return true;
}

void call_resident(Connection *connection, Task *const *tasks, size_t count)
{
    TaskProgress *progress = calloc(count, sizeof *progress);
    if (!progress || connection->channel < 0 || !call_send(connection, tasks, count) ||
        !serve_replies(connection, tasks, progress, count)) {
        if (connection->channel >= 0)
            close(connection->channel);
        connection->channel = -1;
        for (size_t i = 0; i < count; i++)
            if (!progress || !progress[i].has_ended)
                end_task(tasks[i], progress ? &progress[i] : &(TaskProgress){0}, TASK_DEVICE_FAILED,
                         &(Error){.text = "the resident has ended, or hangs"});
    }
    free(progress);
}

size_t call_bytes(const Task *task)
{
    size_t row_bytes = shape_row_bytes(&task->targets[0].plan->in);
    for (size_t i = 0; i < task->target_count; i++)
        row_bytes = size_max(row_bytes, shape_row_bytes(&task->targets[i].plan->out));
    return PART_BYTES + row_bytes;
}

void connection_free_buffers(Connection *connection)
{
    buffer_free(&connection->recipe);
    buffer_free(&connection->scratch);
}
