#include "files/naming.h"

#include <stdio.h>

bool naming_uses_size(const Naming *naming)
{
    return naming->template.uses[FIELD_WIDTH] || naming->template.uses[FIELD_HEIGHT];
}

bool naming_init(Naming *naming, const OutputSettings *settings, const Recipe *recipe,
                 bool is_stream, Error *error)
{
    *naming =
        (Naming){.settings = settings, .sizes = recipe_size_list(recipe), .template.extension = ""};
    if (settings->destination != DESTINATION_IN_PLACE && settings->target[0] == '\0')
        return FAIL(error, "the output's name is empty");
    if (settings->destination == DESTINATION_TEMPLATE &&
        !template_parse(&naming->template, settings->target, error))
        return false;
    const bool *uses = naming->template.uses;
    if (uses[FIELD_SIZE] && !naming->sizes)
        return FAIL(error, "--output: {size} needs a --resize");
    if (recipe_output_count(recipe) > 1 && !uses[FIELD_SIZE] && !naming_uses_size(naming))
        return FAIL(error, "--resize: a list of sizes needs --output with {size}, {w} or {h}");
    if (settings->format_count > 1 && settings->destination != DESTINATION_DIRECTORY &&
        !uses[FIELD_EXT])
        return FAIL(error, "--format: a list of formats needs -t DIR, or --output with {ext}");
    if (is_stream && naming_uses_size(naming) && !uses[FIELD_FRAME])
        return FAIL(error, "--output: with --stream, {w} and {h} need {n} as well");
    return true;
}

bool naming_needs_header(const Naming *naming, const Input *input)
{
    return naming_uses_size(naming) ||
           (naming->template.uses[FIELD_EXT] && naming->settings->format_count == 0 &&
            *path_extension(input->path) == '\0');
}

static Substring whole(const char *text)
{
    return (Substring){text, strlen(text)};
}

/* The folders from `start` up to the base name, or ".". */
static Substring folder_of(const char *start)
{
    size_t length = (size_t)(path_base(start) - start);
    while (length > 1 && start[length - 1] == '/')
        length--;
    return length > 0 ? (Substring){start, length} : whole(".");
}

static Substring stem_of(const Input *input)
{
    if (is_standard_stream(input->path))
        return whole("stdin");
    const char *base = path_base(input->path);
    return (Substring){base, (size_t)(path_suffix(base) - base)};
}

static const char *extension_for(const Input *input, const NameFacts *facts)
{
    if (facts->format)
        return facts->format->extensions[0];
    const char *own = path_extension(input->path);
    return *own || !facts->input_format ? own : facts->input_format->extensions[0];
}

static void expand(const Naming *naming, const Input *input, const NameFacts *facts, Path *name)
{
    const Resize *list = naming->sizes;
    Substring values[FIELD_COUNT] = {
        [FIELD_DIR] = folder_of(input->path),
        [FIELD_REL] = folder_of(input->path + input->below),
        [FIELD_STEM] = stem_of(input),
        [FIELD_EXT] = whole(extension_for(input, facts)),
        [FIELD_SIZE] = whole(list ? list->sizes[facts->size_index].text : ""),
    };
    const size_t numbers[] = {facts->width, facts->height, size_max(facts->frame, 1)};
    char digits[COUNT_OF(numbers)][24];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!naming->template.uses[FIELD_WIDTH + i])
            continue;
        int length = snprintf(digits[i], sizeof digits[i], "%zu", numbers[i]);
        values[FIELD_WIDTH + i] = (Substring){digits[i], (size_t)length};
    }
    template_expand(&naming->template, values, name);
    /* A file that happens to be called "-" is not standard output. */
    if (is_standard_stream(name->text) && !is_standard_stream(naming->template.text))
        path_set(name, "./-", 3);
}

static void mirror(const OutputSettings *settings, const Input *input, const Format *format,
                   Path *name)
{
    const char *below = input->path + input->below;
    path_set(name, settings->target, strlen(settings->target));
    if (!format) {
        path_join(name, below, strlen(below));
        return;
    }
    const char *extension = format->extensions[0];
    path_join(name, below, (size_t)(path_suffix(below) - below));
    path_append(name, ".", 1);
    path_append(name, extension, strlen(extension));
}

void naming_output(const Naming *naming, const Input *input, const NameFacts *facts, Path *name)
{
    const OutputSettings *settings = naming->settings;
    switch (settings->destination) {
    case DESTINATION_SINGLE:
        path_set(name, settings->target, strlen(settings->target));
        break;
    case DESTINATION_DIRECTORY:
        mirror(settings, input, facts->format, name);
        break;
    case DESTINATION_TEMPLATE:
        expand(naming, input, facts, name);
        break;
    case DESTINATION_IN_PLACE:
        path_set(name, input->path, strlen(input->path));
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
    const OutputSettings *settings = naming->settings;
    path_truncate(folder, 0);
    if (settings->destination == DESTINATION_DIRECTORY)
        path_set(folder, settings->target, strlen(settings->target));
    else if (settings->destination == DESTINATION_TEMPLATE)
        template_fixed_folder(&naming->template, folder);
}
