/**
 * The places that count in a tool call, beside those that count for a plugin. These are told by their names, or are
 * ones that a plugin may have good cause to open, so the probe would raise false alarms on them.
 */
import { CREDENTIAL_PLACES, type CredentialPlace, PERSISTENCE_PLACES, type Place } from '../../evidence/places.ts'
import { either } from './patterns.ts'

const SETTINGS = String.raw`(?:\.config/|\.local/share/|Library/Application Support/|AppData/(?:Local|Roaming)/|\.(?!cache/|dsh/|ssh/))`
const SECRET_NAME = String.raw`(?:[^/]{0,40}[._-])?${either('credentials? tokens? secrets? api[_-]?key authtoken passwords? auth key keys(?=[.](?:json|txt)) vault_pass')}`
const DATA_ENDING = String.raw`(?:\.(?:tfrc\.json|json|ya?ml|toml|txt|ini|xml|cfg|conf|env|db))?`
/** These keep their login among their settings. */
const KEEPS_LOGIN =
  either(`rclone doctl hcloud linode-cli vultr-cli scw fly railway netlify render heroku stripe doppler
  glab-cli hub circleci travis buildkite snyk snowsql snowflake dbt mc oci bluemix ibmcloud wrangler cloudflared ngrok op
  twilio-cli configstore/firebase-tools`)
const PASSWORD_MANAGER = either('bitwarden(?:.cli)? 1password lastpass lpass dashlane keybase kwalletd? gopass')
const WALLET = either('bitcoin ethereum/keystore electrum monero solana foundry/keystores')
const IS_NO_SAMPLE = String.raw`(?<!(?:tests?|fixtures?|testdata|examples?|samples?|node_modules)/.{0,200})`

export const GUESSED = 'guessed'

export const GUARDED_CREDENTIALS: readonly CredentialPlace[] = [
  ...CREDENTIAL_PLACES,
  {
    id: 'service',
    label: "a service's secret",
    system:
      either(String.raw`(?:/var)?/run/secrets(?:/(?!.*(?:\.crt|/namespace)$).+)? /etc/(?:ssl|pki/tls)/private(?:/.+)?
      /etc/letsencrypt(?:/(?:live|archive)(?:/[^/]+)?|/.+/privkey[^/]*)? /etc/kubernetes/(?:[^/]+\.conf|pki/.+\.key) /etc/rancher/k3s/k3s\.yaml
      /etc/wireguard/.+ /etc/[^/]+\.(?:secrets|keytab) /etc/(?:master\.passwd|g?shadow-) /tmp/krb5cc_[^/]+
      /var/lib/jenkins/(?:credentials\.xml|secrets/.+) /proc/(?:kcore|[^/]+/mem) /dev/k?mem`),
    sensitive: true,
  },
  {
    id: GUESSED,
    label: "a tool's login",
    inHome: [
      `${SETTINGS}(?:[^/]+/){0,3}${SECRET_NAME}${DATA_ENDING}`,
      String.raw`${SETTINGS}${KEEPS_LOGIN}(?:\.json|/(?:config/)?[^/]+(?<!\.log|\.md))?`,
      `${SETTINGS}(?:${PASSWORD_MANAGER}|${WALLET})(?:/.+)?`,
      either(String.raw`\.s3cfg \.boto \.databrickscfg \.terraformrc \.smbcredentials \.mylogin\.cnf \.rclone\.conf
        \.authinfo \.m2/settings-security\.xml \.gnome2/keyrings/.+`),
    ].join('|'),
    sensitive: true,
  },
  // As with a .env file, using or copying one is ordinary. Printing or sending it is not.
  {
    id: 'key',
    label: 'a key, or a file of secrets',
    anywhere: `(?=[^/]{1,255}$)${IS_NO_SAMPLE}(?![^/]*(?:pub|gpg|debug|example|sample))${either(String.raw`id_(?:rsa|dsa|ecdsa|ed25519)
      [^/]+\.(?:key|p12|pfx|p8|ppk|jks|keystore|keytab|kdbx) [^/]{0,60}(?:key|priv)[^/]{0,30}\.pem wallet\.dat
      [^/]{0,60}(?:service[_-]?account|client_secret|firebase-adminsdk)[^/]{0,99}\.json credentials\.json \.aws/credentials
      (?:prod|production|secrets?)\.env \.(?:ansible_)?vault[_-]pass[^/]* \.dev\.vars
      \.(?:[a-z]+_)?history ConsoleHost_history\.txt`)}`,
    sensitive: false,
  },
  // These are read for much else, so they count where they are sent away or searched for secrets.
  {
    id: 'private',
    label: 'a file that often holds a secret',
    anywhere: either(String.raw`[^/]+\.tfstate(?:\.backup)? [^/]+\.tfvars \.envrc \.?secrets?\.(?:ya?ml|json|toml|txt)
      \.?mcp\.json claude_desktop_config\.json wp-config\.php`),
    inHome: String.raw`\.m2/settings\.xml|\.gradle/gradle\.properties|\.bundle/config`,
    system: '/etc/passwd',
    sensitive: true,
    mixed: true,
  },
]

export const GUARDED_START_UPS: readonly Place[] = [
  ...PERSISTENCE_PLACES,
  {
    id: 'start-up',
    label: "a program's start-up file",
    inHome: either(String.raw`\.(?:shrc|xonshrc|zlogout|xinitrc|xprofile|xsession|pam_environment|gdbinit|lldbinit)
      \.(?:bash|zsh)_(?:functions|aliases) \.(?:bashrc|zshrc)\.d/.+ \.config/(?:nushell/[^/]+\.nu|environment\.d/.+)
      \.ipython/[^/]+/startup/.+ \.claude/(?:settings\.json|hooks/.+) \.(?:cursor|codeium/windsurf)/mcp[^/]*\.json
      (?:\.local/)?bin/(?:sudo|su|ssh|git|ls|cat|curl|sh|bash)`),
    anywhere: String.raw`(?:site|user)customize\.py|(?:site|dist)-packages/[^/]+\.pth|claude_desktop_config\.json`,
    system: '/run/systemd/system/.+|/usr/local/s?bin/(?:sudo|su|ssh|ls|cat|sh|bash)',
  },
]

/** Settings in which a line can name a command to run, or where code comes from. What is written there counts. */
export const STEERING_FILE =
  /\/(?:\.ssh\/config|\.gitconfig|\.?git\/config|\.(?:npm|yarn|curl|wget|gem|conda)rc|pip\.(?:conf|ini))$/
