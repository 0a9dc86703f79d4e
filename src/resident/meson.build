resident_sources = files(
  'address.c',
  'answer.c',
  'call.c',
  'caller.c',
  'channel.c',
  'client.c',
  'lifetime.c',
  'order.c',
  'remote.c',
  'server.c',
  'service.c',
)
