/** The options that take a value, where mistaking that value for an operand would change a decision. */

const GREP = '-e -f -m -A -B -C --regexp --file --include --exclude --exclude-dir'
const CONTAINER = '-H --host --context -p --project-name --env-file --profile -v --volume --mount -e --env'
const KUBE = '-n --namespace --context --kube-context --kubeconfig -o --output -l --selector -c --container'
const PACKAGES = '-C --dir --prefix --cwd --filter -F --workspace --registry --userconfig'
const COPY = '-t --target-directory -S --suffix'
const NETCAT = '-e -c -p -s -w -i -q -x --exec --sh-exec'

export const VALUED_OPTIONS: ReadonlyMap<string, string> = new Map(
  Object.entries({
    git: '--message -F -b -B -c -C -e --exclude -o --push-option --source --exec --grep --author',
    curl: '-o --output --output-dir -d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string -T --upload-file -H --header -X --request -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -m --max-time --connect-timeout --retry --retry-delay -w --write-out -x --proxy -K --config --url --url-query -E --cert --key --cacert --proto --resolve --connect-to -D --dump-header -r --range -C --oauth2-bearer --unix-socket --netrc-file',
    wget: '-O --output-document -P --directory-prefix -o --post-data --post-file --body-data --body-file --header --method -U --user-agent --user --password -t -T -i',
    grep: GREP,
    egrep: GREP,
    fgrep: GREP,
    rg: `${GREP} -g --glob --iglob -t --type -T`,
    sed: '-e --expression -f --file',
    awk: '-F -v -f -i',
    head: '-n -c',
    tail: '-n -c',
    cut: '-d -f -c -b',
    pv: '-o --output -s -L -N',
    sort: '-o -k -t',
    cp: COPY,
    mv: COPY,
    ln: COPY,
    install: `${COPY} -m -o -g`,
    truncate: '-s --size -r',
    shred: '-n -s',
    mktemp: '-p',
    tar: '-f --file -C --directory --exclude -T -X -I --to-command',
    zip: '-x',
    unzip: '-d',
    rsync: '-e --rsh --exclude --include --exclude-from --filter',
    scp: '-i -P -o -F -J',
    nc: NETCAT,
    ncat: NETCAT,
    netcat: NETCAT,
    docker: CONTAINER,
    podman: CONTAINER,
    // Only here is `-f` a file, and not force.
    'docker-compose': `${CONTAINER} -f --file`,
    kubectl: KUBE,
    oc: KUBE,
    helm: KUBE,
    glab: '-R --repo -X --method',
    vault: '-namespace --namespace -address',
    aws: '--region --profile --output --endpoint-url --query --exclude --include --acl --cache-control',
    gh: '-R --repo -X --method -b --body -t --title -d --desc -n --notes',
    npm: PACKAGES,
    pnpm: PACKAGES,
    yarn: PACKAGES,
    bun: PACKAGES,
    dsh: '--profile --patch --port',
    stakeout:
      '--profile --mode --plugin --format --host --secret --read --write --program --capability --rule --target --port --ref --registry --fail-on --note --patch --without --timeout --linger',
    psql: '-d --dbname',
    mysql: '-D --database',
    crontab: '-u',
  }),
)
