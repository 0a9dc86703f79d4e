#include "batch/containers/member.h"

#include <stdio.h>
#include <stdlib.h>

/* macOS adds a ._NAME with the attributes of each file. */
static bool has_image_name(const char *name)
{
    const Format *format = format_from_name(path_extension(name));
    return format && format_is_readable(format) && strncmp(path_base(name), "._", 2) != 0;
}

Member *member_create(const Run *run, const char *archive, TarEntry *entry)
{
    bool is_image = tar_is_file(entry) && has_image_name(tar_name(entry));
    Member *member =
        calloc(1, sizeof *member + (is_image ? run->output_count : 0) * sizeof(MemberOutput));
    if (!member)
        return NULL;
    member->is_image = is_image;
    if (asprintf(&member->input.path, "%s:%s", archive, tar_name(entry)) < 0) {
        free(member);
        return NULL;
    }
    member->name = member->input.path + strlen(archive) + 1;
    member->input.size = tar_size(entry);
    member->entry = entry;
    return member;
}

void member_destroy(const Run *run, Member *member)
{
    for (size_t i = 0; member->is_image && i < run->output_count; i++) {
        MemberOutput *output = &member->outputs[i];
        if (output->plan)
            plan_cache_release(run->engine->plans, output->plan);
        free(output->pass_ms);
        free(output->name);
        buffer_free(&output->bytes);
    }
    tar_entry_free(member->entry);
    buffer_free(&member->data);
    free(member->input.path);
    free(member);
}

size_t member_bytes(const Run *run, const Member *member)
{
    size_t bytes = 4 * KIB + member->data.capacity;
    for (size_t i = 0; member->is_image && i < run->output_count; i++)
        bytes += member->outputs[i].bytes.capacity;
    return bytes;
}

Key member_sample(const Member *member)
{
    const char *base = path_base(member->name);
    Path stem;
    path_set(&stem, member->name, (size_t)(strchrnul(base + (*base == '.'), '.') - member->name));
    return key_of_text((Key){0}, stem.text);
}

char *member_rename(const char *name, const Format *format)
{
    char *renamed = NULL;
    if (!format || !has_image_name(name))
        return strdup(name);
    return asprintf(&renamed, "%.*s.%s", (int)(path_suffix(name) - name), name,
                    format->extensions[0]) < 0
               ? NULL
               : renamed;
}

void member_take(Member *member, Job *job)
{
    const BatchSettings *settings = job->run->settings;
    for (size_t i = 0; i < job->run->output_count; i++) {
        Output *output = &job->outputs[i];
        MemberOutput *kept = &member->outputs[i];
        const Format *format = settings->outputs.formats[i % batch_format_count(settings)];
        if (!output->is_settled) {
            kept->name = member_rename(
                member->name, format ? format : reader_header(job->reader)->format->written_as);
            kept->bytes = output->file.held;
            output->file.held = (Buffer){0};
            if (kept->name)
                output_settle(output, RESULT_OK);
            else
                output_fail(output, &(Error){.text = "out of memory"}, false);
        }
        Result *result = &kept->result;
        *result = job_result(job, i);
        result->output_at_fault = false;
        const char **message = result->error ? &result->error : &result->warning;
        if (*message) {
            error_set(&kept->message, "%s", *message);
            *message = kept->message.text;
        }
        kept->plan = output->plan;
        kept->pass_ms = output->pass_ms;
        output->plan = NULL;
        output->pass_ms = NULL;
    }
}
