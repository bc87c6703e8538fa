global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: nplsa
    authorization:
      credentials_file: /secrets/nplsa/token
    static_configs:
      - targets: ["nplsa:8000"]
        labels: { feed: posts } # the same for a leader and its standbys
