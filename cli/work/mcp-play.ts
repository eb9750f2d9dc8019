export { record } from '../mcp/record.ts'
export { replay } from '../mcp/replay.ts'
