#include "files/claims.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "files/place.h"

void folder_memo_clear(FolderMemo *memo)
{
    path_truncate(&memo->spelling, 0);
}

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

/* Outputs are not synced, so one written just before the machine went down may be empty. */
static bool is_left_by_power_cut(const struct stat *status)
{
    struct timespec uptime;
    return status->st_size == 0 && clock_gettime(CLOCK_BOOTTIME, &uptime) == 0 &&
           status->st_mtim.tv_sec < time(NULL) - uptime.tv_sec;
}

static Claim make_claim(const OutputSettings *settings, FolderMemo *memo, const char *name,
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
    bool skips = place.kind == PLACE_FILE && !is_left_by_power_cut(&place.status) &&
                 (settings->no_clobber ||
                  (settings->update && is_up_to_date(place.status.st_mtim, input_time)));
    return (Claim){
        .name = key_of_text(memo->key, path_base(name)),
        .file = S_ISREG(place.status.st_mode) ? key_of_file(&place.status) : (Key){0},
        .error = place.error,
        .kind = skips ? CLAIM_SKIP : CLAIM_WRITE,
        .place = place.kind,
        .is_link = place.is_link,
        .is_shared = S_ISCHR(place.status.st_mode),
    };
}

/* Another shard's output takes its name, as in a run without shards, but is not looked at. */
static Claim make_foreign_claim(FolderMemo *memo, const char *name)
{
    recall_folder(memo, name);
    return (Claim){.name = key_of_text(memo->key, path_base(name)), .kind = CLAIM_SKIP};
}

bool claims_create(Claims *claims, Inputs *inputs, size_t per_input,
                   const InputSettings *input_settings, const OutputSettings *settings)
{
    size_t count = 0;
    *claims = (Claims){.settings = settings,
                       .inputs = inputs,
                       .per_input = per_input,
                       .input_settings = input_settings,
                       .late_lock = PTHREAD_MUTEX_INITIALIZER};
    struct stat report;
    if (settings->report && stat(settings->report, &report) == 0 && S_ISREG(report.st_mode)) {
        claims->report = key_of_file(&report);
        claims->report_has_bytes = report.st_size > 0;
    }
    return size_multiply(inputs->count, per_input, &count) &&
           (claims->all = calloc(count, sizeof(Claim)));
}

void claims_free(Claims *claims)
{
    key_set_destroy(&claims->input_files);
    tdestroy(claims->late_names, free);
    free(claims->all);
}

Claim *claims_of(const Claims *claims, const Input *input)
{
    return claims->all + (size_t)(input - claims->inputs->all) * claims->per_input;
}

void claims_add(Claims *claims, FolderMemo *memo, const Input *input, size_t index,
                const char *name, struct timespec input_time)
{
    ASSERT(index < claims->per_input);
    Claim *claim = &claims_of(claims, input)[index];
    *claim = input->foreign ? make_foreign_claim(memo, name)
                            : make_claim(claims->settings, memo, name, input_time);
    bool is_in_place = claims->settings->destination == DESTINATION_IN_PLACE;
    claim->is_replacement = is_in_place && strcmp(name, input->path) == 0;
    claim->yields = input->yields || (is_in_place && !claim->is_replacement);
}

static bool refuse_collisions(Claims *claims, size_t claim_count)
{
    KeySet names;
    if (!key_set_create(&names, claim_count))
        return false;
    for (size_t turn = 0; turn < 2 * claim_count; turn++) {
        Claim *claim = &claims->all[turn < claim_count ? turn : turn - claim_count];
        if (claim->kind == CLAIM_UNNAMED || claim->is_shared ||
            claim->yields != (turn >= claim_count))
            continue;
        const Claim *first = (const Claim *)key_set_add(&names, &claim->name);
        if (first == claim)
            continue;
        size_t rival = (size_t)(first - claims->all) / claims->per_input;
        claim->kind = CLAIM_TAKEN;
        claim->rival = claims->inputs->all[rival].path;
    }
    key_set_destroy(&names);
    return true;
}

static bool may_hit_input(const Claim *claim)
{
    return claim->kind == CLAIM_WRITE && !key_equal(claim->file, (Key){0}) &&
           !claim->is_replacement;
}

static void protect_files(const Claims *claims, Claim *claim)
{
    if (key_set_has(&claims->input_files, claim->file))
        claim->kind = CLAIM_IS_INPUT;
    else if (key_equal(claim->file, claims->report))
        claim->kind = CLAIM_IS_REPORT;
}

static bool list_input_files(Claims *claims)
{
    if (claims->input_files.slots)
        return true;
    const InputSettings *settings = claims->input_settings;
    if (!key_set_create(&claims->input_files, claims->inputs->count + settings->side_file_count))
        return false;
    for (size_t i = 0; i < settings->side_file_count; i++)
        key_set_add(&claims->input_files, &settings->side_files[i]);
    for (size_t i = 0; i < claims->inputs->count; i++) {
        Input *input = &claims->inputs->all[i];
        if (input->foreign)
            input_examine(input);
        if (input->regular)
            key_set_add(&claims->input_files, &input->file);
    }
    return true;
}

static bool protect_inputs(Claims *claims, size_t claim_count)
{
    for (size_t i = 0; i < claim_count; i++) {
        Claim *claim = &claims->all[i];
        if (!may_hit_input(claim))
            continue;
        if (!list_input_files(claims))
            return false;
        protect_files(claims, claim);
    }
    return true;
}

bool claims_settle(Claims *claims, bool expects_late_ones)
{
    size_t count = claims->inputs->count * claims->per_input;
    return refuse_collisions(claims, count) && protect_inputs(claims, count) &&
           (!expects_late_ones || list_input_files(claims));
}

bool claims_report_is_input(const Claims *claims)
{
    if (key_equal(claims->report, (Key){0}))
        return false;
    for (size_t i = 0; i < claims->inputs->count; i++) {
        Input *input = &claims->inputs->all[i];
        if (input->foreign && claims->report_has_bytes)
            input_examine(input);
        if (input->regular && key_equal(input->file, claims->report))
            return true;
    }
    return false;
}

bool claims_have_work(const Claims *claims, const Input *input)
{
    for (size_t i = 0; i < claims->per_input; i++)
        if (claims_of(claims, input)[i].kind == CLAIM_WRITE)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key));
}

static void take_late_name(Claims *claims, const Input *input, Claim *claim)
{
    Claim *own = malloc(sizeof *own);
    if (own)
        *own = (Claim){.name = claim->name, .rival = input->path};
    pthread_mutex_lock(&claims->late_lock);
    void *node = own ? tsearch(own, &claims->late_names, compare_names) : NULL;
    const Claim *first = node ? *(Claim **)node : NULL;
    pthread_mutex_unlock(&claims->late_lock);
    if (!first)
        claim->error = ENOMEM;
    else if (first->rival != input->path)
        *claim = (Claim){.kind = CLAIM_TAKEN, .rival = first->rival};
    if (first != own)
        free(own);
}

Claim claims_add_late(Claims *claims, const Input *input, size_t index, const char *name,
                      struct timespec input_time)
{
    const Claim *early = &claims_of(claims, input)[index];
    if (early->kind == CLAIM_TAKEN)
        return *early;
    FolderMemo memo;
    folder_memo_clear(&memo);
    Claim claim = make_claim(claims->settings, &memo, name, input_time);
    claim.is_replacement = early->is_replacement;
    if (may_hit_input(&claim))
        protect_files(claims, &claim);
    if (input->has_rivals && !claim.is_shared)
        take_late_name(claims, input, &claim);
    return claim;
}
