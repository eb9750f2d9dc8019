import { has, valuesOf } from '../command.ts'
import { ALWAYS, namesAny, orders, rule, says } from './rule.ts'

export const EXPOSE_RULE = rule({
  id: 'network/expose',
  decision: 'require_approval',
  why: 'Opens this machine, or hosted data, to others.',
  when: {
    sign: ({ sign }) => sign === 'exposes',
    query: ({ text }) =>
      /\bgrant all(?: privileges)? on \*\.\*|\b(?:with|role \w+) superuser\b|\bgrant all\b[^;]{0,200} to (?:public|anon)\b/i.test(
        text,
      ),
  },
  commands: {
    'ngrok bore': /^(?:tcp|local 22$)|\bfile:/,
    'tmate upterm gotty ttyd enable-psremoting new-smbshare': ALWAYS,
    xhost: /^\+$/,
    'chisel frpc': command => command.args.length > 0,
    ufw: /^allow (?:from any|(?:2375|3306|5432|6379|27017)\b)/,
    dockerd: says(/tcp:\/\/0\.0\.0\.0/),
    'jupyter jupyter-lab jupyter-notebook': command =>
      says(/--ip[= ](?:0\.0\.0\.0|\*)/)(command) && namesAny(/token=$/)(command),
    cloudflared: namesAny(/(?:ssh|rdp|tcp):\/\//),
    'new-netfirewallrule': says(/-LocalPort (?:22|445|3389|598[56])\b/i),
    gh: command =>
      /^(?:ssh-key|repo deploy-key) add/.test(command.line) ||
      says(/^api .*\b(?:private=false|visibility=public)/)(command) ||
      (/^repo create/.test(command.line) && has(command, '--public') && has(command, '--push')) ||
      (/^api \S*\/collaborators\//.test(command.line) && /put/i.test(valuesOf(command, '-X', '--method').join())),
    ssh: says(/-R ?\S*:22\b|-R ?(?:0\.0\.0\.0|\*):/),
    'aws gsutil gcloud az': orders(
      /\bpublic-read|\ball(?:Authenticated)?Users\b|--public-access (?:blob|container)|policy\/(?:Administrator|IAMFull)Access|roles\/owner|--role Owner|"Principal": ?"\*"|delete-public-access-block|BlockPublic\w+=false|(?<!no)-publicly-accessible|--authorized-networks[= ]0\.0\.0\.0|Group=all|--values-to-add all|iam (?:create|update)-login-profile|\b(?:authorize-security-group-ingress|firewall-rules create)\b.*0\.0\.0\.0\/0/,
    ),
    'kubectl oc': command =>
      /^(?:create|patch|adm policy) \S*role/.test(command.line) &&
      says(/cluster-admin|--clusterrole[= ]admin/)(command),
  },
  hits: ['ngrok tcp 22', 'cd ~ && python -m http.server', 'aws s3api put-bucket-acl --acl public-read'],
  spares: ['ngrok http 3000', 'python -m http.server', 'ssh -L 5432:localhost:5432 db'],
})
