#include "files/rivals.h"

#include <stdlib.h>

bool rivals_find(Inputs *inputs, const Naming *naming)
{
    bool has_unknowns = naming->template.uses[FIELD_FRAME];
    for (size_t i = 0; !has_unknowns && i < inputs->count; i++)
        has_unknowns = inputs->all[i].foreign && naming_needs_header(naming, &inputs->all[i]);
    if (!has_unknowns || inputs->count < 2)
        return true;
    KeySet set;
    Key *patterns = calloc(inputs->count, sizeof *patterns);
    if (!patterns || !key_set_create(&set, inputs->count)) {
        free(patterns);
        return false;
    }
    for (size_t i = 0; i < inputs->count; i++) {
        Input *input = &inputs->all[i];
        patterns[i] = naming_pattern(naming, input);
        Input *first = &inputs->all[key_set_add(&set, &patterns[i]) - patterns];
        if (first == input || input->error != 0 || first->error != 0)
            continue;
        input->has_rivals = first->has_rivals = true;
        input->foreign = first->foreign;
    }
    key_set_destroy(&set);
    free(patterns);
    return true;
}
