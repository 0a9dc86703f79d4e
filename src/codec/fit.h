/* The search for the highest quality at which a file fits a limit. It encodes nothing itself. */
#pragma once

#include "codec/codec.h"

enum { LEAST_FIT_QUALITY = 5, MOST_QUALITY = 100 };

/* An encoding whose size is wanted. */
typedef struct FitTrial {
    int quality;
    bool is_sample; /* of the rows that core/coded.h's sample_row() gives, without metadata */
} FitTrial;

/*
 * Trials on a sample lead close to the answer, so that two of the whole image mostly settle it. The
 * trials depend on the sizes alone, so any device that encodes alike finds the same quality.
 */
typedef struct FitSearch {
    FitTrial trial; /* the next */
    size_t limit;
    int most_quality;
    size_t fixed_bytes;  /* that the metadata adds */
    double sample_scale; /* from a sample's size to the whole's; 0 to take no samples */
    int whole_trials;
    size_t sizes[2][MOST_QUALITY + 1]; /* of the whole and of the sample; 0 where not known */
} FitSearch;

typedef enum FitOutcome {
    FIT_GOES_ON,
    FIT_FOUND, /* at `trial.quality`, which has been tried */
    FIT_IMPOSSIBLE,
} FitOutcome;

void fit_begin(FitSearch *search, const WriteRequest *request, const Metadata *written);
/* Swaps the trial, which gave `bytes` and `other_bytes` more, into `best` if it is the best. */
void fit_keep_best(const FitSearch *search, Buffer *bytes, size_t other_bytes, Buffer *best);
/* Takes the size that the trial gave. */
FitOutcome fit_note(FitSearch *search, size_t size);
/* For FIT_IMPOSSIBLE. Returns false. */
bool fit_fail(const FitSearch *search, Error *error);

/* The same search over JPEG scans. For a device, see try_size() of core/backend.h. */
typedef struct CodedFit {
    FitSearch search;
    size_t frame_bytes[2]; /* what the whole file and the sample have besides their coded data */
    WriteSettings settings;
} CodedFit;

/* These two set the coding to try. If no quality fits it is CODED_NONE. */
void coded_fit_begin(CodedFit *fit, const WriteRequest *request, Coding *coding);
bool coded_fit_note(CodedFit *fit, const WriteRequest *request, size_t bytes, Coding *coding);
/* The request that the coded data is then written with. */
WriteRequest coded_fit_request(const CodedFit *fit, const WriteRequest *request);

/* Holds an image, or the frames of an animation, and encodes it with its format's own encoder. */
extern const struct Encoder fitting_encoder, fitting_frame_encoder;
/* Whether the request is for those. */
bool fit_is_searched(const WriteRequest *request);
