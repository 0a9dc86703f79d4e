#include "check/check.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "check/case.h"
#include "core/clock.h"
#include "cpu/cpu.h"

enum { MAX_TASKS = 5 };

/* A case on its way through one backend. */
typedef struct Trial {
    Task task;
    ImageSource source;
    Target outputs[CASE_MAX_OUTPUTS];
    ImageSink sinks[CASE_MAX_OUTPUTS];
    Image images[CASE_MAX_OUTPUTS];
} Trial;

typedef struct Side {
    Backend *backend;
    Workspace *workspace;
    Pool *pool;
    Trial trials[MAX_TASKS];
    double ms; /* of the last run */
} Side;

typedef struct Harness {
    const CheckSettings *settings;
    Side reference, tested;
    Case cases[MAX_TASKS];
    size_t case_count;
    Error failure;
} Harness;

static void clear_trial(Trial *trial)
{
    for (size_t i = 0; i < CASE_MAX_OUTPUTS; i++)
        image_free(&trial->images[i]);
}

static bool prepare_trial(Trial *trial, const Case *drawn, Pool *pool, Error *error)
{
    clear_trial(trial);
    trial->source = image_source(&drawn->input);
    trial->task = (Task){
        .source = &trial->source.source,
        .targets = trial->outputs,
        .target_count = drawn->output_count,
        .pool = pool,
    };
    for (size_t i = 0; i < drawn->output_count; i++) {
        Image *image = &trial->images[i];
        if (!image_allocate(image, &drawn->plans[i]->out, error))
            return false;
        /* Keeps first touches out of the timing. */
        memset(image->data, 0xa5, shape_bytes(&image->shape));
        trial->sinks[i] = image_sink(image);
        trial->outputs[i] = (Target){.plan = drawn->plans[i], .sink = &trial->sinks[i].sink};
    }
    return true;
}

static bool run_side(Harness *harness, Side *side)
{
    Task *tasks[MAX_TASKS];
    for (size_t i = 0; i < harness->case_count; i++) {
        if (!prepare_trial(&side->trials[i], &harness->cases[i], side->pool, &harness->failure))
            return false;
        tasks[i] = &side->trials[i].task;
    }
    double start = clock_ms();
    side->backend->run(side->workspace, tasks, harness->case_count);
    side->ms = clock_ms() - start;
    return true;
}

static bool is_whole(const Trial *trial, size_t output, Error *error)
{
    if (trial->task.status != TASK_DONE)
        return FAIL(error, "%s", trial->task.error.text);
    if (trial->outputs[output].failed)
        return FAIL(error, "%s", trial->outputs[output].error.text);
    if (trial->source.next_row != trial->source.image->shape.height)
        return FAIL(error, "only %zu rows were read", trial->source.next_row);
    if (trial->sinks[output].next_row != trial->images[output].shape.height)
        return FAIL(error, "only %zu rows were written", trial->sinks[output].next_row);
    return true;
}

static uint32_t sample_bits(const Image *image, size_t index)
{
    const void *samples = image->data;
    if (image->shape.type == SAMPLE_U8)
        return ((const uint8_t *)samples)[index];
    if (image->shape.type == SAMPLE_U16)
        return ((const uint16_t *)samples)[index];
    return ((const uint32_t *)samples)[index];
}

static bool images_match(const Image *actual, const Image *expected, Error *error)
{
    const Shape *shape = &expected->shape;
    if (memcmp(actual->data, expected->data, shape_bytes(shape)) == 0)
        return true;
    size_t channels = (size_t)shape->channels;
    size_t samples = shape->width * shape->height * channels;
    size_t first = 0;
    size_t wrong = 0;
    for (size_t i = 0; i < samples; i++)
        if (sample_bits(actual, i) != sample_bits(expected, i) && wrong++ == 0)
            first = i;
    return FAIL(error,
                "%zu of %zu samples differ, first x %zu, y %zu, channel %zu: 0x%" PRIx32
                " for 0x%" PRIx32,
                wrong, samples, first / channels % shape->width, first / channels / shape->width,
                first % channels, sample_bits(actual, first), sample_bits(expected, first));
}

static bool compare_case(Harness *harness, size_t index)
{
    const Case *drawn = &harness->cases[index];
    const Trial *expected = &harness->reference.trials[index];
    const Trial *actual = &harness->tested.trials[index];
    Error *error = &harness->failure;
    for (size_t i = 0; i < drawn->output_count; i++) {
        if (!is_whole(expected, i, error) || !is_whole(actual, i, error) ||
            !images_match(&actual->images[i], &expected->images[i], error)) {
            Error passes;
            case_describe(drawn->plans[i], &passes);
            return FAIL(error, "%s; %s", error->text, passes.text);
        }
    }
    return true;
}

static bool run_round(Harness *harness, const Family *family, bool large, Random random,
                      size_t *compared)
{
    harness->case_count = large ? 1 : size_min(1 + family->more_tasks, MAX_TASKS);
    for (size_t i = 0; i < harness->case_count; i++)
        if (!case_draw(&harness->cases[i], family, large, &random, &harness->failure))
            return false;
    /* Only the second run of a timed case finds its buffers ready. */
    if (!run_side(harness, &harness->reference) || !run_side(harness, &harness->tested) ||
        (large && !run_side(harness, &harness->tested)))
        return false;
    for (size_t i = 0; i < harness->case_count; i++) {
        if (harness->settings->may_decline &&
            harness->tested.trials[i].task.status == TASK_TOO_LARGE)
            continue;
        if (!compare_case(harness, i))
            return false;
        ++*compared;
    }
    return true;
}

/* A round's cases depend on nothing but these three, so a failure can be repeated alone. */
static Random random_for(uint64_t seed, const Family *family, size_t round)
{
    Random random = {seed};
    for (const char *letter = family->name; *letter; letter++)
        random.state = random_bits(&random) ^ (uint8_t)*letter;
    random.state = random_bits(&random) ^ round;
    return random;
}

static bool check_family(Harness *harness, const Family *family, CheckResult *result)
{
    const CheckSettings *settings = harness->settings;
    Error *error = &harness->failure;
    for (size_t round = 0; round < settings->rounds; round++)
        if (!run_round(harness, family, false, random_for(settings->seed, family, round),
                       &result->cases))
            return FAIL(error, "seed %" PRIu64 ", round %zu: %s", settings->seed, round + 1,
                        error->text);
    if (!settings->timed)
        return true;
    if (!run_round(harness, family, true, random_for(0, family, SIZE_MAX), &result->cases))
        return FAIL(error, "the timed case: %s", error->text);
    result->reference_ms = harness->reference.ms;
    result->backend_ms = harness->tested.ms;
    return true;
}

static bool open_side(Side *side, Backend *backend, Error *error)
{
    side->backend = backend;
    side->workspace = backend ? backend->open_workspace(backend, error) : NULL;
    return side->workspace;
}

static void close_side(Side *side)
{
    if (side->workspace)
        side->backend->close_workspace(side->workspace);
    for (size_t i = 0; i < MAX_TASKS; i++)
        clear_trial(&side->trials[i]);
}

static bool check_families(Harness *harness, CheckListener *listen, void *context)
{
    const char *wanted = harness->settings->family;
    bool passed = true;
    bool found = false;
    for (const Family *family = FAMILIES; family < FAMILIES + FAMILY_COUNT; family++) {
        if (wanted && strcmp(wanted, family->name) != 0)
            continue;
        CheckResult result = {.family = family->name};
        if (!check_family(harness, family, &result))
            result.failure = harness->failure.text;
        listen(context, &result);
        passed = passed && !result.failure;
        found = true;
    }
    if (!found)
        listen(context, &(CheckResult){.family = wanted, .failure = "there is no such family"});
    return passed && found;
}

bool check_backend(Backend *backend, const CheckSettings *settings, CheckListener *listen,
                   void *context)
{
    Harness *harness = calloc(1, sizeof *harness);
    if (!harness) {
        listen(context, &(CheckResult){.family = "set-up", .failure = "out of memory"});
        return false;
    }
    harness->settings = settings;
    harness->tested.pool = settings->pool;
    Error *error = &harness->failure;
    Backend *reference = cpu_open(SIMD_NONE, error);
    bool opened = open_side(&harness->reference, reference, error) &&
                  open_side(&harness->tested, backend, error);
    if (!opened)
        listen(context, &(CheckResult){.family = "set-up", .failure = error->text});
    bool passed = opened && check_families(harness, listen, context);

    close_side(&harness->tested);
    close_side(&harness->reference);
    if (reference)
        reference->close(reference);
    for (size_t i = 0; i < MAX_TASKS; i++)
        case_clear(&harness->cases[i]);
    free(harness);
    return passed;
}
