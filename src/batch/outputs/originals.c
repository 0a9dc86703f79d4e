#include "batch/outputs/originals.h"

#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "codec/metadata/exif.h"

static bool is_in_place(const BatchSettings *settings)
{
    return settings->outputs.destination == DESTINATION_IN_PLACE;
}

bool originals_allow(const BatchSettings *settings, const Input *input, Error *error)
{
    return !input->yields || !is_in_place(settings) ||
           settings->inputs.selection.includes.count > 0 ||
           FAIL_UNSUPPORTED(error, "--in-place walks past this format without --include '*.%s'",
                            path_extension(input->path));
}

bool originals_need_status(const BatchSettings *settings)
{
    return is_in_place(settings) || settings->outputs.update || settings->outputs.preserves_times;
}

/* ---- Under --in-place ---- */

static bool is_stored_as_asked(const Job *job, const Output *output)
{
    const BatchSettings *settings = job->run->settings;
    const Format *format = output->write.format;
    const Format *own = reader_header(job->reader)->format;
    FileFacts facts;
    reader_facts(job->reader, &facts);
    int bits = output->write.is_bilevel ? 1 : 8 * (int)sample_bytes(output->write.shape.type);
    return (format == own || format->family == own) &&
           (!settings->has_type || bits == facts.bits) &&
           (settings->channels == 0 || settings->channels == facts.channels) &&
           !(settings->to_srgb && reader_converts_colour(job->reader));
}

/* The file has been read all the same, so that damage is found. */
static bool would_not_change(const Job *job, const Output *output)
{
    const BatchSettings *settings = job->run->settings;
    bool fits =
        settings->write.max_bytes == 0 || job->contents.file.size <= settings->write.max_bytes;
    return !settings->rewrites && fits && cached_plan(output->plan)->pass_count == 0 &&
           job->decode.shrink == 1 && is_stored_as_asked(job, output) &&
           !(settings->read.tolerant && (reader_losses(job->reader) & LOSS_DAMAGE));
}

static bool holds_more_than_result(const Job *job, const Output *output, Error *why)
{
    if (strcmp(output->name.text, job->input->path) != 0) {
        error_set(why, "the result goes beside its input, where a file had that name");
        return output->rules.kind == PLACE_FILE;
    }
    bool is_unwritten = reader_header(job->reader)->format->written_as;
    unsigned losses = reader_losses(job->reader) | output->outcome.losses |
                      (is_unwritten ? LOSS_SAMPLES : 0) |
                      (file_has_later_frames(&job->contents.file) ? LOSS_PAGES : 0);
    if (losses)
        error_set(why, "the result lacks %s", losses_describe(losses).text);
    return losses != 0;
}

/* ---- A wildcard with two matches ---- */

/* To the fraction of a second, if the camera gives that. Zeros if there is none. */
static Key capture_time(const Reader *reader)
{
    static const uint32_t tags[] = {EXIF_CAPTURE_TIME, EXIF_CAPTURE_FRACTION};
    Exif exif = {0};
    Error unused;
    Key time = {0};
    bool has_time = exif_read_block(&exif, range_of(&reader_metadata(reader)->exif), &unused) &&
                    exif_find(&exif, EXIF_CAPTURE_TIME);
    for (size_t i = 0; has_time && i < COUNT_OF(tags); i++) {
        char text[32] = "";
        ByteRange value = exif_value(&exif, exif_find(&exif, tags[i]));
        if (value.size > 0)
            memcpy(text, value.bytes, size_min(value.size, sizeof text - 1));
        time = key_of_text(time, text);
    }
    exif_free(&exif);
    return time;
}

static Key capture_time_of_file(const char *name)
{
    FileBytes file = {.fd = open(name, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
    if (file.fd < 0)
        return (Key){0};
    Error unused;
    Reader *reader = reader_open(&file, &(ReadSettings){.max_pixels = SIZE_MAX}, &unused);
    Key time = reader ? capture_time(reader) : (Key){0};
    reader_close(reader);
    close(file.fd);
    return time;
}

static bool are_siblings(const char *first, const char *second)
{
    Path folder;
    struct stat status[2];
    for (size_t i = 0; i < 2; i++) {
        path_folder(&folder, i == 0 ? first : second);
        if (stat(folder.text, &status[i]) != 0)
            return false;
    }
    return key_equal(key_of_file(&status[0]), key_of_file(&status[1])) &&
           strcasecmp(path_extension(first), path_extension(second)) == 0;
}

static bool is_another_photo(const Job *job, const Output *output, Error *why)
{
    const OutputSettings *outputs = &job->run->settings->outputs;
    const char *name = output->name.text;
    if (!outputs->is_last_operand || output->rules.kind != PLACE_FILE ||
        (outputs->destination == DESTINATION_SINGLE && !are_siblings(job->input->path, name)))
        return false;
    Key time = capture_time_of_file(name);
    if (key_equal(time, (Key){0}) || key_equal(time, capture_time(job->reader)))
        return false;
    error_set(why,
              "the output replaced another photo; for several inputs, use -t DIR or --in-place");
    return true;
}

void originals_commit(const Job *job, Output *output)
{
    const BatchSettings *settings = job->run->settings;
    if (is_in_place(settings) && would_not_change(job, output)) {
        output->outcome = (WriteOutcome){.bytes = job->contents.file.size};
        output_settle(output, RESULT_OK);
        return;
    }
    const struct stat *status = &job->contents.status;
    bool is_file = S_ISREG(status->st_mode);
    bool is_watched = (is_in_place(settings) || settings->outputs.update) && is_file &&
                      !is_standard_stream(job->input->path);
    Error why;
    output->file.last = (LastRules){
        .time = settings->outputs.preserves_times && is_file ? &status->st_mtim : NULL,
        .keeps_backup = !settings->outputs.no_backup &&
                        (is_in_place(settings) ? holds_more_than_result(job, output, &why)
                                               : is_another_photo(job, output, &why)),
        .source = is_watched ? job->input->path : NULL,
        .source_status = status,
    };
    output_commit(output);
    if (output->status == RESULT_OK && output->file.backup)
        error_set(&output->warning, "%s; the old file is kept as %s", why.text,
                  output->file.backup);
}
