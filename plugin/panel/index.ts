import type { Context } from '../host.ts'
import type { Post } from '../post.ts'

export function startPanel(_ctx: Context, _post: Post): void {}
