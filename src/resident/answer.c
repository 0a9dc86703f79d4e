#include "resident/answer.h"

#include <stdio.h>
#include <string.h>

#include "core/clock.h"
#include "resident/channel.h"

#define GATHER_BYTES (128 * KIB)
/* Longer than a caller is waited for, so that only the GPU can be at fault. */
#define HANG_MS 30000.0

static Answer *answer_of(const OrderedTask *ordered)
{
    return (Answer *)ordered->order;
}

static void note_progress(Answer *answer)
{
    answer->hangs_at = clock_ms() + HANG_MS + answer->patience_ms;
}

static bool check_caller(const Answer *answer, Error *error)
{
    return !answer->is_broken || FAIL(error, "the caller is gone");
}

static void flush(Answer *answer)
{
    answer->is_broken = answer->is_broken ||
                        !channel_send(answer->channel, answer->replies.bytes, answer->replies.size);
    answer->replies.size = 0;
    note_progress(answer);
}

static void put(Answer *answer, const void *bytes, size_t size)
{
    answer->is_broken = answer->is_broken || !buffer_append(&answer->replies, bytes, size);
    if (!answer->is_grouped && answer->replies.size >= GATHER_BYTES)
        flush(answer);
}

static void put_reply(const OrderedTask *ordered, ReplyKind kind, size_t target, size_t size,
                      const CodedPiece *piece)
{
    Reply reply;
    memset(&reply, 0, sizeof reply);
    reply.task = ordered->index;
    reply.target = (uint32_t)target;
    reply.size = size;
    reply.kind = kind;
    reply.is_first = piece && piece->is_first;
    reply.is_last = piece && piece->is_last;
    put(answer_of(ordered), &reply, sizeof reply);
}

static bool read_rows(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    const OrderedTask *ordered = (OrderedTask *)((char *)source - offsetof(OrderedTask, source));
    Answer *answer = answer_of(ordered);
    if (answer->is_grouped) {
        answer->needs_rows = true;
        return FAIL(error, "it must be run alone");
    }
    put_reply(ordered, REPLY_NEEDS_ROWS, 0, count, NULL);
    flush(answer);
    size_t row_bytes = shape_row_bytes(&ordered->task.targets[0].plan->in);
    for (size_t done = 0; done < count && !answer->is_broken;) {
        RowsHead head;
        answer->is_broken = !channel_receive(answer->channel, &head, sizeof head) ||
                            head.count > count - done ||
                            !channel_receive_rows(answer->channel, rows + done * stride, stride,
                                                  row_bytes, head.count);
        note_progress(answer);
        if (answer->is_broken)
            break;
        if (head.count == 0)
            return FAIL(error, "the source has failed");
        done += head.count;
    }
    return check_caller(answer, error);
}

static bool write_rows(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    const OrderedTarget *own = (OrderedTarget *)sink;
    Answer *answer = answer_of(own->owner);
    size_t row_bytes = shape_row_bytes(&cached_plan(own->plan)->out);
    put_reply(own->owner, REPLY_ROWS, (size_t)(own - own->owner->targets), count, NULL);
    for (size_t y = 0; y < count; y++)
        put(answer, rows + y * stride, row_bytes);
    return check_caller(answer, error);
}

static bool write_piece(Target *target, const CodedPiece *piece, Error *error)
{
    const OrderedTarget *own = (OrderedTarget *)target->sink;
    put_reply(own->owner, REPLY_CODED, (size_t)(own - own->owner->targets), piece->size, piece);
    put(answer_of(own->owner), piece->bytes, piece->size);
    return check_caller(answer_of(own->owner), error);
}

static void put_end(Task *task)
{
    const OrderedTask *ordered = (OrderedTask *)task;
    Answer *answer = answer_of(ordered);
    TaskEnd end = {.status = task->status};
    if (task->status != TASK_DONE)
        snprintf(end.error.text, sizeof end.error.text, "%s", task->error.text);
    snprintf(end.decoder, sizeof end.decoder, "%s", task->decoder ? task->decoder : "");
    answer->gpu_has_failed |= task->status == TASK_DEVICE_FAILED;
    /* The caller's sinks take all or break, so any other failure leaves a target unfinished. */
    for (size_t i = 0; i < task->target_count; i++)
        answer->is_broken |= task->targets[i].failed;
    put_reply(ordered, REPLY_END, 0, 0, NULL);
    put(answer, &end, sizeof end);
    for (size_t i = 0; answer->order.is_timed && i < task->target_count; i++) {
        const Target *target = &task->targets[i];
        put(answer, target->ms, sizeof target->ms);
        put(answer, target->pass_ms, target->plan->pass_count * sizeof(double));
    }
}

/* Whether the task can be done without a word to its caller, and with little to hold for it. */
static bool can_be_grouped(const Task *task)
{
    for (size_t i = 0; i < task->target_count; i++)
        if (task->targets[i].coding.format == CODED_NONE)
            return false;
    return task->coded.coding.format != CODED_NONE;
}

/* False if the device's decoder has left the task to the caller's. */
static bool run_grouped(Answer *answer, Device *gpu, Task *task)
{
    answer->is_grouped = true;
    answer->needs_rows = false;
    task->finished = NULL;
    service_run_grouped(answer->order.service, gpu, answer->thread, task);
    answer->is_grouped = false;
    task->finished = put_end;
    if (answer->needs_rows)
        task->coded = (CodedSource){0};
    else
        put_end(task);
    return !answer->needs_rows;
}

void answer_order(Answer *answer, Device *gpu)
{
    const Order *order = &answer->order;
    answer->patience_ms = 0;
    for (OrderedTask *ordered = order->all; ordered < order->all + order->count; ordered++) {
        Task *task = &ordered->task;
        ordered->source.read = read_rows;
        task->finished = put_end;
        for (size_t i = 0; i < task->target_count; i++) {
            ordered->targets[i].sink.write = write_rows;
            task->targets[i].write_coded = write_piece;
        }
        answer->patience_ms += patience_for(task);
    }
    note_progress(answer);
    if (order->count > 1 || !can_be_grouped(order->tasks[0]) ||
        !run_grouped(answer, gpu, order->tasks[0]))
        device_run(gpu, answer->thread, order->tasks, order->count);
    flush(answer);
    answer->hangs_at = 0;
}
