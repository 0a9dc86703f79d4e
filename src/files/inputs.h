/* Finds the inputs: operands, lists of names and folders. */
#pragma once

#include "files/naming.h"

typedef struct Inputs {
    Item *items;
    size_t count;
} Inputs;

/*
 * A folder that cannot be read is an item with an error. Failures are usage errors. `naming` tells
 * which folders hold outputs, and may be NULL. The list is to be freed in any case.
 */
bool inputs_find(Inputs *inputs, const BatchSettings *settings, const Naming *naming, Error *error);
void inputs_free(Inputs *inputs);
