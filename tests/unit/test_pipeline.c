/* What the CPU backend promises beside the right pixels. */
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "cpu/cpu.h"
#include "plan/plan.h"
#include "unit.h"

enum { GREY = 77, OUTPUTS = 2 };

/* Either end of a task on a flat grey image. */
typedef struct End {
    union {
        RowSource source;
        RowSink sink;
    };
    struct Rig *rig;
    size_t row_bytes;
    size_t rows;
    size_t fails_at; /* the call that would reach this row fails; 0 for none */
    size_t failures;
    size_t read_at_first_write;
    bool saw_other_colour;
} End;

typedef struct Rig {
    Backend *backend;
    Plan *plans[OUTPUTS];
    End source, sinks[OUTPUTS];
    Target outputs[OUTPUTS];
    Task task;
    pthread_t caller;
    atomic_size_t rows_read;
    atomic_bool left_caller;
    bool codecs_use_pool;
} Rig;

static void do_nothing(Work *work)
{
}

static bool pass_rows(End *end, size_t count, Error *error)
{
    Rig *rig = end->rig;
    if (!pthread_equal(pthread_self(), rig->caller))
        rig->left_caller = true;
    if (rig->codecs_use_pool) {
        Work work = {.run = do_nothing};
        pool_submit(rig->task.pool, &work);
        pool_wait(rig->task.pool, &work);
    }
    if (end->fails_at && end->rows + count >= end->fails_at) {
        end->failures++;
        return FAIL(error, "broken on purpose");
    }
    end->rows += count;
    return true;
}

static bool read_grey(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    End *end = (End *)source;
    for (size_t y = 0; y < count; y++)
        memset(rows + y * stride, GREY, end->row_bytes);
    end->rig->rows_read += count;
    return pass_rows(end, count, error);
}

static bool write_grey(RowSink *sink, const uint8_t *rows, size_t stride, size_t count,
                       Error *error)
{
    End *end = (End *)sink;
    if (end->rows == 0)
        end->read_at_first_write = end->rig->rows_read;
    for (size_t y = 0; y < count; y++)
        for (size_t i = 0; i < end->row_bytes; i++)
            end->saw_other_colour |= rows[y * stride + i] != GREY;
    return pass_rows(end, count, error);
}

static bool open_rig(Rig *rig, Recipe recipe, size_t side, size_t threads)
{
    Error error;
    *rig = (Rig){.backend = cpu_open(cpu_best_simd(), &error), .caller = pthread_self()};
    recipe.max_pixels = DEFAULT_MAX_PIXELS;
    recipe.interp = INTERP_LANCZOS;
    PlanRequest request = {{side, side, 3, SAMPLE_U8}, TURN_NONE, 1, .out_channels = 3};
    rig->source = (End){.source = {.read = read_grey}, .rig = rig, .row_bytes = 3 * side};
    rig->task = (Task){.source = &rig->source.source, .targets = rig->outputs};
    rig->task.target_count = recipe_output_count(&recipe);
    for (size_t i = 0; i < rig->task.target_count; i++) {
        request.size_index = i;
        const Plan *plan = rig->plans[i] = plan_create(&recipe, &request, &error);
        if (!plan)
            return false;
        rig->sinks[i] = (End){.sink = {write_grey}, .rig = rig, .row_bytes = 3 * plan->out.width};
        rig->outputs[i] = (Target){.plan = plan, .sink = &rig->sinks[i].sink};
    }
    rig->task.pool = pool_create(threads);
    return rig->backend;
}

static void close_rig(Rig *rig)
{
    pool_destroy(rig->task.pool);
    for (size_t i = 0; i < OUTPUTS; i++)
        plan_free(rig->plans[i]);
    rig->backend->close(rig->backend);
}

static void run_and_close(Rig *rig)
{
    Error error;
    Workspace *workspace = rig->backend->open_workspace(rig->backend, &error);
    if (EXPECT(workspace)) {
        rig->backend->run(workspace, (Task *[]){&rig->task}, 1);
        rig->backend->close_workspace(workspace);
    }
    close_rig(rig);
}

static Recipe two_sizes(void)
{
    static Size sizes[OUTPUTS] = {{.width = 1000}, {.width = 300}};
    return (Recipe){
        .step_count = 2,
        .steps = {{STEP_RESIZE, .resize = {sizes, OUTPUTS}}, {STEP_GAUSSIAN, .sigma = 2}}};
}

static void memory_follows_width(void)
{
    for (size_t threads = 1; threads <= 64; threads *= 8) {
        Rig rig;
        REQUIRE(open_rig(&rig, two_sizes(), 20000, threads));
        EXPECT(rig.backend->host_bytes(rig.backend, &rig.task) < (threads > 1 ? 80 : 8) * MIB);
        close_rig(&rig);
    }
}

static void a_turn_counts_its_whole_image(void)
{
    Rig rig;
    Recipe recipe = {.step_count = 1, .steps = {{STEP_TURN, .turn = TURN_90}}};
    REQUIRE(open_rig(&rig, recipe, 20000, 1));
    size_t bytes = rig.backend->host_bytes(rig.backend, &rig.task);
    EXPECT(bytes > shape_bytes(&rig.plans[0]->in) &&
           bytes < shape_bytes(&rig.plans[0]->in) * 11 / 10);
    close_rig(&rig);
}

static void writing_starts_before_reading_ends(void)
{
    for (size_t threads = 1; threads <= 3; threads++) {
        Rig rig;
        REQUIRE(open_rig(&rig, two_sizes(), 4000, threads));
        rig.codecs_use_pool = true;
        run_and_close(&rig);
        EXPECT(rig.task.status == TASK_DONE && rig.source.rows == 4000);
        EXPECT(rig.sinks[0].rows == 1000 && rig.sinks[1].rows == 300);
        EXPECT(!rig.sinks[0].saw_other_colour && !rig.sinks[1].saw_other_colour);
        EXPECT(rig.sinks[0].read_at_first_write < 4000);
    }
}

static void damage_below_a_crop_is_noticed(void)
{
    for (size_t threads = 1; threads <= 3; threads++) {
        Rig rig;
        Recipe recipe = {.step_count = 1, .steps = {{STEP_CROP, .crop = {50, 50, true, 0, 0}}}};
        REQUIRE(open_rig(&rig, recipe, 2000, threads));
        rig.source.fails_at = 2000;
        run_and_close(&rig);
        EXPECT(rig.task.status == TASK_FAILED && rig.source.failures == 1);
        EXPECT(strcmp(rig.task.error.text, "broken on purpose") == 0);
        EXPECT(rig.sinks[0].rows < 50);
    }
}

static void a_failed_sink_costs_the_other_nothing(void)
{
    for (size_t round = 0; round < 6; round++) {
        Rig rig;
        REQUIRE(open_rig(&rig, two_sizes(), 2000, 1 + round / 2));
        size_t failing = round % 2;
        rig.sinks[failing].fails_at = 20;
        run_and_close(&rig);
        EXPECT(rig.task.status == TASK_DONE && rig.source.rows == 2000);
        EXPECT(rig.outputs[failing].failed && rig.sinks[failing].failures == 1);
        EXPECT(strcmp(rig.outputs[failing].error.text, "broken on purpose") == 0);
        EXPECT(!rig.outputs[!failing].failed && !rig.sinks[!failing].saw_other_colour);
        EXPECT(rig.sinks[!failing].rows == (failing ? 1000 : 300));
    }
}

static void a_small_image_stays_on_its_thread(void)
{
    Rig rig;
    Recipe recipe = {.step_count = 1, .steps = {{STEP_GAUSSIAN, .sigma = 1}}};
    REQUIRE(open_rig(&rig, recipe, 200, 8));
    size_t with_pool = rig.backend->host_bytes(rig.backend, &rig.task);
    Task alone = rig.task;
    alone.pool = NULL;
    EXPECT(with_pool == rig.backend->host_bytes(rig.backend, &alone));
    run_and_close(&rig);
    EXPECT(rig.sinks[0].rows == 200 && !rig.left_caller);
}

static void passes_are_timed(void)
{
    Rig rig;
    REQUIRE(open_rig(&rig, two_sizes(), 2000, 2));
    double pass_ms[2] = {0, 0};
    rig.outputs[1].pass_ms = pass_ms;
    rig.task.timed = true;
    run_and_close(&rig);
    const double *ms = rig.outputs[1].ms;
    EXPECT(pass_ms[0] > 0 && pass_ms[1] > 0 && ms[STAGE_ENCODE] > 0 && ms[STAGE_DECODE] > 0);
    EXPECT(ms[STAGE_DECODE] == rig.outputs[0].ms[STAGE_DECODE]);
    double rest = ms[STAGE_FILTER] - pass_ms[0] - pass_ms[1];
    EXPECT(rest > -1e-6 && rest < 1e-6);
}

int main(void)
{
    RUN(memory_follows_width);
    RUN(a_turn_counts_its_whole_image);
    RUN(writing_starts_before_reading_ends);
    RUN(damage_below_a_crop_is_noticed);
    RUN(a_failed_sink_costs_the_other_nothing);
    RUN(a_small_image_stays_on_its_thread);
    RUN(passes_are_timed);
    return unit_end();
}
