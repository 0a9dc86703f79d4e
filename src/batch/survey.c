#include "batch/survey.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "batch/job.h"
#include "engine/machine.h"

/* Looking at this many files takes longer than starting a thread. */
enum { FILES_PER_SHARE = 128 };

/* The folder of the last output, since most outputs lie beside the one before. */
typedef struct FolderMemo {
    Path spelling, canonical;
    bool is_detour; /* as missing/.., which leads somewhere only once it is made */
    Key key;
} FolderMemo;

static void recall_folder(FolderMemo *memo, const char *name)
{
    Path folder;
    path_folder(&folder, name);
    if (strcmp(folder.text, memo->spelling.text) == 0)
        return;
    path_set(&memo->spelling, folder.text, folder.length);
    path_canonical_folder(&memo->canonical, folder.text);
    memo->is_detour = strstr(folder.text, "..") && access(folder.text, F_OK) != 0;
    memo->key = key_of_text(key_of_text((Key){0}, memo->canonical.text), "/");
}

static bool is_up_to_date(struct timespec output, struct timespec input)
{
    return output.tv_sec != input.tv_sec ? output.tv_sec > input.tv_sec
                                         : output.tv_nsec >= input.tv_nsec;
}

static Claim make_claim(const BatchSettings *settings, FolderMemo *memo, const char *name,
                        struct timespec input_time)
{
    Place place;
    recall_folder(memo, name);
    if (!memo->is_detour) {
        place_examine(&place, name);
    } else {
        Path eventual;
        path_set(&eventual, memo->canonical.text, memo->canonical.length);
        path_join(&eventual, path_base(name), strlen(path_base(name)));
        place_examine(&place, eventual.text);
    }
    if (place.is_link) {
        name = place.target.text;
        recall_folder(memo, name);
    }
    bool skips = place.kind == PLACE_FILE &&
                 (settings->no_clobber ||
                  (settings->update && is_up_to_date(place.status.st_mtim, input_time)));
    return (Claim){
        .name = key_of_text(memo->key, path_base(name)),
        .file = S_ISREG(place.status.st_mode) ? key_of_file(&place.status) : (Key){0},
        .error = place.error,
        .verdict = skips ? VERDICT_SKIP : VERDICT_WRITE,
        .kind = place.kind,
        .is_link = place.is_link,
        .is_shared = S_ISCHR(place.status.st_mode),
    };
}

/* Another shard's output takes its name, as in a run without shards, but is not looked at. */
static Claim make_foreign_claim(FolderMemo *memo, const char *name)
{
    recall_folder(memo, name);
    return (Claim){.name = key_of_text(memo->key, path_base(name)), .verdict = VERDICT_SKIP};
}

static Claim *claims_of(const Survey *survey, const Item *item)
{
    return survey->claims + (size_t)(item - survey->inputs->items) * survey->run->output_count;
}

static void examine(Survey *survey, Job *job, FolderMemo *memo, Item *item)
{
    const Run *run = survey->run;
    const BatchSettings *settings = run->settings;
    struct timespec time = item->foreign ? (struct timespec){0} : item_examine(item);
    if (!item->foreign && !item->regular && item->error == 0 &&
        settings->destination == DESTINATION_IN_PLACE)
        item->error = ESPIPE;
    bool needs_header = naming_needs_header(&run->naming, item) && !settings->stream;
    if (item->error != 0 || (item->foreign && needs_header))
        return;
    job_begin(job, item, 0);
    if (!needs_header || (job_load(job, 0) && job_plan(job)))
        job_name(job);
    for (size_t i = 0; i < run->output_count; i++) {
        const char *name = job->products[i].name.text;
        if (!job->products[i].is_settled)
            claims_of(survey, item)[i] = item->foreign ? make_foreign_claim(memo, name)
                                                       : make_claim(settings, memo, name, time);
    }
    job_end(job);
}

typedef struct Sweep {
    Survey *survey;
    size_t share;
    atomic_size_t next;
} Sweep;

static void *sweep_items(void *context)
{
    Sweep *sweep = context;
    const Inputs *inputs = sweep->survey->inputs;
    Job *job = job_create(sweep->survey->run);
    FolderMemo memo;
    path_truncate(&memo.spelling, 0);
    for (size_t first;
         job && (first = atomic_fetch_add(&sweep->next, sweep->share)) < inputs->count;)
        for (size_t i = first; i < size_min(first + sweep->share, inputs->count); i++)
            examine(sweep->survey, job, &memo, &inputs->items[i]);
    job_destroy(job);
    return NULL;
}

static bool examine_all(Survey *survey)
{
    const Inputs *inputs = survey->inputs;
    bool opens_files = naming_needs_header(&survey->run->naming, &inputs->items[0]);
    Sweep sweep = {.survey = survey, .share = opens_files ? 1 : FILES_PER_SHARE};
    size_t shares = size_divide_up(inputs->count, sweep.share);
    machine_run_threads(size_min(survey->run->threads, shares), sweep_items, &sweep);
    return sweep.next >= inputs->count;
}

static bool refuse_collisions(Survey *survey, size_t claim_count)
{
    KeySet names;
    if (!key_set_create(&names, claim_count))
        return false;
    for (size_t i = 0; i < claim_count; i++) {
        Claim *claim = &survey->claims[i];
        if (claim->verdict == VERDICT_UNNAMED || claim->is_shared)
            continue;
        const Claim *first = (const Claim *)key_set_add(&names, &claim->name);
        if (first == claim)
            continue;
        size_t rival = (size_t)(first - survey->claims) / survey->run->output_count;
        claim->verdict = VERDICT_TAKEN;
        claim->rival = survey->inputs->items[rival].path;
    }
    key_set_destroy(&names);
    return true;
}

static bool may_hit_input(const Survey *survey, const Claim *claim)
{
    return claim->verdict == VERDICT_WRITE && !key_equal(claim->file, (Key){0}) &&
           survey->run->settings->destination != DESTINATION_IN_PLACE;
}

static bool list_input_files(Survey *survey)
{
    if (survey->input_files.slots)
        return true;
    if (!key_set_create(&survey->input_files, survey->inputs->count))
        return false;
    for (size_t i = 0; i < survey->inputs->count; i++) {
        Item *item = &survey->inputs->items[i];
        if (item->foreign)
            item_examine(item);
        if (item->regular)
            key_set_add(&survey->input_files, &item->file);
    }
    return true;
}

static bool protect_inputs(Survey *survey, size_t claim_count)
{
    for (size_t i = 0; i < claim_count; i++) {
        Claim *claim = &survey->claims[i];
        if (!may_hit_input(survey, claim))
            continue;
        if (!list_input_files(survey))
            return false;
        if (key_set_has(&survey->input_files, claim->file))
            claim->verdict = VERDICT_IS_INPUT;
    }
    return !survey->run->settings->stream || list_input_files(survey);
}

bool survey_take(Survey *survey, Run *run, Inputs *inputs, Error *error)
{
    *survey = (Survey){.run = run, .inputs = inputs};
    size_t claim_count = 0;
    if (inputs->count == 0)
        return true;
    return (size_multiply(inputs->count, run->output_count, &claim_count) &&
            (survey->claims = calloc(claim_count, sizeof(Claim))) && examine_all(survey) &&
            refuse_collisions(survey, claim_count) && protect_inputs(survey, claim_count)) ||
           FAIL_MEMORY(error);
}

void survey_free(Survey *survey)
{
    key_set_destroy(&survey->input_files);
    free(survey->claims);
}

const Claim *survey_claims(const Survey *survey, const Item *item)
{
    return claims_of(survey, item);
}

bool survey_has_work(const Survey *survey, const Item *item)
{
    for (size_t i = 0; i < survey->run->output_count; i++)
        if (claims_of(survey, item)[i].verdict == VERDICT_WRITE)
            return true;
    return false;
}

Claim survey_claim_late(const Survey *survey, const char *name, struct timespec input_time)
{
    FolderMemo memo;
    path_truncate(&memo.spelling, 0);
    Claim claim = make_claim(survey->run->settings, &memo, name, input_time);
    if (may_hit_input(survey, &claim) && key_set_has(&survey->input_files, claim.file))
        claim.verdict = VERDICT_IS_INPUT;
    return claim;
}
