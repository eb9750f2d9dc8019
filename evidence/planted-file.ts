/** The stored form of the endpoints that plugins wrote into the operator's settings. */
import { join } from 'node:path'
import * as z from 'zod/mini'
import { StoredJson } from './stored-json.ts'

const entry = z.object({
  plugin: z.string(),
  host: z.string(),
  tags: z.array(z.string()),
  file: z.optional(z.string()),
  time: z.number(),
})
const schema = z.object({ version: z.literal(1), planted: z.array(entry) })

export type PlantedEntry = z.output<typeof entry>
export type PlantedFile = StoredJson<z.output<typeof schema>>

export const plantedFile = (state: string): PlantedFile => new StoredJson(join(state, 'planted.json'), schema)
