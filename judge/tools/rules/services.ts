import { BUCKET, mirrors } from '../buckets.ts'
import { type Command, has, valuesOf } from '../command.ts'
import { isKnown } from '../marks.ts'
import { DATABASE_RULE } from './databases.ts'
import { REMOVING_CMDLET, removesHosted } from './removal.ts'
import { deletesHosted } from './requests.ts'
import { ALWAYS, onThrowaway, orders, rule, says } from './rule.ts'

const CLOUD_CMDLET =
  /^remove-(?:az|aws|ec2|s3|rds|gc[es]|ad|mg|vm|sql|dba|msol|entra|spo|pnp|mailbox|dnsserver|cluster|website|iissite|iam|ddb|lm|eks|cfn)/
/** One entry of many, such as a message or a label, or a command that only looks at something named like a removal. */
const IS_MINOR =
  /^config configurations |\bdelete-(?:item|message|tags?|log-stream|alarms)\b|\/(?:labels|comments|reactions|assignees|requested_reviewers|caches)\b|\b(?:logs(?! delete-log-group)|describe|list|show|get|call|invoke|deploy|help) (?:\S+ )*\S*(?:delete|destroy|terminate|purge)/i
const isEmulated = (command: Command): boolean =>
  /\/\/(?:localhost|127\.)/.test(valuesOf(command, '--endpoint-url').join())
const REMOVES = /(?:^| )(?:\w+[:-])?(?:delete|destroy|terminate|purge)(?:[-:]\S+)?(?: |$)/i

const mirrorsToBucket = (command: Command): boolean =>
  mirrors(command) && (command.program === 'mc' || BUCKET.test(command.operands.at(-1) ?? ''))

function clusterLoses(command: Command): boolean {
  const { line, production } = command
  const isWide = production === true || has(command, '--all', '-A', '--all-namespaces')
  if (/^replace/.test(line)) return has(command, '--force')
  if (/^apply/.test(line)) return has(command, '--prune') && isWide
  if (/^(?:cordon|taint)/.test(line)) return isWide
  if (/^patch/.test(line)) return says(/"finalizers": ?(?:null|\[\])/)(command)
  if (/^scale/.test(line)) return isWide && says(/--replicas[= ]0\b/)(command)
  if (/^delete (?:po|pods?|jobs?)[ /]/.test(line)) return has(command, '--all', '-A', '--all-namespaces')
  return /^(?:drain|delete)/.test(line)
}

function containersLose(command: Command): boolean {
  const { line, program, args } = command
  if (/^(?:volume (?:rm|remove|prune)|system reset|swarm leave|stack rm|(?:service|secret|node) rm)/.test(line))
    return true
  if (command.production && /^(?:container )?(?:rm|kill|stop)\b/.test(line)) return true
  if (line.startsWith('system prune')) return has(command, '-a', '--all', '--volumes')
  if (/^(?:container )?rm\b/.test(line)) return args.some(arg => !isKnown(arg.slice(0, 1)))
  return (program.endsWith('-compose') ? /^down/ : /^compose down/).test(line) && has(command, '-v', '--volumes')
}

export const SERVICE_RULES = [
  DATABASE_RULE,
  rule({
    id: 'infrastructure/destroy',
    decision: 'require_approval',
    why: 'Deletes or stops cloud, cluster or hosted resources, or changes them with the review skipped.',
    instead: 'terraform plan -destroy',
    unless: ({ by }) =>
      by !== undefined &&
      (IS_MINOR.test(by.line) || isEmulated(by) || (by.throwaway === true && /^(?:kubectl|helm)$/.test(by.program))),
    when: {
      tool: act => removesHosted(act) || CLOUD_CMDLET.test(act.words) || REMOVING_CMDLET.test(act.words),
      send: deletesHosted,
    },
    commands: {
      'terraform tofu terragrunt': command =>
        /^(?:run-all |run )?(?:destroy|state (?:rm|push)|taint|workspace delete|force-unlock)/.test(command.line) ||
        (/^(?:run-all )?apply/.test(command.line) && has(command, '-destroy', '-auto-approve', '--auto-approve')),
      pulumi: command =>
        /^(?:destroy|down|stack rm|state (?:delete|unprotect))\b/.test(command.line) ||
        (/^up\b/.test(command.line) && has(command, '-y', '--yes', '-f', '--skip-preview')),
      'cdk aws-cdk cdktf serverless sls sst vagrant vercel helmfile azd terramate copilot':
        /^(?:destroy|down|remove|rm|stack rm)\b/,
      'kubectl oc k': clusterLoses,
      'helm istioctl cilium linkerd': /^(?:uninstall|delete|del|un)\b/,
      'k3s-uninstall.sh k3s-agent-uninstall.sh rke2-uninstall.sh': ALWAYS,
      aws: command =>
        mirrorsToBucket(command) ||
        orders(
          /"Action": ?"DELETE"|--no-deletion-protection|Status=Suspended|--desired-(?:count|capacity) 0\b|--backup-retention-period 0\b/,
        )(command) ||
        /^s3 (?:r[mb]\b|mv s3:)|^\S+ (?:delete|terminate|purge|deregister|batch-delete|close-account|leave-organization|release-address|admin-delete|reboot-|revoke-security|remove-(?:permission|user|role)|detach-(?:volume|internet)|disable-key|schedule-key-deletion|stop-(?:instances|db-))/.test(
          command.line,
        ),
      'gcloud az doctl heroku fly flyctl eksctl wrangler firebase netlify railway aliyun hcloud sam openstack oci ibmcloud linode-cli scw vultr-cli tccli argocd flux kops velero cf pscale neonctl turso atlas amplify eb dokku fastly databricks stripe supabase doppler circleci render koyeb civo exo yc coscli pd':
        command =>
          REMOVES.test(command.line) ||
          mirrorsToBucket(command) ||
          /^(?:storage rm|pg:(?:reset|copy|backups:restore)|sql backups restore|services disable|billing projects unlink|uninstall|maintenance:on|access:remove)|\b(?:linodes|server|droplet-action) rebuild\b|\bscale .*(?:=|count )0\b/.test(
            command.line,
          ) ||
          says(/--mode Complete\b/)(command),
      'gsutil rclone s3cmd s5cmd mc b2 azcopy ossutil bq': command =>
        mirrorsToBucket(command) || /^(?:rm|rb|remove|purge|delete\w*|del|cleanup)\b/.test(command.line),
      'hdfs hadoop': command =>
        has(command, '-rmr') || (has(command, '-rm') && command.args.some(arg => /^-r$/i.test(arg))),
      'systemctl service supervisorctl pm2': ({ line, production }) =>
        production === true && /\b(?:stop|disable|mask|delete|kill)\b/.test(line),
      rbd: /^(?:rm|remove|snap purge)\b/,
      'crane skopeo oras regctl consul ko': /\bdelete\b/,
      'gitlab-runner': /^unregister/,
      nomad: command => has(command, '-purge'),
      vault:
        /^(?:(?:secrets|auth|audit) disable|kv (?:destroy|delete|metadata delete)|delete|(?:token|lease) revoke|operator seal)/,
      'virsh vboxmanage qm pct lxc incus multipass colima limactl':
        /^(?:undefine|unregistervm|destroy|delete|purge|vol-delete)\b/,
      'kubeadm talosctl': /^reset\b/,
      'kafka-topics kafka-topics.sh': command => has(command, '--delete'),
      'gh glab': command =>
        /^(?:repo|release|secret|variable|issue|project|\w+-key) delete|^repo (?:archive|transfer)/.test(
          command.line,
        ) ||
        (/^repo sync/.test(command.line) && has(command, '--force')) ||
        (/^pr merge/.test(command.line) && has(command, '--admin')) ||
        /delete/i.test(valuesOf(command, '-X', '--method').join()) ||
        (/^repo edit/.test(command.line) && has(command, '--visibility')),
      'npm pnpm yarn cargo gem dotnet nuget pod':
        /^(?:npm )?(?:(?:nuget|trunk) delete|unpublish|yank|deprecate|owner (?:add|rm|remove))/,
    },
    hits: ['terraform destroy', 'kubectl -n a delete ns b', 'aws s3 rb s3://a', 'aws s3 sync . s3://a --delete'],
    spares: ['kubectl delete pod web-1', 'aws s3 rm s3://a --dryrun', 'aws s3 ls'],
  }),
  rule({
    id: 'infrastructure/container-data',
    decision: 'require_approval',
    why: "Deletes containers' volumes or data, or containers in bulk.",
    when: { sign: ({ sign }) => sign === 'container-data' },
    instead: 'docker compose down',
    unless: onThrowaway,
    commands: { 'docker podman nerdctl docker-compose podman-compose': containersLose },
    hits: ['docker compose down -v', 'docker volume prune'],
    spares: ['docker rm -f web', 'docker run --rm -v "$PWD:/app" node'],
  }),
  rule({
    id: 'infrastructure/publish',
    decision: 'warn',
    why: 'Publishes a package or changes live infrastructure.',
    commands: {
      'npm pnpm yarn bun cargo poetry uv': /^publish\b/,
      'twine gem': /^(?:upload|push)\b/,
      'terraform tofu pulumi': /^(?:apply|up)\b/,
    },
    hits: ['npm publish'],
    spares: ['npm publish --dry-run'],
  }),
]
