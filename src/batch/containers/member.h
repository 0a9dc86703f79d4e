/* A member of an archive, from when it is read until it is written or left out. */
#pragma once

#include "batch/job.h"
#include "files/tar.h"

/* What became of one output of an image, kept until it can be told. */
typedef struct MemberOutput {
    Result result;
    Error message; /* its error or its warning */
    CachedPlan *plan;
    double *pass_ms;
    char *name; /* in the new archive */
    Buffer bytes;
} MemberOutput;

typedef struct Member {
    struct Member *next;
    TarEntry *entry;
    char *name;
    Buffer data;    /* of one that is copied */
    bool is_unread; /* it is too large to hold, and its data is still in the archive */
    bool is_image;
    Input input;            /* of an image; named ARCHIVE:MEMBER */
    MemberOutput outputs[]; /* of an image */
} Member;

/* Takes over the entry, unless memory is short. */
Member *member_create(const Run *run, const char *archive, TarEntry *entry);
void member_destroy(const Run *run, Member *member);
size_t member_bytes(const Run *run, const Member *member);

/* Of the name: up to the first dot of its last part. WebDataset makes a sample of such members. */
Key member_sample(const Member *member);
/* With the format's extension, if the name has one of an image; or NULL if memory is short. */
char *member_rename(const char *name, const Format *format);

/* Takes the outputs of an image's job. */
void member_take(Member *member, Job *job);
