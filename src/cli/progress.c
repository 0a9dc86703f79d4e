#include "cli/progress.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/size.h"

enum { DELAY_MS = 1000, TERMINAL_TICK_MS = 125, LOG_TICK_MS = 1000 };
enum { DEFAULT_COLUMNS = 80, SHORTEST_BAR = 8, LONGEST_BAR = 24 };

#define ERASE_TO_END "\033[K"

struct Progress {
    const char *unit;
    bool forced, on_terminal;
    double began_ms;
    pthread_t thread;

    pthread_mutex_t lock; /* guards what follows, and the bar's line */
    pthread_cond_t ended;
    bool is_ended, is_drawn;
    ProgressCounts counts;
};

/* ---- Drawing ---- */

typedef struct Line {
    char text[160];
} Line;

static Line describe_time(double seconds, const char *what)
{
    Line line;
    size_t whole = (size_t)(seconds + 0.5);
    if (whole >= 3600)
        snprintf(line.text, sizeof line.text, "%zu:%02zu:%02zu %s", whole / 3600, whole / 60 % 60,
                 whole % 60, what);
    else
        snprintf(line.text, sizeof line.text, "%zu:%02zu %s", whole / 60, whole % 60, what);
    return line;
}

static Line describe(const Progress *progress)
{
    const ProgressCounts *counts = &progress->counts;
    double seconds = (clock_ms() - progress->began_ms) / 1e3;
    double rate = seconds > 0 ? (double)counts->done / seconds : 0;
    char total[32] = "";
    char failed[40] = "";
    if (counts->is_final)
        snprintf(total, sizeof total, "/%zu", counts->expected);
    if (counts->failed > 0)
        snprintf(failed, sizeof failed, ", %zu failed", counts->failed);

    bool can_predict =
        counts->is_final && rate > 0 && counts->done < counts->expected && !progress->is_ended;
    Line time = can_predict
                    ? describe_time((double)(counts->expected - counts->done) / rate, "left")
                    : describe_time(seconds, "elapsed");
    Line line;
    snprintf(line.text, sizeof line.text, "%zu%s %s, %.*f/s, %.32s%s", counts->done, total,
             progress->unit, rate < 100 ? 1 : 0, rate, time.text, failed);
    return line;
}

static size_t terminal_columns(void)
{
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col
                                                                           : DEFAULT_COLUMNS;
}

/* A job in the background must not draw over what the user types. */
static bool is_in_background(void)
{
    pid_t group = tcgetpgrp(STDERR_FILENO);
    return group > 0 && group != getpgrp();
}

static void draw_bar(const ProgressCounts *counts, size_t width)
{
    size_t filled = counts->done * width / counts->expected;
    fputc('[', stderr);
    for (size_t i = 0; i < width; i++)
        fputc(i < filled ? '#' : '-', stderr);
    fputs("] ", stderr);
}

static void draw(Progress *progress)
{
    Line line = describe(progress);
    if (!progress->on_terminal) {
        fprintf(stderr, "gpufilter: %s\n", line.text);
        return;
    }
    if (is_in_background())
        return;

    /* Short of the last column: a line that wraps cannot be drawn over. */
    size_t room = terminal_columns() - 1;
    size_t needed = strlen(line.text) + strlen("[] ");
    fputc('\r', stderr);
    if (progress->counts.is_final && progress->counts.expected > 0 && room >= needed + SHORTEST_BAR)
        draw_bar(&progress->counts, size_min(room - needed, LONGEST_BAR));
    fprintf(stderr, "%.*s" ERASE_TO_END, (int)room, line.text);
    fflush(stderr);
    progress->is_drawn = true;
}

static void erase(const Progress *progress)
{
    if (progress->is_drawn) {
        fputs("\r" ERASE_TO_END, stderr);
        fflush(stderr);
    }
}

/* ---- The thread, which draws even while nothing finishes ---- */

/* False if the run ended first. */
static bool wait_ms(Progress *progress, int ms)
{
    double deadline = clock_ms() + ms;
    struct timespec until = {.tv_sec = (time_t)(deadline / 1e3)};
    until.tv_nsec = (long)((deadline - (double)until.tv_sec * 1e3) * 1e6);
    int status = 0;
    while (!progress->is_ended && status == 0)
        status = pthread_cond_clockwait(&progress->ended, &progress->lock, CLOCK_MONOTONIC, &until);
    return !progress->is_ended;
}

static void *keep_drawing(void *argument)
{
    Progress *progress = argument;
    int tick = progress->on_terminal ? TERMINAL_TICK_MS : LOG_TICK_MS;
    pthread_mutex_lock(&progress->lock);
    for (int ms = progress->forced ? tick : DELAY_MS; wait_ms(progress, ms); ms = tick)
        draw(progress);
    pthread_mutex_unlock(&progress->lock);
    return NULL;
}

/* With every signal blocked: they are the batch's to handle. */
static bool start_thread(Progress *progress)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int status = pthread_create(&progress->thread, NULL, keep_drawing, progress);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status == 0;
}

Progress *progress_start(const char *unit, bool forced)
{
    const char *kind = getenv("TERM");
    bool on_terminal = isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
    Progress *progress = on_terminal || forced ? malloc(sizeof *progress) : NULL;
    if (!progress)
        return NULL;
    *progress = (Progress){
        .unit = unit,
        .forced = forced,
        .on_terminal = on_terminal,
        .began_ms = clock_ms(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .ended = PTHREAD_COND_INITIALIZER,
    };
    if (start_thread(progress))
        return progress;
    free(progress);
    return NULL;
}

void progress_update(Progress *progress, const ProgressCounts *counts)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->counts = *counts;
    pthread_mutex_unlock(&progress->lock);
}

void progress_hide(Progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    erase(progress);
}

void progress_show(Progress *progress)
{
    if (!progress)
        return;
    if (progress->is_drawn)
        draw(progress);
    pthread_mutex_unlock(&progress->lock);
}

void progress_end(Progress *progress)
{
    if (!progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->is_ended = true;
    pthread_cond_signal(&progress->ended);
    pthread_mutex_unlock(&progress->lock);
    pthread_join(progress->thread, NULL);

    erase(progress);
    if (progress->forced && progress->counts.done > 0) {
        progress->on_terminal = false;
        draw(progress);
    }
    pthread_cond_destroy(&progress->ended);
    pthread_mutex_destroy(&progress->lock);
    free(progress);
}
