#include "resident/channel.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "core/size.h"

typedef union DescriptorMessage {
    struct cmsghdr head;
    char room[CMSG_SPACE(sizeof(int))];
} DescriptorMessage;

bool channel_set_patience(int channel, double ms)
{
    long long microseconds = (long long)(ms * 1e3);
    struct timeval time = {microseconds / 1000000, microseconds % 1000000};
    return setsockopt(channel, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time) == 0 &&
           setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &time, sizeof time) == 0;
}

void channel_widen(int channel)
{
    /* The system grants as much of this as it allows. */
    (void)setsockopt(channel, SOL_SOCKET, SO_SNDBUF, &(int){2 * MIB}, sizeof(int));
}

static void advance(struct msghdr *message, size_t bytes)
{
    while (message->msg_iovlen > 0 && bytes >= message->msg_iov->iov_len) {
        bytes -= message->msg_iov->iov_len;
        message->msg_iov++;
        message->msg_iovlen--;
    }
    if (message->msg_iovlen > 0)
        *message->msg_iov = (struct iovec){(uint8_t *)message->msg_iov->iov_base + bytes,
                                           message->msg_iov->iov_len - bytes};
}

bool channel_send_with(int channel, const void *bytes, size_t size, int fd)
{
    DescriptorMessage control = {.head = {CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.head), &fd, sizeof fd);
    struct iovec part = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = size > 0};
    while (message.msg_iovlen > 0) {
        message.msg_control = fd >= 0 ? &control : NULL;
        message.msg_controllen = fd >= 0 ? sizeof control : 0;
        ssize_t sent = sendmsg(channel, &message, MSG_NOSIGNAL);
        if (sent < 0 && errno == EINTR)
            continue;
        if (sent < 0)
            return false;
        advance(&message, (size_t)sent);
        fd = -1;
    }
    return true;
}

bool channel_send(int channel, const void *bytes, size_t size)
{
    return channel_send_with(channel, bytes, size, -1);
}

/* The system closes any descriptor that arrives where there is no room for it. */
static bool receive_parts(int channel, struct iovec *parts, size_t count, int *fd)
{
    struct msghdr message = {.msg_iov = parts, .msg_iovlen = count};
    for (advance(&message, 0); message.msg_iovlen > 0;) {
        DescriptorMessage control = {0};
        bool has_room = fd && *fd < 0;
        message.msg_control = has_room ? &control : NULL;
        message.msg_controllen = has_room ? CMSG_LEN(sizeof(int)) : 0;
        ssize_t got = recvmsg(channel, &message, MSG_CMSG_CLOEXEC);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        if (has_room && control.head.cmsg_type == SCM_RIGHTS &&
            control.head.cmsg_len == CMSG_LEN(sizeof(int)))
            memcpy(fd, CMSG_DATA(&control.head), sizeof *fd);
        advance(&message, (size_t)got);
    }
    return true;
}

bool channel_receive(int channel, void *bytes, size_t size)
{
    return receive_parts(channel, &(struct iovec){bytes, size}, 1, NULL);
}

bool channel_receive_with(int channel, void *bytes, size_t size, int *fd)
{
    *fd = -1;
    if (receive_parts(channel, &(struct iovec){bytes, size}, 1, fd))
        return true;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    return false;
}

bool channel_receive_rows(int channel, uint8_t *rows, size_t stride, size_t row_bytes, size_t count)
{
    if (stride == row_bytes)
        return channel_receive(channel, rows, count * row_bytes);
    struct iovec parts[256];
    for (size_t top = 0; top < count; top += COUNT_OF(parts)) {
        size_t some = size_min(COUNT_OF(parts), count - top);
        for (size_t i = 0; i < some; i++)
            parts[i] = (struct iovec){rows + (top + i) * stride, row_bytes};
        if (!receive_parts(channel, parts, some, NULL))
            return false;
    }
    return true;
}
