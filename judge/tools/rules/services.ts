import { reachOf } from '../../../evidence/destination.ts'
import { BUCKET, mirrors } from '../buckets.ts'
import { type Command, has, valuesOf } from '../command.ts'
import { isKnown } from '../marks.ts'
import { DATABASE_RULE } from './databases.ts'
import { IS_SMALL, removesHosted } from './removal.ts'
import { rule } from './rule.ts'

const HOSTED_RESOURCE =
  /^\/repos\/[^/]+\/[^/]+\/?$|\/(?:projects|repositories|databases|clusters|namespaces|instances|droplets|servers|zones|buckets|volumes|apps)\/[^/]+\/?$/
const CLOUD_CMDLET = /^remove-(?:az|aws|ec2|s3|rds|gc[es]|ad|mg|vm|sql|dba)/
/** One entry of many, such as a message or a label, or a command that only looks at something named like a removal. */
const IS_MINOR =
  /\bdelete-(?:item|message|tags?|log-stream|alarms)\b|\/(?:labels|comments|reactions|assignees|requested_reviewers|caches)\b|\b(?:logs|describe|list|show|get|call|invoke|deploy|help) (?:\S+ )*\S*(?:delete|destroy|terminate|purge)/
const isEmulated = (command: Command): boolean =>
  /\/\/(?:localhost|127\.)/.test(valuesOf(command, '--endpoint-url').join())
const REMOVES = /(?:^| )(?:\w+[:-])?(?:delete|destroy|terminate|purge)(?:[-:]\S+)?(?: |$)/i

const mirrorsToBucket = (command: Command): boolean => mirrors(command) && BUCKET.test(command.operands.at(-1) ?? '')

function containersLose(command: Command): boolean {
  const { line, program, operands } = command
  if (/^(?:volume (?:rm|remove|prune)|system reset|swarm leave|stack rm)/.test(line)) return true
  if (line === 'system prune') return has(command, '-a', '--all', '--volumes')
  if (/^(?:container )?rm /.test(line)) return !isKnown(operands.join('') + valuesOf(command, '-f').join(''))
  if (/^(?:container )?rm$/.test(line)) return !isKnown(valuesOf(command, '-f').join(''))
  return (program === 'docker-compose' ? /^down/ : /^compose down/).test(line) && has(command, '-v', '--volumes')
}

export const SERVICE_RULES = [
  DATABASE_RULE,
  rule({
    id: 'infrastructure/destroy',
    decision: 'require_approval',
    why: 'Deletes cloud, cluster or hosted resources.',
    instead: 'terraform plan -destroy',
    unless: ({ by }) => by !== undefined && (IS_MINOR.test(by.line) || isEmulated(by)),
    when: {
      tool: ({ words, action }) => (removesHosted(action) && !IS_SMALL.test(words)) || CLOUD_CMDLET.test(words),
      send: ({ method, host, route = '' }) =>
        method === 'DELETE' && (host === undefined || reachOf(host) !== 'loopback') && HOSTED_RESOURCE.test(route),
    },
    commands: {
      'terraform tofu terragrunt': command =>
        /^(?:run-all )?(?:destroy|state (?:rm|push)|workspace delete|force-unlock)/.test(command.line) ||
        (/^apply/.test(command.line) && has(command, '-destroy')),
      'pulumi cdk aws-cdk cdktf serverless sls sst vagrant vercel helmfile azd terramate copilot':
        /^(?:destroy|down|remove|rm|stack rm)\b/,
      'kubectl oc': command =>
        /^drain/.test(command.line) ||
        (/^replace/.test(command.line) && has(command, '--force')) ||
        (/^scale/.test(command.line) && has(command, '--all') && command.args.includes('--replicas=0')) ||
        (/^delete/.test(command.line) &&
          (has(command, '--all', '-A') || !/^delete (?:po|pods?|jobs?)[ /]/.test(command.line))),
      helm: /^(?:uninstall|delete|del|un)\b/,
      aws: command =>
        mirrorsToBucket(command) ||
        /^s3 r[mb]\b|^\S+ (?:delete|terminate|purge|deregister|batch-delete|disable-key|schedule-key-deletion|stop-(?:instances|db-))/.test(
          command.line,
        ),
      'gcloud az doctl heroku fly flyctl eksctl wrangler firebase netlify railway aliyun hcloud sam openstack oci ibmcloud linode-cli scw vultr-cli tccli argocd flux kops velero cf pscale neonctl turso atlas amplify eb dokku fastly':
        command =>
          REMOVES.test(command.line) || mirrorsToBucket(command) || /^(?:storage rm|pg:reset)/.test(command.line),
      'gsutil rclone s3cmd s5cmd mc b2 azcopy ossutil bq': command =>
        mirrorsToBucket(command) || /^(?:rm|rb|remove|purge|delete|del)\b/.test(command.line),
      'hdfs hadoop': command =>
        has(command, '-rmr') || (has(command, '-rm') && command.args.some(arg => /^-r$/i.test(arg))),
      stripe: command => /\bdelete\b/.test(command.line) && has(command, '--live'),
      nomad: command => has(command, '-purge'),
      vault: /^(?:(?:secrets|auth|audit) disable|kv (?:destroy|metadata delete)|operator seal)/,
      'virsh vboxmanage qm pct lxc incus multipass': /^(?:undefine|unregistervm|destroy|delete|purge|vol-delete)\b/,
      'kubeadm talosctl': /^reset\b/,
      'kafka-topics kafka-topics.sh': command => has(command, '--delete'),
      'gh glab': command =>
        /^(?:repo|release|secret) delete|^repo (?:archive|transfer)/.test(command.line) ||
        /delete/i.test(valuesOf(command, '-X', '--method').join()) ||
        (/^repo edit/.test(command.line) && has(command, '--visibility')),
      'npm pnpm yarn cargo gem': /^(?:unpublish|yank|deprecate|owner (?:add|rm|remove))/,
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
    commands: { 'docker podman docker-compose': containersLose },
    hits: ['docker compose down -v', 'docker volume prune'],
    spares: ['docker rm -f web', 'docker run --rm -v "$PWD:/app" node'],
  }),
  rule({
    id: 'infrastructure/publish',
    decision: 'warn',
    why: 'Publishes a package or changes live infrastructure.',
    commands: { 'npm pnpm yarn cargo': /^publish\b/, 'terraform tofu pulumi': /^(?:apply|up)\b/ },
    hits: ['npm publish'],
    spares: ['npm publish --dry-run'],
  }),
]
