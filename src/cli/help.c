/* --help and --version */
#include <stdio.h>
#include <string.h>

#include "cli/actions.h"
#include "cli/options.h"
#include "cli/parse/writing.h"
#include "cli/version.h"
#include "cuda/gpu.h"

enum { HELP_COLUMN = 30, LINE_WIDTH = 80 };

static const char USAGE[] =
    "Usage: gpufilter [OPTION]... [IN [OUT]]\n"
    "   or: gpufilter [OPTION]... -t DIR IN...\n"
    "   or: gpufilter [OPTION]... -o TEMPLATE IN...\n"
    "   or: gpufilter [OPTION]... --in-place IN...\n"
    "Resize, convolve and convert images on the GPU or the CPU, with the same result.\n"
    "Without IN or OUT, or with -, it uses standard input and standard output.\n";

static const char EXAMPLES[] =
    "\nExamples:\n"
    "  # exactly 300 by 400, as a JPEG\n"
    "  gpufilter -r 300x400 in.png out.jpg\n"
    "  # blur, then halve, on the GPU, and show where the time goes\n"
    "  gpufilter -d gpu --time -g 2 -r 50% photo.jpg out.png\n"
    "  # thumbnails that keep their proportions\n"
    "  gpufilter -r 256x256 -m fit --no-upscale -t thumbs *.jpg\n"
    "  # two padded, sharpened sizes from one decode\n"
    "  gpufilter -r 1200x1200,300x300 -m pad -s 0.7 -o 'web/{stem}-{size}.jpg' shop/*\n"
    "  # a kernel of your own, in a pipe\n"
    "  gpufilter -k '1,2,1;2,4,2;1,2,1' -F png < photo.jpg > soft.png\n"
    "\nExit status: 0 all done, 1 a file failed, 2 usage error, 3 GPU cannot be used.\n"
    "The full reference is in 'man gpufilter'.\n";

/* The cursor is at `column`. */
static void print_wrapped(const char *text, int column)
{
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + (text[length] == ' ');
    }
    putchar('\n');
}

static void print_option(const Option *option)
{
    if (option->heading)
        printf("\n%s:\n", option->heading);
    int column = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    column += printf("--%s", option->name);
    if (option->value_name)
        column += printf("%s%s", has_optional_value(option) ? "" : " ", option->value_name);
    if (column + 2 > HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }

    char choices[160] = "";
    char text[400];
    if (option->choices)
        list_choices(option->choices, choices, sizeof choices);
    else if (option->apply == take_formats)
        snprintf(choices, sizeof choices, "%s", format_list(LIST_NAMES).text);
    snprintf(text, sizeof text, "%s%s%s", option->help, choices[0] ? ": " : "", choices);
    print_wrapped(text, column);
}

Outcome print_help(void)
{
    fputs(USAGE, stdout);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        print_option(&OPTIONS[i]);
    fputs(EXAMPLES, stdout);
    return OUTCOME_DONE;
}

Outcome print_version(void)
{
    char libraries[1024] = "";
    codec_describe_build(libraries, sizeof libraries);
    printf("gpufilter %s\n%s\n%s", GPUFILTER_VERSION,
           gpu_build() ? gpu_build() : "CPU only: built without the GPU backend", libraries);
    return OUTCOME_DONE;
}
