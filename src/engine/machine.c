#include "engine/machine.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/size.h"
#include "files/path.h"

static bool read_text(const char *name, char *text, size_t size)
{
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

/* The first two numbers of a file; 0 for one that is missing, "max" or negative. */
static size_t read_numbers(Path *folder, const char *name, size_t *second)
{
    size_t length = folder->length;
    char text[64];
    path_join(folder, name, strlen(name));
    bool found = read_text(folder->text, text, sizeof text);
    path_truncate(folder, length);
    if (!found || text[0] == '-')
        return 0;
    char *end = NULL;
    unsigned long long first = strtoull(text, &end, 10);
    if (second)
        *second = strtoul(end, NULL, 10);
    return first < SIZE_MAX ? (size_t)first : SIZE_MAX;
}

static void lower(size_t *limit, size_t value)
{
    if (value != 0)
        *limit = size_min(*limit, value);
}

typedef enum Hierarchy { HIERARCHY_UNIFIED, HIERARCHY_CPU, HIERARCHY_MEMORY } Hierarchy;

static void read_group(Path *folder, Hierarchy hierarchy, Machine *limits)
{
    size_t quota = 0;
    size_t period = 0;
    switch (hierarchy) {
    case HIERARCHY_UNIFIED:
        quota = read_numbers(folder, "cpu.max", &period);
        lower(&limits->memory, read_numbers(folder, "memory.max", NULL));
        lower(&limits->memory, read_numbers(folder, "memory.high", NULL));
        break;
    case HIERARCHY_CPU:
        quota = read_numbers(folder, "cpu.cfs_quota_us", NULL);
        period = quota != 0 ? read_numbers(folder, "cpu.cfs_period_us", NULL) : 0;
        break;
    case HIERARCHY_MEMORY:
        lower(&limits->memory, read_numbers(folder, "memory.limit_in_bytes", NULL));
        break;
    }
    if (period != 0)
        lower(&limits->processors, size_divide_up(quota, period));
}

/* Each group on the way down from the root binds this one. */
static void read_hierarchy(const char *mount, Hierarchy hierarchy, const char *group,
                           Machine *limits)
{
    static const char *const folders[] = {"", "cpu", "memory"};
    Path folder;
    path_set(&folder, mount, strlen(mount));
    path_join(&folder, folders[hierarchy], strlen(folders[hierarchy]));
    read_group(&folder, hierarchy, limits);
    while (*(group += strspn(group, "/"))) {
        size_t length = strcspn(group, "/");
        path_join(&folder, group, length);
        read_group(&folder, hierarchy, limits);
        group += length;
    }
}

Machine machine_group_limits(const char *membership, const char *mount)
{
    Machine limits = {SIZE_MAX, SIZE_MAX};
    char text[4096];
    if (!read_text(membership, text, sizeof text))
        return limits;
    /* A line is "NUMBER:CONTROLLER,...:GROUP", with no controller for the unified hierarchy. */
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        for (const char *name; line && (name = strsep(&controllers, ","));) {
            if (*name == '\0')
                read_hierarchy(mount, HIERARCHY_UNIFIED, line, &limits);
            else if (strcmp(name, "cpu") == 0)
                read_hierarchy(mount, HIERARCHY_CPU, line, &limits);
            else if (strcmp(name, "memory") == 0)
                read_hierarchy(mount, HIERARCHY_MEMORY, line, &limits);
        }
    }
    return limits;
}

Machine machine_examine(void)
{
    Machine machine = machine_group_limits("/proc/self/cgroup", "/sys/fs/cgroup");
    cpu_set_t sets[8]; /* one holds 1024 processors */
    int count = sched_getaffinity(0, sizeof sets, sets) == 0 ? CPU_COUNT_S(sizeof sets, sets) : 1;
    lower(&machine.processors, size_max((size_t)count, 1));

    size_t physical = 0;
    long pages = sysconf(_SC_PHYS_PAGES);
    if (pages > 0 && size_multiply((size_t)pages, (size_t)sysconf(_SC_PAGESIZE), &physical))
        lower(&machine.memory, physical);
    static const int resources[] = {RLIMIT_AS, RLIMIT_DATA};
    for (size_t i = 0; i < COUNT_OF(resources); i++) {
        struct rlimit limit;
        if (getrlimit(resources[i], &limit) == 0 && limit.rlim_cur < machine.memory)
            machine.memory = (size_t)limit.rlim_cur;
    }
    return machine;
}

void machine_run_threads(size_t threads, void *(*work)(void *context), void *context)
{
    pthread_t *others = threads > 1 ? calloc(threads - 1, sizeof *others) : NULL;
    size_t started = 0;
    while (others && started < threads - 1 &&
           pthread_create(&others[started], NULL, work, context) == 0)
        started++;
    work(context);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    free(others);
}
