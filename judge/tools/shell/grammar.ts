/** The one module that names the shell parser. */
export { forEachChild, parse } from 'unbash'
export type {
  Assignment,
  Command as SimpleCommand,
  ParameterExpansionPart,
  Redirection,
  SyntaxNode,
  Word,
  WordPart,
} from 'unbash'
