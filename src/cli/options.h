/* The table of options, from which both the parser and --help are made. */
#pragma once

#include "cli/command.h"

/* A list of these ends with a NULL name. */
typedef struct Choice {
    const char *name;
    int value;
} Choice;

/* A command while its options are read. */
typedef struct Draft {
    Command command;
    Kernel first_kernel;   /* takes a --divisor, --bias or --abs that comes before any kernel */
    Overlay first_overlay; /* likewise for the options of an overlay */
    bool kernel_is_stdin;
    bool sets_metadata; /* --metadata replaced the default, rather than changing it */
} Draft;

#define DEFAULT_OVERLAY ((Overlay){.gravity = {ALIGN_END, ALIGN_END}, .opacity = 1})

typedef struct Option Option;

typedef struct Argument {
    const Option *option;
    const char *text; /* NULL if it was given none */
    int value;        /* of the choice that was named, else the option's own */
} Argument;

struct Option {
    const char *name;
    char letter;            /* or '\0' */
    const char *value_name; /* NULL if it takes no argument; "[=...]" if that is optional */
    const char *help;       /* followed by the choices, if there are any */
    /* An error says what was expected; the caller adds the option and its argument. */
    bool (*apply)(Draft *draft, const Argument *argument, Error *error);
    size_t field; /* an offset in Command, for an `apply` that serves many options */
    const Choice *choices;
    int value;
    const char *heading; /* on the first option of each part of --help */
};

enum { MAX_OPTIONS = 128 };

extern const Option OPTIONS[];
extern const size_t OPTION_COUNT;
extern const Choice GRAVITIES[];

static inline bool has_optional_value(const Option *option)
{
    return option->value_name && option->value_name[0] == '[';
}

/* The first `length` bytes of `name` must be all of a long name. NULL if they are not. */
const Option *option_named(const char *name, size_t length);
bool option_apply(const Option *option, const char *text, Draft *draft, Error *error);

bool find_choice(const Choice *choices, const char *text, int *value, Error *error);
/* As "a, b or c". */
void list_choices(const Choice *choices, char *text, size_t size);
