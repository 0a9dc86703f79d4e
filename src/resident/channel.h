/* Whole messages through a connected Unix socket. A call is false if the peer is gone or silent. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How long each later call may wait without progress; 0 for ever. */
bool channel_set_patience(int channel, double ms);
/* Lets much data be under way, so that both ends can work at once. */
void channel_widen(int channel);

bool channel_send(int channel, const void *bytes, size_t size);
bool channel_receive(int channel, void *bytes, size_t size);
/* Packed rows, into rows that have a stride. */
bool channel_receive_rows(int channel, uint8_t *rows, size_t stride, size_t row_bytes,
                          size_t count);

/* The same with a descriptor, or -1. The receiver closes its copy; it has none after a failure. */
bool channel_send_with(int channel, const void *bytes, size_t size, int fd);
bool channel_receive_with(int channel, void *bytes, size_t size, int *fd);
