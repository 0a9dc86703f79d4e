#include "cli/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/options.h"
#include "cli/parse/values.h"

/* What getopt_long() returns for an operand, and for a long option less its place in OPTIONS. */
enum { CODE_OPERAND = 1, CODE_LONG = 256 };
enum { DEFAULT_QUALITY = 85, MOST_QUOTED = 200 };

typedef struct Parser {
    Draft draft;
    bool given[MAX_OPTIONS];
    size_t operand_count;
} Parser;

static bool is_given(const Parser *parser, const char *name)
{
    return parser->given[option_named(name, strlen(name)) - OPTIONS];
}

/* ---- Words ---- */

typedef struct GetoptTables {
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
} GetoptTables;

static void fill_tables(GetoptTables *tables)
{
    /* '-' keeps the words in order, whatever POSIXLY_CORRECT says; ':' leaves errors to us. */
    char *letters = stpcpy(tables->letters, "-:");
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        const Option *option = &OPTIONS[i];
        int has_arg = has_optional_value(option) ? optional_argument
                      : option->value_name       ? required_argument
                                                 : no_argument;
        tables->names[i] = (struct option){option->name, has_arg, NULL, CODE_LONG + (int)i};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && option->value_name)
            *letters++ = ':';
    }
}

static const Option *option_for_code(int code)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (code == CODE_LONG + (int)i || (code != 0 && code == OPTIONS[i].letter))
            return &OPTIONS[i];
    }
    return NULL;
}

/* For ImageMagick's words, where ours is not the same with a second dash. */
static const char *advice_for_word(const char *word)
{
    static const char *const ADVICE[][2] = {
        {"-resize", "--resize, with -m fit to keep the proportions"},
        {"-thumbnail", "--resize WxH -m fit"},
        {"-scale", "--resize WxH -m fit -i box"},
        {"-sample", "--resize WxH -m fit -i nearest"},
        {"-geometry", "--resize WxH -m fit"},
        {"-resample", "--resize N% --dpi scale"},
        {"-extent", "--resize WxH -m pad"},
        {"-filter", "--interp"},
        {"-strip", "--metadata none"},
        {"-blur", "--gaussian SIGMA"},
        {"-gaussian-blur", "--gaussian SIGMA"},
        {"-unsharp", "--sharpen SIGMA,AMOUNT"},
        {"-despeckle", "--median 3"},
        {"-statistic", "--median, --erode or --dilate"},
        {"-morphology", "--erode or --dilate"},
        {"-convolve", "--kernel"},
        {"-deskew", "--straighten DEGREES"},
        {"-flop", "--flip h"},
        {"-transverse", "--transpose --rotate 180"},
        {"-border", "--margin"},
        {"-bordercolor", "--background"},
        {"-shave", "--crop"},
        {"-fuzz", "--trim=N%"},
        {"-negate", "--invert"},
        {"-level", "--levels"},
        {"-gamma", "--levels 0%,100%,GAMMA"},
        {"-auto-level", "--normalize"},
        {"-contrast-stretch", "--normalize=N%"},
        {"-composite", "--overlay FILE"},
        {"-flatten", "--channels rgb"},
        {"-colorspace", "--channels or --to-srgb"},
        {"-grayscale", "--channels gray"},
        {"-type", "--channels"},
        {"-monochrome", "--depth 1"},
        {"-density", "--dpi"},
        {"-compress", "--compression"},
        {"-interlace", "--progressive"},
        {"-sampling-factor", "--subsampling"},
        {"-path", "--target-directory"},
        {"-auto-orient", "nothing, as orientation is applied by default"},
        {"-coalesce", "nothing, as frames are composed by default"},
    };
    for (size_t i = 0; i < COUNT_OF(ADVICE); i++)
        if (strcmp(word, ADVICE[i][0]) == 0)
            return ADVICE[i][1];
    return NULL;
}

/* Refuses what getopt_long() would take: an abbreviation, or "-resize" as "-r esize". */
static bool check_spelling(const char *word, Error *error)
{
    if (word[0] != '-' || strcmp(word, "--") == 0)
        return true;
    const char *advice = advice_for_word(word);
    if (advice)
        return FAIL(error, "unknown option '%s'; did you mean %s?", word, advice);
    if (word[1] != '-')
        return !option_named(word + 1, strlen(word + 1)) ||
               FAIL(error, "unknown option '%s'; did you mean -%s?", word, word);

    const char *name = word + 2;
    size_t length = strcspn(name, "=");
    if (option_named(name, length))
        return true;
    error_set(error, "unknown option '--%.*s'", (int)size_min(length, MOST_QUOTED), name);
    size_t hints = 0;
    for (size_t i = 0; length > 0 && i < OPTION_COUNT; i++) {
        if (strncmp(OPTIONS[i].name, name, length) == 0)
            error_set(error, "%s%s --%s", error->text, hints++ ? " or" : "; did you mean",
                      OPTIONS[i].name);
    }
    return FAIL(error, "%s%s", error->text, hints ? "?" : "");
}

/* Puts the option and its argument before the cause: "-r/--resize '0x0': ...". */
static bool blame_option(const Option *option, const char *text, Error *error)
{
    const char both[] = {'-', option->letter, '/', '\0'};
    const char *prefix = option->letter ? both : "";
    if (!text)
        return FAIL(error, "%s--%s: %s", prefix, option->name, error->text);
    return FAIL(error, "%s--%s '%.*s%s': %s", prefix, option->name, MOST_QUOTED, text,
                strlen(text) > MOST_QUOTED ? "..." : "", error->text);
}

static bool refuse_word(int code, Error *error)
{
    const Option *option = option_for_code(optopt);
    if (!option)
        return FAIL(error, "unknown option '-%c'", optopt);
    if (code == ':')
        error_set(error, "expected %s after it", option->value_name);
    else
        error_set(error, "expected no value");
    return blame_option(option, NULL, error);
}

static bool use_option(Parser *parser, const Option *option, const char *text, Error *error)
{
    parser->given[option - OPTIONS] = true;
    return option_apply(option, text, &parser->draft, error) || blame_option(option, text, error);
}

/* "--trim 10%" would take its value for a file. */
static bool check_next_word(const Option *option, const char *next, Error *error)
{
    double percent = 0;
    return !next || !parse_percent(next, &percent) ||
           FAIL(error, "--%s: write --%s=%.*s, without a space", option->name, option->name,
                MOST_QUOTED, next);
}

static bool only_prints(const Command *command)
{
    return command->action == ACTION_HELP || command->action == ACTION_VERSION;
}

static bool read_words(Parser *parser, int argc, char **argv, Error *error)
{
    Command *command = &parser->draft.command;
    GetoptTables tables = {0};
    fill_tables(&tables);
    optind = 0; /* starts afresh, from argv[1] */
    for (int next = 1; next < argc && !only_prints(command); next = optind) {
        if (!check_spelling(argv[next], error))
            return false;
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        const Option *option = option_for_code(code);
        if (code == CODE_OPERAND)
            command->operands[parser->operand_count++] = optarg;
        else if (!option)
            return refuse_word(code, error);
        else if ((has_optional_value(option) && !optarg &&
                  !check_next_word(option, argv[optind], error)) ||
                 !use_option(parser, option, option->value_name ? optarg : NULL, error))
            return false;
    }
    for (int i = optind; i > 0 && i < argc; i++)
        command->operands[parser->operand_count++] = argv[i];
    return true;
}

/* ---- The command as a whole ---- */

static bool check_conflicts(const Parser *parser, Error *error)
{
    static const char *const PAIRS[][2] = {
        {"target-directory", "output"},
        {"target-directory", "in-place"},
        {"output", "in-place"},
        {"in-place", "stream"},
        {"pages", "stream"},
        {"tar", "stream"},
        {"tar", "pages"},
        {"tar", "in-place"},
        {"tar", "info"},
        {"in-place", "no-clobber"},
        {"in-place", "update"},
        {"keep-palette", "colors"},
        {"keep-palette", "depth"},
        {"keep-palette", "channels"},
        {"keep-palette", "linear"},
        {"info", "target-directory"},
        {"info", "output"},
        {"info", "in-place"},
        {"info", "stream"},
        {"info", "report"},
        {"info", "list-devices"},
        {"info", "self-test"},
        {"list-devices", "self-test"},
        {"resident-stop", "info"},
        {"resident-stop", "list-devices"},
        {"resident-stop", "self-test"},
    };
    for (size_t i = 0; i < COUNT_OF(PAIRS); i++) {
        if (is_given(parser, PAIRS[i][0]) && is_given(parser, PAIRS[i][1]))
            return FAIL(error, "--%s and --%s cannot be used together", PAIRS[i][0], PAIRS[i][1]);
    }
    return true;
}

static bool check_needs(const Parser *parser, Error *error)
{
    static const char *const FOR_KERNELS[] = {"divisor", "bias", "abs"};
    static const char *const FOR_OVERLAYS[] = {"overlay-at", "overlay-width", "opacity"};
    static const char *const FOR_BATCHES[] = {"recursive", "files-from", "shard"};
    const Command *command = &parser->draft.command;
    bool has_kernel = is_given(parser, "kernel") || is_given(parser, "kernel-file");
    bool is_batch =
        command->batch.outputs.destination != DESTINATION_SINGLE || command->action == ACTION_INFO;
    for (size_t i = 0; i < COUNT_OF(FOR_KERNELS); i++) {
        if (!has_kernel && is_given(parser, FOR_KERNELS[i]))
            return FAIL(error, "--%s needs a kernel, from -k or -K", FOR_KERNELS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(FOR_OVERLAYS); i++) {
        if (!is_given(parser, "overlay") && is_given(parser, FOR_OVERLAYS[i]))
            return FAIL(error, "--%s needs an --overlay", FOR_OVERLAYS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(FOR_BATCHES); i++) {
        if (!is_batch && is_given(parser, FOR_BATCHES[i]))
            return FAIL(error, "--%s needs -t DIR, -o TEMPLATE or --in-place", FOR_BATCHES[i]);
    }
    if (!command->batch.inputs.recursive &&
        (is_given(parser, "include") || is_given(parser, "exclude")))
        return FAIL(error, "--include and --exclude narrow a walk, and need -R");
    if (command->batch.keeps_tables && command->batch.write.max_bytes > 0)
        return FAIL(error, "-q keep and --max-bytes cannot be used together");
    if (command->batch.inputs.null_separated && !command->batch.inputs.files_from)
        return FAIL(error, "-0/--null needs -T FILE; use -T - for standard input");
    return true;
}

static bool default_to_variable(Parser *parser, const char *name, const char *variable,
                                const char *fallback, Error *error)
{
    const char *value = getenv(variable);
    return is_given(parser, name) ||
           option_apply(option_named(name, strlen(name)), value && *value ? value : fallback,
                        &parser->draft, error) ||
           FAIL(error, "%s '%.*s': %s", variable, MOST_QUOTED, value, error->text);
}

static bool sets_jpeg_quality(const Parser *parser)
{
    const BatchSettings *batch = &parser->draft.command.batch;
    bool names_formats = batch->qualities[0].format != NULL;
    bool names_jpeg = false;
    for (size_t i = 0; i < MAX_FORMATS; i++)
        names_jpeg |= batch->qualities[i].format == format_from_name("jpeg");
    return names_jpeg || batch->write.quality != DEFAULT_QUALITY ||
           (is_given(parser, "quality") && !names_formats && !batch->keeps_tables);
}

/* A file stays as it is stored, unless an option says otherwise. */
static void fill_in_place_defaults(Parser *parser)
{
    static const char *const OF_STORAGE[] = {"subsampling", "progressive", "optimize", "lossless",
                                             "compression", "colors",      "dpi",      "compat"};
    BatchSettings *batch = &parser->draft.command.batch;
    batch->rewrites = batch->write.metadata != METADATA_ALL ||
                      (is_given(parser, "quality") && !batch->keeps_tables);
    for (size_t i = 0; i < COUNT_OF(OF_STORAGE); i++)
        batch->rewrites |= is_given(parser, OF_STORAGE[i]);
    batch->keeps_tables |= !sets_jpeg_quality(parser) && batch->write.max_bytes == 0;
}

static bool fill_defaults(Parser *parser, Error *error)
{
    Command *command = &parser->draft.command;
    BatchSettings *batch = &command->batch;
    Recipe *recipe = &batch->recipe;
    if (!is_given(parser, "interp"))
        recipe->interp = recipe->compat == COMPAT_NONE ? INTERP_LANCZOS : INTERP_BILINEAR;
    if (batch->keeps_palette && !is_given(parser, "interp"))
        recipe->interp = INTERP_NEAREST;
    if (batch->keeps_palette && !recipe->has_background) {
        recipe->has_background = true;
        recipe->background[3] = UINT8_MAX; /* black, which is index 0 */
    }
    if (!is_given(parser, "border"))
        recipe->border = recipe->compat == COMPAT_OPENCV ? BORDER_MIRROR : BORDER_REPLICATE;
    if (!parser->draft.sets_metadata)
        batch->write.metadata |=
            ~batch->write.metadata_removed &
            (batch->outputs.destination == DESTINATION_IN_PLACE ? METADATA_ALL : METADATA_ICC);
    batch->outputs.are_archives = batch->inputs.tar;
    batch->has_type = is_given(parser, "depth");
    batch->read.max_pixels = recipe->max_pixels;
    batch->read.trusts_only_exif = recipe->compat == COMPAT_OPENCV;
    batch->read.ignores_cmyk_profile = recipe->compat == COMPAT_TORCHVISION;
    /* Where EXIF is kept, a tag that was not applied is part of it. */
    batch->write.keeps_orientation = batch->no_orient || (recipe->compat == COMPAT_TORCHVISION &&
                                                          (batch->write.metadata & METADATA_EXIF));
    if (batch->outputs.destination == DESTINATION_IN_PLACE)
        fill_in_place_defaults(parser);
    batch->timed = command->shows_time || command->report;
    if (command->report && strcmp(command->report, "-") != 0)
        batch->outputs.report = command->report;
    if (batch->inputs.files_from)
        inputs_note_side_file(&batch->inputs, batch->inputs.files_from);

    return default_to_variable(parser, "device", "GPUFILTER_DEVICE", "auto", error) &&
           default_to_variable(parser, "resident", "GPUFILTER_RESIDENT", "0", error);
}

static bool is_dash(const char *name)
{
    return name && strcmp(name, "-") == 0;
}

static bool is_folder(const char *name)
{
    struct stat status;
    return !is_dash(name) && stat(name, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool place_operands(Parser *parser, Error *error)
{
    static char standard_stream[] = "-";
    Command *command = &parser->draft.command;
    BatchSettings *batch = &command->batch;
    size_t count = parser->operand_count;
    if (command->action != ACTION_FILTER && command->action != ACTION_INFO)
        return count == 0 ||
               FAIL(error, "unexpected operand '%.*s'", MOST_QUOTED, command->operands[0]);

    if (command->action == ACTION_FILTER && batch->outputs.destination == DESTINATION_SINGLE) {
        batch->outputs.is_last_operand = count > 1;
        if (count > 1 && is_folder(command->operands[count - 1]) && !is_dash(command->operands[0]))
            batch->outputs.destination = DESTINATION_DIRECTORY;
        else if (count > 2)
            return FAIL(error,
                        "expected IN and OUT, not %zu operands; for several inputs, use -t DIR, "
                        "-o TEMPLATE or --in-place",
                        count);
        batch->outputs.target = count > 1 ? command->operands[--count] : standard_stream;
    }
    if (count == 0 && !batch->inputs.files_from) {
        if (batch->outputs.destination != DESTINATION_SINGLE && !batch->inputs.stream)
            return FAIL(error, "no input files; name them, or use -T FILE");
        command->operands[count++] = standard_stream;
    }
    batch->inputs.operands = command->operands;
    batch->inputs.operand_count = count;
    return true;
}

static bool check_standard_streams(const Parser *parser, Error *error)
{
    const Command *command = &parser->draft.command;
    const BatchSettings *batch = &command->batch;
    size_t images = 0;
    for (size_t i = 0; i < batch->inputs.operand_count; i++)
        images += is_dash(batch->inputs.operands[i]);
    if (images + is_dash(batch->inputs.files_from) + parser->draft.kernel_is_stdin > 1)
        return FAIL(error, "standard input can be read only once: as an image, by -T or by -K");
    if (images > 0 && isatty(STDIN_FILENO))
        return FAIL(error, "no input: name a file, or pipe an image in; see gpufilter --help");
    if (is_dash(command->report) && batch->outputs.destination == DESTINATION_SINGLE &&
        is_dash(batch->outputs.target))
        return FAIL(error, "--report '-': the image goes to standard output; expected a file");
    return true;
}

static bool parse(Parser *parser, int argc, char **argv, Error *error)
{
    Command *command = &parser->draft.command;
    command->batch.recipe.max_pixels = DEFAULT_MAX_PIXELS;
    command->batch.write = (WriteSettings){.quality = DEFAULT_QUALITY, .compression = -1};
    command->batch.inputs.shard_count = 1;
    command->engine.simd = cpu_best_simd();
    command->operands = (char **)calloc((size_t)argc + 1, sizeof *command->operands);
    if (!command->operands)
        return FAIL_MEMORY(error);
    if (!read_words(parser, argc, argv, error))
        return false;
    return only_prints(command) || (check_conflicts(parser, error) && check_needs(parser, error) &&
                                    fill_defaults(parser, error) && place_operands(parser, error) &&
                                    check_standard_streams(parser, error));
}

bool command_parse(Command *command, int argc, char **argv, Error *error)
{
    Parser parser = {.draft.first_overlay = DEFAULT_OVERLAY};
    bool valid = parse(&parser, argc, argv, error);
    *command = parser.draft.command;
    return valid;
}

static void *free_table(void *context, const void *table, size_t bytes)
{
    free((void *)table);
    return NULL;
}

void command_free(Command *command)
{
    recipe_visit_tables(&command->batch.recipe, free_table, NULL);
    free((void *)command->operands);
}
