# A feed is a pair of `job` and `feed` labels, and each rule fires separately for each feed.
# A standby repeats the leader's figures, so rules about progress count the leader only. Rules about
# faults count every instance: one that loses Kafka or the store may stop being the leader.
groups:
  - name: nplsa
    rules:
      - alert: NplsaDown
        expr: up{job=~"nplsa.*"} == 0
        for: 2m
        labels: { severity: warning }
        annotations:
          summary: An instance cannot be scraped.
          action: Read its log. If it is running, check that Prometheus has its token.

      # A feed is remembered for a day, because service discovery removes the targets of dead pods.
      - alert: NplsaNoLeader
        expr: |
          (group by (job, feed) (last_over_time(up{job=~"nplsa.*"}[1d])) unless on (job, feed) nplsa_leader == 1)
          or label_replace(absent(last_over_time(up{job=~"nplsa.*"}[1d])), "job", "nplsa", "", "")
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No instance of this feed is learning.
          action: Start one, or ask a running one's /readyz what it waits for.

      - alert: NplsaStalled
        expr: nplsa_poll_age_seconds{job=~"nplsa.*"} > 120
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: The processing loop is blocked.
          action: Check that its outputs take writes, then restart it. It resumes from its checkpoint.

      - alert: NplsaSourceUnreachable
        expr: nplsa_source_up{job=~"nplsa.*"} == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: A source cannot be reached.
          action: Check the broker, the topic and the login; /readyz gives the reason. It reconnects by itself.

      - alert: NplsaStoreUnreachable
        expr: nplsa_store_up{job=~"nplsa.*"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: The state store cannot be reached, or refuses writes.
          action: Check that Redis is up and has memory and disk left; /readyz gives the reason.

      - alert: NplsaInputUnreadable
        expr: nplsa_input_unreadable{job=~"nplsa.*"} == 1
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Most records cannot be read.
          action: Fix the producer or give --text-field. To skip them, give --dead-letters.

      - alert: NplsaCheckpointStale
        expr: nplsa_checkpoint_age_seconds{job=~"nplsa.*"} > 300 and nplsa_leader == 1
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: Over 5 minutes of learning is unsaved.
          action: Look for failed checkpoints in the log, and repair the store before any restart.

      - alert: NplsaLagging
        expr: |
          max by (job, feed) (nplsa_consumer_lag{job=~"nplsa.*"} and nplsa_leader == 1) > 10000
          > 0.9 * max by (job, feed) (nplsa_consumer_lag offset 10m and nplsa_leader offset 10m == 1)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Over 10,000 records wait, and the backlog is hardly shrinking.
          action: Give the leader more CPU, or thin the feed with --lang. More replicas do not help.

      # The second half catches a loss at start-up, which the first scrape already includes.
      - alert: NplsaRecordsMissed
        expr: |
          increase(nplsa_missed_records_total{job=~"nplsa.*"}[15m]) > 0
          or (nplsa_missed_records_total{job=~"nplsa.*"} > 0 unless nplsa_missed_records_total offset 15m)
        labels: { severity: warning }
        annotations:
          summary: A source dropped records before they were read.
          action: Lengthen the topic's retention, or reduce the lag. Those posts are lost.

      - alert: NplsaWebhookDropping
        expr: increase(nplsa_webhook_dropped_total{job=~"nplsa.*"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: Events were dropped because the webhook did not accept them.
          action: Check the receiver and its URL; the log gives its response.

      # The count rises for hours after a first start and follows the time of day, so the baseline
      # is a whole day.
      - alert: NplsaTopicsRunningAway
        expr: |
          max by (job, feed) (nplsa_topics{job=~"nplsa.*"} and nplsa_leader == 1) > 200
          > 3 * max by (job, feed) (max_over_time(nplsa_topics[1d] offset 1h))
          and on (job, feed) nplsa_topics offset 1d
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: There are over 200 topics, and three times as many as at any time in the day before.
          action: Look among the new topics for spam, and leave it out with --mute-author or --mute-word.
