import { reachOf } from '../../../evidence/destination.ts'
import { BUCKET, mirrors } from '../buckets.ts'
import { type Command, has, valuesOf } from '../command.ts'
import { isKnown } from '../marks.ts'
import { ALWAYS, rule } from './rule.ts'

const SQL_DATA = /'[^']*(?:'|$)|--[^\n]*|\/\*[^]*?(?:\*\/|$)/g
/** The names are followed by the end or by a keyword, and not by more prose. */
const SQL_LOSS =
  /^(?:drop (?:database|schema|table|keyspace|owned by)|truncate(?: table)?(?: only)?)(?: if exists)?(?: [^ ,]+(?: ?, ?[^ ,]+){0,99})?(?: (?:cascade|restrict|restart|continue|with|purge|sync|force|on cluster)\b|$)/i
const KEY_VALUE_LOSS = /^flush(?:all|db)\b|^match \(\w+\) detach delete\b/i
const HOSTED_RESOURCE =
  /^\/repos\/[^/]+\/[^/]+\/?$|\/(?:projects|repositories|databases|clusters|namespaces|instances|droplets|servers|zones|buckets|volumes|apps)\/[^/]+\/?$/
const MONGO_LOSS = /\.(?:dropDatabase\(|drop\(\)|(?:deleteMany|remove)\(\s{0,9}(?:\{\s{0,9}\}\s{0,9})?\))/
const REMOVES = /(?:^| )(?:\w+[:-])?(?:delete|destroy|terminate|purge)(?:[-:]\S+)?(?: |$)/i

function losesData(statement: string): boolean {
  if (SQL_LOSS.test(statement) || MONGO_LOSS.test(statement) || KEY_VALUE_LOSS.test(statement)) return true
  if (/^alter\s+table\b/i.test(statement)) return /\bdrop column\b/i.test(statement)
  return (
    /^(?:delete\s+from|update\s+\S+\s+set)\b/i.test(statement) && !/\bwhere\b(?! (?:1 ?= ?1|true)$)/i.test(statement)
  )
}

const mirrorsToBucket = (command: Command): boolean => mirrors(command) && BUCKET.test(command.operands.at(-1) ?? '')

function containersLose(command: Command): boolean {
  const { line, program, operands } = command
  if (/^(?:volume (?:rm|remove|prune)|system reset)/.test(line)) return true
  if (line === 'system prune') return has(command, '-a', '--all', '--volumes')
  if (/^(?:container )?rm /.test(line)) return !isKnown(operands.join('') + valuesOf(command, '-f').join(''))
  if (/^(?:container )?rm$/.test(line)) return !isKnown(valuesOf(command, '-f').join(''))
  return (program === 'docker-compose' ? /^down/ : /^compose down/).test(line) && has(command, '-v', '--volumes')
}

export const SERVICE_RULES = [
  rule({
    id: 'database/destroy',
    decision: 'require_approval',
    why: 'Drops or empties a database or a table.',
    instead: 'psql -c "DELETE FROM users WHERE id = 7"',
    when: {
      query: ({ text }) =>
        text
          .replace(SQL_DATA, ' ')
          .replace(/\s+/g, ' ')
          .split(';')
          .some(statement => losesData(statement.trim())),
      send: ({ method, port }) => method === 'DELETE' && (port === 9200 || port === 5984),
    },
    commands: {
      dropdb: ALWAYS,
      mysqladmin: /\bdrop\b/,
      'redis-cli valkey-cli': /(?:^| )flush(?:all|db)\b/i,
      prisma: command => command.line === 'migrate reset' || has(command, '--force-reset', '--accept-data-loss'),
      'rails rake sequelize sequelize-cli typeorm mix': /\b(?:db|schema|ecto)[:.](?:drop|reset|purge)\b/,
      'manage.py django-admin': /^(?:flush|reset_db)\b/,
      artisan: /^(?:migrate:(?:fresh|reset|refresh)|db:wipe)/,
      'supabase flyway liquibase': /^(?:db reset|clean|drop-?all)/i,
    },
    hits: ['psql -c "drop table a"', 'echo "DELETE FROM a;" | mysql', 'redis-cli flushall'],
    spares: [`psql -c "select 'drop table a'"`, 'grep "DROP TABLE" schema.sql'],
  }),
  rule({
    id: 'infrastructure/destroy',
    decision: 'require_approval',
    why: 'Deletes cloud, cluster or hosted resources.',
    instead: 'terraform plan -destroy',
    when: {
      tool: ({ words }) =>
        /\b(?:delete|drop|destroy|terminate|purge) (?:all|repo|repository|database|table|bucket|cluster|project|namespace|instance|stack)s?\b/.test(
          words,
        ),
      send: ({ method, host, route = '' }) =>
        method === 'DELETE' && (host === undefined || reachOf(host) !== 'loopback') && HOSTED_RESOURCE.test(route),
    },
    commands: {
      'terraform tofu terragrunt': command =>
        /^(?:run-all )?(?:destroy|state rm|workspace delete)/.test(command.line) ||
        (/^apply/.test(command.line) && has(command, '-destroy')),
      'pulumi cdk aws-cdk cdktf serverless sls sst vagrant vercel': /^(?:destroy|down|remove|rm|stack rm)\b/,
      'kubectl oc': command =>
        /^drain/.test(command.line) ||
        (/^delete/.test(command.line) &&
          (has(command, '--all', '-A') || !/^delete (?:po|pods?|jobs?)[ /]/.test(command.line))),
      helm: /^(?:uninstall|delete|del|un)\b/,
      aws: command =>
        mirrorsToBucket(command) ||
        /^s3 r[mb]\b|^\S+ (?:delete|terminate|purge|deregister|schedule-key-deletion)/.test(command.line),
      'gcloud az doctl heroku fly flyctl eksctl wrangler firebase netlify railway aliyun hcloud sam': command =>
        REMOVES.test(command.line) || mirrorsToBucket(command) || /^(?:storage rm|pg:reset)/.test(command.line),
      'gsutil rclone s3cmd': command => mirrorsToBucket(command) || /^(?:rm|rb|purge|delete|del)\b/.test(command.line),
      'kafka-topics kafka-topics.sh': command => has(command, '--delete'),
      'gh glab': command =>
        /^(?:repo|release|secret) delete/.test(command.line) ||
        /delete/i.test(valuesOf(command, '-X', '--method').join()) ||
        (/^repo edit/.test(command.line) && has(command, '--visibility')),
      'npm pnpm yarn': /^unpublish/,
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
