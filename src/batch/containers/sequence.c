/*
 * The chosen frames of one input on their way to its outputs. Each frame is a job of its own. A
 * further job, the head, never runs: it holds the files that take all frames.
 */
#include <stdlib.h>

#include "batch/containers/container.h"
#include "codec/frames/frames.h"
#include "core/clock.h"

/* Canvases and the like, as a number of frames. */
enum { FRAMES_FOR_CODECS = 6 };

/* What a frame's job leaves for one of the head's outputs. */
typedef struct JoinedPart {
    FramePart part;
    bool has_failed, output_at_fault;
    Error error;
    unsigned losses; /* of metadata */
    double ms[STAGE_COUNT];
    double *pass_ms;
    size_t pass_count;
} JoinedPart;

typedef struct SequenceFrame {
    Part part;
    Frame frame;
    struct Sequence *sequence;
    Error warning;
    unsigned losses; /* of its reader */
    Device *device;
    JoinedPart parts[]; /* one for each output */
} SequenceFrame;

/* Which frames an output takes. */
typedef enum Intake { INTAKE_NONE, INTAKE_FIRST, INTAKE_EACH, INTAKE_JOINED } Intake;

typedef struct Sequence {
    Container container;
    Job *head;
    struct timespec changed;
    FrameReader *reader;
    FrameList chosen;
    Frame described; /* the first chosen, without its pixels */
    size_t joined_count;
    size_t last_number; /* of the latest frame that was begun, or 0 */
    bool is_split;      /* each frame has files of its own */
    bool is_joined;     /* some output takes all frames */
    Intake intakes[];
} Sequence;

static bool keeps_frames(const Format *format, const Header *input)
{
    return input->frames != FRAMES_NONE && format->keeps_frames == input->frames &&
           (!format->keeps_only_own_frames || format == input->format);
}

bool job_wants_frames(const Job *job)
{
    for (size_t i = 0; i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled &&
            keeps_frames(job->outputs[i].storage.format, reader_header(job->reader)))
            return true;
    return false;
}

/* ---- The head ---- */

static bool choose_frames(Sequence *self, Error *error)
{
    Job *head = self->head;
    const BatchSettings *settings = head->run->settings;
    const PageChoice *pages = &settings->pages;
    if (!contents_open(&head->contents, head->input, &settings->read, CODED_NONE, 0, error) ||
        !(self->reader = frames_open(&head->contents.file, &settings->read, error)))
        return false;
    const FrameList *all = frames_list(self->reader);
    self->chosen = *all;
    self->chosen.count = pages_count(pages, all->count);
    self->chosen.lacks_some = self->chosen.count < all->count;
    if (!pages_check(pages, all->count, error))
        return false;
    frames_find(self->reader, pages_next(pages, 0, all->count), &self->described);
    self->described.others_are_lost = self->chosen.lacks_some || all->kind == FRAMES_NONE;
    head->contents.file.frame = &self->described;
    return true;
}

/* For names that the survey could not know. It has found the inputs that would share them. */
static void obey_late_claims(const Sequence *self, Job *job)
{
    Run *run = job->run;
    for (size_t i = 0; i < run->output_count; i++) {
        Output *output = &job->outputs[i];
        if (output->is_settled)
            continue;
        Claim claim =
            claims_add_late(&run->claims, job->input, i, output->name.text, self->changed);
        output_obey(output, run->settings, job->input, &claim);
    }
}

static void name_head(Sequence *self)
{
    Job *head = self->head;
    const Run *run = head->run;
    /* The survey's names are those of the first page. */
    bool is_late = naming_uses_size(&run->naming);
    job_name(head);
    if (is_late)
        obey_late_claims(self, head);
    else
        job_obey_claims(head);
}

static Intake choose_intake(const Sequence *self, const Output *output, Error *error)
{
    const Format *format = output->storage.format;
    if (self->is_split)
        return INTAKE_EACH;
    if (self->chosen.count == 1)
        return INTAKE_FIRST;
    if (self->head->run->settings->pages.count == 0)
        return keeps_frames(format, frames_header(self->reader)) ? INTAKE_JOINED : INTAKE_FIRST;
    error_set(error, "--pages: %s holds one image, not %zu; name the outputs with {n}",
              format->name, self->chosen.count);
    return format->keeps_frames != FRAMES_NONE ? INTAKE_JOINED : INTAKE_NONE;
}

/* The outputs that the head does not hold are left to the frames' jobs. */
static bool choose_intakes(Sequence *self)
{
    Job *head = self->head;
    bool has_work = false;
    for (size_t i = 0; i < head->run->output_count; i++) {
        Output *output = &head->outputs[i];
        if (output->is_settled)
            continue;
        Error error;
        Intake intake = self->intakes[i] = choose_intake(self, output, &error);
        if (intake == INTAKE_NONE)
            output_fail(output, &error, false);
        else if (intake != INTAKE_JOINED)
            output_settle(output, RESULT_DEFERRED);
        self->is_joined |= intake == INTAKE_JOINED;
        has_work |= intake != INTAKE_NONE;
    }
    return has_work;
}

static bool begin_joined_files(Sequence *self)
{
    Job *head = self->head;
    if (!job_make_task(head, &(Backend){0}, NULL))
        return false;
    for (size_t i = 0; i < head->run->output_count; i++)
        head->outputs[i].write.frames = &self->chosen;
    return true;
}

/* Runs the head's measuring task on every chosen frame. */
static void measure_frames(void *context, Device *cpu, Task *task)
{
    const Sequence *self = context;
    const Job *head = self->head;
    const BatchSettings *settings = head->run->settings;
    Error *error = &task->error;
    FileBytes file = head->contents.file;
    file.frame = NULL;
    FrameReader *frames = frames_open(&file, &settings->read, error);
    task->status = frames ? TASK_DONE : TASK_FAILED;
    size_t total = frames ? frames_list(frames)->count : 0;
    for (size_t n = 0; task->status == TASK_DONE && (n = pages_next(&settings->pages, n, total));) {
        Frame frame;
        file.frame = &frame;
        Reader *reader = frames_read(frames, n, &frame, error)
                             ? reader_open(&file, &settings->read, error)
                             : NULL;
        task->source = reader ? reader_rows(reader, &head->decode, error) : NULL;
        if (task->source)
            device_run(cpu, 0, &task, 1);
        else
            task->status = TASK_FAILED;
        reader_close(reader);
        frame_free(&frame);
    }
    frames_close(frames);
}

/* An animation is measured as one image. Pages are measured by their own jobs. */
static bool measure_head(Sequence *self)
{
    if (self->chosen.kind != FRAMES_ANIMATED)
        return job_find_sizes(self->head);
    self->head->most_bytes = 0;
    return job_measure_alone(self->head, measure_frames, self);
}

static bool open_head(Sequence *self)
{
    Job *head = self->head;
    Run *run = head->run;
    bool needs_header = naming_needs_header(&run->naming, head->input);
    Error error;
    bool is_sound = input_check(head->input, &error);
    if (is_sound && !self->is_split && !needs_header)
        name_head(self);
    if (!job_is_live(head))
        return false;
    if (!is_sound || !choose_frames(self, &error)) {
        job_fail(head, &error);
        return false;
    }
    if (self->is_split)
        run_expect_more(run, (self->chosen.count - 1) * run->output_count, true);
    bool is_open = (!self->is_split || self->chosen.kind == FRAMES_ANIMATED) &&
                   job_open(head, NULL, 0) && measure_head(self);
    if (is_open && !self->is_split && needs_header)
        name_head(self);
    return choose_intakes(self) && (!self->is_joined || begin_joined_files(self));
}

/* About the most memory that one frame takes outside its job. */
static size_t frame_bytes(const Sequence *self)
{
    size_t bytes = shape_bytes(&self->described.pixels.shape);
    for (size_t i = 0; i < self->head->run->output_count; i++)
        if (self->intakes[i] == INTAKE_JOINED)
            bytes += shape_bytes(&self->head->outputs[i].write.shape);
    return bytes;
}

static void close_sequence(Container *container)
{
    Sequence *self = (Sequence *)container;
    Job *head = self->head;
    if (self->joined_count < self->chosen.count)
        job_fail(head, &(Error){.text = "out of memory"});
    job_commit(head);
    job_report(head);
    job_end(head);
    frames_close(self->reader);
    input_forget_piped(head->input);
    job_destroy(head);
    free(self);
}

static Container *open_sequence(Run *run, Input *input, size_t workers)
{
    Sequence *self = calloc(1, sizeof *self + run->output_count * sizeof(Intake));
    if (!self || !(self->head = job_create(run))) {
        run_fail(run, input->path, NULL, &(Error){.text = "out of memory"});
        free(self);
        return NULL;
    }
    job_begin(self->head, input, 0);
    self->is_split = run->settings->pages.count > 0 && run->naming.template.uses[FIELD_FRAME];
    Input copy = *input; /* other threads look at the original */
    self->changed = input_examine(&copy);
    if (!open_head(self)) {
        close_sequence(&self->container);
        return NULL;
    }
    self->container =
        (Container){.bytes = FRAMES_FOR_CODECS * frame_bytes(self), .most_parts = 2 * workers};
    return &self->container;
}

/* ---- The frames ---- */

static bool read_frame(Sequence *self, Frame *frame, Error *error)
{
    const BatchSettings *settings = self->head->run->settings;
    const FrameList *all = frames_list(self->reader);
    self->last_number = pages_next(&settings->pages, self->last_number, all->count);
    if (settings->dry_run)
        frames_find(self->reader, self->last_number, frame);
    bool ok = settings->dry_run || frames_read(self->reader, self->last_number, frame, error);
    frame->others_are_lost = self->described.others_are_lost;
    /* Of some formats, only the first image can be read. */
    bool asks_for_more = pages_next(&settings->pages, 1, SIZE_MAX) != 0;
    frame->warns_of_others = all->kind == FRAMES_NONE && asks_for_more;
    bool has_unasked = settings->pages.count == 0 && all->count > 1 && frame->number == 1;
    for (size_t i = 0; has_unasked && i < self->head->run->output_count; i++)
        frame->warns_of_others |= self->intakes[i] == INTAKE_FIRST;
    frame->others_are_lost |= frame->warns_of_others;
    return ok;
}

static void prepare_output(const Sequence *self, size_t index, bool is_first, Output *output)
{
    const Output *whole = &self->head->outputs[index];
    Intake intake = self->intakes[index];
    if (intake == INTAKE_NONE || (intake == INTAKE_FIRST && !is_first))
        output_settle(output, RESULT_DEFERRED);
    path_set(&output->name, whole->name.text, whole->name.length);
    output->rules = intake == INTAKE_JOINED ? (OutRules){.kind = PLACE_DIRECT} : whole->rules;
    if (self->chosen.kind == FRAMES_ANIMATED)
        output->findings = whole->findings;
    output->whole = intake == INTAKE_JOINED ? &whole->write : NULL;
}

static Part *begin_frame(Container *container, Job *job)
{
    Sequence *self = (Sequence *)container;
    const Job *head = self->head;
    const Run *run = head->run;
    SequenceFrame *frame = calloc(1, sizeof *frame + run->output_count * sizeof(JoinedPart));
    if (!frame)
        return NULL;
    bool is_first = self->last_number == 0;
    Error error;
    bool is_read = read_frame(self, &frame->frame, &error);
    frame->sequence = self;
    job_begin(job, head->input, self->is_split ? self->last_number : 0);
    job->weight = input_weight(head->input) / self->chosen.count;
    contents_borrow(&job->contents, &head->contents);
    job->contents.file.frame = &frame->frame;
    for (size_t i = 0; i < run->output_count; i++)
        prepare_output(self, i, is_first, &job->outputs[i]);
    if (!is_read)
        job_fail(job, &error);
    frame->part.bytes = frame_bytes(self);
    frame->part.is_last =
        !is_read || !(self->is_joined || (self->is_split && !run_is_stopping(run))) ||
        !pages_next(&run->settings->pages, self->last_number, frames_list(self->reader)->count);
    return &frame->part;
}

static SequenceFrame *frame_of(const Job *job)
{
    return (SequenceFrame *)job->part;
}

static void name_frame(Job *job)
{
    const Sequence *self = frame_of(job)->sequence;
    if (!self->is_split)
        return;
    job_name(job);
    obey_late_claims(self, job);
}

static void take_part(JoinedPart *joined, Job *job, Output *output)
{
    *joined = (JoinedPart){.has_failed = output->is_settled};
    if (output->is_settled) {
        joined->error = output->error;
        joined->output_at_fault = output->output_at_fault;
    } else {
        joined->part =
            (FramePart){output->file.held, output->write.shape, frame_of(job)->frame.delay};
        joined->losses = output->outcome.losses;
        joined->pass_ms = output->pass_ms;
        joined->pass_count = cached_plan(output->plan)->pass_count;
        memcpy(joined->ms, output->target->ms, sizeof joined->ms);
        output->file.held = (Buffer){0};
        output->pass_ms = NULL;
    }
    output_settle(output, RESULT_DEFERRED);
}

static void take_frame(Job *job)
{
    SequenceFrame *frame = frame_of(job);
    /* That the others were left out is not true of the outputs that are joined. */
    bool has_outcome = job->reader && frame->sequence->is_joined && !frame->frame.warns_of_others;
    const char *warning = has_outcome ? reader_warning(job->reader) : NULL;
    error_set(&frame->warning, "%s", warning ? warning : "");
    frame->losses = has_outcome ? reader_losses(job->reader) : 0;
    frame->device = job->device;
    for (size_t i = 0; i < job->run->output_count; i++)
        if (frame->sequence->intakes[i] == INTAKE_JOINED)
            take_part(&frame->parts[i], job, &job->outputs[i]);
    job_commit(job);
    job_report(job);
    job_end(job);
    frame_free(&frame->frame);
}

static bool add_part(JoinedPart *joined, Output *output)
{
    double began = clock_ms();
    joined->output_at_fault = true;
    if ((!output->writer && !(output->writer = writer_open(&output->write, &joined->error))) ||
        !writer_add_frame(output->writer, &joined->part, &joined->error))
        return false;
    output->outcome.losses |= joined->losses;
    joined->ms[STAGE_ENCODE] += clock_ms() - began;
    for (size_t stage = 0; stage < STAGE_COUNT; stage++)
        output->target->ms[stage] += joined->ms[stage];
    bool has_same_passes = joined->pass_count == cached_plan(output->plan)->pass_count;
    for (size_t i = 0;
         output->pass_ms && joined->pass_ms && has_same_passes && i < joined->pass_count; i++)
        output->pass_ms[i] += joined->pass_ms[i];
    return true;
}

static bool join_frame(Part *part)
{
    SequenceFrame *frame = (SequenceFrame *)part;
    Sequence *self = frame->sequence;
    Job *head = self->head;
    for (size_t i = 0; i < head->run->output_count; i++) {
        JoinedPart *joined = &frame->parts[i];
        Output *output = &head->outputs[i];
        if (self->intakes[i] != INTAKE_JOINED)
            continue;
        if (!output->is_settled && (joined->has_failed || !add_part(joined, output))) {
            if (!joined->output_at_fault)
                error_set(&joined->error, "frame %zu: %s", frame->frame.number, joined->error.text);
            output_fail(output, &joined->error, joined->output_at_fault);
        }
        buffer_free(&joined->part.bytes);
        free(joined->pass_ms);
    }
    if (self->is_joined)
        reader_add_outcome(head->reader, frame->losses, frame->warning.text);
    self->joined_count++;
    head->device = frame->device;
    free(frame);
    return self->is_split || job_is_live(head);
}

const ContainerKind sequence_kind = {
    .open = open_sequence,
    .begin = begin_frame,
    .name = name_frame,
    .take = take_frame,
    .join = join_frame,
    .close = close_sequence,
};
