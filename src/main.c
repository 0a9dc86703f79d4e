#include <errno.h>
#include <stdio.h>

#include "cli/actions.h"
#include "cli/message.h"
#include "cli/process.h"
#include "resident/client.h"
#include "resident/server.h"

static Outcome run(const Command *command)
{
    switch (command->action) {
    case ACTION_INFO:
        return print_info(command);
    case ACTION_LIST_DEVICES:
        return list_devices();
    case ACTION_SELF_TEST:
        return self_test(command);
    case ACTION_RESIDENT_STOP:
        resident_stop();
        return OUTCOME_DONE;
    case ACTION_HELP:
        return print_help();
    case ACTION_VERSION:
        return print_version();
    case ACTION_FILTER:
        break;
    }
    return filter_images(command);
}

/* The one check of everything that was printed. */
static Outcome flush_output(Outcome outcome)
{
    if (!ferror(stdout))
        errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return outcome;
    Error error;
    error_set_errno(&error, "cannot write", errno ? errno : EIO);
    message(output_name("-"), "%s", error.text);
    return outcome == OUTCOME_DONE ? OUTCOME_FAILURES : outcome;
}

int main(int argc, char **argv)
{
    if (!process_prepare())
        return OUTCOME_FAILURES;
    if (resident_is_named(argv[0]))
        process_exit((int)serve_as_resident());

    Command command;
    Error error;
    Outcome outcome = OUTCOME_USAGE;
    if (command_parse(&command, argc, argv, &error))
        outcome = flush_output(run(&command));
    else
        message(NULL, "%s", error.text);
    command_free(&command);
    process_exit((int)outcome);
}
