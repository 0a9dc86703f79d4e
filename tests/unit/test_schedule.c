/* The scheduler, on backends that fail, stall and take groups. A deadlock shows as a timeout. */
#include "schedule_rig.h"

static void take_groups(size_t tasks, size_t pixels)
{
    rig.gpu.backend.takes = CODED_JPEG;
    rig.gpu.backend.group_tasks = tasks;
    rig.gpu.backend.group_pixels = pixels;
}

/* Much work that a GPU would take over, though not in any one image. */
static void begin_long_batch(const Format *format)
{
    rig_begin(DEVICE_AUTO, 3);
    rig.settings.recipe.steps[0] = (Step){.kind = STEP_GAUSSIAN, .sigma = 200};
    rig.settings.recipe.step_count = 1;
    rig.cpu.stall_us = 20000;
    rig_add(MAX_FILES, format);
}

static void begin_huge_image(void)
{
    rig_begin(DEVICE_AUTO, 2);
    rig.settings.recipe.steps[0] = (Step){.kind = STEP_GAUSSIAN, .sigma = 1000};
    rig.settings.recipe.step_count = 1;
    rig_add_file(format_from_name("pgm"), 2000, 1);
}

static void stall_until_the_rest_is_done(Task *const *tasks, size_t count)
{
    static atomic_flag has_stalled = ATOMIC_FLAG_INIT;
    if (!atomic_flag_test_and_set(&has_stalled))
        while (rig.cpu.tasks < rig.files - 1)
            usleep(1000);
}

static void a_stalled_image_holds_up_no_other(void)
{
    rig_begin(DEVICE_CPU, 2);
    rig_add(50, format_from_name("pgm"));
    rig.cpu.inspect = stall_until_the_rest_is_done;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(50));
    EXPECT(rig.gpu_opens == 0 && rig.cpu.is_closed);
}

static void images_in_flight_stay_within_half_of_the_memory(void)
{
    static const struct {
        size_t mebibytes, most_running;
    } cases[] = {{200, 2}, {300, 1}, {5000, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig_begin(DEVICE_CPU, 8);
        rig_add(30, format_from_name("pgm"));
        rig.cpu.host_bytes = cases[i].mebibytes * MIB;
        rig.cpu.stall_us = 2000;
        EXPECT(rig_run() == OUTCOME_DONE && has_outputs(30));
        EXPECT(rig.cpu.most_running <= cases[i].most_running);
    }
}

static atomic_size_t most_seen;

static void note_first_pool(Task *const *tasks, size_t count)
{
    atomic_compare_exchange_strong(&most_seen, &(size_t){0}, pool_threads(tasks[0]->pool));
}

static void only_large_jobs_get_the_pool(void)
{
    static const size_t files_and_threads[][2] = {{1, 4}, {2, 4}, {9, 1}};
    for (size_t i = 0; i < COUNT_OF(files_and_threads); i++) {
        rig_begin(DEVICE_CPU, 4);
        rig_add(files_and_threads[i][0], format_from_name("pgm"));
        rig.cpu.inspect = note_first_pool;
        most_seen = 0;
        EXPECT(rig_run() == OUTCOME_DONE && most_seen == files_and_threads[i][1]);
    }
}

static pthread_barrier_t all_threads;

static void meet_all_threads(Work *work)
{
    pthread_barrier_wait(&all_threads);
}

/* Ends only if four threads run the huge file's work at once. */
static void need_all_threads(Task *const *tasks, size_t count)
{
    if (tasks[0]->targets[0].plan->in.width == SIDE)
        return;
    Work works[4];
    REQUIRE(pool_threads(tasks[0]->pool) == COUNT_OF(works));
    for (size_t i = 0; i < COUNT_OF(works); i++) {
        works[i].run = meet_all_threads;
        pool_submit(tasks[0]->pool, &works[i]);
    }
    for (size_t i = 0; i < COUNT_OF(works); i++)
        pool_wait(tasks[0]->pool, &works[i]);
}

static void a_huge_file_gets_the_threads_that_the_others_leave(void)
{
    rig_begin(DEVICE_CPU, 4);
    rig_add(5, format_from_name("pgm"));
    rig_add_file(format_from_name("pgm"), 1000, 1);
    rig_add(40, format_from_name("pgm"));
    pthread_barrier_init(&all_threads, NULL, 4);
    rig.cpu.inspect = need_all_threads;
    EXPECT(rig_run() == OUTCOME_DONE && rig.done == 46);
}

static void note_descriptors(Task *const *tasks, size_t count)
{
    raise_to(&most_seen, count_entries("/proc/self/fd"));
}

static void groups_fill_up_and_hold_no_descriptors(void)
{
    rig_begin(DEVICE_GPU, 1);
    rig_add(100, format_from_name("jpeg"));
    take_groups(32, SIZE_MAX);
    rig.gpu.inspect = note_descriptors;
    most_seen = 0;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(100));
    EXPECT(rig.gpu.largest_group == 32 && rig.gpu.jpeg_tasks == 100);
    EXPECT(most_seen == count_entries("/proc/self/fd"));
}

static void groups_are_bounded_by_pixels_and_by_a_fair_share(void)
{
    rig_begin(DEVICE_GPU, 1);
    rig_add(40, format_from_name("jpeg"));
    take_groups(32, 5 * SIDE * SIDE);
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(40) && rig.gpu.largest_group == 5);

    rig_begin(DEVICE_GPU, 4);
    rig_add(40, format_from_name("jpeg"));
    take_groups(32, SIZE_MAX);
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(40) && rig.gpu.largest_group <= 10);
}

static void workers_fill_one_group_of_serial_files(void)
{
    for (size_t held = 3; held <= 300; held *= 10) {
        rig_begin(DEVICE_GPU, 4);
        rig_add(200, format_from_name("png"));
        take_groups(16, SIZE_MAX);
        rig.gpu.backend.takes = CODED_PNG;
        rig.gpu.host_bytes = rig.engine.memory / 2 / held;
        EXPECT(rig_run() == OUTCOME_DONE && has_outputs(200));
        EXPECT(rig.gpu.most_running <= held && (held < 300 || rig.gpu.largest_group == 16));
    }
}

/* Small images wait for the large one, and say so in `most_seen` if it does not come. */
static void wait_for_the_large_image(Task *const *tasks, size_t count)
{
    static atomic_bool has_come;
    if (tasks[0]->targets[0].plan->in.width > SIDE)
        has_come = true;
    for (int ms = 0; !has_come && most_seen == 0; ms++) {
        usleep(1000);
        raise_to(&most_seen, ms > 10000);
    }
}

static void a_gpu_gets_the_large_files_first(void)
{
    rig_begin(DEVICE_GPU, 2);
    rig_add(20, format_from_name("pgm"));
    rig_add_file(format_from_name("pgm"), 600, 1);
    rig.gpu.inspect = wait_for_the_large_image;
    most_seen = 0;
    EXPECT(rig_run() == OUTCOME_DONE && rig.done == 21 && most_seen == 0);
}

static void gathering_never_deadlocks_with_the_budget(void)
{
    for (size_t mebibytes = 50; mebibytes < 1000; mebibytes *= 2) {
        rig_begin(DEVICE_GPU, 6);
        for (size_t i = 0; i < 30; i++) {
            rig_add(4, format_from_name("jpeg"));
            rig_add(1, format_from_name("pgm"));
        }
        REQUIRE(truncate(rig.names[7], 100) == 0);
        take_groups(16, SIZE_MAX);
        rig.gpu.host_bytes = mebibytes * MIB;
        EXPECT(rig_run() == OUTCOME_FAILURES && has_outputs(149) && rig.failed == 1);
        EXPECT(rig.gpu.most_running <= size_max(512 / mebibytes, 1));
    }
}

static void a_gpu_that_was_asked_for_never_falls_back(void)
{
    rig_begin(DEVICE_GPU, 2);
    rig_add(20, format_from_name("pgm"));
    rig.lacks_gpu = true;
    EXPECT(rig_run() == OUTCOME_NO_GPU && strstr(rig.error.text, "there is none"));
    EXPECT(access("out", F_OK) != 0);

    rig.lacks_gpu = false;
    rig.gpu.dies_at = 6;
    EXPECT(rig_run() == OUTCOME_FAILURES && has_outputs(5) && rig.failed == 15);
    EXPECT(strstr(rig.failure.text, "on fire") && rig.cpu.tasks == 0 && rig.gpu.is_closed);

    rig_begin(DEVICE_GPU, 2);
    rig_add(20, format_from_name("pgm"));
    rig.gpu.declines_every = 4;
    EXPECT(rig_run() == OUTCOME_FAILURES && has_outputs(15) && rig.cpu.tasks == 0);
}

static void only_much_work_gets_many_queues(void)
{
    rig_begin(DEVICE_GPU, 1);
    rig_add(1, format_from_name("jpeg"));
    EXPECT(rig_run() == OUTCOME_DONE && !rig.has_many_queues);
    REQUIRE(truncate(rig.names[0], 1024 * MIB) == 0);
    EXPECT(rig_run() == OUTCOME_DONE && rig.has_many_queues);
}

static void an_engine_outlives_its_runs(void)
{
    rig_begin(DEVICE_GPU, 1);
    rig_add(3, format_from_name("pgm"));
    Engine *engine = engine_open(&rig.engine, &rig.error);
    REQUIRE(engine);
    EXPECT(rig_run_on(engine) == OUTCOME_DONE && rig_run_on(engine) == OUTCOME_DONE);
    EXPECT(rig.on_gpu == 6 && rig.gpu_opens == 1 && rig.gpu.workspaces == 1);
    EXPECT(engine_close(engine) && rig.gpu.is_closed);
}

static void stall_as_a_fast_cpu(Task *const *tasks, size_t count)
{
    usleep(2000);
}

static void auto_leaves_a_gpu_that_turns_out_slow(void)
{
    begin_long_batch(format_from_name("pgm"));
    rig.cpu.inspect = stall_as_a_fast_cpu;
    rig.gpu.stall_us = 200000;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES));
    EXPECT(rig.on_gpu > 0 && rig.on_gpu < MAX_FILES / 4);
}

static void auto_leaves_the_gpu_alone_for_little_work(void)
{
    rig_begin(DEVICE_AUTO, 2);
    rig_add(4, format_from_name("jpeg"));
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(4) && rig.gpu_opens == 0);

    /* Nor for much work of a kind that it would not take over. */
    rig_begin(DEVICE_AUTO, 2);
    rig_add(100, format_from_name("png"));
    rig.cpu.stall_us = 20000;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(100) && rig.gpu_opens == 0);
}

static void auto_waits_for_the_gpu_for_a_huge_image(void)
{
    begin_huge_image();
    EXPECT(rig_run() == OUTCOME_DONE && rig.on_gpu == 1 && rig.cpu.tasks == 0);

    begin_huge_image();
    rig.lacks_gpu = true;
    EXPECT(rig_run() == OUTCOME_DONE && rig.cpu.tasks == 1 && rig.warnings == 0);
}

static void the_gpu_joins_a_long_batch(void)
{
    begin_long_batch(format_from_name("jpeg"));
    take_groups(8, SIZE_MAX);
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES));
    EXPECT(rig.gpu_opens == 1 && rig.cpu.tasks > 0 && rig.gpu.jpeg_tasks > 0 && rig.gpu.is_closed);
}

static void the_cpu_works_while_the_gpu_is_saturated_or_absent(void)
{
    for (int absent = 0; absent < 2; absent++) {
        begin_long_batch(format_from_name("pgm"));
        rig.gpu.is_saturated = true;
        rig.lacks_gpu = absent;
        EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES));
        EXPECT(rig.gpu_opens == 1 && rig.gpu.tasks == 0 && rig.warnings == 0);
    }
}

static void a_run_does_not_wait_for_a_gpu_that_is_late(void)
{
    begin_long_batch(format_from_name("pgm"));
    rig.holds_gpu_back = true;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES) && rig.left_gpu_starting);
    rig.holds_gpu_back = false;
    for (int ms = 0; ms < 60000 && !rig.gpu.is_closed; ms++)
        usleep(1000);
    EXPECT(rig.gpu.is_closed);
}

static void the_cpu_redoes_what_is_too_large(void)
{
    begin_long_batch(format_from_name("pgm"));
    rig.gpu.declines_every = 3;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES) && rig.warnings == 0);
    EXPECT(rig.gpu.tasks > 3 && rig.on_gpu == rig.gpu.tasks - rig.gpu.tasks / 3);
}

static void the_cpu_finishes_after_the_gpu_fails(void)
{
    begin_long_batch(format_from_name("jpeg"));
    take_groups(8, SIZE_MAX);
    rig.gpu.dies_at = 21;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES));
    EXPECT(rig.warnings == 1 && rig.on_gpu == 20 && rig.gpu.tasks < 100);

    begin_long_batch(format_from_name("pgm"));
    rig.gpu.lacks_workspaces = true;
    EXPECT(rig_run() == OUTCOME_DONE && has_outputs(MAX_FILES) && rig.warnings == 1);
}

static void stall_some(Task *const *tasks, size_t count)
{
    static atomic_size_t runs;
    if (runs++ % 5 == 0)
        usleep(3000);
}

static void frames_keep_their_order_whatever_the_budget(void)
{
    for (size_t mebibytes = 1; mebibytes < 2000; mebibytes *= 12) {
        rig_begin(DEVICE_CPU, 6);
        rig_add_file(format_from_name("pgm"), SIDE, 100);
        rig.settings.inputs.stream = true;
        rig.cpu.inspect = stall_some;
        rig.cpu.host_bytes = mebibytes * MIB;
        EXPECT(rig_run() == OUTCOME_DONE && output_is_right(0, 100));
        EXPECT(rig.done == 100 && !rig.frames_are_out_of_order);
        EXPECT((rig.cpu.most_running > 1) == (mebibytes < 256));
    }
}

int main(void)
{
    if (!scratch_enter())
        return 1;
    RUN(a_stalled_image_holds_up_no_other);
    RUN(images_in_flight_stay_within_half_of_the_memory);
    RUN(only_large_jobs_get_the_pool);
    RUN(a_huge_file_gets_the_threads_that_the_others_leave);
    RUN(groups_fill_up_and_hold_no_descriptors);
    RUN(groups_are_bounded_by_pixels_and_by_a_fair_share);
    RUN(workers_fill_one_group_of_serial_files);
    RUN(a_gpu_gets_the_large_files_first);
    RUN(gathering_never_deadlocks_with_the_budget);
    RUN(a_gpu_that_was_asked_for_never_falls_back);
    RUN(auto_leaves_the_gpu_alone_for_little_work);
    RUN(auto_waits_for_the_gpu_for_a_huge_image);
    RUN(the_gpu_joins_a_long_batch);
    RUN(the_cpu_works_while_the_gpu_is_saturated_or_absent);
    RUN(a_run_does_not_wait_for_a_gpu_that_is_late);
    RUN(the_cpu_redoes_what_is_too_large);
    RUN(the_cpu_finishes_after_the_gpu_fails);
    RUN(frames_keep_their_order_whatever_the_budget);
    RUN(only_much_work_gets_many_queues);
    RUN(an_engine_outlives_its_runs);
    RUN(auto_leaves_a_gpu_that_turns_out_slow);
    scratch_leave();
    return unit_end();
}
