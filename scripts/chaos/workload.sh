#!/bin/sh
# workload NAME HABIT SECONDS [join|child TIMEOUT]: writes down what happens to it, so that oma need not be believed.
# Called as `claude`, it takes those words from its prompt.
if [ "${0##*/}" = claude ]; then
  read -r prompt
  # shellcheck disable=SC2086
  set -- $prompt
fi
name=$1 habit=$2 seconds=$3 nesting=$4 timeout=$5
case $name in *@) name=$name$OMA_TASK_ID ;; esac

# Times are in the kernel's ticks since boot. A start is the moment of the fork, however late this script gets to run.
read -r _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ forked _ </proc/$$/stat
note() {
  echo "$1 $name $2 $CHAOS_COMMAND $OMA_EXECUTION_ID ${OMA_EXECUTION_DEADLINE:--} ${CHAOS_OUTER_DEADLINE:-top}" \
    >>"$CHAOS_ROUND/ledger"
}
note start "$forked"

# Everything started from here inherits the lock, so the next attempt finds it taken if anything is left.
exec 9>"$CHAOS_ROUND/locks/$name"
flock --nonblock --conflict-exit-code 9 9
[ $? = 9 ] && note overlap "$forked"

# The first time, an agent meets a usage limit that resets within a second.
if [ "$habit ${0##*/}" = "limited claude" ] && mkdir "$CHAOS_ROUND/locks/$name.limited"; then
  echo '{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":'$(($(date +%s) + 1))'}}'
  echo '{"type":"result","subtype":"success","is_error":true,"api_error_status":429,"result":"limit reached"}'
  exit 1
fi

if [ -n "$nesting" ]; then
  if [ "$nesting" = join ]; then set -- --session-id "$OMA_EXECUTION_ID"; else set --; fi
  CHAOS_OUTER_DEADLINE=${OMA_EXECUTION_DEADLINE:--} "$CHAOS_NODE" "$CHAOS_OMA" run "$@" --timeout-seconds "$timeout" \
    --grace-seconds 0.1 -- workload "$name.$$.$forked" "$habit" "$seconds" || exit
else
  case $habit in
    deaf) trap '' TERM ;;
    obliging) trap 'exit 0' TERM ;;
    daemon) (trap '' TERM; setsid sleep 600 &) ;;
    hidden) (trap '' TERM; env -i setsid sleep 600 &) ;;
    forking) for _ in 1 2 3 4; do (sleep 0.05; setsid sleep 600 &) & done ;;
  esac
  sleep "$seconds" &
  wait $! || exit
  [ "$habit" = failing ] && exit 1
fi

# Only in a worktree is .git a file.
if [ -f .git ]; then
  : >"work-$name"
  [ "$habit" = breaking ] && : >"broken-$name"
fi

read -r uptime _ </proc/uptime
note "done" "${uptime%.*}${uptime#*.}"
echo '{"type":"result","subtype":"success","is_error":false,"result":"done"}'
