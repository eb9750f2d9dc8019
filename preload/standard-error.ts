/**
 * Node opens `process.stderr` at its first use, and puts a pipe there into non-blocking mode for every process that
 * shares it: `writeSync` then fails with EAGAIN. `node:http2` and `debug` use it as they load, only to ask about colours.
 */
export function leavingStandardErrorShut(load: () => void): void {
  const real = Object.getOwnPropertyDescriptor(process, 'stderr')
  if (!real?.get || !real.configurable) return load()
  const standIn = { fd: 2, write: (text: string): boolean => real.get?.call(process).write(text) }
  Object.defineProperty(process, 'stderr', { ...real, get: () => standIn })
  try {
    load()
  } finally {
    Object.defineProperty(process, 'stderr', real)
  }
}
