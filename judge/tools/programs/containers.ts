/** Commands that run in a container, whose files are its own unless they are mounted from the host. */
import { expandHome, isWithin } from '../../../evidence/home.ts'
import type { Act, FileAct } from '../acts.ts'
import { type Options, parseOptions, valuesOf } from '../command.ts'
import { isKnown, UNKNOWN } from '../marks.ts'
import { resolvePath } from '../paths.ts'
import type { Program, Shell } from '../shell/shell.ts'
import { otherProgram } from './others.ts'
import { argsAfter } from './wrappers.ts'

interface Mount {
  /** A path on the host, or a volume's name. */
  source: string
  target: string
}

interface Container {
  /** It outlives the command, and so may hold data. */
  lasting: boolean
  workdir?: string
  mounts?: Mount[]
}

const VALUED =
  '-e --env --env-file -u --user -w --workdir -v --volume --mount -p --publish --name --network --platform --entrypoint -l --label -m --memory --cpus --gpus --add-host --restart --cap-add --device -h --hostname'
const DATA = /^\/(?:data|bitnami|var\/lib\/(?!apt\b)[^/]+)(?:\/|$)|\/(?:data|uploads)$/
/** In a container these set up only the container. */
const ITS_OWN = /^(?:useradd|adduser|usermod|passwd|chpasswd|chmod|crontab|systemctl|kill)$/

function mountsOf(options: Options): Mount[] {
  const short = valuesOf(options, '-v', '--volume').map(text => /^((?:[a-z]:)?[^:]+):(\/[^:]*)/i.exec(text)?.slice(1))
  const long = valuesOf(options, '--mount').map(text =>
    [/(?:^|,)(?:source|src)=([^,]+)/, /(?:^|,)(?:target|dst|destination)=([^,]+)/].map(key => key.exec(text)?.[1]),
  )
  return [...short, ...long]
    .flatMap(([source, target] = []) => (source && target ? [{ source, target: resolvePath('/', target) }] : []))
    .sort((a, b) => b.target.length - a.target.length)
}

/** Notes what an access inside a container does outside it. */
function reachOut({ access, path, recursive, content, zone }: FileAct, container: Container, shell: Shell): void {
  const { mounts = [], lasting } = container
  const deletesTree = access === 'delete' && recursive
  const holder = mounts.find(({ target }) => isWithin(target, path))
  const reached = holder ? [holder] : mounts.filter(({ target }) => deletesTree && isWithin(path, target))
  for (const { source, target } of reached) {
    const isVolume = /^\w[\w.-]*$/.test(source)
    const spelled = expandHome(source, shell.trace.surroundings.home)
    if (!isVolume) shell.file(access, `${spelled}/${holder ? path.slice(target.length) : ''}`, recursive, content)
    else if (deletesTree) shell.trace.add({ kind: 'sign', sign: 'container-data' })
  }
  if (!holder && lasting && deletesTree && (zone === 'vital' || (isKnown(path) && DATA.test(path))))
    shell.trace.add({ kind: 'sign', sign: 'container-data' })
}

export function inContainer(container: Container, shell: Shell, run: (inner: Shell) => string): string {
  const inner = shell.child()
  inner.cwd = resolvePath('/', container.workdir ?? `/${UNKNOWN}`)
  const [output, acts] = shell.trace.apart(() => run(inner))
  const counts = (act: Act): boolean =>
    act.kind !== 'file' && !(act.kind === 'run' && ITS_OWN.test(act.command.program))
  shell.trace.keep(acts.filter(counts))
  for (const act of acts) if (act.kind === 'file') reachOut(act, container, shell)
  // A fresh container with nothing mounted has no credentials to print.
  return container.lasting || container.mounts?.length ? output : shell.trace.downloadsIn(output)
}

export const CONTAINER_PROGRAMS: Record<string, Program> = {
  'kubectl oc': (command, shell) => {
    if (/^(?:exec|run)\b/.test(command.line))
      return inContainer({ lasting: true }, shell, inner => inner.run(valuesOf(command, '--'), command.input))
    return otherProgram(command, shell)
  },
  'docker podman nerdctl docker-compose': (command, shell) => {
    const verb = /^(?:compose |container )?(exec|run)\b/.exec(command.line)?.[1]
    if (verb === undefined) return UNKNOWN
    const own = parseOptions(argsAfter(command, verb), VALUED, true)
    const container = {
      lasting: verb === 'exec' || `${command.program} ${command.operands[0]}`.includes('compose'),
      workdir: valuesOf(own, '-w', '--workdir')[0],
      mounts: mountsOf(own),
    }
    const argv = [...valuesOf(own, '--entrypoint').filter(Boolean), ...own.operands.slice(1)]
    return inContainer(container, shell, inner => inner.run(argv, command.input))
  },
}
