import type { Context } from '../host.ts'
import type { Post } from '../post.ts'

export function startMcp(_ctx: Context, _post: Post): void {}
