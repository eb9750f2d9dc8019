let second = Number.NaN
let start = ''

/** `toISOString`, which costs as much as parsing a line, called once for all the times within one second. */
export function isoTime(time: number): string {
  const now = Math.floor(time / 1000)
  if (now !== second) start = new Date((second = now) * 1000).toISOString().slice(0, -4)
  const milliseconds = Math.floor(time - now * 1000)
  return `${start}${milliseconds < 10 ? '00' : milliseconds < 100 ? '0' : ''}${milliseconds}Z`
}
