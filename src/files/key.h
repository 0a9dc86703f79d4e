/* Sixteen bytes that stand for a file or for a name, and a set of them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

typedef struct Key {
    uint64_t high, low;
} Key;

static inline Key key_of_file(const struct stat *status)
{
    return (Key){status->st_dev, status->st_ino};
}

static inline bool key_equal(Key a, Key b)
{
    return a.high == b.high && a.low == b.low;
}

/* A hash of `text` that goes on from `start`. */
Key key_of_text(Key start, const char *text);

/* It holds pointers, so the keys must stay where they are. */
typedef struct KeySet {
    const Key **slots;
    size_t mask;
} KeySet;

bool key_set_create(KeySet *set, size_t capacity);
void key_set_destroy(KeySet *set);
/* Gives the first equal key that was added, which may be this one. */
const Key *key_set_add(KeySet *set, const Key *key);
bool key_set_has(const KeySet *set, Key key);
