// The machine is noisy, so every figure is a median of ratios between set-ups that took turns within one round.

export const median = values => values.toSorted((a, b) => a - b)[values.length >> 1]

/** Runs each set-up once a round, in rotating order, and gives each one's samples. */
export async function inTurns(setups, rounds, sample) {
  const names = Object.keys(setups)
  const samples = Object.fromEntries(names.map(name => [name, []]))
  for (let round = 0; round < rounds; round++) {
    for (let at = 0; at < names.length; at++) {
      const name = names[(round + at) % names.length]
      samples[name].push(await sample(setups[name], name))
    }
  }
  return samples
}

export const ratio = (ours, bare, key) => `${median(ours.map((each, at) => each[key] / bare[at][key])).toFixed(2)}x`

export function added(ours, bare, key) {
  const megabytes = median(ours.map((each, at) => each[key] - bare[at][key])) / 1e6
  return `${megabytes < 0 ? '' : '+'}${megabytes.toFixed(1)} MB`
}

export function printTable(title, head, rows) {
  console.log(
    `\n${title}\n\n${[head, head.map(() => '---'), ...rows].map(cells => `| ${cells.join(' | ')} |`).join('\n')}`,
  )
}
