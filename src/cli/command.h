/* A command line, understood. */
#pragma once

#include "batch/batch.h"

typedef enum Action {
    ACTION_FILTER,
    ACTION_INFO,
    ACTION_LIST_DEVICES,
    ACTION_SELF_TEST,
    ACTION_RESIDENT_STOP,
    ACTION_HELP,
    ACTION_VERSION,
} Action;

typedef enum Chatter { CHATTER_NORMAL, CHATTER_PROGRESS, CHATTER_QUIET } Chatter;

typedef struct Command {
    Action action;
    BatchSettings batch;
    EngineSettings engine; /* `threads` is 0 for the default, and the machine's part is unset */
    const char *report;    /* or NULL */
    Chatter chatter;
    bool verbose, shows_time;
    char **operands; /* owned; `batch` points into it */
} Command;

/*
 * Fails with a usage error. `command` points into `argv`, and needs command_free() after a failure
 * too.
 */
bool command_parse(Command *command, int argc, char **argv, Error *error);
void command_free(Command *command);
