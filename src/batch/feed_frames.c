/*
 * A file's frames are read and joined one at a time, so workers take a file each while there are
 * enough, and share the frames of the rest. A finished frame never waits for an earlier one: it is
 * left for the worker that finishes that.
 */
#include <stdlib.h>

#include "batch/feeds.h"
#include "batch/scheduler.h"
#include "batch/sequence.h"

/* For the frames of one file that are read and not yet joined. */
#define WINDOW_BYTES (256 * MIB)
/* Canvases and the like, as a number of frames. */
enum { FRAMES_FOR_CODECS = 6 };

typedef struct OpenFile OpenFile;

typedef struct FrameSlot {
    SequenceFrame frame; /* first, so that it converts back */
    OpenFile *file;
    bool is_finished;
} FrameSlot;

struct OpenFile {
    OpenFile *next;
    Sequence *sequence;
    size_t bytes;
    size_t begun, joined; /* frames */
    bool is_reading, is_joining, has_ended;
    JoinedPart *parts;
    size_t window;
    FrameSlot slots[];
};

typedef struct FrameFeed {
    Feed feed;
    size_t workers;
    pthread_mutex_t lock; /* of all below, and of the files' counts and flags */
    pthread_cond_t changed;
    size_t next_input;
    OpenFile *files;
    size_t file_count;    /* with those that are being opened or closed */
    size_t opening_count; /* those that are being opened */
    size_t bytes;
} FrameFeed;

static Input *peek_input(FrameFeed *self)
{
    const Run *run = self->feed.run;
    for (; self->next_input < run->inputs.count && !run_is_stopping(run); self->next_input++)
        if (run->inputs.all[self->next_input].is_deferred)
            return &run->inputs.all[self->next_input];
    return NULL;
}

static OpenFile *make_file(FrameFeed *self, Sequence *sequence)
{
    size_t outputs = self->feed.run->output_count;
    size_t frame_bytes = size_max(sequence_frame_bytes(sequence), 1);
    size_t window_bytes = size_min(WINDOW_BYTES, self->feed.run->engine->budget.limit / 4);
    size_t window = size_max(size_min(2 * self->workers, window_bytes / frame_bytes), 1);
    OpenFile *file = calloc(1, sizeof *file + window * sizeof(FrameSlot));
    if (!file || !(file->parts = calloc(window * outputs, sizeof(JoinedPart)))) {
        free(file);
        return NULL;
    }
    file->sequence = sequence;
    file->bytes = (window + FRAMES_FOR_CODECS) * frame_bytes;
    file->window = window;
    for (size_t i = 0; i < window; i++)
        file->slots[i] = (FrameSlot){.frame.parts = file->parts + i * outputs, .file = file};
    return file;
}

/* There are never more files than workers, so while one waits here another serves each open file. */
static OpenFile *open_file(FrameFeed *self, Input *input)
{
    self->next_input++;
    self->file_count++;
    self->opening_count++;
    pthread_mutex_unlock(&self->lock);
    Sequence *sequence = sequence_open(self->feed.run, input);
    OpenFile *file = sequence ? make_file(self, sequence) : NULL;
    if (sequence && !file)
        sequence_close(sequence);
    pthread_mutex_lock(&self->lock);
    while (file && self->bytes > 0 &&
           self->bytes + file->bytes > self->feed.run->engine->budget.limit / 2)
        pthread_cond_wait(&self->changed, &self->lock);
    self->opening_count--;
    self->file_count -= !file;
    if (file) {
        self->bytes += file->bytes;
        file->next = self->files;
        self->files = file;
    }
    pthread_cond_broadcast(&self->changed);
    return file;
}

static void close_file(FrameFeed *self, OpenFile *file)
{
    OpenFile **link = &self->files;
    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    pthread_mutex_unlock(&self->lock);
    sequence_close(file->sequence);
    pthread_mutex_lock(&self->lock);
    self->file_count--;
    self->bytes -= file->bytes;
    free(file->parts);
    free(file);
    pthread_cond_broadcast(&self->changed);
}

/* A new file, or else the least busy one that has room for a frame. NULL at the end. */
static OpenFile *choose_file(FrameFeed *self)
{
    for (;;) {
        Input *input = peek_input(self);
        OpenFile *best = NULL;
        if (input && self->file_count < self->workers) {
            if ((best = open_file(self, input)))
                return best;
            continue;
        }
        bool has_more = input || self->opening_count > 0;
        for (OpenFile *file = self->files; file; file = file->next) {
            size_t busy = file->begun - file->joined;
            has_more |= !file->has_ended;
            if (!file->has_ended && !file->is_reading && busy < file->window &&
                (!best || busy < best->begun - best->joined))
                best = file;
        }
        if (best || !has_more)
            return best;
        pthread_cond_wait(&self->changed, &self->lock);
    }
}

static bool begin_frame(Feed *feed, Job *job)
{
    FrameFeed *self = (FrameFeed *)feed;
    pthread_mutex_lock(&self->lock);
    OpenFile *file = choose_file(self);
    if (file) {
        FrameSlot *slot = &file->slots[file->begun++ % file->window];
        file->is_reading = true;
        pthread_mutex_unlock(&self->lock);
        bool has_more = sequence_begin_frame(file->sequence, &slot->frame, job);
        pthread_mutex_lock(&self->lock);
        file->is_reading = false;
        file->has_ended |= !has_more;
        pthread_cond_broadcast(&self->changed);
    }
    pthread_mutex_unlock(&self->lock);
    return file != NULL;
}

static void name_frame(Feed *feed, Job *job)
{
    sequence_name_frame(job);
}

static void join_finished_frames(FrameFeed *self, OpenFile *file)
{
    file->is_joining = true;
    for (FrameSlot *slot; (slot = &file->slots[file->joined % file->window])->is_finished;) {
        pthread_mutex_unlock(&self->lock);
        bool wants_more = sequence_join_frame(&slot->frame);
        pthread_mutex_lock(&self->lock);
        slot->is_finished = false;
        file->joined++;
        file->has_ended |= !wants_more;
        pthread_cond_broadcast(&self->changed);
    }
    file->is_joining = false;
    if (file->has_ended && file->joined == file->begun)
        close_file(self, file);
}

static void deliver_frame(Feed *feed, Job *job)
{
    FrameFeed *self = (FrameFeed *)feed;
    FrameSlot *slot = (FrameSlot *)sequence_take_frame(job);
    pthread_mutex_lock(&self->lock);
    slot->is_finished = true;
    if (!slot->file->is_joining)
        join_finished_frames(self, slot->file);
    pthread_mutex_unlock(&self->lock);
}

bool feed_frames(Run *run)
{
    FrameFeed self = {
        .feed = {.run = run, .begin = begin_frame, .name = name_frame, .deliver = deliver_frame},
        .workers = run->settings->dry_run ? 1 : run->engine->settings.threads,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (peek_input(&self))
        schedule(&self.feed, self.workers);
    return !peek_input(&self);
}
