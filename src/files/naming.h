/* The names of outputs. */
#pragma once

#include "codec/codec.h"
#include "files/inputs/input.h"
#include "files/template.h"
#include "plan/recipe.h"

typedef enum Destination {
    DESTINATION_SINGLE, /* `target` is OUT, or "-" */
    DESTINATION_DIRECTORY,
    DESTINATION_TEMPLATE,
    DESTINATION_IN_PLACE,
} Destination;

typedef struct OutputSettings {
    Destination destination;
    const char *target;
    const Format *formats[MAX_FORMATS];
    size_t format_count; /* 0: by the output's extension, else the input's format */
    bool no_clobber, update, no_backup, preserves_times;
    bool are_archives;    /* which keep their extension, whatever formats they hold */
    const char *report;   /* or NULL */
    bool is_last_operand; /* `target` is, so a wildcard may have put it there */
} OutputSettings;

typedef struct Naming {
    const OutputSettings *settings;
    const Resize *sizes; /* or NULL */
    Template template;   /* uses no field unless there is -o */
} Naming;

/* What a name may depend on besides its input's name. Zeros where it is not known. */
typedef struct NameFacts {
    size_t size_index;
    const Format *format; /* one of the settings' */
    size_t frame;
    const Format *input_format;
    size_t width, height;
} NameFacts;

/* Refuses, as usage errors, outputs whose names cannot be told apart. */
bool naming_init(Naming *naming, const OutputSettings *settings, const Recipe *recipe,
                 bool is_stream, Error *error);

/* Whether a name has the output's width or height in it. */
bool naming_uses_size(const Naming *naming);
/* Whether the input must be opened before its outputs have names. */
bool naming_needs_header(const Naming *naming, const Input *input);
void naming_output(const Naming *naming, const Input *input, const NameFacts *facts, Path *name);

/* Equal for two inputs whose outputs could get one name, given the right numbers and formats. */
Key naming_pattern(const Naming *naming, const Input *input);

/* The extension that all outputs have, if the command spells it out; else "". */
const char *naming_fixed_extension(const Naming *naming);
/* The folder that all outputs lie below, if the command spells it out; else empty. */
void naming_fixed_folder(const Naming *naming, Path *folder);
