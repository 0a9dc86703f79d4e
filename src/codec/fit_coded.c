/* The search of fit.h, where the trials are of coded data alone. */
#include "codec/fit.h"
#include "codec/metadata/output.h"

typedef struct CountingSink {
    ByteSink sink;
    size_t size;
} CountingSink;

static bool count_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    ((CountingSink *)sink)->size += size;
    return true;
}

WriteRequest coded_fit_request(const CodedFit *fit, const WriteRequest *request)
{
    WriteRequest fitted = *request;
    fitted.settings = &fit->settings;
    return fitted;
}

static void set_coding(CodedFit *fit, const WriteRequest *request, Coding *coding)
{
    fit->settings.quality = fit->search.trial.quality;
    WriteRequest fitted = coded_fit_request(fit, request);
    writer_coding(&fitted, CODED_JPEG, coding);
    coding->jpeg.is_sample = fit->search.trial.is_sample;
}

void coded_fit_begin(CodedFit *fit, const WriteRequest *request, Coding *coding)
{
    fit->settings = *request->settings;
    WriteRequest empty = *request;
    empty.outcome = NULL;
    Metadata metadata;
    Error unused;
    bool ok = metadata_for_output(&metadata, &empty, &unused);
    fit_begin(&fit->search, request, &metadata);
    metadata_free(&metadata);
    for (size_t is_sample = 0; is_sample < 2; is_sample++) {
        CountingSink counter = {{count_bytes}, 0};
        empty.bytes = &counter.sink;
        empty.metadata = is_sample ? NULL : request->metadata;
        ok = ok && write_coded(&empty, &(CodedPiece){.is_first = true, .is_last = true}, &unused);
        fit->frame_bytes[is_sample] = counter.size;
    }
    if (ok)
        set_coding(fit, request, coding);
    else
        coding->format = CODED_NONE;
}

bool coded_fit_note(CodedFit *fit, const WriteRequest *request, size_t bytes, Coding *coding)
{
    FitSearch *search = &fit->search;
    FitOutcome outcome = fit_note(search, bytes + fit->frame_bytes[search->trial.is_sample]);
    set_coding(fit, request, coding);
    if (outcome == FIT_IMPOSSIBLE)
        coding->format = CODED_NONE;
    if (outcome == FIT_FOUND && request->outcome) {
        request->outcome->quality = search->trial.quality;
        request->outcome->bytes = search->sizes[0][search->trial.quality];
    }
    return outcome == FIT_GOES_ON && coding->format != CODED_NONE;
}
