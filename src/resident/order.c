#include "resident/order.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "codec/codec.h"
#include "resident/channel.h"

#define MOST_RECIPE_BYTES (64 * MIB)
enum { MOST_TARGETS = 1024, MOST_JPEG_SIDE = 65500 };
/* What a connection's thread keeps for its next caller. */
#define KEPT_BYTES (16 * MIB)

/* ---- Recipes ---- */

typedef struct Unpacker {
    const uint8_t *next;
    size_t left;
    bool has_failed;
} Unpacker;

static void *unpack_array(void *context, const void *unused, size_t size)
{
    Unpacker *unpacker = context;
    void *array = size <= unpacker->left ? malloc(size_max(size, 1)) : NULL;
    if (!array) {
        unpacker->has_failed = true;
        return NULL;
    }
    memcpy(array, unpacker->next, size);
    unpacker->next += size;
    unpacker->left -= size;
    return array;
}

static void *free_array(void *context, const void *array, size_t size)
{
    free((void *)array);
    return NULL;
}

/* Where the visit stops at a bad count, it stops at the same place as when the arrays were made. */
static void forget_recipe(Order *order)
{
    recipe_visit_tables(&order->recipe, free_array, NULL);
    order->recipe.step_count = 0;
    order->recipe_id = 0;
}

/* A size's text is for names. Its address differs between calls, and must not tell them apart. */
static void clear_size_texts(Order *order)
{
    Recipe *recipe = &order->recipe;
    for (Step *step = recipe->steps; step < recipe->steps + recipe->step_count; step++)
        for (size_t i = 0; step->kind == STEP_RESIZE && i < step->resize.count; i++)
            step->resize.sizes[i].text = NULL;
}

static void *repack_array(void *context, const void *array, size_t size)
{
    uint8_t **next = context;
    *next = mempcpy(*next, array, size);
    return (void *)array;
}

static bool read_recipe(Order *order, int channel, size_t size)
{
    Buffer *packed = &order->packed_recipe;
    forget_recipe(order);
    if (size < sizeof(Recipe) || size > MOST_RECIPE_BYTES || !buffer_reserve(packed, size) ||
        !channel_receive(channel, packed->bytes, size))
        return false;
    packed->size = size;
    memcpy(&order->recipe, packed->bytes, sizeof(Recipe));
    uint8_t *arrays = packed->bytes + sizeof(Recipe);
    Unpacker unpacker = {.next = arrays, .left = size - sizeof(Recipe)};
    if (!recipe_visit_tables(&order->recipe, unpack_array, &unpacker) || unpacker.has_failed ||
        unpacker.left > 0 || !recipe_is_valid(&order->recipe))
        return false;
    clear_size_texts(order);
    recipe_visit_tables(&order->recipe, repack_array, (void *)&arrays);
    order->recipe.max_pixels = size_min(order->recipe.max_pixels, order->most_pixels);
    order->recipe_id = service_recipe_id(order->service, packed);
    return true;
}

/* ---- Targets ---- */

static bool is_prefix_code(const HuffmanTable *table)
{
    size_t symbols = 0;
    size_t free_codes = 1;
    for (size_t i = 0; i < COUNT_OF(table->counts); i++) {
        if (table->counts[i] > 2 * free_codes)
            return false;
        free_codes = 2 * free_codes - table->counts[i];
        symbols += table->counts[i];
    }
    return symbols <= COUNT_OF(table->symbols);
}

static bool can_encode(const Backend *backend, const Coding *coding, const Shape *shape)
{
    if (coding->format == CODED_NONE)
        return true;
    if (coding->format == CODED_PNG)
        return (backend->gives & CODED_PNG) && shape->type != SAMPLE_F32 &&
               shape_bytes(shape) <= MAX_CODED_PNG_BYTES;
    const JpegCoding *jpeg = &coding->jpeg;
    bool is_jpeg = coding->format == CODED_JPEG || coding->format == CODED_OPTIMIZED_JPEG ||
                   coding->format == CODED_PROGRESSIVE_JPEG;
    int most_factor = channels_have_colour(shape->channels) ? 2 : 1;
    bool is_valid =
        is_jpeg && (backend->gives & coding->format) && memchr(&jpeg->is_sample, false, 1) &&
        shape->type == SAMPLE_U8 && !channels_have_alpha(shape->channels) &&
        size_max(shape->width, shape->height) <= MOST_JPEG_SIDE && jpeg->subsampling.x >= 1 &&
        jpeg->subsampling.x <= most_factor && jpeg->subsampling.y >= 1 &&
        jpeg->subsampling.y <= most_factor && jpeg->restart_interval == 0;
    for (int c = 0; is_valid && c < shape->channels; c++) {
        const ComponentTables *tables = &jpeg->components[c];
        is_valid = is_prefix_code(&tables->dc) && is_prefix_code(&tables->ac) &&
                   !memchr(tables->quantiser, 0, sizeof tables->quantiser);
    }
    return is_valid;
}

static bool read_target(Order *order, int channel, OrderedTask *ordered)
{
    Task *task = &ordered->task;
    OrderedTarget *own = &ordered->targets[task->target_count];
    Target *target = &task->targets[task->target_count++];
    TargetHead head;
    Error unused;
    if (!channel_receive(channel, &head, sizeof head) ||
        !plan_request_is_valid(&order->recipe, &head.request) || head.request.omits_weights ||
        !shape_check(&head.request.stored, order->recipe.max_pixels, &unused))
        return false;
    own->owner = ordered;
    own->plan = plan_cache_get(order->service->engine->plans, &order->recipe, order->recipe_id,
                               &head.request, &unused);
    if (!own->plan)
        return false;
    const Plan *plan = cached_plan(own->plan);
    *target = (Target){.plan = plan, .sink = &own->sink, .coding = head.coding};
    return shape_equal(&plan->in, &task->targets[0].plan->in) &&
           can_encode(order->backend, &head.coding, &plan->out) &&
           (!order->is_timed || (target->pass_ms = calloc(plan->pass_count + 1, sizeof(double))));
}

/* ---- Files ---- */

/* Where this finds nothing, the task asks its caller for rows. */
static void find_coded(const Order *order, const FileBytes *file, Task *task)
{
    Error unused;
    Reader *reader = reader_open(file, &(ReadSettings){.max_pixels = order->most_pixels}, &unused);
    if (reader && shape_equal(&reader_header(reader)->shape, &task->targets[0].plan->in) &&
        reader_rows(reader, &(DecodeSettings){.shrink = 1}, &unused))
        reader_coded(reader, order->backend->takes, &task->coded);
    reader_close(reader);
}

static bool read_file(Order *order, int channel, int fd, size_t size, Task *task)
{
    Buffer *files = &order->files;
    if (size > MOST_FILE_BYTES || size > order->budgeted - files->size)
        return false;
    ASSERT(size <= files->capacity - files->size);
    uint8_t *bytes = files->bytes + files->size;
    files->size += size;
    struct stat status;
    if (fd < 0 && !channel_receive(channel, bytes, size))
        return false;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
                   pread(fd, bytes, size, 0) == (ssize_t)size))
        find_coded(order, &(FileBytes){.fd = -1, .bytes = bytes, .size = size}, task);
    return true;
}

static bool read_parts(Order *order, int channel, const TaskHead *head, int fd,
                       OrderedTask *ordered)
{
    if ((head->recipe_bytes > 0 && !read_recipe(order, channel, head->recipe_bytes)) ||
        order->recipe_id == 0 || head->target_count == 0 || head->target_count > MOST_TARGETS)
        return false;
    Task *task = &ordered->task;
    *task = (Task){.source = &ordered->source, .timed = order->is_timed};
    task->targets = calloc(head->target_count, sizeof *task->targets);
    ordered->targets = calloc(head->target_count, sizeof *ordered->targets);
    if (!task->targets || !ordered->targets)
        return false;
    while (task->target_count < head->target_count)
        if (!read_target(order, channel, ordered))
            return false;
    const Backend *backend = order->backend;
    return (head->file_bytes == 0 || read_file(order, channel, fd, head->file_bytes, task)) &&
           backend->host_bytes(backend, task) <= order->service->engine->budget.limit;
}

static bool read_task(Order *order, int channel)
{
    OrderedTask *ordered = &order->all[order->count];
    *ordered = (OrderedTask){.order = order, .index = (uint32_t)order->count};
    order->tasks[order->count++] = &ordered->task;
    TaskHead head;
    int fd = -1;
    bool is_read = channel_receive_with(channel, &head, sizeof head, &fd) &&
                   read_parts(order, channel, &head, fd, ordered);
    if (fd >= 0)
        close(fd);
    return is_read;
}

bool order_read(Order *order, int channel, const Call *call)
{
    Budget *budget = &order->service->engine->budget;
    if (call->task_count == 0 || call->task_count > size_max(order->backend->group_tasks, 1) ||
        call->file_bytes > budget->limit)
        return false;
    budget_take(budget, call->file_bytes);
    order->budgeted = call->file_bytes;
    order->is_timed = call->is_timed != 0;
    order->all = calloc(call->task_count, sizeof *order->all);
    order->tasks = (Task **)calloc(call->task_count, sizeof(Task *));
    bool is_read = order->all && order->tasks && buffer_reserve(&order->files, call->file_bytes);
    while (is_read && order->count < call->task_count)
        is_read = read_task(order, channel);
    return is_read;
}

void order_end(Order *order)
{
    Engine *engine = order->service->engine;
    for (OrderedTask *ordered = order->all; order->count > 0; ordered++, order->count--) {
        for (size_t i = 0; i < ordered->task.target_count; i++) {
            if (ordered->targets[i].plan)
                plan_cache_release(engine->plans, ordered->targets[i].plan);
            free(ordered->task.targets[i].pass_ms);
        }
        free(ordered->task.targets);
        free(ordered->targets);
    }
    free(order->all);
    free((void *)order->tasks);
    budget_give(&engine->budget, order->budgeted);
    order->all = NULL;
    order->tasks = NULL;
    order->budgeted = order->files.size = 0;
}

void order_forget_caller(Order *order)
{
    forget_recipe(order);
    buffer_free(&order->packed_recipe);
    if (order->files.capacity > KEPT_BYTES)
        buffer_free(&order->files);
}
