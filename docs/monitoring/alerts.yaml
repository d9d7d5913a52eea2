# Prometheus alert rules. They expect the scrape job to be named spamfilter.
groups:
  - name: spamfilter
    rules:
      - alert: SpamfilterDown
        expr: up{job="spamfilter"} == 0 or spamfilter_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The filter is not serving, so mail waits. Read its log.

      - alert: SpamfilterNextHopDown
        expr: spamfilter_next_hop_down == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: The next hop takes no mail. Run spamfilter doctor.

      - alert: SpamfilterClamdDown
        expr: spamfilter_clamd_down == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: clamd does not answer, so mail waits or passes unchecked. Run spamfilter doctor.

      - alert: SpamfilterVirusCheckFailing
        expr: sum without (result) (increase(spamfilter_virus_scans_total{result="failed"}[30m])) > 2
        labels: {severity: warning}
        annotations:
          summary: clamd has failed on some mail. Search the log for clamd.

      - alert: SpamfilterAttachmentsUnread
        expr: sum without (result) (increase(spamfilter_attachments_total{result=~"crash|timeout|unavailable"}[30m])) > 10
        labels: {severity: warning}
        annotations:
          summary: The helper process fails on attachments, so they go unread. Run spamfilter doctor.

      - alert: SpamfilterUnscannedMail
        expr: sum without (verdict) (increase(spamfilter_messages_total{verdict="unscanned"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Mail went through unscanned. Search the log for verdict=unscanned.

      - alert: SpamfilterTrainerStalled
        expr: spamfilter_trainer_stalled == 1 or spamfilter_trainer_failing == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Nothing is being learned from the folders. Run spamfilter doctor.

      - alert: SpamfilterDnsListSuspended
        expr: spamfilter_dns_list_suspended == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The DNS list {{ $labels.list }} fails its test. Run spamfilter doctor."

      # The floor of five keeps one person's tidying of a quiet site from raising it.
      - alert: SpamfilterCorrectionsRising
        expr: |
          increase(spamfilter_corrections_total[1d]) >= 5
          and
          increase(spamfilter_corrections_total[1d])
            > 3 * increase(spamfilter_corrections_total[7d] offset 1d) / 7
        labels: {severity: warning}
        annotations:
          summary: "Corrections to {{ $labels.label }} have tripled. The Rules view shows the tests behind them."

      - alert: SpamfilterMailboxDisagrees
        expr: spamfilter_disagreeing_mailboxes > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A mailbox's moves disagree with everyone else's. Run spamfilter status.

      - alert: SpamfilterDegraded
        expr: |
          spamfilter_model_unreadable == 1 or spamfilter_ledger_unreadable == 1
          or spamfilter_history_failing == 1 or spamfilter_last_reload_failed == 1
          or spamfilter_disk_full == 1 or spamfilter_folders_unreadable > 0
          or spamfilter_model_outdated == 1 or spamfilter_quarantine_failing == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Mail flows, but something needs attention. Run spamfilter doctor.

      - alert: SpamfilterClusterUnreachable
        expr: spamfilter_cluster_reachable == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: This node cannot reach Redis, so it learns alone. Run spamfilter doctor.

      - alert: SpamfilterLoginStopped
        expr: spamfilter_outgoing_stopped_logins > 0
        labels: {severity: critical}
        annotations:
          summary: An account may have been hijacked. Run spamfilter outgoing list.

      - alert: SpamfilterOutgoingUncounted
        expr: increase(spamfilter_outgoing_uncounted_total[30m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Outgoing mail passes without limits. Read the log.

      - alert: SpamfilterProcessesDying
        expr: increase(spamfilter_process_restarts_total[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.role }} process keeps dying. Read the log."
