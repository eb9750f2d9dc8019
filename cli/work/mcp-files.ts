export { accept, overlay } from '../mcp/dsh.ts'
export { exportFixture, prune, redact } from '../mcp/editing.ts'
export { list, show } from '../mcp/viewing.ts'
