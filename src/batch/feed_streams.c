#include <stdlib.h>
#include <unistd.h>

#include "batch/feeds.h"
#include "batch/scheduler.h"

/* A file that takes all frames, one after another. */
typedef struct JoinedFile {
    OutFile file;
    Path name;
    bool has_frames;
} JoinedFile;

typedef struct StreamFeed {
    Feed feed;
    Input *input;
    struct timespec changed;
    JoinedFile *joined; /* one for each output; NULL if each frame has files of its own */
    size_t *outputs_seen;

    Splitter *splitter;
    size_t frames_read;
    atomic_bool has_ended;

    pthread_mutex_t write_lock;
    pthread_cond_t written;
    size_t frames_written;
    bool is_abandoned;
} StreamFeed;

static bool read_frame(Feed *feed, Job *job, bool holds_jobs)
{
    StreamFeed *self = (StreamFeed *)feed;
    if (self->has_ended)
        return false;
    Error error;
    SplitResult result = splitter_next(self->splitter, &job->contents.memory, &error);
    if (result == SPLIT_END || result == SPLIT_FATAL)
        self->has_ended = true;
    if (result == SPLIT_END && self->frames_read > 0)
        return false;
    if (result == SPLIT_END)
        error_set(&error, "the input is empty");
    job_begin(job, self->input, ++self->frames_read);
    *self->outputs_seen += feed->run->output_count;
    run_expect(feed->run, *self->outputs_seen, false);
    if (result == SPLIT_FRAME)
        contents_use_memory(&job->contents);
    else
        job_fail(job, &error);
    return true;
}

static void claim(const StreamFeed *self, Output *output, size_t index)
{
    Run *run = self->feed.run;
    Claim claim =
        claims_add_late(&run->claims, self->input, index, output->name.text, self->changed);
    output_obey(output, run->settings, self->input, &claim);
}

static void name_frame(Feed *feed, Job *job)
{
    StreamFeed *self = (StreamFeed *)feed;
    job_name(job);
    for (size_t i = 0; i < feed->run->output_count; i++) {
        Output *output = &job->outputs[i];
        JoinedFile *joined = self->joined ? &self->joined[i] : NULL;
        if (!output->is_settled && !(joined && joined->file.name))
            claim(self, output, i);
        if (output->is_settled || !joined)
            continue;
        if (!joined->file.name) {
            path_set(&joined->name, output->name.text, output->name.length);
            outfile_begin(&joined->file, joined->name.text, &output->rules);
        }
        path_set(&output->name, joined->name.text, joined->name.length);
        output->rules = (OutRules){.kind = PLACE_DIRECT}; /* held until its turn */
    }
    if (self->joined && !job_is_live(job))
        self->has_ended = true;
}

static void append_frame(StreamFeed *self, JoinedFile *joined, Output *output)
{
    Error error;
    const Buffer *held = &output->file.held;
    if (outfile_write_through(&joined->file, held->bytes, held->size, &error)) {
        joined->has_frames = true;
        output_settle(output, RESULT_OK);
    } else {
        output_fail(output, &error, true);
        self->is_abandoned = true;
    }
}

static void write_frame(StreamFeed *self, Job *job)
{
    for (size_t i = 0; self->joined && i < job->run->output_count; i++)
        if (!job->outputs[i].is_settled)
            append_frame(self, &self->joined[i], &job->outputs[i]);
    job_commit(job);
    job_report(job);
    self->is_abandoned |= run_is_stopping(job->run);
    if (self->is_abandoned)
        self->has_ended = true;
}

static void write_in_turn(Feed *feed, Job *job)
{
    StreamFeed *self = (StreamFeed *)feed;
    pthread_mutex_lock(&self->write_lock);
    while (self->frames_written + 1 != job->frame)
        pthread_cond_wait(&self->written, &self->write_lock);
    if (!self->is_abandoned)
        write_frame(self, job);
    self->frames_written++;
    pthread_cond_broadcast(&self->written);
    pthread_mutex_unlock(&self->write_lock);
}

static void close_joined_files(StreamFeed *self)
{
    Run *run = self->feed.run;
    for (size_t i = 0; self->joined && i < run->output_count; i++) {
        JoinedFile *joined = &self->joined[i];
        Error error;
        if (!self->is_abandoned && joined->has_frames &&
            outfile_commit(&joined->file, &error) == COMMIT_FAILED)
            run_fail(run, self->input->path, joined->name.text, &error);
        outfile_close(&joined->file);
    }
    free(self->joined);
}

static bool filter_frames(StreamFeed *self)
{
    const Run *run = self->feed.run;
    if (!run->naming.template.uses[FIELD_FRAME] &&
        !(self->joined = calloc(run->output_count, sizeof(JoinedFile))))
        return false;
    schedule(&self->feed, run->engine->settings.threads);
    close_joined_files(self);
    return self->has_ended;
}

static bool filter_input(StreamFeed *self)
{
    Run *run = self->feed.run;
    Error error;
    self->changed = input_examine(self->input);
    int fd = input_open(self->input, &error);
    if (fd >= 0)
        self->splitter = splitter_open(fd, false, &run->settings->read, &error);
    bool had_memory = true;
    if (self->splitter) {
        had_memory = filter_frames(self);
        splitter_close(self->splitter);
    } else {
        ++*self->outputs_seen;
        run_fail(run, self->input->path, NULL, &error);
    }
    if (fd >= 0)
        close(fd);
    return had_memory;
}

bool feed_streams(Run *run)
{
    size_t outputs_seen = 0;
    widen_pipe(STDOUT_FILENO);
    for (size_t i = 0; i < run->inputs.count && !run_is_stopping(run); i++) {
        StreamFeed self = {
            .feed = {.run = run,
                     .is_ordered = true,
                     .begin = read_frame,
                     .name = name_frame,
                     .deliver = write_in_turn},
            .input = &run->inputs.all[i],
            .outputs_seen = &outputs_seen,
            .write_lock = PTHREAD_MUTEX_INITIALIZER,
            .written = PTHREAD_COND_INITIALIZER,
        };
        if (!self.input->foreign && !filter_input(&self))
            return false;
    }
    run_expect(run, outputs_seen, true);
    return true;
}
