export { check } from '../mcp/check.ts'
export { snapshot } from '../mcp/snapshot.ts'
export { verify } from '../mcp/verify.ts'
