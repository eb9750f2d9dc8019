import type { Command } from 'commander'
import { registerFiles } from '../mcp/file-commands.ts'
import { registerLive } from '../mcp/live-commands.ts'

export function register(program: Command): void {
  const mcp = program.command('mcp').description('record MCP servers, replay them offline, and notice when they change')
  registerLive(mcp)
  registerFiles(mcp)
}
