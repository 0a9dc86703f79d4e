#include "files/naming.h"

#include <strings.h>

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
    if (settings->are_archives && (naming_uses_size(naming) || uses[FIELD_FRAME]))
        return FAIL(error, "--output: an archive has no {w}, {h} or {n}");
    if (settings->format_count > 1 && !settings->are_archives &&
        settings->destination != DESTINATION_DIRECTORY && !uses[FIELD_EXT])
        return FAIL(error, "--format: a list of formats needs -t DIR, or --output with {ext}");
    if (is_stream && naming_uses_size(naming) && !uses[FIELD_FRAME])
        return FAIL(error, "--output: with --stream, {w} and {h} need {n} as well");
    return true;
}

/* The format that stands in for the one that the input is named for, if that is not written. */
static const Format *stand_in_for(const Input *input)
{
    const Format *named = format_from_name(path_extension(input->path));
    return named ? named->written_as : NULL;
}

bool naming_needs_header(const Naming *naming, const Input *input)
{
    Destination destination = naming->settings->destination;
    bool has_field = naming->template.uses[FIELD_EXT];
    if (naming_uses_size(naming))
        return true;
    if (naming->settings->are_archives ||
        (naming->settings->format_count > 0 && destination != DESTINATION_IN_PLACE))
        return false;
    if (*path_extension(input->path) == '\0')
        return has_field;
    return (has_field || destination == DESTINATION_DIRECTORY ||
            destination == DESTINATION_IN_PLACE) &&
           stand_in_for(input);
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

/* The dot before the extension, which for an archive may be .tar.gz. */
static const char *suffix_of(const Naming *naming, const char *name)
{
    const char *base = path_base(name);
    const char *suffix = path_suffix(base);
    size_t length = strlen(".tar");
    bool is_double = naming->settings->are_archives && (size_t)(suffix - base) > length &&
                     strncasecmp(suffix - length, ".tar.", length + 1) == 0;
    return is_double ? suffix - length : suffix;
}

static Substring stem_of(const Naming *naming, const Input *input)
{
    if (is_standard_stream(input->path))
        return whole("stdin");
    const char *base = path_base(input->path);
    size_t length = (size_t)(suffix_of(naming, base) - base);
    /* As a folder, the stem of "...png" would lead out of the target. */
    const char *field = strstr(naming->template.text, "{stem}");
    bool climbs = length <= 2 && strspn(base, ".") >= length && field && strchr(field, '/');
    return climbs ? whole(base) : (Substring){base, length};
}

/* The format whose extension takes the place of the input's, or NULL. */
static const Format *renaming_format(const Input *input, const NameFacts *facts)
{
    const Format *own = facts->input_format;
    if (facts->format || !own)
        return facts->format;
    return own->written_as ? stand_in_for(input) : NULL;
}

static const char *extension_for(const Naming *naming, const Input *input, const NameFacts *facts)
{
    if (naming->settings->are_archives)
        return *suffix_of(naming, input->path) ? suffix_of(naming, input->path) + 1 : "tar";
    const char *own = path_extension(input->path);
    const Format *format = renaming_format(input, facts);
    if (!format && !*own && facts->input_format)
        format = format_for_output(facts->input_format);
    return format ? format->extensions[0] : own;
}

static void expand(const Naming *naming, const Input *input, const NameFacts *facts, Path *name)
{
    const Resize *list = naming->sizes;
    Substring values[FIELD_COUNT] = {
        [FIELD_DIR] = folder_of(input->path),
        [FIELD_REL] = folder_of(input->path + input->below),
        [FIELD_STEM] = stem_of(naming, input),
        [FIELD_EXT] = whole(extension_for(naming, input, facts)),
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

Key naming_pattern(const Naming *naming, const Input *input)
{
    static const char number[] = "\1";
    Path name;
    if (naming->settings->destination != DESTINATION_TEMPLATE) {
        bool is_mirrored = naming->settings->destination == DESTINATION_DIRECTORY;
        const char *start = input->path + (is_mirrored ? input->below : 0);
        path_set(&name, start, (size_t)(path_suffix(start) - start));
        return key_of_text((Key){0}, name.text);
    }
    Substring values[FIELD_COUNT] = {
        [FIELD_DIR] = folder_of(input->path),
        [FIELD_REL] = folder_of(input->path + input->below),
        [FIELD_STEM] = stem_of(naming, input),
        [FIELD_EXT] = whole(""),
        [FIELD_SIZE] = whole(""),
        [FIELD_WIDTH] = whole(number),
        [FIELD_HEIGHT] = whole(number),
        [FIELD_FRAME] = whole(number),
    };
    template_expand(&naming->template, values, &name);
    /* Digits beside a number could be part of it. */
    char *out = name.text;
    for (const char *in = name.text; *in;) {
        size_t length = size_max(strspn(in, "0123456789\1"), 1);
        bool has_number = memchr(in, *number, length);
        memmove(out, has_number ? number : in, has_number ? 1 : length);
        out += has_number ? 1 : length;
        in += length;
    }
    *out = '\0';
    return key_of_text((Key){0}, name.text);
}

static void mirror(const char *folder, const char *below, const Format *format, Path *name)
{
    path_set(name, folder, strlen(folder));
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
        mirror(settings->target, input->path + input->below,
               settings->are_archives ? NULL : renaming_format(input, facts), name);
        break;
    case DESTINATION_TEMPLATE:
        expand(naming, input, facts, name);
        break;
    case DESTINATION_IN_PLACE:;
        /* A file whose format is not written stays, and its result goes beside it. */
        bool stays = facts->input_format && facts->input_format->written_as && stand_in_for(input);
        mirror("", input->path, stays ? renaming_format(input, facts) : NULL, name);
        break;
    }
}

const char *naming_fixed_extension(const Naming *naming)
{
    if (naming->settings->are_archives)
        return "";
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
