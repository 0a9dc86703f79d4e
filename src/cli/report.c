#include "cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/escape.h"
#include "cli/timing.h"

/* Keeps `--report *.jpg` and the like from destroying a file. The run checks the images. */
static bool check_path(const char *path, const BatchSettings *settings, Error *error)
{
    const char *dot = strrchr(path, '.');
    if (dot && format_from_name(dot + 1))
        return FAIL(error, "that is an image's name; expected one such as report.jsonl");
    if (settings->outputs.destination == DESTINATION_SINGLE &&
        strcmp(path, settings->outputs.target) == 0)
        return FAIL(error, "that is the output; expected another file");
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return true;
    bool is_input = false;
    for (size_t i = 0; i < settings->inputs.side_file_count; i++)
        is_input |= key_equal(key_of_file(&file), settings->inputs.side_files[i]);
    return !is_input || FAIL(error, "that is an input; expected another file");
}

static int open_unchanged(Report *report)
{
    const int flags = O_WRONLY | O_CREAT | O_CLOEXEC;
    int fd = open(report->path, flags | O_EXCL, 0666);
    report->is_new = fd >= 0;
    return fd >= 0 || errno != EEXIST ? fd : open(report->path, flags, 0666);
}

bool report_open(Report *report, const char *path, const BatchSettings *settings, Error *error)
{
    bool is_stdout = strcmp(path, "-") == 0;
    *report = (Report){.path = path, .is_started = is_stdout};
    if (!is_stdout && !check_path(path, settings, error))
        return false;
    int fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open_unchanged(report);
    report->file = fd >= 0 ? fdopen(fd, "w") : NULL;
    if (report->file)
        return true;
    error_set_errno(error, NULL, errno);
    if (fd >= 0)
        close(fd);
    return false;
}

static void start(Report *report)
{
    /* EINVAL is a pipe's or a device's answer. */
    if (!report->is_started && ftruncate(fileno(report->file), 0) != 0 && errno != EINVAL)
        report->failure = errno;
    report->is_started = true;
}

static void put_member(const char *before, const char *text, FILE *file)
{
    fputs(before, file);
    put_json_string(text, file);
}

static void put_result(const Result *result, FILE *file)
{
    bool is_ok = result->status == RESULT_OK;
    const char *otherwise = result->status == RESULT_FAILED ? "failed" : "skipped";
    put_member("{\"input\":", result->input, file);
    put_member(",\"output\":", result->output, file);
    put_member(",\"status\":", is_ok ? "ok" : otherwise, file);
    put_member(",\"error\":", result->status == RESULT_FAILED ? result->error : NULL, file);
    if (is_ok && result->plan)
        fprintf(file, ",\"width\":%zu,\"height\":%zu", result->plan->out.width,
                result->plan->out.height);
    else
        fputs(",\"width\":null,\"height\":null", file);
    put_member(",\"device\":", result->device, file);
    put_member(",\"decoder\":", result->decoder, file);
    if (result->encoder)
        put_member(",\"encoder\":", result->encoder, file);
    if (result->is_resident)
        fputs(",\"resident\":true", file);
    if (result->frame > 0)
        fprintf(file, ",\"frame\":%zu", result->frame);
    if (result->quality > 0)
        fprintf(file, ",\"quality\":%d", result->quality);
    if (result->bytes > 0)
        fprintf(file, "%s,\"bytes\":%zu", result->quality > 0 ? "" : ",\"quality\":null",
                result->bytes);
    if (result->warning)
        put_member(",\"warning\":", result->warning, file);
    if (result->backup)
        put_member(",\"backup\":", result->backup, file);
    for (Stage stage = 0; stage < STAGE_COUNT; stage++)
        fprintf(file, "%s\"%s\":%.4f", stage == 0 ? ",\"ms\":{" : ",", stage_name(stage),
                result->ms[stage]);
    fputs("}}\n", file);
}

void report_add(Report *report, const Result *result)
{
    start(report);
    if (report->failure)
        return;
    put_result(result, report->file);
    if (fflush(report->file) != 0 || ferror(report->file))
        report->failure = errno ? errno : EIO;
}

bool report_close(Report *report, bool began, Error *error)
{
    if (began)
        start(report);
    else if (report->is_new && !report->is_started)
        unlink(report->path);
    if (fclose(report->file) != 0 && !report->failure)
        report->failure = errno;
    return !report->failure || FAIL_ERRNO(error, "cannot write the report", report->failure);
}
