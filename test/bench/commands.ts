// Each reading command against Node's own start, and the tools and the panel, on journals of several shapes.
import { REPORT_FORMATS } from '../../evidence/report/formats.ts'
import { Dsh } from '../support/dsh.ts'
import { benchTools, benchViews } from './answers.ts'
import { commands, compare } from './meter.ts'
import { chosenShapes, fill } from './shapes.ts'

const READS = [
  '--help',
  'events',
  'events --summary',
  'findings',
  'calls',
  ...REPORT_FORMATS.map(format => `report --format ${format}`),
  'quarantine list',
  'doctor',
]

export async function benchCommands() {
  for (const [name, shape] of chosenShapes()) {
    const user = fill(await new Dsh().init(), shape)
    const contracts = shape.runs > 0 ? ['contract show plugin-0', 'contract draft plugin-0'] : []
    const rounds = shape.events > 1000 ? 3 : 21
    await compare(
      `Commands, ${name}: ${JSON.stringify(shape)}`,
      user,
      commands([...READS, ...contracts], user.cli),
      rounds,
    )
    await benchTools(`The model's tools, ${name}`, user)
    await benchViews(`The panel, ${name}`, user)
  }
}
