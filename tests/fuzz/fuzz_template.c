/* A template and a file's name, parted by a NUL: each field expands once, and to its value. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "files/naming.h"
#include "fuzz.h"

/* With each field standing for itself, doubling the other braces gives the template back. */
static void check_round_trip(const Template *template)
{
    static const char *const fields[FIELD_COUNT] = {"{dir}",  "{rel}", "{stem}", "{ext}",
                                                    "{size}", "{w}",   "{h}",    "{n}"};
    static const char marks[FIELD_COUNT + 1] = "\1\2\3\4\5\6\7\10";
    if (strpbrk(template->text, marks))
        return;
    Substring values[FIELD_COUNT];
    for (size_t i = 0; i < FIELD_COUNT; i++)
        values[i] = (Substring){marks + i, 1};
    Path expanded;
    template_expand(template, values, &expanded);
    const char *text = template->text;
    for (const char *at = expanded.text; *at; at++) {
        const char *mark = strchr(marks, *at);
        char plain[3] = {*at, *at == '{' || *at == '}' ? *at : '\0'};
        const char *expected = mark ? fields[mark - marks] : plain;
        require(strncmp(text, expected, strlen(expected)) == 0);
        require(!mark || template->uses[mark - marks]);
        text += strlen(expected);
    }
    require(expanded.too_long || *text == '\0');
}

static void check_name(const Naming *naming, char *path)
{
    Input input = {.path = path, .below = (uint32_t)(path_base(path) - path)};
    NameFacts facts = {
        .frame = 7, .input_format = format_from_name("png"), .width = 640, .height = 480};
    Path name;
    Path folder;
    naming_output(naming, &input, &facts, &name);
    naming_fixed_folder(naming, &folder);
    require(strlen(name.text) == name.length);
    if (name.too_long)
        return;
    require(strncmp(name.text, folder.text, folder.length) == 0);
    const char *extension = naming_fixed_extension(naming);
    require(*extension == '\0' || strchr(extension, '{') ||
            strcmp(strrchr(name.text, '.') + 1, extension) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 2, 1);
    if (!text)
        return 0;
    memcpy(text, data, size);
    Size only_size = {.width = 640, .text = "640x"};
    Recipe recipe = {.steps = {{.kind = STEP_RESIZE, .resize = {&only_size, 1}}}, .step_count = 1};
    OutputSettings settings = {.destination = DESTINATION_TEMPLATE, .target = text};
    Naming naming;
    Error error;
    if (naming_init(&naming, &settings, &recipe, false, &error)) {
        check_round_trip(&naming.template);
        check_name(&naming, text + strlen(text) + 1);
    }
    free(text);
    return 0;
}
