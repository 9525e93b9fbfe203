package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Service is a server that runs beside each command, in the same namespace. What
// it keeps in $HANDOFF_SERVICE_DIR, under /tmp, lasts between commands.
type Service struct {
	// Name "postgres" (user postgres, no password, port 5432) or "redis" (port
	// 6379) needs no Run and no Ready.
	Name string
	// Run is a bash script, run in the tree's root, that starts the service.
	Run string
	// Ready is a bash script that is tried for up to a minute, until it succeeds.
	Ready string
}

const (
	findPostgres = `for bin in /usr/lib/postgresql/{?,??}/bin /usr/pgsql-*/bin; do
	if [ -x "$bin/initdb" ]; then newest=$bin; fi
done
command -v initdb >/dev/null || PATH=${newest:+$newest:}$PATH
unset "${!PG@}"
`
	runPostgres = findPostgres + `command -v initdb >/dev/null ||
	{ echo 'PostgreSQL is not installed: there is no initdb'; exit 1; }
cd "$HANDOFF_SERVICE_DIR"
if [ ! -d data ]; then
	rm -rf new
	initdb -D new -U postgres -A trust -E UTF8 --no-sync
	mv new data
fi
# Process ids start anew with each command, so an old lock can look alive.
rm -f data/postmaster.pid /tmp/.s.PGSQL.5432.lock
exec postgres -D data -p 5432 -h localhost -k /tmp -c fsync=off -c full_page_writes=off`
	postgresReady = findPostgres + `pg_isready -q -h 127.0.0.1 -p 5432 -U postgres`

	runRedis = `server=$(command -v redis-server || command -v valkey-server) ||
	{ echo 'Redis is not installed: there is no redis-server'; exit 1; }
exec "$server" --port 6379 --dir "$HANDOFF_SERVICE_DIR" --save '' --appendonly yes --appendfsync no`
	redisReady = `exec 3<>/dev/tcp/127.0.0.1/6379; printf 'PING\r\n' >&3; read -r reply <&3; [[ $reply == +PONG* ]]`
)

// serviceLauncher is launcher with a name, a Run and a Ready for each service as
// further arguments. On file 5 it writes a record as it waits for each service,
// and an empty one when all are ready. It closes that file before the command
// starts, so that a command cannot pass off its own failure as a service's.
const serviceLauncher = `pids=()
give_up() {
	local log
	log=$(tail -c 2000 "$HANDOFF_SERVICE_DIR.log" 2>/dev/null)
	printf '\036%s\n%s' "$1" "${log//$'\036'/}" >&5
	exit 1
}
start() {
	local -x HANDOFF_SERVICE_DIR=/tmp/.handoff-services/${#pids[@]}
	local pid probe deadline=$((SECONDS + 60))
	printf '\036%s was not ready in time' "$1" >&5
	mkdir -p "$HANDOFF_SERVICE_DIR"
	: >"$HANDOFF_SERVICE_DIR.log" || give_up "$1 has no place for its log"
	"$BASH" -e -o pipefail -c "$2" >>"$HANDOFF_SERVICE_DIR.log" 2>&1 5>&- &
	pid=$!
	pids+=("$pid")
	until "$BASH" -e -o pipefail -c "$3"; do sleep 0.02; done 5>&- &
	probe=$!
	while kill -0 "$probe"; do
		# A service that puts itself in the background ends with status 0.
		if [ "$pid" ] && ! kill -0 "$pid"; then
			wait "$pid" || give_up "$1 ended with status $?"
			pid=
		fi
		[ "$SECONDS" -lt "$deadline" ] || give_up "$1 was not ready in 60 seconds"
		sleep 0.01
	done
}
start_all() {
	while [ $# -gt 0 ]; do start "$1" "$2" "$3"; shift 3; done
}
start_all "${@:3}" >/dev/null 2>&1
printf '\036' >&5
exec 5>&-
disown -a
` + enterFolder + runScript + `status=$?
exec >/dev/null 2>&1
# Give the services a moment to save their data.
kill "${pids[@]}"
for ((i = 0; i < 200; i++)); do kill -0 "${pids[@]}" || break; sleep 0.01; done
exit $status`

// lastServiceStatus returns serviceLauncher's last record, which is empty if all services started.
func lastServiceStatus(records string) string {
	return strings.TrimSpace(records[strings.LastIndexByte(records, '\036')+1:])
}

// completeServices fills in the built-in services.
func completeServices(services []Service) ([]Service, error) {
	services = slices.Clone(services)
	for i := range services {
		s := &services[i]
		switch {
		case s.Name == "" || strings.Contains(s.Name+s.Run+s.Ready, "\x00"):
			return nil, fmt.Errorf("service %q has no name or contains a NUL character", s.Name)
		case s.Run != "":
		case s.Name == "postgres":
			s.Run = runPostgres
			s.Ready = cmp.Or(s.Ready, postgresReady)
		case s.Name == "redis":
			s.Run = runRedis
			s.Ready = cmp.Or(s.Ready, redisReady)
		default:
			return nil, fmt.Errorf("service %q needs a command to run: only postgres and redis are built in", s.Name)
		}
	}
	return services, nil
}

// serviceEnv points PostgreSQL's clients at the built-in server.
func serviceEnv(services []Service) map[string]string {
	if !slices.ContainsFunc(services, func(s Service) bool { return s.Run == runPostgres }) {
		return nil
	}
	return map[string]string{"PGHOST": "127.0.0.1", "PGUSER": "postgres"}
}
