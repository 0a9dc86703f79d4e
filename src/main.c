#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/actions.h"
#include "cli/message.h"
#include "cuda/gpu.h"

/*
 * If a standard stream is closed, the next file to be opened would take its number, and messages
 * would end up in an image. Opened the wrong way round, the stand-in still fails when it is used.
 */
static bool occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return false;
    }
    return true;
}

static Outcome run(const Command *command)
{
    switch (command->action) {
    case ACTION_INFO:
        return print_info(command);
    case ACTION_LIST_DEVICES:
        return list_devices();
    case ACTION_SELF_TEST:
        return self_test(command);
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
    gpu_prepare_process();
    /* A line is one write, so that processes that share a log do not cut into each other's. */
    if (!occupy_standard_streams() || setvbuf(stderr, NULL, _IOLBF, BUFSIZ) != 0)
        return OUTCOME_FAILURES;

    Command command;
    Error error;
    Outcome outcome = OUTCOME_USAGE;
    if (command_parse(&command, argc, argv, &error))
        outcome = flush_output(run(&command));
    else
        message(NULL, "%s", error.text);
    command_free(&command);
    if (batch_gpu_is_starting())
        _exit((int)outcome);
    return (int)outcome;
}
