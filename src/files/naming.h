/* The names of outputs. */
#pragma once

#include "batch/batch.h"
#include "files/item.h"
#include "files/template.h"

typedef struct Naming {
    const BatchSettings *settings;
    Template template; /* uses no field unless there is -o */
} Naming;

/* What a name may depend on besides its input's name. Zeros where it is not known. */
typedef struct NameFacts {
    size_t size_index;
    size_t frame;
    Format input_format;
    size_t width, height;
} NameFacts;

/* Refuses, as usage errors, outputs whose names cannot be told apart. */
bool naming_init(Naming *naming, const BatchSettings *settings, Error *error);

/* Whether the item must be opened before its outputs have names. */
bool naming_needs_header(const Naming *naming, const Item *item);
void naming_output(const Naming *naming, const Item *item, const NameFacts *facts, Path *name);

/* The extension that all outputs have, if the command spells it out; else "". */
const char *naming_fixed_extension(const Naming *naming);
/* The folder that all outputs lie below, if the command spells it out; else empty. */
void naming_fixed_folder(const Naming *naming, Path *folder);
