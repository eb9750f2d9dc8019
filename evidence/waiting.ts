const MAX_TIMER_MS = 2 ** 31 - 1

/** Waits for `event`, but no longer than `ms`, and leaves no timer behind. */
export async function within(ms: number, event: Promise<unknown>): Promise<void> {
  let timer: NodeJS.Timeout | undefined
  await Promise.race([event, new Promise(resolve => (timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS))))])
  clearTimeout(timer)
}
