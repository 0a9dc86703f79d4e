#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#include "cli/parse/metadata.h"
#include "cli/parse/reading.h"
#include "cli/parse/steps.h"
#include "cli/parse/values.h"
#include "cli/parse/writing.h"

/* clang-format off */
static const Choice FLIPS[] = {{"h", TURN_FLIP_H}, {"v", TURN_FLIP_V}, {0}};
static const Choice MODES[] = {
    {"exact", MODE_EXACT}, {"fit", MODE_FIT}, {"outside", MODE_OUTSIDE}, {"cover", MODE_COVER},
    {"pad", MODE_PAD}, {0},
};
static const Choice INTERPS[] = {
    {"lanczos", INTERP_LANCZOS}, {"bicubic", INTERP_BICUBIC}, {"bilinear", INTERP_BILINEAR},
    {"box", INTERP_BOX}, {"nearest", INTERP_NEAREST}, {0},
};
const Choice GRAVITIES[] = {
    {"center", PAIR(ALIGN_CENTRE, ALIGN_CENTRE)},
    {"north", PAIR(ALIGN_CENTRE, ALIGN_START)}, {"northeast", PAIR(ALIGN_END, ALIGN_START)},
    {"east", PAIR(ALIGN_END, ALIGN_CENTRE)},    {"southeast", PAIR(ALIGN_END, ALIGN_END)},
    {"south", PAIR(ALIGN_CENTRE, ALIGN_END)},   {"southwest", PAIR(ALIGN_START, ALIGN_END)},
    {"west", PAIR(ALIGN_START, ALIGN_CENTRE)},  {"northwest", PAIR(ALIGN_START, ALIGN_START)},
    {0},
};
static const Choice BORDERS[] = {
    {"replicate", BORDER_REPLICATE}, {"reflect", BORDER_REFLECT}, {"mirror", BORDER_MIRROR},
    {"wrap", BORDER_WRAP}, {"zero", BORDER_ZERO}, {0},
};
static const Choice COMPATS[] = {
    {"opencv", COMPAT_OPENCV}, {"torchvision", COMPAT_TORCHVISION}, {0},
};
static const Choice SUBSAMPLINGS[] = {
    {"420", PAIR(2, 2)}, {"422", PAIR(2, 1)}, {"444", PAIR(1, 1)}, {0},
};
static const Choice DEPTHS[] = {
    {"1", DEPTH_BILEVEL}, {"8", SAMPLE_U8}, {"16", SAMPLE_U16}, {"float", SAMPLE_F32}, {0},
};
static const Choice CHANNELS[] = {{"gray", 1}, {"graya", 2}, {"rgb", 3}, {"rgba", 4}, {0}};
static const Choice SIMDS[] = {{"auto", true}, {"none", false}, {0}};

#define FIELD(member) .field = offsetof(Command, member)
#define FLAG(member) take_flag, FIELD(member)
#define NAME(member) take_name, FIELD(member)
#define ONE_OF(list, member) take_value, FIELD(member), .choices = (list)
#define SETS(member, to) take_value, FIELD(member), .value = (to)
#define DESTINATION(kind) take_destination, FIELD(batch.outputs.target), .value = (kind)

const Option OPTIONS[] = {
    {"resize", 'r', "SIZE[,SIZE]...", "to WxH, Wx, xH or N%; a list makes an output for each",
     .apply = take_resize, .heading = "Steps, applied in the order given"},
    {"crop", 'c', "WxH[+X+Y]", "without offsets, placed by --gravity; W:H is the largest of those "
     "proportions", .apply = take_crop},
    {"trim", 0, "[=N%]", "remove edges within N% of the corner's colour (default 4%)",
     .apply = take_trim},
    {"margin", 0, "N|N%", "pad every side", .apply = take_margin},
    {"gaussian", 'g', "SIGMA", "Gaussian blur", .apply = take_gaussian},
    {"box", 'b', "N", "the mean of NxN pixels", .apply = take_box},
    {"sharpen", 's', "SIGMA[,AMOUNT]", "unsharp mask; AMOUNT defaults to 1", .apply = take_sharpen},
    {"kernel", 'k', "NAME|ROWS", "convolve with rows such as '1,2,1;2,4,2;1,2,1', or with "
     "sobel-x, sobel-y, sobel, laplacian, sharpen or emboss", .apply = take_kernel},
    {"kernel-file", 'K', "FILE", "convolve with the rows of a text or CSV file",
     .apply = take_kernel_file},
    {"divisor", 0, "N", "divide the kernel before it by N, not by its sum", .apply = take_divisor},
    {"abs", 0, NULL, "then take the absolute value", .apply = take_absolute},
    {"bias", 0, "N", "then add N", .apply = take_bias},
    {"median", 0, "N", "the median of NxN pixels", .apply = take_median},
    {"erode", 0, "SHAPE", "the least value over N, WxH or disk:R", take_morphology,
     .value = STEP_ERODE},
    {"dilate", 0, "SHAPE", "the greatest", take_morphology, .value = STEP_DILATE},
    {"bilateral", 0, "SIGMA,RANGE", "blur, but not across edges much over RANGE",
     .apply = take_bilateral},
    {"rotate", 0, "DEGREES", "turn clockwise, on a canvas that holds it all", take_rotation,
     .value = STEP_ROTATE},
    {"straighten", 0, "DEGREES", "turn clockwise, and crop the corners away", take_rotation,
     .value = STEP_STRAIGHTEN},
    {"flip", 0, "AXIS", "mirror; h swaps left and right", take_turn, .choices = FLIPS},
    {"transpose", 0, NULL, "swap rows and columns", take_turn, .value = TURN_TRANSPOSE},
    {"levels", 0, "BLACK,WHITE[,GAMMA]", "stretch those levels, or N%, to black and white",
     .apply = take_levels},
    {"normalize", 0, "[=N%]", "stretch the image's own range, less N% at each end",
     .apply = take_normalize},
    {"threshold", 0, "LEVEL", "white above that level or N%, else black", .apply = take_threshold},
    {"invert", 0, NULL, "make the negative", .apply = take_invert},
    {"overlay", 0, "FILE", "lay an image on top", .apply = take_overlay},
    {"overlay-at", 0, "PLACE[+X+Y]", "center, north, northeast, east, southeast (the default), "
     "south, southwest, west or northwest, and the distance from the edges",
     .apply = take_overlay_place},
    {"overlay-width", 0, "N%", "resize it to N% of the image's width", .apply = take_overlay_width},
    {"opacity", 0, "N%", "of the overlay (default 100%)", .apply = take_opacity},

    {"mode", 'm', "MODE", "how WxH is met (default exact)", ONE_OF(MODES, batch.recipe.mode),
     .heading = "Settings, wherever they stand"},
    {"interp", 'i', "FILTER", "how to resize and rotate (default lanczos)",
     ONE_OF(INTERPS, batch.recipe.interp)},
    {"no-upscale", 0, NULL, "enlarge no side", FLAG(batch.recipe.no_upscale)},
    {"gravity", 0, "PLACE", "where to crop or pad (default center)", take_gravity,
     .choices = GRAVITIES},
    {"background", 0, "COLOUR", "for padding and flattening: #rgb, #rrggbb, #rrggbbaa, white, "
     "silver, gray, black, red, maroon, yellow, olive, lime, green, aqua, teal, blue, navy, "
     "fuchsia, purple or transparent", .apply = take_background},
    {"linear", 0, NULL, "filter in linear light", FLAG(batch.recipe.linear)},
    {"border", 0, "RULE", "what lies past the edge (default replicate)",
     ONE_OF(BORDERS, batch.recipe.border)},
    {"compat", 0, "LIBRARY", "match its results bit for bit", ONE_OF(COMPATS, batch.recipe.compat)},
    {"fast", 0, NULL, "allow slightly different results, for speed", FLAG(batch.fast)},

    {"to-srgb", 0, NULL, "convert from the embedded colour profile", FLAG(batch.to_srgb),
     .heading = "Reading"},
    {"no-orient", 0, NULL, "do not apply the EXIF orientation", FLAG(batch.no_orient)},
    {"pages", 0, "all|LIST", "the pages or frames to read, as 2-5,9; {n} gives each its own file",
     .apply = take_pages},
    {"tolerant", 0, NULL, "keep what can be read of a damaged file", FLAG(batch.read.tolerant)},
    {"max-pixels", 0, "N", "refuse larger images (default 2^30)", .apply = take_max_pixels},

    {"format", 'F', "FORMAT,...", "by default that of OUT's extension, else the input's; an output in "
     "each of", take_formats, .heading = "Writing"},
    {"quality", 'q', "N", "1 to 100 (default 85), keep for a JPEG's own, or by format: "
     "jpeg=85,avif=55",
     .apply = take_qualities},
    {"max-bytes", 0, "N[k|M]", "lower the quality until the file fits", .apply = take_max_bytes},
    {"subsampling", 0, "RATIO", "of JPEG colour (default 420, or 444 from quality 90)",
     take_subsampling, .choices = SUBSAMPLINGS},
    {"progressive", 0, NULL, "write progressive JPEG", FLAG(batch.write.progressive)},
    {"optimize", 0, NULL, "fit JPEG's Huffman tables to the image", FLAG(batch.write.optimize)},
    {"lossless", 0, NULL, "write lossless WebP, AVIF or JPEG XL", FLAG(batch.write.lossless)},
    {"compression", 0, "HOW", "of PNG: 0 to 9 (smallest); of TIFF: none, lzw, deflate, zstd, jpeg "
     "or g4", .apply = take_compression},
    {"colors", 0, "N", "reduce to a palette of 2 to 256 colours", .apply = take_colours},
    {"no-dither", 0, NULL, "take the palette's nearest colour", FLAG(batch.write.no_dither)},
    {"keep-palette", 0, NULL, "leave the indices of a palette image unchanged",
     FLAG(batch.keeps_palette)},
    {"depth", 0, "BITS", "of the output", take_depth, .choices = DEPTHS},
    {"channels", 0, "LAYOUT", "of the output", ONE_OF(CHANNELS, batch.channels)},
    {"metadata", 0, "LIST", "to keep: all, none, or of icc, exif, gps, xmp, iptc, text, density and "
     "copyright; all,-gps takes one away (default icc; all with --in-place)", .apply = take_metadata},
    {"dpi", 0, "N|scale", "set the density, or scale it to keep the printed size", .apply = take_dpi},

    {"target-directory", 't', "DIR", "write into DIR, keeping the names",
     DESTINATION(DESTINATION_DIRECTORY), .heading = "Batches and pipes"},
    {"output", 'o', "TEMPLATE", "name the outputs with {dir} {rel} {stem} {ext} {size} {w} {h} {n}",
     DESTINATION(DESTINATION_TEMPLATE)},
    {"in-place", 0, NULL, "replace the inputs", DESTINATION(DESTINATION_IN_PLACE)},
    {"no-backup", 0, NULL, "do not keep NAME~ when replacing a file would lose something",
     FLAG(batch.outputs.no_backup)},
    {"preserve-times", 0, NULL, "give each output its input's modification time",
     FLAG(batch.outputs.preserves_times)},
    {"recursive", 'R', NULL, "walk folders", FLAG(batch.inputs.recursive)},
    {"include", 0, "GLOB", "take only the files with such a name", take_glob,
     FIELD(batch.inputs.selection.includes)},
    {"exclude", 0, "GLOB", "pass over the files and folders with such a name", take_glob,
     FIELD(batch.inputs.selection.excludes)},
    {"files-from", 'T', "FILE", "read more inputs from FILE, one a line", NAME(batch.inputs.files_from)},
    {"null", '0', NULL, "the names in that file end in NUL", FLAG(batch.inputs.null_separated)},
    {"no-clobber", 'n', NULL, "skip outputs that exist", FLAG(batch.outputs.no_clobber)},
    {"update", 'u', NULL, "skip outputs that are not older than their input", FLAG(batch.outputs.update)},
    {"min-size", 0, "WxH", "skip inputs that are narrower or lower", .apply = take_min_size},
    {"shard", 0, "K/N", "do only the K-th of N parts, counting from 0", .apply = take_shard},
    {"stream", 0, NULL, "the input is a run of images, as from ffmpeg", FLAG(batch.inputs.stream)},
    {"tar", 0, NULL, "each input is a tar archive of images, and gives one", FLAG(batch.inputs.tar)},
    {"jobs", 'j', "N", "threads (default: one for each usable processor)", .apply = take_jobs},
    {"dry-run", 0, NULL, "print IN -> OUT and write nothing", FLAG(batch.dry_run)},
    {"fail-fast", 0, NULL, "stop at the first failure", FLAG(batch.fail_fast)},
    {"progress", 0, NULL, "show progress at once, terminal or not",
     SETS(chatter, CHATTER_PROGRESS)},
    {"quiet", 0, NULL, "show no progress and no warnings", SETS(chatter, CHATTER_QUIET)},
    {"report", 0, "FILE", "write a line of JSON for each output", NAME(report)},

    {"device", 'd', "DEVICE", "auto, cpu, gpu or gpu:N (default $GPUFILTER_DEVICE, else auto)",
     take_device, .heading = "Devices and information"},
    {"resident", 0, "SECONDS", "keep the GPU started for so long, for the next calls (default "
     "$GPUFILTER_RESIDENT, else 0)", .apply = take_resident},
    {"resident-stop", 0, NULL, "end the process that keeps it started",
     SETS(action, ACTION_RESIDENT_STOP)},
    {"simd", 0, "LEVEL", "vector instructions on the CPU", take_simd, .choices = SIMDS},
    {"time", 0, NULL, "print the time of each stage and kernel", FLAG(shows_time)},
    {"verbose", 'v', NULL, "say which device ran, and why", FLAG(verbose)},
    {"info", 0, NULL, "describe each input, and change nothing", SETS(action, ACTION_INFO)},
    {"list-devices", 0, NULL, "list the GPUs", SETS(action, ACTION_LIST_DEVICES)},
    {"self-test", 0, NULL, "check the device against the plain C reference",
     SETS(action, ACTION_SELF_TEST)},
    {"help", 'h', NULL, "print this help", SETS(action, ACTION_HELP)},
    {"version", 'V', NULL, "print the version and what is built in", SETS(action, ACTION_VERSION)},
};
/* clang-format on */

const size_t OPTION_COUNT = COUNT_OF(OPTIONS);
_Static_assert(COUNT_OF(OPTIONS) <= MAX_OPTIONS, "raise MAX_OPTIONS");

const Option *option_named(const char *name, size_t length)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (strlen(OPTIONS[i].name) == length && strncmp(OPTIONS[i].name, name, length) == 0)
            return &OPTIONS[i];
    }
    return NULL;
}

void list_choices(const Choice *choices, char *text, size_t size)
{
    size_t used = 0;
    for (const Choice *choice = choices; choice->name && used < size; choice++) {
        const char *before = choice == choices ? "" : choice[1].name ? ", " : " or ";
        used += (size_t)snprintf(text + used, size - used, "%s%s", before, choice->name);
    }
}

bool find_choice(const Choice *choices, const char *text, int *value, Error *error)
{
    for (const Choice *choice = choices; choice->name; choice++) {
        if (is_word(text, choice->name)) {
            *value = choice->value;
            return true;
        }
    }
    list_choices(choices, error->text, sizeof error->text);
    return FAIL(error, "expected %s", error->text);
}

bool option_apply(const Option *option, const char *text, Draft *draft, Error *error)
{
    Argument argument = {option, text, option->value};
    return (!option->choices || find_choice(option->choices, text, &argument.value, error)) &&
           option->apply(draft, &argument, error);
}
