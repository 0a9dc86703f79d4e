#include "files/naming.h"

#include <stdio.h>

static bool names_shape(const Naming *naming)
{
    return naming->template.uses[FIELD_WIDTH] || naming->template.uses[FIELD_HEIGHT];
}

bool naming_init(Naming *naming, const BatchSettings *settings, Error *error)
{
    *naming = (Naming){.settings = settings, .template.extension = ""};
    if (settings->destination != DESTINATION_IN_PLACE && settings->target[0] == '\0')
        return FAIL(error, "the output's name is empty");
    if (settings->destination == DESTINATION_TEMPLATE &&
        !template_parse(&naming->template, settings->target, error))
        return false;
    const bool *uses = naming->template.uses;
    if (uses[FIELD_SIZE] && !recipe_size_list(&settings->recipe))
        return FAIL(error, "--output: {size} needs a --resize");
    if (recipe_output_count(&settings->recipe) > 1 && !uses[FIELD_SIZE] && !names_shape(naming))
        return FAIL(error, "--resize: a list of sizes needs --output with {size}, {w} or {h}");
    if (settings->stream && names_shape(naming) && !uses[FIELD_FRAME])
        return FAIL(error, "--output: with --stream, {w} and {h} need {n} as well");
    return true;
}

bool naming_needs_header(const Naming *naming, const Item *item)
{
    return names_shape(naming) ||
           (naming->template.uses[FIELD_EXT] && naming->settings->format == FORMAT_NONE &&
            *path_extension(item->path) == '\0');
}

static Span span_of(const char *text)
{
    return (Span){text, strlen(text)};
}

/* The folders from `start` up to the base name, or ".". */
static Span folder_span(const char *start)
{
    size_t length = (size_t)(path_base(start) - start);
    while (length > 1 && start[length - 1] == '/')
        length--;
    return length > 0 ? (Span){start, length} : span_of(".");
}

static Span stem_span(const Item *item)
{
    if (is_standard_stream(item->path))
        return span_of("stdin");
    const char *base = path_base(item->path);
    return (Span){base, (size_t)(path_suffix(base) - base)};
}

static const char *extension_for(const Naming *naming, const Item *item, Format input_format)
{
    if (naming->settings->format != FORMAT_NONE)
        return format_extension(naming->settings->format);
    const char *own = path_extension(item->path);
    return *own || input_format == FORMAT_NONE ? own : format_extension(input_format);
}

static void expand(const Naming *naming, const Item *item, const NameFacts *facts, Path *name)
{
    const Resize *list = recipe_size_list(&naming->settings->recipe);
    Span values[FIELD_COUNT] = {
        [FIELD_DIR] = folder_span(item->path),
        [FIELD_REL] = folder_span(item->path + item->below),
        [FIELD_STEM] = stem_span(item),
        [FIELD_EXT] = span_of(extension_for(naming, item, facts->input_format)),
        [FIELD_SIZE] = span_of(list ? list->sizes[facts->size_index].text : ""),
    };
    const size_t numbers[] = {facts->width, facts->height, size_max(facts->frame, 1)};
    char digits[COUNT_OF(numbers)][24];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!naming->template.uses[FIELD_WIDTH + i])
            continue;
        int length = snprintf(digits[i], sizeof digits[i], "%zu", numbers[i]);
        values[FIELD_WIDTH + i] = (Span){digits[i], (size_t)length};
    }
    template_expand(&naming->template, values, name);
    /* A file that happens to be called "-" is not standard output. */
    if (is_standard_stream(name->text) && !is_standard_stream(naming->template.text))
        path_set(name, "./-", 3);
}

static void mirror(const BatchSettings *settings, const Item *item, Path *name)
{
    const char *below = item->path + item->below;
    path_set(name, settings->target, strlen(settings->target));
    if (settings->format == FORMAT_NONE) {
        path_join(name, below, strlen(below));
        return;
    }
    const char *extension = format_extension(settings->format);
    path_join(name, below, (size_t)(path_suffix(below) - below));
    path_append(name, ".", 1);
    path_append(name, extension, strlen(extension));
}

void naming_output(const Naming *naming, const Item *item, const NameFacts *facts, Path *name)
{
    const BatchSettings *settings = naming->settings;
    switch (settings->destination) {
    case DESTINATION_SINGLE:
        path_set(name, settings->target, strlen(settings->target));
        break;
    case DESTINATION_DIRECTORY:
        mirror(settings, item, name);
        break;
    case DESTINATION_TEMPLATE:
        expand(naming, item, facts, name);
        break;
    case DESTINATION_IN_PLACE:
        path_set(name, item->path, strlen(item->path));
        break;
    }
}

const char *naming_fixed_extension(const Naming *naming)
{
    if (naming->settings->destination == DESTINATION_SINGLE)
        return path_extension(naming->settings->target);
    return naming->template.extension;
}

void naming_fixed_folder(const Naming *naming, Path *folder)
{
    const BatchSettings *settings = naming->settings;
    path_truncate(folder, 0);
    if (settings->destination == DESTINATION_DIRECTORY)
        path_set(folder, settings->target, strlen(settings->target));
    else if (settings->destination == DESTINATION_TEMPLATE)
        template_fixed_folder(&naming->template, folder);
}
