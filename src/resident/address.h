/*
 * Where the resident of this user, build, cgroup and set of visible GPUs is found: a Unix socket
 * and a lock file, in a folder that only this user can enter. Whoever holds the lock is the
 * resident, or is starting it.
 */
#pragma once

#include <sys/types.h>

#include "core/error.h"

enum { ADDRESS_NAME_BYTES = 33 };

typedef struct Address {
    int folder;
    char name[ADDRESS_NAME_BYTES];
} Address;

bool address_open(Address *address, bool makes_folder, Error *error);
void address_close(Address *address);

/* These three give a descriptor, or -1 with errno set. */

/* Fails with EWOULDBLOCK if another process has the lock. */
int address_lock(const Address *address);
/* For the holder of the lock. Replaces a stale socket. */
int address_listen(const Address *address);
int address_connect(const Address *address, double patience_ms);

bool address_is_locked_by(const Address *address, int lock);
/* For the holder of the lock: removes the socket and closes the lock, so another may start. */
void address_release(const Address *address, int lock);

/* Whether the other end of a connection belongs to this user. `process` may be NULL. */
bool address_trusts(int socket, pid_t *process);
