#include "batch/overlays.h"

#include <stdlib.h>

#include "codec/metadata/colour.h"
#include "codec/metadata/colour_space.h"
#include "codec/metadata/icc.h"
#include "cpu/cpu.h"
#include "files/inputs/contents.h"

enum { KEPT_RECIPES = 8 };

/* Gives the overlay new pixels from `source`, and leaves the old ones to the caller. */
static bool convert(Overlay *overlay, RowSource *source, PlanRequest request, Error *error)
{
    request.decode_shrink = 1;
    Plan *plan = plan_create(&(Recipe){.max_pixels = SIZE_MAX}, &request, error);
    Image image = {0};
    ImageSink sink = image_sink(&image);
    bool converted = plan && image_allocate(&image, &plan->out, error) &&
                     cpu_run_plan(plan, source, &sink.sink, error);
    plan_free(plan);
    overlay->shape = image.shape;
    overlay->pixels = image.data;
    return converted;
}

static bool change_samples(Overlay *overlay, bool has_colour, SampleType type, Error *error)
{
    Image old = {overlay->shape, shape_row_bytes(&overlay->shape), overlay->pixels};
    ImageSource source = image_source(&old);
    int channels = (has_colour ? 3 : 1) + channels_have_alpha(old.shape.channels);
    PlanRequest request = {old.shape, TURN_NONE, .out_type = type, .out_channels = channels};
    return convert(overlay, &source.source, request, error);
}

static bool is_grey(const Overlay *overlay)
{
    const Shape *shape = &overlay->shape;
    size_t size = sample_bytes(shape->type);
    for (size_t at = 0; at < shape_bytes(shape); at += shape_pixel_bytes(shape))
        if (memcmp(overlay->pixels + at, overlay->pixels + at + size, 2 * size) != 0)
            return false;
    return true;
}

static bool decode(Overlay *overlay, Reader *reader, Error *error)
{
    const Header *header = reader_header(reader);
    PlanRequest request = {header->shape, (Turn)header->orientation, .out_type = header->shape.type,
                           .out_channels = header->shape.channels};
    RowSource *source = reader_rows(reader, &(DecodeSettings){.shrink = 1, .to_srgb = true}, error);
    if (!source || !convert(overlay, source, request, error))
        return false;
    if (!channels_have_colour(overlay->shape.channels) || !is_grey(overlay))
        return true;
    /* Logos are often saved as RGBA with no colour in them, and should leave a grey image grey. */
    uint8_t *in_colour = overlay->pixels;
    bool changed = change_samples(overlay, false, overlay->shape.type, error);
    free(in_colour);
    return changed;
}

bool overlay_load(Overlay *overlay, const char *path, Error *error)
{
    if (is_standard_stream(path))
        return FAIL(error, "expected the name of a file");
    ReadSettings settings = {.max_pixels = DEFAULT_MAX_PIXELS};
    Input input = {.path = (char *)path};
    Contents contents = CONTENTS_CLOSED;
    Reader *reader = NULL;
    input_examine(&input);
    bool loaded = input_check(&input, error) &&
                  contents_open(&contents, &input, &settings, CODED_NONE, 0, error) &&
                  (reader = reader_open(&contents.file, &settings, error)) &&
                  decode(overlay, reader, error);
    if (reader)
        reader_close(reader);
    contents_close(&contents);
    buffer_free(&contents.memory);
    input_forget_piped(&input);
    return loaded;
}

/* ---- Profiles ---- */

static bool convert_to_profile(Overlay *overlay, const Buffer *profile, Error *error)
{
    SampleType type = overlay->shape.type == SAMPLE_F32 ? SAMPLE_F32 : SAMPLE_U16;
    if (!change_samples(overlay, icc_space(profile) == ICC_RGB, type, error) ||
        !transform_is_available(error))
        return false;
    Transform *transform = transform_create_inverse(profile, &overlay->shape);
    if (!transform)
        return FAIL(error, "the overlay cannot be converted to its colour profile; try --to-srgb");
    Image image = {overlay->shape, shape_row_bytes(&overlay->shape), overlay->pixels};
    transform_image(transform, &image, NULL);
    transform_destroy(transform);
    return true;
}

static void free_recipe(ProfiledRecipe *own)
{
    for (size_t i = 0; i < own->recipe.step_count; i++)
        if (own->recipe.steps[i].kind == STEP_OVERLAY)
            free(own->recipe.steps[i].overlay.pixels);
    buffer_free(&own->profile);
    free(own);
}

static ProfiledRecipe *make_recipe(const Recipe *recipe, const Buffer *profile, Error *error)
{
    ProfiledRecipe *own = calloc(1, sizeof *own);
    if (!own) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    own->recipe = *recipe;
    own->recipe.step_count = 0; /* counts the steps whose pixels are its own */
    bool made = buffer_append(&own->profile, profile->bytes, profile->size) || FAIL_MEMORY(error);
    while (made && own->recipe.step_count < recipe->step_count) {
        Step *step = &own->recipe.steps[own->recipe.step_count++];
        made = step->kind != STEP_OVERLAY || convert_to_profile(&step->overlay, profile, error);
    }
    if (made)
        return own;
    free_recipe(own);
    return NULL;
}

/* Takes it out of the list, and on the way frees those that have long been idle. */
static ProfiledRecipe *extract(ProfiledRecipes *all, const Buffer *profile)
{
    size_t kept = 0;
    for (ProfiledRecipe **link = &all->latest; *link;) {
        ProfiledRecipe *own = *link;
        if (own->profile.size == profile->size &&
            memcmp(own->profile.bytes, profile->bytes, profile->size) == 0) {
            *link = own->next;
            return own;
        }
        if (++kept > KEPT_RECIPES && own->users == 0) {
            *link = own->next;
            free_recipe(own);
        } else {
            link = &own->next;
        }
    }
    return NULL;
}

bool profiled_recipe_take(ProfiledRecipes *all, PlanCache *plans, const Recipe *recipe,
                          const Reader *reader, ProfiledRecipe **taken, Error *error)
{
    const Buffer *profile = colour_profile(reader_metadata(reader));
    *taken = NULL;
    if (!recipe_has(recipe, STEP_OVERLAY) || icc_is_srgb(profile) ||
        icc_space(profile) != icc_space_of(reader_header(reader)->shape.channels))
        return true;
    pthread_mutex_lock(&all->lock);
    ProfiledRecipe *own = extract(all, profile);
    if (!own && (own = make_recipe(recipe, profile, error)))
        own->id = plan_cache_new_recipe_id(plans);
    if (own) {
        own->users++;
        own->next = all->latest;
        all->latest = own;
    }
    pthread_mutex_unlock(&all->lock);
    *taken = own;
    return own;
}

void profiled_recipe_give(ProfiledRecipes *all, ProfiledRecipe *taken)
{
    if (!taken)
        return;
    pthread_mutex_lock(&all->lock);
    taken->users--;
    pthread_mutex_unlock(&all->lock);
}

void profiled_recipes_free(ProfiledRecipes *all)
{
    for (ProfiledRecipe *own; (own = all->latest);) {
        all->latest = own->next;
        free_recipe(own);
    }
}
