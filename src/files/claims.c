#include "files/claims.h"

#include <stdlib.h>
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
    bool skips = place.kind == PLACE_FILE &&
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

bool claims_create(Claims *claims, Inputs *inputs, size_t per_input, const OutputSettings *settings)
{
    size_t count = 0;
    *claims = (Claims){.settings = settings, .inputs = inputs, .per_input = per_input};
    return size_multiply(inputs->count, per_input, &count) &&
           (claims->all = calloc(count, sizeof(Claim)));
}

void claims_free(Claims *claims)
{
    key_set_destroy(&claims->input_files);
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
    claims_of(claims, input)[index] = input->foreign
                                          ? make_foreign_claim(memo, name)
                                          : make_claim(claims->settings, memo, name, input_time);
}

static bool refuse_collisions(Claims *claims, size_t claim_count)
{
    KeySet names;
    if (!key_set_create(&names, claim_count))
        return false;
    for (size_t i = 0; i < claim_count; i++) {
        Claim *claim = &claims->all[i];
        if (claim->kind == CLAIM_UNNAMED || claim->is_shared)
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

static bool may_hit_input(const Claims *claims, const Claim *claim)
{
    return claim->kind == CLAIM_WRITE && !key_equal(claim->file, (Key){0}) &&
           claims->settings->destination != DESTINATION_IN_PLACE;
}

static bool list_input_files(Claims *claims)
{
    if (claims->input_files.slots)
        return true;
    if (!key_set_create(&claims->input_files, claims->inputs->count))
        return false;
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
        if (!may_hit_input(claims, claim))
            continue;
        if (!list_input_files(claims))
            return false;
        if (key_set_has(&claims->input_files, claim->file))
            claim->kind = CLAIM_IS_INPUT;
    }
    return true;
}

bool claims_settle(Claims *claims, bool expects_late_ones)
{
    size_t count = claims->inputs->count * claims->per_input;
    return refuse_collisions(claims, count) && protect_inputs(claims, count) &&
           (!expects_late_ones || list_input_files(claims));
}

bool claims_have_work(const Claims *claims, const Input *input)
{
    for (size_t i = 0; i < claims->per_input; i++)
        if (claims_of(claims, input)[i].kind == CLAIM_WRITE)
            return true;
    return false;
}

Claim claims_add_late(const Claims *claims, const char *name, struct timespec input_time)
{
    FolderMemo memo;
    folder_memo_clear(&memo);
    Claim claim = make_claim(claims->settings, &memo, name, input_time);
    if (may_hit_input(claims, &claim) && key_set_has(&claims->input_files, claim.file))
        claim.kind = CLAIM_IS_INPUT;
    return claim;
}
