#include "cli/parse/apply.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/parse/number.h"
#include "cli/parse/values.h"
#include "cuda/gpu.h"

enum { MAX_JOBS = 1024 };

static bool whole_between(const char *text, size_t least, size_t most, size_t *value, Error *error)
{
    return parse_whole(text, least, most, value) ||
           FAIL(error, "expected a whole number from %zu to %zu", least, most);
}

static bool set_field(Draft *draft, const Argument *argument, const void *value, size_t size)
{
    memcpy((char *)&draft->command + argument->option->field, value, size);
    return true;
}

bool take_flag(Draft *draft, const Argument *argument, Error *error)
{
    return set_field(draft, argument, &(bool){true}, sizeof(bool));
}

bool take_value(Draft *draft, const Argument *argument, Error *error)
{
    _Static_assert(sizeof(Mode) == sizeof(int), "enums are set as int");
    return set_field(draft, argument, &argument->value, sizeof argument->value);
}

bool take_name(Draft *draft, const Argument *argument, Error *error)
{
    if (*argument->text == '\0')
        return FAIL(error, "expected a name");
    return set_field(draft, argument, (const void *)&argument->text, sizeof argument->text);
}

bool take_gravity(Draft *draft, const Argument *argument, Error *error)
{
    draft->command.batch.recipe.gravity =
        (Gravity){(Align)PAIR_X(argument->value), (Align)PAIR_Y(argument->value)};
    return true;
}

bool take_background(Draft *draft, const Argument *argument, Error *error)
{
    Recipe *recipe = &draft->command.batch.recipe;
    recipe->has_background = true;
    return parse_colour(argument->text, recipe->background, error);
}

bool take_subsampling(Draft *draft, const Argument *argument, Error *error)
{
    draft->command.batch.write.subsampling =
        (Subsampling){PAIR_X(argument->value), PAIR_Y(argument->value)};
    return true;
}

bool take_max_pixels(Draft *draft, const Argument *argument, Error *error)
{
    return parse_whole(argument->text, 1, SIZE_MAX, &draft->command.batch.recipe.max_pixels) ||
           FAIL(error, "expected a whole number above 0");
}

bool take_destination(Draft *draft, const Argument *argument, Error *error)
{
    draft->command.batch.outputs.destination = (Destination)argument->value;
    return !argument->text || take_name(draft, argument, error);
}

bool take_shard(Draft *draft, const Argument *argument, Error *error)
{
    BatchSettings *batch = &draft->command.batch;
    const char *rest = argument->text;
    return (scan_whole(&rest, &batch->inputs.shard_index) && *rest == '/' &&
            parse_whole(rest + 1, 1, UINT32_MAX, &batch->inputs.shard_count) &&
            batch->inputs.shard_index < batch->inputs.shard_count) ||
           FAIL(error, "expected K/N with K from 0 to N-1, as in 0/4");
}

bool take_jobs(Draft *draft, const Argument *argument, Error *error)
{
    return whole_between(argument->text, 1, MAX_JOBS, &draft->command.engine.threads, error);
}

bool take_device(Draft *draft, const Argument *argument, Error *error)
{
    EngineSettings *engine = &draft->command.engine;
    const char *text = argument->text;
    size_t index = 0;
    engine->gpu.index = GPU_FIRST_CAPABLE;
    if (strncmp(text, "gpu:", 4) == 0 && parse_whole(text + 4, 0, INT_MAX, &index)) {
        engine->device = DEVICE_GPU;
        engine->gpu.index = (int)index;
    } else if (strcmp(text, "gpu") == 0) {
        engine->device = DEVICE_GPU;
    } else if (strcmp(text, "cpu") == 0) {
        engine->device = DEVICE_CPU;
    } else if (strcmp(text, "auto") == 0) {
        engine->device = DEVICE_AUTO;
    } else {
        return FAIL(error, "expected auto, cpu, gpu or gpu:N");
    }
    return true;
}

bool take_resident(Draft *draft, const Argument *argument, Error *error)
{
    double *seconds = &draft->command.engine.resident_seconds;
    return (parse_real(argument->text, seconds) && *seconds >= 0 &&
            *seconds <= MOST_RESIDENT_SECONDS) ||
           FAIL(error, "expected a number of seconds from 0 to %d", MOST_RESIDENT_SECONDS);
}

bool take_simd(Draft *draft, const Argument *argument, Error *error)
{
    draft->command.engine.simd = argument->value ? cpu_best_simd() : SIMD_NONE;
    return true;
}
