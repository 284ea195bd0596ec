# Example rules for Prometheus. See docs/observability.md.
groups:
  - name: draftbox
    rules:
      - alert: DraftboxDown
        expr: up{job="draftbox"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The manager on {{ $labels.instance }} does not answer, or refuses the token
          description: Start it with `draftbox endpoint`, and check the port that this prints.
      - alert: DraftboxRequestsFail
        expr: sum by (instance) (rate(draftbox_requests_total{status="5xx"}[5m])) / sum by (instance) (rate(draftbox_requests_total[5m])) > 0.05
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Over 5% of requests fail
          description: See manager.log, and run `draftbox doctor`.
      - alert: DraftboxDiskLow
        expr: draftbox_disk_free_bytes < 2 * 1024 * 1024 * 1024
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The disk has only {{ $value | humanize1024 }}B free
          description: See `draftbox disk`, and free some with `draftbox gc`.
      - alert: DraftboxDiskNearCap
        expr: sum by (instance) (draftbox_disk_bytes{kind!="database"}) > 0.9 * max by (instance) (draftbox_disk_cap_bytes > 0)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Draftbox holds over 90% of its cap
          description: At the cap no frozen sandbox is made. See `draftbox disk`.
      - alert: DraftboxStartsSlow
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(draftbox_sandbox_start_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One start in twenty takes over a second
          description: A trace shows which of the guest's steps is slow.
      - alert: DraftboxQueueSlow
        expr: histogram_quantile(0.95, sum by (instance, queue, le) (rate(draftbox_queue_wait_seconds_bucket{queue!~"serial|background"}[5m]))) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Requests in the {{ $labels.queue }} queue wait over 100 ms
          description: The machine is at its capacity. Send less at once.
      - alert: DraftboxQueueRefuses
        expr: increase(draftbox_queue_refusals_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: The {{ $labels.queue }} queue is full
          description: Its callers must send less at once.
      - alert: DraftboxOutOfMemory
        expr: increase(draftbox_oom_runs_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Runs with the profile {{ $labels.profile }} ran out of memory
          description: Raise its `mem`, or find the run with `draftbox audit`.
      - alert: DraftboxSyscallsDenied
        expr: sum by (instance, profile) (increase(draftbox_denied_syscalls_total[15m])) > 10
        labels: {severity: warning}
        annotations:
          summary: Runs with the profile {{ $labels.profile }} are denied system calls
          description: Each run names its own, in `draftbox runs NAME --json`.
      - alert: DraftboxConnectionsBlocked
        expr: increase(draftbox_blocked_connections_total[15m]) > 50
        labels: {severity: warning}
        annotations:
          summary: Sandboxes with the profile {{ $labels.profile }} keep being refused connections
          description: The hosts are in `draftbox audit`.
      - alert: DraftboxApprovalWaits
        expr: draftbox_approvals_waiting > 0
        for: 15m
        labels: {severity: info}
        annotations:
          summary: A question has waited for 15 minutes
          description: See `draftbox approvals`.
      - alert: DraftboxSignInsFail
        expr: sum by (instance) (increase(draftbox_failed_signins_total[10m])) > 20
        labels: {severity: warning}
        annotations:
          summary: Tokens or sign-in links keep being refused
          description: A client holds a revoked token, or something is guessing. See `draftbox audit`.
      - alert: DraftboxRateLimited
        expr: rate(draftbox_rate_limited_total[5m]) > 0
        for: 10m
        labels: {severity: info}
        annotations:
          summary: A token keeps going over its rate
          description: Its id is in manager.log, on the lines with the code rate_limited.
