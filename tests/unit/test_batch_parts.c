/* The budget, the plan cache, control groups, and temporary files under signals. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>

#include "cli/process.h"
#include "engine/budget.h"
#include "engine/machine.h"
#include "engine/pace.h"
#include "files/path.h"
#include "files/temporary.h"
#include "plan/cache.h"
#include "scratch.h"
#include "unit.h"

static void *take_everything(void *budget)
{
    budget_take(budget, 500);
    return NULL;
}

static void a_large_image_is_not_overtaken(void)
{
    Budget budget;
    budget_init(&budget, 100);
    budget_take(&budget, 10);
    EXPECT(!budget_try(&budget, 91));
    pthread_t large;
    REQUIRE(pthread_create(&large, NULL, take_everything, &budget) == 0);
    while (budget_try(&budget, 1)) /* ends only if small ones are held up behind it */
        budget_give(&budget, 1);
    budget_give(&budget, 10);
    pthread_join(large, NULL);
    EXPECT(budget.taken == 500 && !budget_try(&budget, 1));
}

static Size twice = {.percent = 200};
static const Recipe enlarge = {.steps = {{.kind = STEP_RESIZE, .resize = {&twice, 1}}},
                               .step_count = 1,
                               .max_pixels = 2000000};

static PlanRequest request_for(size_t width)
{
    return (PlanRequest){.stored = {width, 8, 3, SAMPLE_U8},
                         .orientation = TURN_NONE,
                         .decode_shrink = 1,
                         .out_channels = 3};
}

static CachedPlan *get_plan(PlanCache *cache, size_t width, Error *error)
{
    PlanRequest request = request_for(width);
    return plan_cache_get(cache, &enlarge, 1, &request, error);
}

static uint64_t plan_id(PlanCache *cache, size_t width)
{
    Error error;
    CachedPlan *cached = get_plan(cache, width, &error);
    if (!cached)
        abort();
    uint64_t id = cached_plan(cached)->id;
    plan_cache_release(cache, cached);
    return id;
}

static void plans_are_dropped_unless_held_or_recent(void)
{
    Error error;
    PlanCache *cache = plan_cache_create(256 * KIB);
    CachedPlan *held = get_plan(cache, 1, &error);
    REQUIRE(held);
    uint64_t forgotten = plan_id(cache, 2);
    uint64_t favourite = plan_id(cache, 3);
    for (size_t width = 4; width < 2000; width++) {
        plan_id(cache, width);
        EXPECT(plan_id(cache, 3) == favourite);
    }
    EXPECT(plan_id(cache, 1) == cached_plan(held)->id);
    EXPECT(plan_id(cache, 2) != forgotten);
    plan_cache_release(cache, held);
    plan_cache_destroy(cache);
}

static void recipes_do_not_share_plans(void)
{
    static const Recipe copy = {.max_pixels = 2000000};
    Error error;
    PlanCache *cache = plan_cache_create(MIB);
    EXPECT(plan_cache_new_recipe_id(cache) == 1);
    CachedPlan *large = get_plan(cache, 5, &error);
    PlanRequest request = request_for(5);
    CachedPlan *same =
        plan_cache_get(cache, &copy, plan_cache_new_recipe_id(cache), &request, &error);
    REQUIRE(large && same);
    EXPECT(cached_plan(large)->out.width == 10 && cached_plan(same)->out.width == 5);
    plan_cache_release(cache, large);
    plan_cache_release(cache, same);
    plan_cache_destroy(cache);
}

static void a_pace_follows_what_is_measured_and_then_forgets(void)
{
    Pace pace = PACE_UNKNOWN;
    EXPECT(pace_factor(&pace, 0) == 1);
    pace_note(&pace, 10, 100000, 0);
    EXPECT(pace_factor(&pace, 0) > 2 && pace_factor(&pace, 0) < 4);
    for (int ms = 100; ms <= 2000; ms += 100)
        pace_note(&pace, 10, 100, ms);
    EXPECT(pace_factor(&pace, 2000) > 9 && pace_factor(&pace, 2000) < 10);
    EXPECT(pace_factor(&pace, 12000) < 1.01);
}

enum { SHAPES = 300 };
static _Atomic uint64_t first_ids[SHAPES];
static atomic_int wrong_answers;

static void *ask_for_plans(void *cache)
{
    for (size_t i = 0; i < SHAPES; i++) {
        uint64_t id = plan_id(cache, i + 1) + 1;
        uint64_t first = 0;
        if (!atomic_compare_exchange_strong(&first_ids[i], &first, id) && first != id)
            wrong_answers++;
        Error error = {.text = ""};
        if (get_plan(cache, 200000, &error) || !strstr(error.text, "--max-pixels"))
            wrong_answers++;
    }
    return NULL;
}

static void threads_share_each_plan_and_each_get_the_cause_of_a_failure(void)
{
    PlanCache *cache = plan_cache_create(64 * MIB);
    machine_run_threads(6, ask_for_plans, cache);
    EXPECT(wrong_answers == 0);
    plan_cache_destroy(cache);
}

static void put(const char *name, const char *text)
{
    Path folder;
    path_folder(&folder, name);
    FILE *file = path_make_folders(folder.text) == 0 ? fopen(name, "w") : NULL;
    if (!file || fputs(text, file) < 0 || fclose(file) != 0)
        abort();
}

static void the_tightest_control_group_counts(void)
{
    put("v2/own", "0::/job/step\n");
    put("v2/job/cpu.max", "250000 100000\n");
    put("v2/job/memory.max", "max\n");
    put("v2/job/step/cpu.max", "max 100000\n");
    put("v2/job/step/memory.max", "1000000\n");
    Machine limits = machine_group_limits("v2/own", "v2");
    EXPECT(limits.processors == 3 && limits.memory == 1000000);
    put("v2/job/memory.high", "900000\n");
    EXPECT(machine_group_limits("v2/own", "v2").memory == 900000);

    put("v1/own", "5:cpuset:/\n4:memory:/a\n3:cpu,cpuacct:/b\n");
    put("v1/memory/memory.limit_in_bytes", "2000\n");
    put("v1/memory/a/memory.limit_in_bytes", "9223372036854771712\n");
    put("v1/cpu/cpu.cfs_quota_us", "-1\n");
    put("v1/cpu/b/cpu.cfs_quota_us", "50000\n");
    put("v1/cpu/b/cpu.cfs_period_us", "100000\n");
    limits = machine_group_limits("v1/own", "v1");
    EXPECT(limits.processors == 1 && limits.memory == 2000);

    limits = machine_group_limits("absent", "v1");
    EXPECT(limits.processors == SIZE_MAX && limits.memory == SIZE_MAX);
}

static void *churn_temporaries(void *unused)
{
    for (;;) {
        Temporary file;
        if (temporary_create(&file, "signal", 0600) != 0)
            _exit(1);
        temporary_close(&file);
    }
}

/* Never returns. Other threads are making files at the moment of the signal. */
static void die_among_temporaries(int number)
{
    signal(number, SIG_DFL);
    signal(SIGUSR1, SIG_IGN);
    process_prepare_to_write();
    temporary_use_names();
    Temporary open_file;
    if (temporary_create(&open_file, "signal", 0600) != 0 || count_entries("signal") != 1)
        _exit(1);
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, churn_temporaries, NULL);
    usleep(2000);
    raise(SIGUSR1); /* stays ignored */
    usleep(2000);
    raise(number);
    for (;;)
        pause();
}

static void a_signal_removes_named_temporaries(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    REQUIRE(path_make_folders("signal") == 0);
    for (size_t round = 0; round < 12; round++) {
        int number = signals[round % COUNT_OF(signals)];
        fflush(stdout);
        pid_t child = fork();
        if (child == 0)
            die_among_temporaries(number);
        int status = 0;
        REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
        EXPECT(WIFSIGNALED(status) && WTERMSIG(status) == number);
        EXPECT(count_entries("signal") == 0);
    }
}

static int publish(size_t size, bool replaces)
{
    Temporary file;
    int number = temporary_create(&file, "publish", 0600);
    if (number == 0 && write(file.fd, "abc", size) == (ssize_t)size)
        number = temporary_publish(&file, "publish", "publish/file", replaces);
    temporary_close(&file);
    return number;
}

static bool is_published(off_t size)
{
    struct stat status;
    return count_entries("publish") == 1 && stat("publish/file", &status) == 0 &&
           status.st_size == size;
}

static void a_file_is_replaced_only_if_asked(void)
{
    for (int with_names = 0; with_names < 2; with_names++) {
        if (with_names)
            temporary_use_names();
        scratch_remove("publish");
        REQUIRE(path_make_folders("publish") == 0);
        EXPECT(publish(1, false) == 0 && is_published(1));
        EXPECT(publish(2, false) == EEXIST && is_published(1));
        EXPECT(publish(3, true) == 0 && is_published(3));
    }
}

int main(void)
{
    if (!scratch_enter())
        return 1;
    RUN(a_signal_removes_named_temporaries); /* forks, so before there are threads */
    RUN(a_file_is_replaced_only_if_asked);
    RUN(a_large_image_is_not_overtaken);
    RUN(plans_are_dropped_unless_held_or_recent);
    RUN(threads_share_each_plan_and_each_get_the_cause_of_a_failure);
    RUN(recipes_do_not_share_plans);
    RUN(a_pace_follows_what_is_measured_and_then_forgets);
    RUN(the_tightest_control_group_counts);
    scratch_leave();
    return unit_end();
}
