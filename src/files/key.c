#include "files/key.h"

#include <stdlib.h>

static uint64_t mix(uint64_t value, uint64_t odd)
{
    value = (value + 1) * odd;
    return value ^ (value >> 32);
}

static const uint64_t first_odd = 0x9E3779B97F4A7C15U, second_odd = 0xD1B54A32D192ED03U;

Key key_of_text(Key start, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        start = (Key){mix(start.high ^ *at, first_odd), mix(start.low ^ *at, second_odd)};
    return start;
}

bool key_set_create(KeySet *set, size_t capacity)
{
    size_t slots = 2;
    while (slots / 2 < capacity)
        slots *= 2;
    *set = (KeySet){.slots = (const Key **)calloc(slots, sizeof(Key *)), .mask = slots - 1};
    return set->slots != NULL;
}

void key_set_destroy(KeySet *set)
{
    free((void *)set->slots);
    set->slots = NULL;
}

static const Key **find_slot(const KeySet *set, Key key)
{
    size_t at = mix(mix(key.high, first_odd) ^ key.low, second_odd) & set->mask;
    while (set->slots[at] && !key_equal(*set->slots[at], key))
        at = (at + 1) & set->mask;
    return &set->slots[at];
}

const Key *key_set_add(KeySet *set, const Key *key)
{
    const Key **slot = find_slot(set, *key);
    if (!*slot)
        *slot = key;
    return *slot;
}

bool key_set_has(const KeySet *set, Key key)
{
    return *find_slot(set, key) != NULL;
}
