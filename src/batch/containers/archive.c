/*
 * A tar archive on its way to another, or to one for each size. The members of a sample are held
 * until all its images are known to be good.
 */
#include <search.h>
#include <stdlib.h>

#include "batch/containers/container.h"
#include "batch/containers/member.h"

/* No more than this is held of one sample, nor of the members that are only copied. */
#define MOST_HELD (64 * MIB)
enum { PARTS_PER_WORKER = 256, MEMBERS_PER_PART = 64 };

/* Members to be copied, then maybe an image. */
typedef struct ArchivePart {
    Part part;
    Member *members, *image;
    Error failure; /* of the archive, after these members; or "" */
} ArchivePart;

typedef struct NewArchive {
    ByteSink sink;
    Output *output;
    TarWriter *writer;
} NewArchive;

typedef struct Archive {
    Container container;
    Job *head; /* never runs: it holds the new archives, as the first output of each size */
    TarReader *reader;
    bool is_whole;

    Member *sample, **sample_end;
    Key sample_key;
    size_t sample_bytes;
    void *lost_samples; /* a tree of the Keys of those that are left out */
    NewArchive archives[];
} Archive;

bool archive_check(Error *error)
{
    return tar_load(error) || FAIL(error, "--tar: %s", error->text);
}

static size_t archive_count(const Run *run)
{
    return recipe_output_count(&run->settings->recipe);
}

/* ---- Opening and closing ---- */

/* A pipe gets the archive as it is made. */
static bool write_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    OutFile *file = &((NewArchive *)sink)->output->file;
    return file->held.size + size < MIB
               ? buffer_append(&file->held, bytes, size) || FAIL_MEMORY(error)
               : outfile_write_through(file, bytes, size, error);
}

static void open_archive_for(Archive *self, NewArchive *archive)
{
    Output *output = archive->output;
    const char *extension = path_extension(output->name.text);
    bool gzips = strcasecmp(extension, "gz") == 0 || strcasecmp(extension, "tgz") == 0 ||
                 (strcasecmp(extension, "tar") != 0 && tar_is_gzipped(self->reader));
    Error error;
    archive->sink.write = write_bytes;
    outfile_begin(&output->file, output->name.text, &output->rules);
    if (!(archive->writer = tar_writer_open(&archive->sink, gzips, &error)))
        output_fail(output, &error, true);
}

static bool open_head(Archive *self)
{
    Job *head = self->head;
    Error error;
    job_name(head);
    if (input_check(head->input, &error))
        job_obey_claims(head);
    else
        job_fail(head, &error);
    if (!job_is_live(head))
        return false;
    int fd = input_open(head->input, &error);
    if (fd >= 0 && fstat(fd, &head->contents.status) != 0)
        head->contents.status.st_mode = 0;
    if (fd < 0 || !(self->reader = tar_reader_open(fd, &error)))
        job_fail(head, &error);
    for (size_t i = 0; i < archive_count(head->run); i++)
        if (!self->archives[i].output->is_settled)
            open_archive_for(self, &self->archives[i]);
    return job_is_live(head);
}

static void commit_archive(const Archive *self, const NewArchive *archive)
{
    Output *output = archive->output;
    const struct stat *status = &self->head->contents.status;
    if (self->head->run->settings->outputs.preserves_times && S_ISREG(status->st_mode))
        output->file.last.time = &status->st_mtim;
    Error error;
    Commit commit =
        tar_finish(archive->writer, &error) ? outfile_commit(&output->file, &error) : COMMIT_FAILED;
    if (commit == COMMIT_FAILED)
        output_fail(output, &error, true);
    else
        output_settle(output, commit == COMMIT_DONE ? RESULT_OK : RESULT_SKIPPED);
}

static void forget_sample(Archive *self)
{
    for (Member *member; (member = self->sample);) {
        self->sample = member->next;
        member_destroy(self->head->run, member);
    }
    self->sample_end = &self->sample;
    self->sample_bytes = 0;
}

static void close_archive(Container *container)
{
    Archive *self = (Archive *)container;
    Job *head = self->head;
    if (!self->is_whole)
        job_fail(head, &(Error){.text = "not written, because the run was stopped"});
    for (size_t i = 0; i < archive_count(head->run); i++) {
        if (!self->archives[i].output->is_settled)
            commit_archive(self, &self->archives[i]);
        tar_writer_close(self->archives[i].writer);
    }
    job_report(head);
    job_end(head);
    forget_sample(self);
    tdestroy(self->lost_samples, free);
    tar_reader_close(self->reader);
    job_destroy(head);
    free(self);
}

static Container *open_archive(Run *run, Input *input, size_t workers)
{
    Archive *self = calloc(1, sizeof *self + archive_count(run) * sizeof(NewArchive));
    if (!self || !(self->head = job_create(run))) {
        run_fail(run, input->path, NULL, &(Error){.text = "out of memory"});
        free(self);
        return NULL;
    }
    self->container = (Container){.bytes = 2 * MIB * (1 + archive_count(run)),
                                  .most_parts = PARTS_PER_WORKER * workers};
    self->sample_end = &self->sample;
    job_begin(self->head, input, 0);
    for (size_t i = 0; i < archive_count(run); i++)
        self->archives[i].output = &self->head->outputs[i * batch_format_count(run->settings)];
    if (open_head(self))
        return &self->container;
    close_archive(&self->container);
    return NULL;
}

/* ---- Reading ---- */

static bool begin_image(Archive *self, Member *image, Job *job, Error *error)
{
    Buffer *memory = &job->contents.memory;
    size_t size = image->input.size;
    job_begin(job, &image->input, 0);
    job->weight = input_weight(&image->input);
    for (size_t i = 0; i < job->run->output_count; i++) {
        path_set(&job->outputs[i].name, image->name, strlen(image->name));
        job->outputs[i].rules = (OutRules){.kind = PLACE_DIRECT}; /* held until its turn */
    }
    run_expect_more(job->run, job->run->output_count, false);
    memory->size = 0;
    if (size == 0 || size > job->run->engine->budget.limit)
        job_fail(job, &(Error){.text = "the member is empty, or too large for the memory at hand"});
    else if (tar_read(self->reader, memory, size, error))
        contents_use_memory(&job->contents);
    else
        return false;
    return true;
}

static bool read_members(Archive *self, ArchivePart *part, Job *job)
{
    Run *run = self->head->run;
    Error *error = &part->failure;
    Member **end = &part->members;
    for (size_t count = 0; count < MEMBERS_PER_PART && part->part.bytes < MOST_HELD; count++) {
        TarEntry *entry = NULL;
        if (!tar_next(self->reader, &entry, error) || !entry)
            return false;
        Member *member = member_create(run, self->head->input->path, entry);
        if (!member) {
            tar_entry_free(entry);
            return FAIL_MEMORY(error);
        }
        size_t size = member->input.size;
        member->is_unread = part->part.pauses = !member->is_image && size > MOST_HELD;
        if (member->is_image
                ? !begin_image(self, member, job, error)
                : !member->is_unread && !tar_read(self->reader, &member->data, size, error)) {
            member_destroy(run, member);
            return false;
        }
        *end = member;
        end = &member->next;
        part->image = member->is_image ? member : NULL;
        part->part.bytes += member_bytes(run, member) + (member->is_image ? size : 0);
        if (member->is_image || member->is_unread)
            break;
    }
    return true;
}

static Part *begin_part(Container *container, Job *job)
{
    Archive *self = (Archive *)container;
    ArchivePart *part = calloc(1, sizeof *part);
    if (!part)
        return NULL;
    part->part.is_last = !read_members(self, part, job);
    if (!part->image) {
        job_begin(job, self->head->input, 0);
        job_defer(job);
    }
    return &part->part;
}

static void name_nothing(Job *job)
{
}

static void take_image(Job *job)
{
    ArchivePart *part = (ArchivePart *)job->part;
    if (part->image) {
        member_take(part->image, job);
        part->part.bytes += member_bytes(job->run, part->image) - part->image->input.size;
    }
    job_end(job);
}

/* ---- Writing ---- */

static void put(const NewArchive *archive, TarEntry *header, const Buffer *data)
{
    Error error;
    if (!archive->output->is_settled &&
        !((!header || tar_put_header(archive->writer, header, &error)) &&
          tar_put_data(archive->writer, data, &error)))
        output_fail(archive->output, &error, true);
}

static void put_everywhere(const Archive *self, TarEntry *header, const Buffer *data)
{
    for (size_t i = 0; i < archive_count(self->head->run); i++)
        put(&self->archives[i], header, data);
}

/* A link to an image follows it to its new name. */
static void copy_link(const Archive *self, const Member *member)
{
    const Format *format = self->head->run->settings->outputs.formats[0];
    char *name = member_rename(member->name, format);
    char *link = member_rename(tar_link(member->entry), format);
    if (name && link)
        tar_change(member->entry, name, link, 0);
    else
        job_fail(self->head, &(Error){.text = "out of memory"});
    put_everywhere(self, member->entry, &member->data);
    free(name);
    free(link);
}

static void copy_member(const Archive *self, Member *member)
{
    put_everywhere(self, member->entry, &member->data);
    for (size_t left = member->is_unread ? member->input.size : 0;
         left > 0 && job_is_live(self->head); left -= member->data.size) {
        Error error;
        member->data.size = 0;
        if (tar_read(self->reader, &member->data, size_min(left, MIB), &error))
            put_everywhere(self, NULL, &member->data);
        else
            job_fail(self->head, &error);
    }
}

/* Two images of a sample can differ in nothing but the extension that -F replaces. */
static void refuse_twin(const Archive *self, Member *image)
{
    MemberOutput *output = &image->outputs[0];
    for (const Member *other = self->sample; output->name && other != image; other = other->next) {
        if (!other->is_image || !other->outputs[0].name || strcmp(other->name, image->name) == 0 ||
            strcmp(other->outputs[0].name, output->name) != 0)
            continue;
        error_set(&output->message, "%s is already the output of %s", output->name, other->name);
        output->result =
            (Result){RESULT_FAILED, .input = image->input.path, .error = output->message.text};
    }
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key));
}

/* Members of the sample may still come, if the archive is not sorted. */
static bool sample_is_lost(Archive *self)
{
    bool is_lost = false;
    for (const Member *member = self->sample; member; member = member->next)
        for (size_t i = 0; member->is_image && i < self->head->run->output_count; i++)
            is_lost |= member->outputs[i].result.status != RESULT_OK;
    if (tfind(&self->sample_key, &self->lost_samples, compare_keys))
        return true;
    Key *key = is_lost ? malloc(sizeof *key) : NULL;
    if (key)
        *key = self->sample_key;
    if (key && !tsearch(key, &self->lost_samples, compare_keys))
        free(key);
    return is_lost;
}

typedef struct ImageReport {
    const Archive *archive;
    const Member *image;
    bool is_lost;
    Path *name;
} ImageReport;

static Result describe_output(const void *context, size_t index)
{
    const ImageReport *report = context;
    const MemberOutput *output = &report->image->outputs[index];
    size_t formats = batch_format_count(report->archive->head->run->settings);
    const Output *whole = report->archive->archives[index / formats].output;
    Result result = output->result;
    result.output = NULL;
    if (result.status == RESULT_OK && (report->is_lost || whole->is_settled)) {
        result.status = RESULT_SKIPPED;
    } else if (result.status == RESULT_OK) {
        path_set(report->name, whole->name.text, whole->name.length);
        path_append(report->name, ":", 1);
        path_append(report->name, output->name, strlen(output->name));
        result.output = report->name->text;
    }
    return result;
}

static void write_image(const Archive *self, const Member *image, bool is_lost)
{
    Run *run = self->head->run;
    for (size_t i = 0; !is_lost && i < run->output_count; i++) {
        const MemberOutput *output = &image->outputs[i];
        tar_change(image->entry, output->name, NULL, output->bytes.size);
        put(&self->archives[i / batch_format_count(run->settings)], image->entry, &output->bytes);
    }
    Path name;
    run_report(run, run->output_count, describe_output,
               &(ImageReport){self, image, is_lost, &name});
}

static void write_sample(Archive *self)
{
    bool is_lost = self->sample && sample_is_lost(self);
    for (Member *member = self->sample; member; member = member->next) {
        if (member->is_image)
            write_image(self, member, is_lost);
        else if (!is_lost && tar_link(member->entry))
            copy_link(self, member);
        else if (!is_lost)
            copy_member(self, member);
    }
    forget_sample(self);
}

static void add_to_sample(Archive *self, Member *member)
{
    Key key = member_sample(member);
    if (!key_equal(key, self->sample_key))
        write_sample(self);
    self->sample_key = key;
    member->next = NULL;
    *self->sample_end = member;
    self->sample_end = &member->next;
    self->sample_bytes += member_bytes(self->head->run, member);
    if (member->is_image)
        refuse_twin(self, member);
    if (member->is_unread || self->sample_bytes > MOST_HELD)
        write_sample(self);
}

static bool join_part(Part *joined)
{
    ArchivePart *part = (ArchivePart *)joined;
    Archive *self = (Archive *)joined->container;
    for (Member *member = part->members, *next; member; member = next) {
        next = member->next;
        add_to_sample(self, member);
    }
    if (part->failure.text[0])
        job_fail(self->head, &part->failure);
    if (joined->is_last)
        write_sample(self);
    self->is_whole = joined->is_last;
    free(part);
    return job_is_live(self->head) && !run_is_stopping(self->head->run);
}

const ContainerKind archive_kind = {
    .open = open_archive,
    .begin = begin_part,
    .name = name_nothing,
    .take = take_image,
    .join = join_part,
    .close = close_archive,
    .has_coded_parts = true,
};
