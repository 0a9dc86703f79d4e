/*
 * An input that holds many images: an animation, a TIFF's pages or an archive. Its parts are read
 * in turn, filtered side by side as jobs of their own, and joined in turn.
 */
#pragma once

#include "batch/job.h"

/* A kind's own structs start with these two. */
typedef struct Container {
    size_t bytes;      /* about the memory that it takes beside its parts */
    size_t most_parts; /* from when they are read until they are joined */

    /* The feed's. */
    struct Container *next;
    struct Part *oldest, *newest;
    size_t parts;
    bool is_reading, is_joining, is_paused, has_ended;
} Container;

typedef struct Part {
    size_t bytes;
    bool is_last;
    bool pauses; /* nothing more is read until it is joined */

    /* The feed's. */
    Container *container;
    struct Part *next;
    bool is_finished;
} Part;

typedef struct ContainerKind {
    /* If there is nothing to do, it reports that and gives NULL. */
    Container *(*open)(Run *run, Input *input, size_t workers);
    /* Reads the next part and begins the job on it. NULL if memory is short. */
    Part *(*begin)(Container *container, Job *job);
    /* From any thread: a Feed's name(), and its deliver(), which also ends the job. */
    void (*name)(Job *job);
    void (*take)(Job *job);
    /* Frees the part. False if no more are to be read. */
    bool (*join)(Part *part);
    /* Commits and reports what is left. */
    void (*close)(Container *container);
    bool has_coded_parts; /* which a GPU would rather take in groups */
} ContainerKind;

extern const ContainerKind sequence_kind, archive_kind;

/* False, naming the library, if archives cannot be used. */
bool archive_check(Error *error);

/* Whether an open job has an output that is to keep more than the first frame. */
bool job_wants_frames(const Job *job);

/* Schedules the deferred inputs. False if memory was short. */
bool feed_containers(Run *run, const ContainerKind *kind);
